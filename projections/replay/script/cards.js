// A combatant's card: their meters, their tags and the dice that they rolled this round.

import { CharacterCard, getSideClass } from "../../pages/script/cards.js";
import { createDiceElements } from "../../pages/script/dice.js";
import { createElement, setContent } from "../../pages/script/dom.js";
import { getDiceAtFrame } from "./playback.js";

/** @import { DiceGroup } from "../../pages/script/dice.js" */
/** @import { Card, Frame, Playback, Roll } from "./playback.js" */

/**
 * Create a button that shows a roll's dice and opens its audit.
 * @param {number} n
 * @param {Roll} roll
 * @param {DiceGroup[]} groups The dice at the current frame.
 * @param {number} [modifier] The amount added to the dice. Omit it where space is short.
 */
export function createDiceButton(n, { total, side, fate }, groups, modifier) {
  const facesText = groups.map(([faces]) => faces.join(" ")).join(", ");
  const labels = {
    ariaLabel: `Audit roll ${n}: ${facesText}${fate ? `, ${fate}` : ""}`,
    title: `Audit #${n}`,
  };
  const dice = createDiceElements(groups, total, modifier);
  const button = createElement(
    "button.r-dice",
    { type: "button", className: getSideClass(side), ...labels },
    dice,
  );
  button.classList.toggle("void", Boolean(fate));
  button.dataset.audit = String(n);
  return button;
}

export class CardView extends CharacterCard {
  rolls = createElement("div.r-rolls");
  damageElement = createElement("span.r-harm");
  /** @type {Card | null} */
  renderedCard = null;
  renderedRolls = "";

  /** @param {Playback} playback */
  constructor(playback) {
    super();
    this.playback = playback;
    this.root.append(createElement("div.r-extras", {}, this.tags, this.rolls), this.damageElement);
  }

  /**
   * Render only what has changed, so that the rest keeps its focus and its animation.
   * @param {Card} card
   * @param {Frame} frame
   * @param {number[]} rolls
   */
  update(card, frame, rolls) {
    const meters = card.meters.map((index) => this.playback.meters[index]);
    if (card !== this.renderedCard) this.render(card, meters);
    this.renderedCard = card;
    const [targetId, damage] = frame.harm ?? [];
    this.root.classList.toggle(
      "active",
      frame.by === card.id || Boolean(frame.to?.includes(card.id)),
    );
    this.root.classList.toggle("hurt", targetId === card.id);
    setContent(this.damageElement, targetId === card.id && damage);
    const dice = rolls.map((n) => getDiceAtFrame(this.playback.rolls[n], frame));
    const signature = JSON.stringify([rolls, dice]);
    if (signature !== this.renderedRolls) {
      setContent(
        this.rolls,
        ...rolls.map((n, index) => createDiceButton(n, this.playback.rolls[n], dice[index])),
      );
    }
    this.renderedRolls = signature;
  }
}
