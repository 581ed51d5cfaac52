// What this browser stores in case of a dispute: the receipts it saw, and the commands it sent.

import { raiseAlarm } from "../dialogs/alarms.js";
import { readStorage, writeStorage } from "../transport/storage.js";
import { token } from "../transport/token.js";

/** @import { CommandRequest } from "../transport/types.js" */

/**
 * A sent command. `fate` describes its status, for the downloaded receipts file.
 * @typedef {CommandRequest & { at: string, fate: string, isRecorded: boolean }} SentCommand
 */

/**
 * The stored evidence. Browsers hold it from earlier sessions, so its keys cannot be renamed.
 * @typedef {object} Evidence
 * @property {Record<string, string>} held The receipts that the record matches, by event number.
 * @property {string[]} differing The receipts that the record no longer matches.
 * @property {number} heeded How many of `differing` the user has accepted as explained.
 * @property {number} [heededAt] The head event number when the user last accepted a mismatch.
 * @property {string[]} [seen] The warnings that the verdict dialog has already shown.
 * @property {number} [remindedAt] The event that ended the last session whose save reminder the
 *   user accepted or declined.
 * @property {SentCommand[]} sent
 * @property {number[]} [arrivals] The head event number each time this device joined a session as a
 *   witness.
 * @property {[first: number, last: number][]} [offeredRanges] The events that arrived while this
 *   device had an offer open.
 * @property {"restored" | "elsewhere"} [receiptGap] Why this browser seems to lack its seat's
 *   earlier receipts.
 */

const MAX_COMMANDS = 2000;

let storageKey = "";
/** @type {Evidence} */
let evidence = { held: {}, differing: [], heeded: 0, sent: [] };

/**
 * Select the storage key for this link's evidence, and return the link's campaign ID. A link stays
 * bound to the first campaign that it opened, so a substituted ledger fails to match the receipts.
 * @param {string} campaignId
 */
export function initEvidence(campaignId) {
  const linkKey = `campaign:${token.slice(0, 11)}`;
  const firstCampaign = readStorage("localStorage", linkKey) ?? campaignId;
  writeStorage("localStorage", linkKey, firstCampaign);
  storageKey = `kept:${firstCampaign}`;
  return firstCampaign;
}

/** Read the evidence from storage. It is not cached, because other tabs write to the same key. */
export function readEvidence() {
  try {
    evidence = JSON.parse(readStorage("localStorage", storageKey) ?? "null") ?? evidence;
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const text = "What this browser had stored cannot be read. It keeps new receipts from now on.";
    raiseAlarm("storage", "Your earlier receipts are lost.", text);
  }
  // Rollbook 1.0 stored only the `fate` text, and no `isRecorded`.
  for (const command of evidence.sent) command.isRecorded ??= command.fate.startsWith("recorded");
  return evidence;
}

/** @param {(evidence: Evidence) => void} mutate */
export function updateEvidence(mutate) {
  mutate(readEvidence());
  writeStorage("localStorage", storageKey, JSON.stringify(evidence));
  return evidence;
}

/**
 * Store `command` with its `status`. Call this before sending, and again with the result.
 * @param {CommandRequest} command
 * @param {string} status
 */
export function saveCommand(command, status, isRecorded = false) {
  const saved = { ...command, at: new Date().toISOString(), fate: status, isRecorded };
  updateEvidence((stored) => {
    const otherCommands = stored.sent.filter((sentCommand) => sentCommand.id !== command.id);
    stored.sent = [...otherCommands, saved].slice(-MAX_COMMANDS);
  });
}

/** @param {string} words The random words from which a roll's dice were drawn. */
export function hasSentWords(words) {
  return evidence.sent.some((command) => command.words === words);
}
