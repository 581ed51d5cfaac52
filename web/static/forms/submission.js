// Sends commands, and confirms that they were recorded.
//
// A player's command carries fresh random `words`, from which its dice are drawn. The GM cannot
// predict such a roll, but could see it and then drop it. So every failure must be reported.

import {
  createButton,
  createElement,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { generateRandomHex } from "../../../projections/pages/script/hashing.js";
import { clearAlarm, raiseAlarm } from "../dialogs/alarms.js";
import { describeError, NetworkError, RefusalError, requestJson, sleep } from "../transport/api.js";
import { state } from "../transport/state.js";
import { saveCommand } from "../witness/evidence.js";
import { saveReceipts } from "../witness/receipt-store.js";
import { waitForOffer } from "../witness/witness.js";

/** @import { ActionWithValues, CommandRequest, CommandResult } from "../transport/types.js" */
/** @import { FeedEntry, TypedCommand } from "../transport/types.js" */

/**
 * If neither property is set, the result is unknown.
 * @typedef {{ isRecorded?: true, refusal?: string }} SendResult
 */

const MAX_ATTEMPTS = 4;
const CONFIRMATION_MS = 5000;
const BUSY_RESULT = { refusal: "The last thing is still being sent." };

/**
 * The last command, while it is unknown whether it was recorded.
 * @type {CommandRequest | null}
 */
let unconfirmedCommand = null;
/** @type {(() => void) | undefined} The `onRecorded` of the last command. */
let onLastRecorded;

/**
 * Send `command`, unless another is in flight. Resending the unconfirmed command reuses its ID.
 * @param {ActionWithValues | TypedCommand} command
 * @param {{ answers?: number, moment?: string }} [preconditions] The event that `command` answers,
 *   and the moment of play in which `command` is valid.
 * @param {() => void} [onRecorded] Called once `command` is recorded, even by a later retry.
 * @returns {Promise<SendResult>}
 */
export async function sendCommand(command, preconditions = {}, onRecorded = undefined) {
  if (isSending()) return BUSY_RESULT;
  onLastRecorded = onRecorded;
  const retry = unconfirmedCommand && { ...unconfirmedCommand, ...command };
  if (retry && JSON.stringify(retry) === JSON.stringify(unconfirmedCommand)) {
    return deliverCommand(retry);
  }
  const commitment = state.table.session?.commitment;
  const playerEntropy =
    state.seat.role === "player" && commitment ? { words: generateRandomHex(), commitment } : {};
  return deliverCommand({
    ...command,
    id: generateRandomHex(),
    ...preconditions,
    ...playerEntropy,
  });
}

/**
 * If `events` include the unconfirmed command, resend it, which only fetches its result.
 * @param {FeedEntry[]} events
 */
export function confirmFromEvents(events) {
  if (unconfirmedCommand && events.some(({ id }) => id === unconfirmedCommand?.id)) {
    deliverCommand(unconfirmedCommand);
  }
}

function isSending() {
  return requireElementById("actions").ariaBusy === "true";
}

/**
 * @param {CommandRequest} body
 * @returns {Promise<SendResult>}
 */
async function deliverCommand(body) {
  const panel = requireElementById("actions");
  if (isSending()) return BUSY_RESULT;
  panel.ariaBusy = "true";
  const { moment } = state.table;
  try {
    clearAlarm("command");
    unconfirmedCommand = null;
    saveCommand(body, "sent");
    setContent(requireElementById("outcome"), "Sending…");
    await waitForOffer();
    showResult(body, await postWithRetries(body));
    onLastRecorded?.();
    return { isRecorded: true };
  } catch (error) {
    return showFailure({ moment, ...body }, error);
  } finally {
    panel.ariaBusy = "false";
  }
}

/**
 * Post `body`, retrying on network errors. Every attempt has the same ID, so it runs only once.
 * @param {CommandRequest} body
 * @returns {Promise<CommandResult>}
 */
async function postWithRetries(body) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await requestJson("POST", "/api/commands", body);
    } catch (error) {
      if (!(error instanceof NetworkError) || attempt === MAX_ATTEMPTS) throw error;
      await sleep(400 * attempt);
    }
  }
}

/**
 * @param {CommandRequest} body
 * @param {CommandResult} result
 */
function showResult(body, { events, receipt, commitment, warnings }) {
  const { n, command } = events[0];
  const rolls = events.filter((event) => event.type === "rolled" && event.source === "ledger");
  // The `words` of `session mix` are those that the player typed. That command rolls nothing.
  const commandWords = events.some(({ type }) => type === "mixed") ? undefined : command?.words;
  const recordedWords = [commandWords, ...rolls.map((roll) => roll.words ?? "")];
  const usedWords = body.words ? recordedWords.filter((words) => words !== undefined) : [];
  const areWordsIntact = usedWords.every(
    (words) => words === body.words && commitment === body.commitment,
  );
  saveReceipts(receipt);
  saveCommand(
    body,
    `${areWordsIntact ? "recorded" : "NOT WITH THESE WORDS"} at ${receipt}`,
    areWordsIntact,
  );
  const confirmation = createElement("span", {}, `✓ Recorded at #${n}`);
  setContent(
    requireElementById("outcome"),
    confirmation,
    warnings.map((warning) => createElement("span.doubt", {}, warning)),
  );
  setTimeout(() => confirmation.remove(), CONFIRMATION_MS);
  if (!areWordsIntact) {
    const text = `The dice at #${n} did not come from the words that you sent. Dispute it.`;
    raiseAlarm("command", "Your words were not used.", text);
  }
}

/**
 * @param {CommandRequest} body
 * @param {unknown} error
 * @returns {SendResult}
 */
function showFailure(body, error) {
  // After an internal server error, as after a network error, the command may have been stored.
  const wasRefused = error instanceof RefusalError && error.code !== "fault";
  const message = describeError(error);
  saveCommand(body, `${wasRefused ? "NOT RECORDED" : "NOT CONFIRMED"}: ${message}`);
  setContent(requireElementById("outcome"));
  navigator.vibrate?.(200);
  if (wasRefused) {
    raiseAlarm("command", "Not recorded.", message);
    return { refusal: message };
  }
  unconfirmedCommand = body;
  const text = `${message} Sending it again is safe: it cannot happen twice.`;
  const dismiss = () => {
    unconfirmedCommand = null;
    clearAlarm("command");
  };
  const buttons = [
    createButton("Send again", () => deliverCommand(body)),
    createButton("Dismiss", dismiss),
  ];
  raiseAlarm("command", "Not confirmed.", text, buttons);
  return {};
}
