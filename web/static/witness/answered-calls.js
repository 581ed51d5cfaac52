// Stores the receipts of the witness calls that this browser has answered.
//
// Each page load writes to its own storage key, so that tabs cannot overwrite each other.

import { listStorageKeys, readStorage, writeStorage } from "../transport/storage.js";

/** Past this count, the oldest keys are deleted. Later receipts still cover the earlier events. */
const MAX_RECEIPTS = 20_000;

let keyPrefix = "";
let pageKey = "";
/** @type {Set<string>} */
const answeredReceipts = new Set();

/**
 * @param {string} campaignId
 * @param {string} deviceId
 * @param {() => void} onChange Called when another tab stores receipts.
 */
export function loadAnsweredCalls(campaignId, deviceId, onChange) {
  keyPrefix = `answered:${campaignId}:`;
  pageKey = `${keyPrefix}${Date.now()}:${deviceId}`;
  for (const key of listStorageKeys(keyPrefix).sort().reverse()) {
    if (answeredReceipts.size < MAX_RECEIPTS) addReceipts(readStorage("localStorage", key));
    else localStorage.removeItem(key);
  }
  addEventListener("storage", ({ key, newValue }) => {
    if (!key?.startsWith(keyPrefix)) return;
    addReceipts(newValue);
    onChange();
  });
}

export function listAnsweredCalls() {
  return [...answeredReceipts];
}

/**
 * @param {string[]} receipts
 * @returns {boolean} Whether `receipts` were stored.
 */
export function saveAnsweredCalls(receipts) {
  const text = [readStorage("localStorage", pageKey), ...receipts].filter(Boolean).join(" ");
  const isStored = writeStorage("localStorage", pageKey, text);
  if (isStored) addReceipts(receipts.join(" "));
  return isStored;
}

/** @param {string | null} text */
function addReceipts(text) {
  for (const receipt of text?.match(/\S+/g) ?? []) answeredReceipts.add(receipt);
}
