// Text formatting for the checker's messages.

/** @import { Event } from "./events.js" */

export const MAX_LISTED_ITEMS = 10;

/**
 * Format `count` with its noun: `1 event`, `2,000 events`.
 * @param {number} count
 * @param {string} noun
 */
export function formatCount(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {(string | number)[]} values */
export function formatTruncatedList(values) {
  return (
    values.slice(0, MAX_LISTED_ITEMS).join(", ") + (values.length > MAX_LISTED_ITEMS ? ", …" : "")
  );
}

/**
 * Replace the control characters in `text` that could break or reverse a line.
 * @param {string} text
 */
export function replaceControlCharacters(text) {
  return text.replace(/[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu, "\ufffd");
}

/**
 * Return a phrase that identifies `event` to a player: `Leslie’s attack roll in session 2`.
 * @param {Event} event
 * @param {number} [session]
 */
export function describeEvent(event, session) {
  const sessionText = session ? ` in session ${session}` : "";
  if (event.type === "command") return `${event.author}’s command${sessionText}`;
  if (event.type !== "rolled") return `The “${event.type}” event${sessionText}`;
  const kind = event.purpose === "free" ? "roll" : `${event.purpose} roll`;
  return `${event.who ? `${event.who}’s` : "The"} ${kind}${sessionText}`;
}
