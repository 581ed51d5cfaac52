// Stores the receipts that this browser sees, and warns if the record stops matching them.

import { formatCount } from "../../../projections/pages/checker/formatting.js";
import { createButton } from "../../../projections/pages/script/dom.js";
import { findReceipts, parseEventNumber } from "../../../projections/pages/script/receipts.js";
import { clearAlarm, createDismissButton, raiseAlarm } from "../dialogs/alarms.js";
import { downloadFile } from "../dialogs/download.js";
import { state } from "../transport/state.js";
import { listAnsweredCalls, saveAnsweredCalls } from "./answered-calls.js";
import { readEvidence, updateEvidence } from "./evidence.js";
import { clearReceiptGap } from "./receipt-gap.js";

/** @import { RecordCheck } from "../../../projections/pages/checker/check.js" */
/** @import { Evidence } from "./evidence.js" */
/** @import { CommandRequest } from "../transport/types.js" */

/** The number of latest receipts that are all kept. At most as many older ones are kept too. */
const RECENT_RECEIPT_COUNT = 1000;

const ACCEPTED_HEADING =
  "You accepted that the history was changed, as by a restore. These earlier receipts show it. " +
  'They are not checked unless you replace " was " with a colon:';

/** The number of mismatched receipts when the alarm was last raised. */
let warnedMismatchCount = 0;

/** @param {string[]} receipts */
export function saveReceipts(...receipts) {
  const evidence = updateEvidence(({ held, differing }) => {
    for (const receipt of receipts) {
      const n = parseEventNumber(receipt);
      if (held[n] && held[n] !== receipt) differing.push(held[n]);
      held[n] = receipt;
    }
    // A receipt covers all earlier events, so every second old one can be deleted.
    const oldEventNumbers = Object.keys(held).slice(0, -RECENT_RECEIPT_COUNT);
    if (oldEventNumbers.length > RECENT_RECEIPT_COUNT) {
      for (let index = 1; index < oldEventNumbers.length; index += 2) {
        delete held[oldEventNumbers[index]];
      }
    }
  });
  warnOfMismatch(evidence);
}

/** @param {string[]} mismatched Receipts that the record no longer matches. */
export function markMismatched(mismatched) {
  if (!mismatched.length) return;
  const evidence = updateEvidence(({ held, differing }) => {
    differing.push(...new Set(mismatched.filter((receipt) => !differing.includes(receipt))));
    for (const receipt of mismatched) {
      if (held[parseEventNumber(receipt)] === receipt) delete held[parseEventNumber(receipt)];
    }
  });
  warnOfMismatch(evidence);
}

/**
 * Import a receipts file from another device. Only this seat's own file marks rolls as witnessed. A
 * mismatch in another seat's file may be a copying error, so nothing is stored. A mismatch in this
 * seat's file is stored as evidence that the history has changed.
 * @param {string} text
 * @param {RecordCheck} check The whole record, as it is now.
 * @returns {{ message: string, failing: string[] }}
 */
export function loadReceipts(text, check) {
  const { all, answered, malformed } = findReceipts(text);
  const campaign = /^campaign (\w+)/m.exec(text)?.[1] ?? state.campaignId;
  const refusal =
    (campaign !== state.campaignId && "Those receipts are of another campaign.") ||
    (malformed.length && `The receipt ${malformed[0]} is incomplete, so none was loaded.`) ||
    (!all.length && "That file holds no receipt. Choose the one that ends in receipts.txt.");
  if (refusal) return { message: refusal, failing: [] };
  const failing = check.listMismatchedReceipts(all);
  const failure = `The receipt ${failing[0]} in that file fails.`;
  const isOwn = /^seat (.*?)\r?$/m.exec(text)?.[1] === state.seat.name;
  if (failing.length && !isOwn) return { message: failure, failing };
  const ownCalls = new Set(isOwn ? answered : []);
  const failed = new Set(failing);
  saveAnsweredCalls([...ownCalls].filter((receipt) => !failed.has(receipt)));
  saveReceipts(...all.filter((receipt) => !ownCalls.has(receipt) && !failed.has(receipt)));
  if (isOwn) clearReceiptGap();
  markMismatched(failing);
  if (failing.length) return { message: failure, failing: [] };
  const ownerNote = isOwn ? "" : " They are someone else’s, so they give you no ticks.";
  return {
    message: `Loaded ${formatCount(all.length, "receipt")}, which all match.${ownerNote}`,
    failing,
  };
}

export function downloadReceipts() {
  const { held, differing, heeded, sent } = readEvidence();
  const accepted = new Set(differing.slice(0, heeded));
  const commands = sent.map((command) => {
    const { at, words, commitment, fate } = command;
    const wordsText = words ? `  words ${words}  commitment ${commitment}` : "";
    return `${at}  ${formatCommand(command)}${wordsText}  ${fate}`;
  });
  const lines = [`campaign ${state.campaignId}`, `seat ${state.seat.name}`, ""];
  const mismatched = differing.slice(heeded);
  if (mismatched.length) lines.push("Receipts that the room no longer matches:", ...mismatched, "");
  if (accepted.size) lines.push(ACCEPTED_HEADING, ...accepted, "");
  lines.push("Receipts seen:", ...Object.values(held), "");
  const answered = listAnsweredCalls().map((receipt) => `answered ${receipt}`);
  lines.push("Calls for witnesses that this browser answered:", answered.join("\n"), "");
  lines.push("Commands sent from this browser:", ...commands, "");
  // A checker takes any `number:hash` for a receipt, so the accepted ones lose their colon.
  const text = lines
    .join("\n")
    .replace(/\d+:[0-9a-f]{32}/g, (receipt) =>
      accepted.has(receipt) ? receipt.replace(":", " was ") : receipt,
    );
  return downloadText("receipts.txt", text);
}

/** Download the receipts that prove a change which the user has accepted. */
export function downloadAcceptedReceipts() {
  const { differing, heeded } = readEvidence();
  const heading = "These receipts are from before the history was changed, so they should fail:";
  const lines = [`campaign ${state.campaignId}`, "", heading, ...differing.slice(0, heeded), ""];
  return downloadText("receipts-before-the-change.txt", lines.join("\n"));
}

/**
 * @param {string} suffix
 * @param {string} text
 */
function downloadText(suffix, text) {
  return downloadFile(suffix, new Blob([text], { type: "text/plain" }));
}

/** @param {CommandRequest} command */
function formatCommand(command) {
  if ("action" in command) return `${command.action} ${JSON.stringify(command.values)}`;
  return [command.command].flat().join(" ");
}

/** @param {Evidence} evidence */
function warnOfMismatch({ differing, heeded }) {
  const events = differing.slice(heeded).map(parseEventNumber);
  if (!events.length || differing.length === warnedMismatchCount) return;
  warnedMismatchCount = differing.length;
  raiseAlarm(
    "history",
    "The history has changed.",
    `The record no longer matches the receipt that you saw for #${Math.min(...events)}. ` +
      "It was rewritten, or restored from an older copy.",
    [createButton("Download my receipts", downloadReceipts), createDismissButton("history")],
  );
}

/**
 * Record that the user accepts the changed history. The mismatched receipts stay in downloads.
 * @param {RecordCheck} check
 */
export function acceptChangedHistory(check) {
  const { head } = check;
  const commandReceipts = readEvidence().sent.flatMap(({ fate }) => findReceipts(fate).all);
  markMismatched(check.listMismatchedReceipts(commandReceipts));
  updateEvidence((evidence) => {
    evidence.heeded = evidence.differing.length;
    evidence.heededAt = head;
    evidence.offeredRanges = evidence.offeredRanges?.filter(([, last]) => last <= head);
  });
  clearAlarm("history");
}
