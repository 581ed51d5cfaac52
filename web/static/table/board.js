// The board: everyone's card, the order of initiative, and the open disputes.

import {
  CharacterCard,
  findCurrentSlotIndex,
  getSideClass,
} from "../../../projections/pages/script/cards.js";
import {
  createButton,
  createElement,
  joinClassNames,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { showDialog } from "../dialogs/dialog.js";
import { showAudit } from "../feed/audit.js";
import { isGm, isOwnCharacter, state } from "../transport/state.js";
import { showSheet } from "./sheet.js";

/** @import { Slot } from "../../../projections/pages/script/cards.js" */
/** @import { Character, Dispute } from "../transport/types.js" */

const OUTSIDE_FIGHT_HEADING = "Not in the fight";
const UNCLAIMED_HEADING = "Free to be played";
const HIDDEN_HEADING = "Hidden from the players";

/**
 * Keyed by character ID.
 * @type {Map<number, BoardCard>}
 */
let cards = new Map();
let renderedLayout = "";

class BoardCard extends CharacterCard {
  owner = createElement("small.owner");
  sheetButton = createElement("button.opener", { type: "button" });

  constructor() {
    super();
    this.header.append(this.owner);
    this.root.append(this.sheetButton);
  }

  /** @param {Character} character */
  update(character) {
    const { card, awaited, player, hidden } = character;
    this.root.className = `r-card panel ${getSideClass(getColourIndex(character))}`;
    this.root.classList.toggle("active", awaited);
    this.render(hidden ? { ...card, tags: ["hidden", ...card.tags] } : card, card.meters);
    setContent(this.owner, isOwnCharacter(card.id) ? "you" : player);
    this.sheetButton.ariaLabel = `${card.name}’s sheet`;
    this.sheetButton.onclick = () => showSheet(character);
    return this.root;
  }
}

export function renderBoard() {
  const { table, seat, present } = state;
  const { fight, session, order, disputes } = table;
  setContent(requireElementById("campaign"), table.campaign);
  setContent(
    requireElementById("seat"),
    `${seat.name} · ${session ? `session ${session.number}` : "no session"}`,
  );
  const slots = order.map(createSlotItem);
  setContent(
    requireElementById("fight"),
    fight &&
      createElement(
        "h2",
        {},
        createElement("span", {}, fight.title),
        fight.round && createElement("small", {}, `Round ${fight.round}`),
      ),
    slots.length > 0 &&
      createElement("ol.order", { ariaLabel: "Order of initiative", tabIndex: 0 }, slots),
    disputes.map(createDisputeButton),
  );
  renderCharacters();
  const presentNames = present.map((presentSeat) => presentSeat.name).join(", ");
  setContent(requireElementById("clock"), table.clock, presentNames && ` · Here: ${presentNames}`);
  const currentSlot = slots[findCurrentSlotIndex(order)];
  currentSlot?.setAttribute("aria-current", "true");
  currentSlot?.parentElement?.scrollTo(currentSlot.offsetLeft - 40, 0);
}

/** Update the cards in place. They are laid out again only if their order or grouping changes. */
function renderCharacters() {
  const { characters } = state.table;
  const fallen = characters.filter(hasFallen);
  const standing = characters.filter((character) => !hasFallen(character));
  standing.sort(
    (a, b) =>
      Number(isOwnCharacter(b.card.id)) - Number(isOwnCharacter(a.card.id)) ||
      Number(isEnemy(b)) - Number(isEnemy(a)) ||
      getColourIndex(a) - getColourIndex(b) ||
      Number(a.npc) - Number(b.npc) ||
      a.card.id - b.card.id,
  );
  cards = new Map(standing.map(({ card }) => [card.id, cards.get(card.id) ?? new BoardCard()]));
  const cardElements = standing.map((character) => cards.get(character.card.id)?.update(character));
  const headings = standing.map(getHeading);
  const layout = JSON.stringify([[...cards.keys()], headings, fallen.length]);
  if (layout === renderedLayout) return;
  renderedLayout = layout;
  const emptyMessage = isGm()
    ? "No characters yet. Add some, or invite players."
    : "No characters yet.";
  setContent(
    requireElementById("cast"),
    ["", OUTSIDE_FIGHT_HEADING, HIDDEN_HEADING, UNCLAIMED_HEADING].map((heading) => [
      heading && headings.includes(heading) && createElement("h2", {}, heading),
      cardElements.filter((_, index) => headings[index] === heading),
    ]),
    fallen.length > 0 && createButton(`${fallen.length} fallen`, showFallen, "fallen"),
    !characters.length && createElement("p.faint", {}, emptyMessage),
  );
}

/**
 * @param {Character} character
 * @returns {string} The heading to list the character under, or the empty string.
 */
function getHeading({ hidden, side, npc, player }) {
  if (hidden) return HIDDEN_HEADING;
  const isUnclaimed =
    !(side || npc || player) && state.table.characters.some((character) => character.player);
  if (isUnclaimed) return UNCLAIMED_HEADING;
  return state.table.fight && !side ? OUTSIDE_FIGHT_HEADING : "";
}

/**
 * Return the index of a character's colour. The players' side is always 1.
 * @param {Character} character
 */
function getColourIndex({ side, npc }) {
  if (!side) return npc ? 2 : 1;
  const playerSide =
    state.table.characters.find((character) => character.side && !character.npc)?.side ?? 1;
  if (side === playerSide) return 1;
  return side === 1 ? playerSide : side;
}

/**
 * Return whether a character opposes this player. Enemies sort before allies, because a phone shows
 * few cards.
 * @param {Character} character
 */
function isEnemy({ side }) {
  const ownCharacter =
    side &&
    state.table.characters.find((character) => character.side && isOwnCharacter(character.card.id));
  return Boolean(ownCharacter && side !== ownCharacter.side);
}

/** @param {Character} character */
function hasFallen({ card, npc, side }) {
  return npc && !side && (card.status === "dead" || card.status === "down");
}

function showFallen() {
  const fallen = state.table.characters.filter(hasFallen).reverse();
  const buttons = fallen.map((character) =>
    createButton(character.card.name, () => showSheet(character)),
  );
  showDialog("The fallen", createElement("div.row", {}, buttons));
}

/** @param {Slot} slot */
function createSlotItem({ name, text, done }) {
  const className = joinClassNames({ done });
  return createElement(
    "li",
    { className },
    createElement("strong", {}, name),
    " ",
    createElement("span", {}, text),
  );
}

/** @param {Dispute} dispute */
function createDisputeButton({ event, by, reason }) {
  return createButton(`${by} disputes #${event}: ${reason}`, () => showAudit(event), "dispute");
}
