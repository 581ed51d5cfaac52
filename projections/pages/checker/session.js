// One session, from its commitment to its seed. Its rolls can be recomputed only at its end.

import { deriveFaces } from "../script/dice.js";
import { sha256 } from "../script/hashing.js";
import { assertValid } from "./errors.js";
import { isIntegerInRange, isSameJson } from "./events.js";
import { describeEvent } from "./formatting.js";

/** @import { KeptRoll, Mixed, Rolled, Source, SessionStarted } from "./events.js" */

/**
 * @typedef {{ source: Source, faces: number[], index: number, words: string, count: number,
 *   call: number }} DrawnDice
 * @typedef {{ sides: number[], drawn: DrawnDice, hiddenAt: number, name: string }} SessionRoll
 */

export class Session {
  /** The index of the latest ledger roll. */
  index = 0;
  /** How many events were withheld since that roll. Each could be a ledger roll too. */
  withheldSinceRoll = 0;
  /**
   * For each text that a player gave as own words, the number of rolls made with that text.
   * @type {Map<string, number>}
   */
  rollCountByWords = new Map();
  /**
   * The own words that were not sent from a player's seat.
   * @type {Set<string>}
   */
  unseatedWords = new Set();
  /** @type {Map<number, SessionRoll>} By event number. */
  rolls = new Map();
  /** @type {number[]} */
  secretRolls = [];
  /** @type {number[]} */
  withheld = [];

  /** @param {SessionStarted} started */
  constructor({ number, commitment }) {
    this.number = number;
    this.commitment = commitment;
    this.mix = commitment;
  }

  /** The rolls whose faces derive from the session's seed. */
  get ledgerRolls() {
    return [...this.rolls].filter(([, roll]) => roll.drawn.source === "ledger" && !roll.drawn.call);
  }

  /** @param {number} n */
  addWithheld(n) {
    this.withheld.push(n);
    this.withheldSinceRoll += 1;
  }

  /** @param {Mixed} mixed */
  mixWords({ words, mix }) {
    assertValid(this.index === 0, "mixes in words after ledger dice were rolled");
    this.mix = sha256(`${this.mix}:${words}`);
    assertValid(mix === this.mix, "has a mix that does not follow from its words");
  }

  /**
   * @param {Rolled} roll
   * @param {number[]} sides
   * @param {number[]} faces
   */
  addRoll(roll, sides, faces) {
    const { index = 0, words = "", count = 0, call = 0 } = roll.kept ?? roll;
    const drawn = { source: roll.source, faces, index, words, count, call };
    this.rolls.set(roll.n, {
      sides,
      drawn,
      hiddenAt: roll.hidden ? roll.n : 0,
      name: describeEvent(roll, this.number),
    });
    if (roll.hidden) {
      return assertValid(roll.blind && !index && !call, "is hidden, but has an index or no blind");
    }
    if (roll.blind) this.secretRolls.push(roll.n);
    if (roll.kept) this.checkKeptRoll(roll, roll.kept, drawn);
    else if (roll.source === "ledger" && call) this.rollCountByWords.set(words, count);
    else if (roll.source === "ledger") {
      this.countLedgerRoll(drawn);
    } else {
      assertValid(
        !index && !words && !call,
        "has an index, own words or a call, but is not a ledger roll",
      );
    }
  }

  /**
   * A roll that keeps the dice of an undone one must have exactly those dice.
   * @param {Rolled} roll
   * @param {KeptRoll} kept
   * @param {DrawnDice} drawn
   */
  checkKeptRoll(roll, kept, drawn) {
    const original = kept.n < roll.n && this.rolls.get(kept.n)?.drawn;
    const cited = { ...drawn, source: kept.source, faces: kept.faces };
    assertValid(
      !roll.index && isSameJson(drawn, original) && isSameJson(drawn, cited),
      `does not have the dice of #${kept.n}, which it keeps`,
    );
  }

  /** @param {DrawnDice} drawn */
  countLedgerRoll({ index, words, count }) {
    const nextIndex = this.index + 1;
    const highestIndex = nextIndex + this.withheldSinceRoll;
    const nextCount = (this.rollCountByWords.get(words) ?? 0) + 1;
    this.index = index;
    this.withheldSinceRoll = 0;
    this.rollCountByWords.set(words, count);
    assertValid(
      isIntegerInRange(index, nextIndex, highestIndex),
      `is ledger roll ${index} of its session, where ${nextIndex} is due: ` +
        "a roll is missing or out of order",
    );
    assertValid(
      words ? isIntegerInRange(count, nextCount, nextCount + this.withheld.length) : !count,
      "has the wrong count for its own words",
    );
  }

  /**
   * @param {string} seed
   * @param {SessionRoll} roll
   */
  recomputeFaces(seed, { sides, drawn: { index, words, count }, hiddenAt }) {
    if (hiddenAt) {
      return deriveFaces(seed, sha256(`hidden:${this.commitment}`), hiddenAt, sides);
    }
    if (!words) return deriveFaces(seed, this.mix, index, sides);
    return deriveFaces(seed, sha256(`own:${this.commitment}:${words}`), count, sides);
  }
}
