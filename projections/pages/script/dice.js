// Derives dice faces from a seed, as docs/format.md specifies, and renders dice.

import { createElement } from "./dom.js";
import { hmacSha256 } from "./hashing.js";

/**
 * Faces that are shown together. In a pool they are a matching `set` or one `loose` die.
 * A `free` die is not rolled, but turned to any face. The faces of Fate dice are text.
 * @typedef {[faces: (number | string)[], kind: "" | "set" | "loose" | "dropped" | "rerolled" |
 *   "free"]} DiceGroup
 */

/** @type {Record<string, string>} */
const TITLES = { dropped: "dropped", rerolled: "rerolled", free: "not rolled: it takes any face" };

/**
 * The faces that a seed gives for one roll.
 * @param {string} seed In hexadecimal.
 * @param {string} key
 * @param {number} count Which roll this is among those with the same key.
 * @param {number[]} sides The size of each die.
 */
export function deriveFaces(seed, key, count, sides) {
  /** @type {number[]} */
  const faces = [];
  for (let block = 0; faces.length < sides.length; block++) {
    const bytes = new DataView(hmacSha256(seed, `${key}:${count}:${block}`).buffer, 0, 32);
    for (let offset = 0; offset < bytes.byteLength && faces.length < sides.length; offset += 4) {
      const number = bytes.getUint32(offset);
      const sideCount = sides[faces.length];
      // Rejection sampling: the highest few numbers would bias the result towards low faces.
      if (number < 2 ** 32 - (2 ** 32 % sideCount)) faces.push((number % sideCount) + 1);
    }
  }
  return faces;
}

/**
 * @param {DiceGroup[]} groups
 * @param {number} [total] A pool has none.
 * @param {number} [modifier] What is added to the dice.
 */
export function createDiceElements(groups, total, modifier = 0) {
  const groupElements = groups.map(([faces, kind]) => {
    const dice = faces.map((face) => createElement("i.r-die", {}, face));
    return createElement("span.r-group", { className: kind, title: TITLES[kind] ?? "" }, dice);
  });
  const modifierText = modifier ? `${modifier < 0 ? "−" : "+"} ${Math.abs(modifier)} ` : "";
  return [
    groupElements,
    total !== undefined && createElement("b.r-total", {}, `${modifierText}→ ${total}`),
  ];
}
