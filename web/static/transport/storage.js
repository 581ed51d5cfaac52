// Access to browser storage, which may be disabled or full. The room works without it, but then
// nothing persists after the page is closed.

/** @typedef {"localStorage" | "sessionStorage"} StorageArea */

/**
 * @param {StorageArea} area
 * @param {string} key
 */
export function readStorage(area, key) {
  try {
    return window[area]?.getItem(key) ?? null;
  } catch (error) {
    if (isStorageUnavailable(error)) return null;
    throw error;
  }
}

/**
 * @param {StorageArea} area
 * @param {string} key
 * @param {string} value
 * @returns {boolean} Whether `value` was stored.
 */
export function writeStorage(area, key, value) {
  try {
    // Some apps' built-in browsers have null in place of their storage.
    window[area]?.setItem(key, value);
    return Boolean(window[area]);
  } catch (error) {
    if (isStorageUnavailable(error)) return false;
    throw error;
  }
}

/** @param {unknown} error */
function isStorageUnavailable(error) {
  return (
    error instanceof DOMException && ["SecurityError", "QuotaExceededError"].includes(error.name)
  );
}

/**
 * Return the keys in `localStorage` that start with `prefix`.
 * @param {string} prefix
 */
export function listStorageKeys(prefix) {
  try {
    return Object.keys(localStorage ?? {}).filter((key) => key.startsWith(prefix));
  } catch (error) {
    if (isStorageUnavailable(error)) return [];
    throw error;
  }
}
