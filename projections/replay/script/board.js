// The combatants' cards, laid out by side.

import { getSideClass } from "../../pages/script/cards.js";
import { createElement, setContent } from "../../pages/script/dom.js";
import { CardView } from "./cards.js";

/** @import { Card, Frame, Playback } from "./playback.js" */

const MAX_FULL_SIZE_CARDS = 6;
const MAX_SINGLE_ROW_CARDS = 4;
const CARD_MARGIN_PX = 12;
const MAX_ROLLS_PER_CARD = 2;

export class BoardView {
  /**
   * Keyed by character ID.
   * @type {Map<number, CardView>}
   */
  views = new Map();
  /** The character IDs and sides at the last layout, to detect changes. */
  layout = "";

  /**
   * @param {HTMLElement} root
   * @param {Playback} playback
   */
  constructor(root, playback) {
    this.root = root;
    this.playback = playback;
  }

  /**
   * @param {Frame[]} frames
   * @param {number} frameIndex
   */
  render(frames, frameIndex) {
    const frame = frames[frameIndex];
    const cards = Object.values(frame.cards).flatMap((index) => this.playback.cards[index] ?? []);
    const layout = cards.map(({ id, side }) => `${id}:${side}`).join();
    if (layout !== this.layout) this.layOutCards(cards);
    this.layout = layout;
    const rolls = this.listRoundRolls(frames, frameIndex);
    for (const card of cards) {
      const cardRolls = rolls.filter((n) => this.playback.rolls[n].who === card.id);
      this.getCardView(card).update(card, frame, cardRolls.slice(-MAX_ROLLS_PER_CARD));
    }
    for (const characterId of [frame.by, frame.to?.[0]]) {
      this.scrollToCard(this.views.get(characterId ?? 0)?.root);
    }
  }

  /**
   * Scroll the board, if it has its own scroll bar, to show `card`. The page does not scroll.
   * @param {HTMLElement} [card]
   */
  scrollToCard(card) {
    if (!card?.isConnected) return;
    const { scrollTop, clientHeight } = this.root;
    const maxScrollTop = card.offsetTop - CARD_MARGIN_PX;
    const minScrollTop = card.offsetTop + card.offsetHeight + CARD_MARGIN_PX - clientHeight;
    this.root.scrollTop = Math.min(maxScrollTop, Math.max(minScrollTop, scrollTop));
  }

  /** @param {Card} card */
  getCardView({ id }) {
    const view = this.views.get(id) ?? new CardView(this.playback);
    this.views.set(id, view);
    return view;
  }

  /** @param {Card[]} cards */
  layOutCards(cards) {
    const sides = [...new Set(cards.map((card) => card.side))].sort((a, b) => a - b);
    const groups = sides.map((side) =>
      createElement(
        "div.r-side",
        { className: getSideClass(side), role: "group", ariaLabel: `Side ${side}` },
        cards.filter((card) => card.side === side).map((card) => this.getCardView(card).root),
      ),
    );
    this.root.classList.toggle("crowded", cards.length > MAX_FULL_SIZE_CARDS);
    this.root.classList.toggle("single-row", cards.length <= MAX_SINGLE_ROW_CARDS);
    this.root.classList.toggle("facing", cards.length === sides.length);
    this.root.classList.toggle("two-sided", sides.length === 2);
    setContent(this.root, groups);
  }

  /**
   * Return the rolls so far in this round. Struck rolls count only if the current frame is struck.
   * @param {Frame[]} frames
   * @param {number} frameIndex
   */
  listRoundRolls(frames, frameIndex) {
    const rolls = [];
    for (
      let index = frameIndex;
      frames[index]?.part.name === frames[frameIndex].part.name;
      index--
    ) {
      const { n, struck } = frames[index];
      if (this.playback.rolls[n] && (!struck || frames[frameIndex].struck)) rolls.unshift(n);
    }
    return rolls;
  }
}
