// Alarm banners at the top of the room. Each stays until it is dismissed or cleared.

import {
  createButton,
  createElement,
  requireElementById,
} from "../../../projections/pages/script/dom.js";

/** The kinds, most urgent first. A small screen shows only the first alarm. */
const ALARM_KINDS = /** @type {const} */ ([
  "command",
  "failure",
  "actions",
  "history",
  "unsound",
  "storage",
  "seat-request",
  "address",
  "ruling",
  "broken-off",
  "slow",
  "receipt-gap",
  "post",
  "reminder",
]);

/** @typedef {(typeof ALARM_KINDS)[number]} AlarmKind */

/**
 * Show an alarm, replacing any other of the same `kind`.
 * @param {AlarmKind} kind
 * @param {string} title
 * @param {string} text
 * @param {HTMLButtonElement[]} buttons
 */
export function raiseAlarm(kind, title, text, buttons = [createDismissButton(kind)]) {
  clearAlarm(kind);
  const message = createElement("p", {}, createElement("strong", {}, title), " ", text);
  const row = createElement("div.row", {}, buttons);
  const alarm = createElement("div.alarm", { id: `alarm-${kind}`, role: "alert" }, message, row);
  const nextAlarm = ALARM_KINDS.slice(ALARM_KINDS.indexOf(kind)).map(findAlarm).find(Boolean);
  requireElementById("alarms").insertBefore(alarm, nextAlarm ?? null);
}

/** @param {AlarmKind} kind */
function findAlarm(kind) {
  return document.getElementById(`alarm-${kind}`);
}

/** @param {AlarmKind} kind */
export function clearAlarm(kind) {
  findAlarm(kind)?.remove();
}

/** @param {AlarmKind} kind */
export function createDismissButton(kind) {
  return createButton("Dismiss", () => clearAlarm(kind));
}
