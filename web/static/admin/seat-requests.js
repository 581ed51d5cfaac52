// Getting a seat back: a player asks from the table's link, and the GM answers in an alarm.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { clearAlarm, raiseAlarm } from "../dialogs/alarms.js";
import { runWithErrorDialog } from "../dialogs/dialog.js";
import { NetworkError, requestJson, sleep } from "../transport/api.js";

/** @import { SeatRequest } from "../transport/types.js" */

const POLL_INTERVAL_MS = 1000;

/** @type {SeatRequest | undefined} */
let shownRequest;

/**
 * Ask the GM for the seat `name`, and show the wait in `container`.
 * @param {string} name
 * @param {HTMLElement} container
 * @returns {Promise<string | null>} The new link, or null if the GM declined.
 */
export async function requestSeat(name, container) {
  /** @type {SeatRequest} */
  const { id, code } = await requestJson("POST", "/api/seat-requests", { name });
  setContent(
    container,
    createElement("p", {}, "Waiting for the GM to let you back in. Tell them this code:"),
    createElement("p.code", {}, code),
  );
  while (true) {
    await sleep(POLL_INTERVAL_MS);
    try {
      /** @type {{ status: "waiting" | "approved" | "declined", link: string | null }} */
      const { status, link } = await requestJson("GET", `/api/seat-requests/${id}`);
      if (status !== "waiting") return link;
    } catch (error) {
      if (!(error instanceof NetworkError)) throw error;
    }
  }
}

/**
 * Show the GM the oldest of `requests`. A newer one never replaces it under the GM's finger.
 * @param {SeatRequest[]} requests
 */
export function showSeatRequests([request]) {
  if (shownRequest?.id === request?.id) return;
  shownRequest = request;
  if (!request) return clearAlarm("seat-request");
  const { title, text, buttons } = buildQuestion(request);
  raiseAlarm("seat-request", title, text, buttons);
}

/** Repeat the alarm for the Invite dialog, which covers it while players scan the QR code. */
export function createSeatRequestPrompt() {
  if (!shownRequest) return null;
  const { title, text, buttons } = buildQuestion(shownRequest);
  return createElement(
    "div.prompt",
    { role: "alert" },
    createElement("p", {}, `${title} ${text}`),
    createElement("div.row", {}, buttons),
  );
}

/** @param {SeatRequest} request */
function buildQuestion({ id, name, code }) {
  /** @param {boolean} approve */
  const answer = (approve) =>
    runWithErrorDialog("A request for a seat", () =>
      requestJson("POST", `/api/seat-requests/${id}`, { approve }),
    );
  return {
    title: `Someone asks for ${name}’s seat.`,
    text: `Their screen shows the code ${code}.`,
    buttons: [
      createButton(`Let ${name} in`, () => answer(true)),
      createButton("Decline", () => answer(false)),
    ],
  };
}
