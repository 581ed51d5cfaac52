// Verifies the record in the browser: hashes every line received, and recomputes the dice.

import {
  buildReceiptProblem,
  checkExport,
  RecordCheck,
} from "../../../projections/pages/checker/check.js";
import { parseLine } from "../../../projections/pages/checker/lines.js";
import { computeParticipation } from "../../../projections/pages/checker/participation.js";
import { parseEventNumber } from "../../../projections/pages/script/receipts.js";
import { fetchExport, requestJson } from "../transport/api.js";
import { listAnsweredCalls } from "./answered-calls.js";
import { classifyMissedRolls } from "./attendance.js";
import { readEvidence } from "./evidence.js";
import { detectReceiptGap } from "./receipt-gap.js";
import { markMismatched, saveReceipts } from "./receipt-store.js";

/** @import { Problem } from "../../../projections/pages/checker/check.js" */
/** @import { Room, Update } from "../transport/types.js" */

/** For a longer record, only the open session is checked automatically, and the rest on request. */
const MAX_AUTO_CHECKED_EVENTS = 20_000;

let liveCheck = new RecordCheck();
/** @type {Problem[]} What the last check of the whole record found. */
let fullCheckProblems = [];

/** Return the check that is updated from the stream. Each fetch of the record replaces it. */
export function getLiveCheck() {
  return liveCheck;
}

/**
 * Fetch and check the record, unless the server's history extends what is already checked.
 * @param {Pick<Room, "n" | "settled">} room
 * @returns {Promise<boolean>} Whether the record was fetched.
 */
export async function checkOnConnect({ n, settled }) {
  /** @type {{ receipts: string[] }} */
  const { receipts } = await requestJson("GET", `/api/receipts?n=${liveCheck.head}`);
  if (liveCheck.head && receipts[0] === liveCheck.getReceipt(liveCheck.head)) return false;
  liveCheck = await fetchAndCheck(n > MAX_AUTO_CHECKED_EVENTS ? Math.max(1, settled) : 1);
  if (!liveCheck.skippedCount) fullCheckProblems = [];
  detectReceiptGap(liveCheck);
  reconcileReceipts();
  return true;
}

/** Fetch and check the full record again, since an old event could be altered at any time. */
export async function checkFullRecord() {
  const check = await fetchAndCheck(1);
  fullCheckProblems = check.listProblems([]);
  return check;
}

/**
 * Check the new lines of `update`. If one closes a session, fetch and check its secrets too.
 * @param {Update} update
 */
export async function checkUpdate({ n, lines }) {
  const newLines = lines.slice(Math.max(0, lines.length - (n - liveCheck.head))).map(parseLine);
  if (n <= liveCheck.head) return;
  if (!newLines.some((line) => /^\{"type":"session-(ended|abandoned)"/.test(line?.body ?? ""))) {
    liveCheck.readLines(newLines);
    return;
  }
  liveCheck = await fetchAndCheck(
    liveCheck.head > MAX_AUTO_CHECKED_EVENTS
      ? (liveCheck.sessionEnds.at(-1) ?? liveCheck.skippedCount + 1)
      : 1,
  );
}

/** Compare the stored receipts with the checked record, and save the receipt of its head. */
export function reconcileReceipts() {
  const held = Object.values(readEvidence().held).filter(
    (receipt) => parseEventNumber(receipt) <= liveCheck.head,
  );
  markMismatched(liveCheck.listMismatchedReceipts(held));
  if (!liveCheck.problems.length) saveReceipts(liveCheck.getReceipt(liveCheck.head) ?? "");
}

/**
 * Return the current findings. A mismatched receipt is a problem until the user accepts it.
 * @param {string[]} extraMismatches Mismatched receipts that this browser does not store.
 */
export function collectFindings(extraMismatches = []) {
  const { held, differing, heeded } = readEvidence();
  const problems = new Map(
    [...fullCheckProblems, ...liveCheck.listProblems([])].map((problem) => [
      JSON.stringify(problem),
      problem,
    ]),
  );
  const mismatchedEvents = [...differing.slice(heeded), ...extraMismatches]
    .map(parseEventNumber)
    .sort((a, b) => a - b);
  const allProblems = [
    ...problems.values(),
    ...mismatchedEvents.slice(0, 1).map((n) => buildReceiptProblem(n, liveCheck.head)),
  ];
  return {
    problems: allProblems.sort((a, b) => a.n - b.n),
    part: classifyMissedRolls(liveCheck, computeParticipation(liveCheck, listAnsweredCalls())),
    receipts: Object.values(held),
  };
}

/**
 * Fetch and check the record from `firstEvent`. The stored receipts are read before the fetch, so
 * that the export must contain all their events.
 * @param {number} firstEvent
 */
async function fetchAndCheck(firstEvent) {
  const receipts = [...Object.values(readEvidence().held), ...listAnsweredCalls()];
  const check = await checkExport(await fetchExport(firstEvent - 1), firstEvent);
  markMismatched(check.listMismatchedReceipts(receipts));
  return check;
}
