// The GM's invitation dialog: enables network access, and shows and revokes links.

import { createButton, createElement } from "../../../projections/pages/script/dom.js";
import { clearAlarm, createDismissButton, raiseAlarm } from "../dialogs/alarms.js";
import {
  createInputForm,
  refreshDialog,
  runWithErrorDialog,
  showAsyncDialog,
  showDialog,
} from "../dialogs/dialog.js";
import { createCopyField, createQrCode } from "../dialogs/sharing.js";
import { requestJson } from "../transport/api.js";
import { state } from "../transport/state.js";
import { NEWCOMERS_SEAT } from "./joining.js";
import { createSeatRequestPrompt } from "./seat-requests.js";

/** @import { NewLink, Seat } from "../transport/types.js" */

/**
 * @typedef {{ seats: (Seat & { linked: boolean })[], origin: string, addresses: string[],
 *   reach: "computer" | "network" | "proxy", lost_origin: string | null,
 *   can_close: boolean }} Links
 */

const LOST_ORIGIN_TITLE = "The players’ links do not work.";
const LOST_ORIGIN_ADVICE =
  "They work again if you let phones in at that address, on your usual network. At another " +
  "address, each player scans the new code, and you give their seat back with one tap.";
const ROLE_LABELS = { gm: "GM: may do anything", player: "Player", spectator: "Can only watch" };

/**
 * The links created in this tab, by seat name. The server returns each link only once.
 * @type {Map<string, NewLink>}
 */
const createdLinks = new Map();
/** @type {string | null} */
let reportedLostOrigin = null;

export function showInvitations() {
  return showAsyncDialog("Invite", loadInvitations, { isLive: true });
}

/** Tell the GM if the room is not at the address in the players' links. */
export async function warnOfLostAddress() {
  /** @type {Links} */
  const { lost_origin } = await requestJson("GET", "/api/links");
  if (!lost_origin) clearAlarm("address");
  else if (lost_origin !== reportedLostOrigin) {
    const buttons = [createButton("Fix it", showInvitations), createDismissButton("address")];
    raiseAlarm("address", LOST_ORIGIN_TITLE, describeLostOrigin(lost_origin), buttons);
  }
  reportedLostOrigin = lost_origin;
}

/** @param {string} origin */
function describeLostOrigin(origin) {
  return `They lead to ${new URL(origin).host}, and the room is not there now.`;
}

async function loadInvitations() {
  /** @type {Links} */
  const links = await requestJson("GET", "/api/links");
  for (const [name, { link }] of createdLinks) {
    const isLinked = links.seats.some((seat) => seat.name === name && seat.linked);
    if (!isLinked || !link.startsWith(links.origin)) createdLinks.delete(name);
  }
  const isLocalOnly = links.reach === "computer";
  const tableLink = createdLinks.get(NEWCOMERS_SEAT) ?? (await createLink(NEWCOMERS_SEAT));
  // Omit the unlinked seats of characters with no player: those are claimed, not invited.
  const seats = links.seats.filter(
    ({ name, role, linked }) =>
      name !== NEWCOMERS_SEAT &&
      (linked || role !== "player" || state.table.characters.some(({ player }) => player === name)),
  );
  return [
    createSeatRequestPrompt(),
    isLocalOnly && createNetworkPrompt(links),
    createElement("h3", {}, "One link for the whole table"),
    createElement(
      "p",
      {},
      "Each player opens it, gives their name, and picks or makes a character.",
    ),
    createLinkDisplay("The table’s link", tableLink, isLocalOnly),
    createElement("h3", {}, "Each seat’s own link"),
    seats.map((seat) => createSeatRow(seat, isLocalOnly)),
    createElement(
      "div.row",
      {},
      createButton("Invite one player by name", () => showInviteByName(isLocalOnly)),
      createButton("Replace the table’s link", () => revokeLinks(NEWCOMERS_SEAT)),
      links.can_close && createButton("Shut phones out", closeNetwork),
    ),
  ];
}

function closeNetwork() {
  if (!confirm("Disconnect every phone? Their links work again once you let phones in.")) return;
  runWithErrorDialog("Invite", async () => {
    await requestJson("DELETE", "/api/network");
    clearAlarm("address");
    await refreshDialog();
  });
}

/** @param {Links} links */
function createNetworkPrompt({ addresses, lost_origin }) {
  /** @param {string} address */
  const listenOnAddress = (address) =>
    runWithErrorDialog("Invite", async () => {
      await requestJson("POST", "/api/network", { address });
      clearAlarm("address");
      await refreshDialog();
    });
  const buttons = addresses.map((address, index) =>
    createButton(
      ["Let phones in", createElement("small", {}, address)],
      () => listenOnAddress(address),
      index ? "" : "primary",
    ),
  );
  const explanation =
    "Once you let them in, phones on the same Wi-Fi can too, now and whenever you start Rollbook at this address. They need a " +
    "link. The traffic is not encrypted, so do this only on a network that you trust. If your " +
    "computer asks about its firewall, allow it.";
  return createElement(
    "div.prompt",
    {},
    createElement(
      "p",
      {},
      lost_origin
        ? `${LOST_ORIGIN_TITLE} ${describeLostOrigin(lost_origin)}`
        : "So far only this computer can reach the room.",
    ),
    lost_origin && createElement("div", {}, LOST_ORIGIN_ADVICE),
    createElement(
      "div",
      {},
      addresses.length ? explanation : "It is on no local network. Join one, then look again.",
    ),
    createElement("div.row", {}, buttons),
  );
}

/**
 * @param {string} label
 * @param {NewLink} newLink
 * @param {boolean} isLocalOnly
 */
function createLinkDisplay(label, { link, qr }, isLocalOnly) {
  return [
    !isLocalOnly && createQrCode(`${label}, as a QR code`, qr),
    createCopyField(label, link),
    isLocalOnly &&
      createElement(
        "p.doubt",
        {},
        "This link works only on this computer, until you let phones in.",
      ),
  ];
}

/**
 * @param {Seat & { linked: boolean }} seat
 * @param {boolean} isLocalOnly
 */
function createSeatRow({ name, role, linked }, isLocalOnly) {
  const isPresent = state.present.some((presentSeat) => presentSeat.name === name);
  const details = [ROLE_LABELS[role], isPresent && "here now", !linked && "has no link yet"].filter(
    Boolean,
  );
  const isOwnSeat = name === state.seat.name;
  const showLink = () =>
    showAsyncDialog(`${name}’s link`, async () =>
      createSeatLinkView(createdLinks.get(name) ?? (await createLink(name))),
    );
  /** @param {NewLink} link */
  const createSeatLinkView = (link) => [
    createElement("p", {}, `Whoever has it is ${name}. ${ROLE_LABELS[role]}.`),
    createLinkDisplay(`${name}’s link`, link, isLocalOnly),
  ];
  return createElement(
    "div.row.seat",
    { role: "group", ariaLabel: name },
    createElement(
      "span",
      {},
      createElement("bdi", {}, name),
      createElement("small", {}, details.join(" · ")),
    ),
    createButton("Show link", showLink),
    linked && createButton(isOwnSeat ? "Revoke my others" : "Revoke", () => revokeLinks(name)),
  );
}

/** @param {boolean} isLocalOnly */
function showInviteByName(isLocalOnly) {
  /** @param {string} name */
  const invitePlayer = (name) =>
    showAsyncDialog(`${name}’s link`, async () =>
      createLinkDisplay(`${name}’s link`, await createLink(name, true), isLocalOnly),
    );
  showDialog("Invite one player", createInputForm("A new player’s name", "Invite", invitePlayer));
}

/** @param {string} name */
async function createLink(name, isNew = false) {
  /** @type {NewLink} */
  const link = await requestJson("POST", "/api/links", { name, new: isNew });
  createdLinks.set(link.name, link);
  return link;
}

/** @param {string} name */
function revokeLinks(name) {
  const question =
    name === NEWCOMERS_SEAT
      ? "End the table’s link, and make another? Those who have joined keep their seats."
      : `End every link for ${name}, except one that is open in this tab?`;
  if (!confirm(question)) return;
  runWithErrorDialog("Invite", async () => {
    await requestJson("DELETE", `/api/links?${new URLSearchParams({ name })}`);
    createdLinks.delete(name);
    await refreshDialog();
  });
}
