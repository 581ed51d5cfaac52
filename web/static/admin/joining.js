// The form for joining with the table's shared link, and the dialog that shows a player's own link.

import {
  createButton,
  createElement,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { createInputForm, showDialog } from "../dialogs/dialog.js";
import { createCopyField } from "../dialogs/sharing.js";
import { describeError, RefusalError, requestJson } from "../transport/api.js";
import { state } from "../transport/state.js";
import { findSavedPlayer, token } from "../transport/token.js";
import { createWakeLockControl } from "../witness/wake-lock.js";
import { requestSeat } from "./seat-requests.js";

/** @import { NewLink, Seat } from "../transport/types.js" */

export const NEWCOMERS_SEAT = "Newcomers";

/** @param {Seat} seat */
export function isNewcomersSeat({ role, name }) {
  return role === "spectator" && name === NEWCOMERS_SEAT;
}

/** @param {string} campaign */
export function showJoinForm(campaign) {
  const savedPlayer = findSavedPlayer();
  const errorElement = createElement("p.bad", { role: "alert" });
  const requestElement = createElement("div.prompt", { role: "status", hidden: true });
  /** @param {string} name */
  const askForSeat = async (name) => {
    setContent(errorElement);
    setContent(requestElement);
    try {
      const link = await requestSeat(name, requestElement);
      if (link) location.hash = new URL(link).hash;
      else setContent(errorElement, "The GM declined. Talk to them, or use another name.");
    } catch (error) {
      setContent(errorElement, describeError(error));
    }
    requestElement.hidden = true;
  };
  /** @param {string} name */
  const joinAs = async (name) => {
    try {
      /** @type {NewLink} */
      const { link } = await requestJson("POST", "/api/join", { name });
      location.hash = new URL(link).hash;
    } catch (error) {
      setContent(errorElement, describeError(error));
      requestElement.hidden = !(error instanceof RefusalError && error.code === "name-taken");
      const askButton = createButton(`I am ${name}: ask the GM`, () => askForSeat(name), "primary");
      setContent(requestElement, askButton);
    }
  };
  const resumeSavedSeat = () => {
    location.hash = savedPlayer?.token ?? "";
  };
  document.title = `Join ${campaign}`;
  requireElementById("notice").hidden = true;
  requireElementById("welcome").hidden = false;
  setContent(
    requireElementById("welcome"),
    createElement("p.faint", {}, "You are invited to"),
    createElement("h1", {}, campaign),
    savedPlayer && createButton(`Go on as ${savedPlayer.name}`, resumeSavedSeat, "primary"),
    createElement(
      "p",
      {},
      savedPlayer ? "Or join as someone else." : "What is your name? Your character comes next.",
    ),
    createInputForm("Your name", "Join", joinAs),
    errorElement,
    requestElement,
  );
}

export function showOwnLink() {
  const explanation =
    "This browser remembers your seat, but Safari forgets it, and your receipts, after a week " +
    "without a visit. Keep this link in a note to yourself. It also seats you on another device.";
  showDialog(
    `You are ${state.seat.name}`,
    createElement("p", {}, explanation),
    createCopyField("Your own link", `${location.origin}/#${token}`),
    createElement(
      "p.faint",
      {},
      "Whoever has it can play as you. To keep your receipts, look under Dice.",
    ),
    createWakeLockControl(),
  );
}
