// Checks witness calls: that each answer matches its call, and that the rolls derive from it.

import { deriveFaces } from "../script/dice.js";
import { sha256 } from "../script/hashing.js";
import { assertValid } from "./errors.js";
import { isHex32, isIntegerInRange, isSameJson } from "./events.js";
import { formatTruncatedList } from "./formatting.js";
import { computeLineHash, ZERO_HASH } from "./lines.js";

/** @import { CommandRecorded, Rolled } from "./events.js" */
/** @import { ExportLine } from "./lines.js" */

/**
 * A call is `open` until the next event. One that is `secret` was completed by a withheld command.
 * @typedef {"open" | "broken-off" | "answered" | "secret" | "rolled"} CallStatus
 * @typedef {{ n: number, hash: string, offers: string[], seats: string[], through: number,
 *   fixes: string, action: string, values: string[], runningHash: string }} Call
 */

const MAX_OFFERS = 64;

/** @param {string} value */
export function hashOffer(value) {
  return sha256(`offer:${value}`);
}

export class CallChecker {
  /** @type {Map<number, CallStatus>} By the call's event number. */
  statusByCall = new Map();
  /**
   * Every offer that a call has included in the open session.
   * @type {Set<string>}
   */
  sessionOffers = new Set();
  /** @type {Map<string, number>} For each seat, the latest answered call that held its offer. */
  lastAnsweredBySeat = new Map();
  /** @type {Call | null} */
  latest = null;
  /** @type {{ seed: string, privacy: string, draws: Map<number, number> } | null} */
  activeDraw = null;
  /** @type {number | null} Calls broken off since the last public roll, if that is known. */
  lapses = 0;
  /** The value of `lapses` when the latest command began. */
  lapsesAtCommandStart = this.lapses;

  /** @returns {CallStatus | undefined} */
  get latestStatus() {
    return this.statusByCall.get(this.latest?.n ?? 0);
  }

  /**
   * Advance the witness call's state. Run this for every line, before the line's event is read.
   * @param {number} n
   * @param {ExportLine} line
   * @param {CommandRecorded | null} commandEvent The event, if it is a command.
   */
  readLine(n, line, commandEvent) {
    const call = this.latest;
    const wasDrawing = Boolean(this.activeDraw);
    if (commandEvent || line.withheld) this.activeDraw = null;
    if (call && this.latestStatus === "open" && commandEvent?.command.type !== "answers") {
      this.statusByCall.set(call.n, "broken-off");
      if (this.lapses !== null) this.lapses += 1;
    }
    if (commandEvent) this.lapsesAtCommandStart = this.lapses;
    if (call && this.latestStatus === "answered" && n <= call.through) {
      return this.readCommittedLine(call, n, line, commandEvent);
    }
    const isRollMissing = this.latestStatus === "answered" && !(wasDrawing && this.activeDraw);
    if (call && isRollMissing) this.statusByCall.set(call.n, "broken-off");
    if (commandEvent?.command.type === "call") this.readCall(commandEvent, line.hash);
    else if (commandEvent?.command.type === "answers") this.readAnswers(commandEvent);
    assertValid(!isRollMissing, "comes where the roll that the witnesses answered for is due");
    assertValid(!commandEvent?.call, "claims witnesses who were not called for it");
  }

  /**
   * @param {CommandRecorded} issued
   * @param {string} hash
   */
  readCall({ n, command: { offers = [], through = 0, fixes = "", action = "" } }, hash) {
    const hashes = offers.map((offer) => offer.hash);
    this.latest = {
      n,
      hash,
      offers: hashes,
      seats: offers.map((offer) => offer.seat),
      through,
      fixes,
      action,
      values: [],
      runningHash: ZERO_HASH,
    };
    this.statusByCall.set(n, "open");
    for (const offer of hashes) this.sessionOffers.add(offer);
    const areOffersValid = hashes.every(isHex32) && new Set(hashes).size === hashes.length;
    assertValid(
      areOffersValid &&
        isIntegerInRange(hashes.length, 1, MAX_OFFERS) &&
        isHex32(fixes) &&
        through >= n + 2,
      "is not a well-formed call for witnesses",
    );
  }

  /** @param {CommandRecorded} issued */
  readAnswers({ command: { call: answeredCall, hash, values = [] } }) {
    const call = this.latest;
    assertValid(call && this.latestStatus === "open", "answers no call");
    this.statusByCall.set(call.n, "broken-off");
    assertValid(
      answeredCall === call.n && hash === call.hash,
      "misquotes the call that it answers",
    );
    assertValid(
      values.every(isHex32) && isSameJson(values.map(hashOffer), call.offers),
      "does not hold the values that the witnesses offered",
    );
    call.values = values;
    for (const seat of call.seats) this.lastAnsweredBySeat.set(seat, call.n);
    this.statusByCall.set(call.n, "answered");
  }

  /**
   * Read a line that `call` committed to. At the last such line, compare the running hash with
   * `call.fixes` and derive the seed for the dice.
   * @param {Call} call
   * @param {number} n
   * @param {ExportLine} line
   * @param {CommandRecorded | null} commandEvent
   */
  readCommittedLine(call, n, line, commandEvent) {
    call.runningHash = computeLineHash(call.runningHash, line);
    const isProtocolCommand = ["call", "answers", "lapse"].includes(
      commandEvent?.command.type ?? "",
    );
    if (n < call.through && !isProtocolCommand) return;
    this.statusByCall.set(call.n, "broken-off");
    assertValid(
      n === call.through && call.runningHash === call.fixes,
      `is not what the witnesses were called for at #${call.n}: it was changed once their ` +
        "values were known",
    );
    if (line.withheld && line.privacy === "S") {
      this.statusByCall.set(call.n, "secret");
      return;
    }
    assertValid(
      commandEvent?.call === call.n && isHex32(commandEvent.value) && line.privacy !== "G",
      `does not use the dice of its call, #${call.n}`,
    );
    assertValid(
      [commandEvent.command.type, ""].includes(call.action),
      "is not the action that its call announced",
    );
    const seed = sha256(["witnessed", call.hash, commandEvent.value, ...call.values].join(":"));
    this.activeDraw = { seed, privacy: line.privacy, draws: new Map() };
    this.statusByCall.set(call.n, "answered");
  }

  /**
   * Check `roll` against its call. Run this for every newly drawn ledger roll, witnessed or not.
   * @param {Rolled} roll
   * @param {number[]} sides
   * @param {number[]} faces
   */
  checkRoll(roll, sides, faces) {
    const { activeDraw, latest, lapsesAtCommandStart } = this;
    if (!roll.blind) this.lapses = 0;
    if (activeDraw || roll.call) {
      assertValid(
        activeDraw && latest && roll.call === latest.n,
        "is not drawn from the call before it",
      );
      this.statusByCall.set(latest.n, "rolled");
      const character = roll.character ?? 0;
      const draw = (activeDraw.draws.get(character) ?? 0) + 1;
      activeDraw.draws.set(character, draw);
      const expectedFaces = deriveFaces(activeDraw.seed, String(character), draw, sides);
      assertValid(
        isSameJson(expectedFaces, faces),
        `shows ${formatTruncatedList(faces)}, ` +
          `but its witnesses’ values give ${formatTruncatedList(expectedFaces)}`,
      );
      assertValid(
        roll.draw === draw && !roll.index,
        "is out of its place among its command’s rolls",
      );
      assertValid(
        Boolean(roll.blind) === (activeDraw.privacy === "S"),
        "is not as public as its command",
      );
    }
    assertValid(
      (roll.lapses ?? 0) === (lapsesAtCommandStart ?? roll.lapses ?? 0),
      "miscounts the calls that were broken off before it",
    );
  }

  /** Whether the record ends between a call's answers and its roll, which are stored atomically. */
  get isUnfinished() {
    return this.latestStatus === "answered";
  }
}
