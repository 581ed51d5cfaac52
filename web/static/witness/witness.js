// Runs this tab as a witness: it generates a random value, offers its hash, and reveals the value
// to one call.

import { hashOffer } from "../../../projections/pages/checker/calls.js";
import { requireElementById } from "../../../projections/pages/script/dom.js";
import { generateRandomHex } from "../../../projections/pages/script/hashing.js";
import { formatReceipt } from "../../../projections/pages/script/receipts.js";
import { clearAlarm, raiseAlarm } from "../dialogs/alarms.js";
import { NetworkError, RefusalError, requestJson, sleep } from "../transport/api.js";
import { writeStorage } from "../transport/storage.js";
import { saveAnsweredCalls } from "./answered-calls.js";

/** @import { RecordCheck } from "../../../projections/pages/checker/check.js" */

/** The server expires an offer after three of these intervals. */
const HEARTBEAT_MS = 4000;
const HEARTBEAT_TIMEOUT_MS = 6000;
/** The room waits this long for an answer. */
const ANSWER_TIMEOUT_MS = 3000;
/** A roll that arrives this soon after the first offer may have been decided before that offer. */
const GRACE_MS = 1500;
/** After a missed call the server excludes the device for this long, doubling with each miss. */
const FIRST_PAUSE_MS = 5000;
const MAX_PAUSE_MS = 120_000;
const MAX_COMMAND_DELAY_MS = 2000;

export const deviceId = generateRandomHex();

let secretValue = generateRandomHex(32);
let serial = 0;
let revealedValue = "";
let isOffering = false;
let canSave = true;
let lastHeartbeatAt = 0;
let missedCallCount = 0;
let pausedUntil = 0;
let isGraceOver = false;
let isSlow = false;
/** @type {number | undefined} */
let graceTimer;
let commandDelay = Promise.resolve();
/** @type {(() => void) | undefined} */
let endCommandDelay;
/** @type {{ onOffered: () => void, onDisconnected: () => void }} */
let handlers;

/**
 * @param {typeof handlers} newHandlers `onOffered` is called each time that the room has taken an
 *   offer, and `onDisconnected` when the stream is probably dead.
 */
export function startWitnessing(newHandlers) {
  handlers = newHandlers;
  canSave = writeStorage("localStorage", "probe", "");
  setInterval(() => {
    if (!isOffering) return;
    if (wasSuspended()) handlers.onDisconnected();
    else sendHeartbeat();
  }, HEARTBEAT_MS);
  addEventListener("pagehide", () => setReadyToWitness(false));
}

/**
 * @param {boolean} isReady Whether the page has caught up with the record and found no problem in
 *   it.
 */
export function setReadyToWitness(isReady) {
  const shouldOffer = isReady && canSave && document.visibilityState === "visible";
  if (shouldOffer === isOffering) return;
  isOffering = shouldOffer;
  if (serial || !shouldOffer) serial += 1;
  restartGracePeriod();
  sendHeartbeat();
}

/** Whether an honest room would include this device in a roll that it made now. */
export function isExpectingCalls() {
  return isOffering && isGraceOver && !wasSuspended();
}

export function hasNoStorage() {
  return !canSave;
}

/**
 * Delay commands until the room has this device's next offer, so that the device witnesses its own
 * roll.
 */
export function delayCommandsUntilOffered() {
  commandDelay = new Promise((resolve) => {
    endCommandDelay = resolve;
    sleep(MAX_COMMAND_DELAY_MS).then(resolve);
  });
}

export function waitForOffer() {
  return commandDelay;
}

/**
 * Reveal the secret value if the newest event is an open call that holds this tab's offer. If any
 * other call has held the offer, discard the value without revealing it.
 * @param {RecordCheck} check
 * @param {boolean} isLatest Whether the room had no newer event when it sent `check.head`.
 */
export async function answerCall(check, isLatest) {
  const call = check.calls.latest;
  if (!check.calls.sessionOffers.has(hashOffer(secretValue))) return;
  const isCalled =
    isLatest && call?.n === check.head && call.offers.includes(hashOffer(secretValue));
  if (isCalled && (await isCallOpen(call.n))) {
    canSave = saveAnsweredCalls([formatReceipt(call.n, call.hash)]);
    if (canSave) revealedValue = secretValue;
    else isOffering = false;
  } else {
    const pauseMs = Math.min(MAX_PAUSE_MS, FIRST_PAUSE_MS * 2 ** missedCallCount++);
    pausedUntil = Date.now() + ANSWER_TIMEOUT_MS + pauseMs;
    restartGracePeriod();
  }
  secretValue = generateRandomHex(32);
  serial += 1;
  sendHeartbeat();
}

/**
 * Ask the server whether call `n` is still the newest event. A stalled connection can deliver a
 * call after it has lapsed, and answering it would look like a roll that the GM discarded.
 * @param {number} n The call's event number.
 */
async function isCallOpen(n) {
  try {
    const options = { timeoutMs: ANSWER_TIMEOUT_MS };
    /** @type {{ receipts: string[] }} */
    const { receipts } = await requestJson("GET", `/api/receipts?n=${n + 1}`, undefined, options);
    return !receipts.length;
  } catch (error) {
    if (error instanceof NetworkError || error instanceof RefusalError) return false;
    throw error;
  }
}

/**
 * Restart the grace period. It uses only this device's clock, so a server cannot extend it by
 * ignoring the offer.
 */
function restartGracePeriod() {
  clearTimeout(graceTimer);
  setGraceOver(false);
  const delay = Math.max(0, pausedUntil - Date.now()) + GRACE_MS;
  if (isOffering) graceTimer = setTimeout(() => setGraceOver(true), delay);
}

/** @param {boolean} isOver */
function setGraceOver(isOver) {
  isGraceOver = isOver;
  requireElementById("connection").dataset.witnessing = String(isOver);
}

/** Whether timers have stopped for a while, as when a laptop sleeps with the page in view. */
function wasSuspended() {
  return Date.now() - lastHeartbeatAt > 2 * HEARTBEAT_MS;
}

/**
 * Tell the player that the room has paused this device. The rolls that it misses are still marked,
 * because a dishonest room could make the same claim.
 * @param {boolean} isPausedAsSlow
 */
function setSlow(isPausedAsSlow) {
  if (!isPausedAsSlow) clearAlarm("slow");
  else if (!isSlow) {
    const text =
      "For two minutes, rolls do not wait for it and are not witnessed by you. If your Wi-Fi is " +
      "good, ask the GM why.";
    raiseAlarm("slow", "The room finds this phone slow.", text);
  }
  isSlow = isPausedAsSlow;
}

async function sendHeartbeat() {
  const heartbeat = {
    device: deviceId,
    serial,
    offer: isOffering ? hashOffer(secretValue) : "",
    answer: revealedValue,
  };
  const options = { keepalive: !isOffering, timeoutMs: HEARTBEAT_TIMEOUT_MS };
  lastHeartbeatAt = Date.now();
  try {
    /** @type {{ slow: boolean }} */
    const { slow } = await requestJson("POST", "/api/witness", heartbeat, options);
    setSlow(slow);
    if (!heartbeat.offer) return;
    endCommandDelay?.();
    handlers.onOffered();
  } catch (error) {
    // After a refusal the device still counts as offering, so a roll without it raises a warning.
    if (!(error instanceof NetworkError || error instanceof RefusalError)) throw error;
    const isCurrent = isOffering && heartbeat.serial === serial;
    if (error instanceof NetworkError && isCurrent) handlers.onDisconnected();
  }
}
