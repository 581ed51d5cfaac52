// Classifies a record's rolls and calls by whether one device witnessed them.

import { parseEventNumber } from "../script/receipts.js";

/** @import { RecordCheck } from "./check.js" */

/**
 * Lists of event numbers, from one device's point of view.
 *
 * - `yours`: rolls that include the device's value.
 * - `without`: rolls that lack its value, made after it joined the session.
 * - `replaced`: rolls that included its value, and were undone or corrected.
 * - `brokenOff`: calls that it answered, and that produced no roll.
 * - `secret`: calls that it answered, and whose rolls are still withheld.
 * - `away`: rolls made while it had no offer open. Set only if that is known, in which case
 *   `without` holds only the rolls that ignored its offer.
 * @typedef {Record<"yours" | "without" | "replaced" | "brokenOff" | "secret", number[]>
 *   & { away?: number[] }} Participation
 */

/**
 * @param {RecordCheck} check
 * @param {string[]} answeredReceipts The receipts of the calls that the device answered.
 * @returns {Participation}
 */
export function computeParticipation(check, answeredReceipts) {
  const calls = new Set(
    answeredReceipts
      .filter((receipt) => check.getReceipt(parseEventNumber(receipt)) === receipt)
      .map(parseEventNumber),
  );
  /** @param {number} n */
  const getSessionIndex = (n) => check.sessionEnds.findLastIndex((sessionEnd) => sessionEnd <= n);
  /** @type {Map<number, number>} */
  const firstCallBySession = new Map();
  for (const n of calls) {
    firstCallBySession.set(
      getSessionIndex(n),
      Math.min(n, firstCallBySession.get(getSessionIndex(n)) ?? n),
    );
  }
  /** @type {Participation} */
  const participation = { yours: [], without: [], replaced: [], brokenOff: [], secret: [] };
  for (const [n, call] of check.callByRoll) {
    if (calls.has(call)) participation[check.replaced.has(n) ? "replaced" : "yours"].push(n);
    else if (n > (firstCallBySession.get(getSessionIndex(n)) ?? n)) participation.without.push(n);
  }
  for (const [n, status] of check.calls.statusByCall) {
    if (calls.has(n) && status === "broken-off") participation.brokenOff.push(n);
    if (calls.has(n) && status === "secret") participation.secret.push(n);
  }
  return participation;
}
