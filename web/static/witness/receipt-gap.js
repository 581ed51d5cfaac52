// Detects that this browser lacks receipts which its seat was given earlier.
//
// A browser stores receipts by origin. At another address or port it has none, so a ledger that was
// restored from a backup would pass every check.

import { parseEventNumber } from "../../../projections/pages/script/receipts.js";
import { state } from "../transport/state.js";
import { listAnsweredCalls } from "./answered-calls.js";
import { readEvidence, updateEvidence } from "./evidence.js";

/** @import { RecordCheck } from "../../../projections/pages/checker/check.js" */

/**
 * Store the cause of a receipt gap, if there is one. Call this with the `check` of a newly fetched
 * record, before that record's receipt is saved.
 * @param {RecordCheck} check
 */
export function detectReceiptGap(check) {
  if (state.seat.role !== "player") return;
  const { held, differing, heeded } = readEvidence();
  // `heeded` is a stored key: the count of `differing` (mismatched) receipts that the user has
  // accepted. Any further mismatch already warns the user that the history changed.
  if (differing.length > heeded) return;
  const receipts = [...Object.values(held), ...listAnsweredCalls()];
  const lastReceipt = receipts.reduce(
    (last, receipt) => Math.max(last, parseEventNumber(receipt)),
    0,
  );
  const lastCall = check.calls.lastAnsweredBySeat.get(state.seat.name) ?? 0;
  // The skipped events of a long record may hold calls of this seat.
  const mayHaveSkippedCalls = check.skippedCount > 0 && !lastReceipt;
  if (check.lastRestore > lastReceipt) saveGap("restored");
  else if (lastCall > lastReceipt || mayHaveSkippedCalls) saveGap("elsewhere");
}

/** @returns {string} What to tell the player, or the empty string if there is no gap. */
export function describeReceiptGap() {
  const { receiptGap } = readEvidence();
  if (!receiptGap) return "";
  const restored = receiptGap === "restored" ? "The GM has restored the ledger from a copy. " : "";
  return (
    `${restored}If you have played on another device, or at another address or port, load the ` +
    "receipts that you saved there. Without them, this device cannot tell whether earlier play " +
    "was changed or dropped."
  );
}

export function clearReceiptGap() {
  saveGap(undefined);
}

/** @param {"restored" | "elsewhere" | undefined} cause */
function saveGap(cause) {
  updateEvidence((evidence) => {
    evidence.receiptGap = cause;
  });
}
