// Runs when the URL of a replay or a recap is opened directly. Repeats the request as a POST with
// the seat's token. The form's action keeps the URL's fragment, which names a step.

import {
  createElement,
  requireElementById,
  setContent,
} from "../../projections/pages/script/dom.js";
import { describeError, RefusalError, requestJson } from "./transport/api.js";
import { discardToken, NO_SEAT_ADVICE, token } from "./transport/token.js";

/** @import { Room } from "./transport/types.js" */

const messageElement = requireElementById("message");

async function reopenWithToken() {
  try {
    /** @type {Room} */
    const { seat } = await requestJson("GET", "/api/room");
    const url = new URL(location.href);
    if (seat.role !== "gm") url.searchParams.delete("gm");
    const tokenInput = createElement("input", { type: "hidden", name: "token", value: token });
    const form = createElement("form", { method: "post", action: url.href }, tokenInput);
    document.body.appendChild(form).submit();
  } catch (error) {
    const hasNoSeat = error instanceof RefusalError && error.code === "no-token";
    if (hasNoSeat && discardToken()) location.reload();
    else setContent(messageElement, hasNoSeat ? NO_SEAT_ADVICE : describeError(error));
  }
}

if (!messageElement.textContent) reopenWithToken();
