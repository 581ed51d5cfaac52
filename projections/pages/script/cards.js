// The character card that the room and the replay share. Its types mirror the Python views.

import { createElement, requireElement, setContent } from "./dom.js";

const SIDE_COLOUR_COUNT = 6;
/** A meter with more steps than this is one bar, and not a row of pips. */
const MAX_PIPS = 12;

/**
 * @typedef {object} Meter A gauge on a card.
 * @property {string} label
 * @property {number} value
 * @property {number} most
 * @property {string} text
 * @property {boolean} rising Whether it fills with damage, as shock does.
 * @property {string[]} levels If there are any, `value` is an index into `levels`.
 */

/**
 * One position in the initiative order.
 * @typedef {{ who: number, name: string, text: string, done: boolean, current: boolean }} Slot
 */

/**
 * Return how full `meter` is: `value` of `steps`, which is `fraction` of its length. `damage` runs
 * from 0 (unhurt) to 1, whether the meter fills or empties with damage.
 * @param {Meter} meter
 */
function measureMeter(meter) {
  const steps = meter.levels.length ? meter.levels.length - 1 : meter.most;
  const value = Math.max(0, Math.min(meter.value, steps));
  const fraction = steps ? value / steps : 0;
  const fillsWithDamage = meter.rising || meter.levels.length > 0;
  return {
    steps,
    value,
    fraction,
    fillsWithDamage,
    damage: fillsWithDamage ? fraction : 1 - fraction,
  };
}

/**
 * Return the class in base.css for the colour of `side`, or the empty string if there is no side.
 * @param {number | null | undefined} side
 */
export function getSideClass(side) {
  return side ? `side-${((side - 1) % SIDE_COLOUR_COUNT) + 1}` : "";
}

/** A character's summary card. It is updated in place, so that its bars animate. */
export class CharacterCard {
  name = createElement("bdi.r-name");
  status = createElement("span.r-status");
  header = createElement("header", { role: "none" }, this.name, this.status);
  meters = createElement("div.r-meters");
  tags = createElement("ul.r-tags");
  root = createElement("div.r-card.panel", { role: "group" }, this.header, this.meters, this.tags);

  /**
   * Update the card. `gone` describes how the character left the fight.
   * @param {{ name: string, status: string, tags: string[], down?: boolean, gone?: string }} card
   * @param {Meter[]} meters
   */
  render({ name, status, tags, down, gone }, meters) {
    this.root.ariaLabel = name;
    this.root.classList.toggle("down", Boolean(down || gone));
    this.name.textContent = name;
    this.status.textContent = status;
    this.status.classList.toggle("unseen", status === "ok");
    const items = tags.map((tag) => createElement("li", {}, createElement("bdi", {}, tag)));
    setContent(this.tags, gone && createElement("li.gone", {}, gone), items);
    if (this.meters.children.length !== meters.length) {
      const rows = meters.map(() =>
        createElement(
          "div.r-meter",
          {},
          createElement("span"),
          createElement("span"),
          createElement("b"),
        ),
      );
      setContent(this.meters, rows);
    }
    for (const [index, meter] of meters.entries()) renderMeter(this.meters.children[index], meter);
  }
}

/**
 * @param {Element} row
 * @param {Meter} meter
 */
function renderMeter(row, meter) {
  const [label, gauge, text] = row.children;
  const { steps, value, fraction } = measureMeter(meter);
  label.textContent = meter.label;
  text.textContent = meter.text;
  gauge.className = `r-gauge ${getMeterColourClass(meter)}`;
  if (steps <= MAX_PIPS) {
    const pips = Array.from({ length: steps }, (_, index) =>
      createElement(index < value ? "i.on" : "i"),
    );
    setContent(gauge, pips);
    return;
  }
  // Reuse the bar element, so that its width animates.
  if (!gauge.querySelector("b")) setContent(gauge, createElement("i", {}, createElement("b")));
  requireElement(gauge, "b", HTMLElement).style.width = `${100 * fraction}%`;
}

/** @param {Meter} meter */
function getMeterColourClass(meter) {
  const { steps, fraction, fillsWithDamage } = measureMeter(meter);
  // Consumable pips, such as armour, keep the "good" colour while any remain.
  if (steps <= MAX_PIPS && !fillsWithDamage) return "good";
  const remaining = fillsWithDamage ? 1 - fraction : fraction;
  if (remaining <= 0.3) return "bad";
  return fillsWithDamage || remaining <= 0.6 ? "warn" : "good";
}

/**
 * Return the index of the turn in progress, or else of the first that is not done, or else -1.
 * @param {Slot[]} order
 */
export function findCurrentSlotIndex(order) {
  const index = order.findIndex((slot) => slot.current);
  return index >= 0 ? index : order.findIndex((slot) => !slot.done);
}
