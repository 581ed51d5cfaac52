// The checker's errors.

/** The file cannot be checked. This does not imply that the record is invalid. */
export class UnreadableFileError extends Error {}

/** The current event is invalid. The message follows its number: "#12 has no commitment". */
export class InvalidEventError extends Error {}

/**
 * @param {unknown} condition
 * @param {string} message The message of the `InvalidEventError` thrown if `condition` is falsy.
 * @returns {asserts condition}
 */
export function assertValid(condition, message) {
  if (!condition) throw new InvalidEventError(message);
}
