// Keeps the screen on, so that the phone witnesses the rolls between its player's turns.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { readStorage, writeStorage } from "../transport/storage.js";

const STORAGE_KEY = "keep-screen-on";

let isEnabled = readStorage("localStorage", STORAGE_KEY) === "yes";
/** @type {WakeLockSentinel | undefined} */
let lock;

/** A browser releases the lock whenever the page is hidden, so it is requested again on return. */
export function startWakeLock() {
  document.addEventListener("visibilitychange", updateLock);
  updateLock();
}

/** Browsers provide `navigator.wakeLock` only in a secure context: HTTPS, or loopback. */
export function createWakeLockControl() {
  const reason = "Your phone witnesses rolls only while this page is on its screen.";
  if (!navigator.wakeLock) {
    const advice =
      "This browser cannot keep the screen on at this address. To witness more rolls, lengthen " +
      "the screen’s timeout in your phone’s settings.";
    return createElement("p.faint", {}, `${reason} ${advice}`);
  }
  const status = createElement("p.faint", { role: "status" }, reason);
  const toggle = createButton("Keep the screen on", onToggle, "chip");
  toggle.ariaPressed = String(isEnabled);
  async function onToggle() {
    isEnabled = !isEnabled;
    const isRefused = !(await updateLock());
    if (isRefused) isEnabled = false;
    writeStorage("localStorage", STORAGE_KEY, isEnabled ? "yes" : "");
    toggle.ariaPressed = String(isEnabled);
    setContent(status, isRefused ? "The browser refused. Battery saving may be on." : reason);
  }
  return [createElement("div.chips", {}, toggle), status];
}

/** @returns {Promise<boolean>} False if the browser refused the lock. */
async function updateLock() {
  await lock?.release();
  if (!isEnabled || document.visibilityState !== "visible") return true;
  try {
    lock = await navigator.wakeLock?.request("screen");
    return true;
  } catch (error) {
    if (error instanceof DOMException) return false;
    throw error;
  }
}
