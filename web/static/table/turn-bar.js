// The bar that shows whose turn it is. On a player's turn, the title changes and the phone
// vibrates.

import {
  createButton,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { showInvitations } from "../admin/invitations.js";
import { openLatestRecap } from "../dialogs/reports.js";
import { isGm, isOwnCharacter, state } from "../transport/state.js";

/** @import { Character } from "../transport/types.js" */

const MAX_LISTED_NAMES = 4;

let renderedText = "";

export function renderTurnBar() {
  const { table, seat, present } = state;
  const awaited = table.characters.filter((character) => character.awaited);
  const ownAwaited = awaited.filter(({ card, npc }) => (isGm() ? npc : isOwnCharacter(card.id)));
  const otherAwaited = awaited.filter((character) => !ownAwaited.includes(character));
  const isMyTurn =
    ownAwaited.length > 0 || (isGm() && Boolean(table.fight?.round) && !awaited.length);
  const isGmAlone = isGm() && !table.fight && !present.some(({ role }) => role === "player");
  const isSessionOver = !table.session && state.sessionCount > 0 && !awaited.length;
  let text =
    isGmAlone && !awaited.length
      ? "No players are here yet."
      : describeTurn(ownAwaited, otherAwaited);
  if (isSessionOver) text = "No session is open.";
  document.title = `${isMyTurn ? "● Your turn · " : ""}${table.campaign} · ${seat.name}`;
  if (text === renderedText) return;
  const bar = requireElementById("turn");
  if (isMyTurn && !isGm() && bar.className !== "mine") navigator.vibrate?.([80, 60, 80]);
  renderedText = text;
  bar.className = isMyTurn ? "mine" : "";
  const inviteButton = isGmAlone && createButton("Invite them", showInvitations);
  setContent(
    bar,
    text,
    isSessionOver ? createButton("Read the recap", openLatestRecap) : inviteButton,
  );
}

/** Show the GM which players' phones would witness a roll now. */
export function renderWitnessBar() {
  const { table, witnesses } = state;
  const bar = requireElementById("witnesses");
  bar.hidden = !(isGm() && table.session);
  bar.className = witnesses.length ? "" : "none";
  const names = new Intl.ListFormat("en-GB").format(witnesses);
  setContent(
    bar,
    names ? `Witnessing: ${names}` : "No phone is awake, so rolls are not witnessed.",
  );
}

/**
 * @param {Character[]} ownAwaited
 * @param {Character[]} otherAwaited
 */
function describeTurn(ownAwaited, otherAwaited) {
  const { fight, session } = state.table;
  const waitingText = otherAwaited.length ? `Waiting for ${formatNames(otherAwaited)}` : "";
  if (ownAwaited.length) {
    return `Your turn: ${formatNames(ownAwaited)}${isGm() && waitingText ? `. ${waitingText}` : ""}`;
  }
  if (waitingText) return waitingText;
  if (!session) return isGm() ? "" : "You can roll once the GM starts a session.";
  if (fight?.round) return isGm() ? "Over to you" : "Waiting for the GM";
  return fight ? describeOwnDownCharacters() || "Anyone may act" : "";
}

/** Say why this player cannot act, if all of their characters are down. */
function describeOwnDownCharacters() {
  const cards = state.table.characters
    .map(({ card }) => card)
    .filter(({ id }) => !isGm() && isOwnCharacter(id));
  return cards.every(({ down }) => down)
    ? cards.map(({ name, status }) => `${name} is ${status}`).join(". ")
    : "";
}

/** @param {Character[]} characters */
function formatNames(characters) {
  const names = characters.slice(0, MAX_LISTED_NAMES).map(({ card }) => card.name);
  const omittedCount = characters.length - names.length;
  return new Intl.ListFormat("en-GB").format(
    omittedCount ? [...names, `${omittedCount} more`] : names,
  );
}
