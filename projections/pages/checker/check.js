// Verifies a record line by line. The stand-alone page and the room both use it.

import { fromHex, sha256 } from "../script/hashing.js";
import { formatReceipt, parseEventNumber } from "../script/receipts.js";
import { CallChecker } from "./calls.js";
import { assertValid, InvalidEventError, UnreadableFileError } from "./errors.js";
import { computeTotal, getPrivacyClass, isHex32, isIntegerInRange, isSameJson } from "./events.js";
import { describeEvent, formatTruncatedList } from "./formatting.js";
import {
  computeLineHash,
  REFORMATTED_MESSAGE,
  readLineBatches,
  wasReformatted,
  ZERO_HASH,
} from "./lines.js";
import { Session } from "./session.js";

/** @import { SessionClosed, Event, CommandRecorded } from "./events.js" */
/** @import { Mixed, Rolled, SessionStarted } from "./events.js" */
/** @import { ExportLine } from "./lines.js" */

/**
 * A problem's `message` completes a sentence that starts with its `subject`. If `byReceipt` is set,
 * a receipt revealed it, and the change may be at event `n` or any earlier one.
 * @typedef {{ n: number, subject: string, message: string, byReceipt?: boolean }} Problem
 * @typedef {"witnessed" | "proven" | "unproven" | "table" | "imported" | "derived" | "withheld"
 *   | "unwitnessed" | "secret" | "bonus" | "amended" | Lever} Topic
 * @typedef {(typeof LEVERS)[number]} Lever
 */

const LATEST_FORMAT = 3;
/** Earlier formats do not record whether own words came from a player's seat. */
const FIRST_FORMAT_WITH_SEATS = 3;
const MAX_SIDES = 1_000_000;
/** The event and command types with which a GM can override normal play. */
const LEVERS = /** @type {const} */ ([
  "undone",
  "corrected",
  "adjusted",
  "character-changed",
  "rule-set",
  "kill",
  "define",
  "restored",
  "script-refused",
  "import-withdrawn",
]);
/** The types of event whose amendment changes only the story, and so is no lever. */
const STORY_TYPES = ["noted", "posted", "scene-started", "starred"];

/**
 * @param {Blob} file
 * @param {number} [firstEvent] The number of the file's first event. If it is not 1, that event
 *   must close a session, and its hash is trusted.
 * @param {(events: number) => void} [onProgress]
 */
export async function checkExport(file, firstEvent = 1, onProgress = undefined) {
  const check = new RecordCheck();
  for await (const lines of readLineBatches(file)) {
    if (firstEvent > 1 && !check.head) check.startFromLine(firstEvent, lines.shift());
    if (!check.readLines(lines)) break;
    onProgress?.(check.head);
  }
  return check;
}

export class RecordCheck {
  /** @type {(string | null)[]} The receipt of each event so far, if its line could be parsed. */
  receipts = [];
  /** The number of events before the first entry of `receipts`. */
  skippedCount = 0;
  /** @type {Problem[]} */
  problems = [];
  /** @type {Record<Topic, number[]>} */
  eventsByTopic = {
    witnessed: [],
    proven: [],
    unproven: [],
    table: [],
    imported: [],
    derived: [],
    withheld: [],
    unwitnessed: [],
    secret: [],
    bonus: [],
    undone: [],
    corrected: [],
    adjusted: [],
    "character-changed": [],
    "rule-set": [],
    kill: [],
    define: [],
    restored: [],
    "script-refused": [],
    "import-withdrawn": [],
    amended: [],
  };
  /**
   * Maps each visible roll made in play to the number of its witness call, or 0.
   * @type {Map<number, number>}
   */
  callByRoll = new Map();
  /** @type {Set<number>} The rolls that were undone or corrected. */
  replaced = new Set();
  /** @type {Set<number>} The events of the `STORY_TYPES`. */
  storyEvents = new Set();
  /** @type {number[]} The event that closed each session. */
  sessionEnds = [];
  /**
   * A description of each text that a player contributed to the dice.
   * @type {Set<string>}
   */
  playerWordNotes = new Set();
  /** @type {Map<string, number>} The session that first made each commitment. */
  commitments = new Map();
  calls = new CallChecker();
  /** The number of the latest `restored` event, or 0. */
  lastRestore = 0;
  campaign = "";
  /** @type {Session | null} */
  session = null;
  /** @type {number | null} */
  sessionCount = 0;
  /** @type {CommandRecorded | null} */
  lastCommand = null;
  lastHash = ZERO_HASH;
  /** The name of the current event, for problem messages. */
  subject = "";

  get head() {
    return this.skippedCount + this.receipts.length;
  }

  /** The rolls of the open session that cannot be proven until its seed is revealed. */
  get sealedRolls() {
    return (this.session?.ledgerRolls ?? []).map(([n]) => n);
  }

  /** @param {number} n */
  getReceipt(n) {
    return this.receipts[n - 1 - this.skippedCount];
  }

  /**
   * @param {number} n
   * @param {ExportLine | null | undefined} line
   */
  startFromLine(n, line) {
    if (!line) throw new UnreadableFileError("The record does not begin with a line of an export.");
    this.skippedCount = n - 1;
    this.receipts.push(formatReceipt(n, line.hash));
    this.lastHash = line.hash;
    this.sessionCount = this.calls.lapses = null;
  }

  /**
   * @param {number} n
   * @param {string} message
   */
  addProblem(n, message, subject = this.subject) {
    this.problems.push({ n, subject, message });
  }

  /**
   * Check `lines`. Continue after a problem, because a later seed may reveal an earlier problem.
   * @param {(ExportLine | null)[]} lines
   * @returns {boolean} Whether further lines can be read.
   */
  readLines(lines) {
    for (const line of lines) {
      const n = this.head + 1;
      this.subject = "An event";
      this.receipts.push(line && formatReceipt(n, line.hash));
      try {
        assertValid(line, "is cut short, or is not a line of an export");
        this.readLine(n, line);
      } catch (error) {
        if (error instanceof InvalidEventError) this.addProblem(n, error.message);
        else if (isMalformed(error)) this.addProblem(n, "is not a well-formed event");
        // Report a problem that was already found, in preference to a later unreadable line.
        else if (
          error instanceof UnreadableFileError &&
          this.problems.some((problem) => problem.n < n)
        )
          return false;
        else throw error;
      }
    }
    return true;
  }

  /**
   * @param {number} n
   * @param {ExportLine} line
   */
  readLine(n, line) {
    const previousHash = this.lastHash;
    const isChanged = computeLineHash(previousHash, line) !== line.hash;
    this.lastHash = line.hash;
    if (isChanged && !this.problems.length && wasReformatted(previousHash, line)) {
      throw new UnreadableFileError(REFORMATTED_MESSAGE);
    }
    /** @type {Event | null} */
    let event = null;
    try {
      if (line.body) event = JSON.parse(line.body);
      if (event) this.subject = describeEvent(event, this.session?.number);
    } finally {
      if (isChanged) this.addProblem(n, "has been changed since it was recorded");
    }
    try {
      this.calls.readLine(n, line, event?.type === "command" ? event : null);
    } finally {
      if (event) this.readEvent(n, event, line.privacy);
      else this.readWithheld(n, line);
    }
  }

  /**
   * @param {number} n
   * @param {ExportLine} line
   */
  readWithheld(n, { privacy }) {
    this.eventsByTopic.withheld.push(n);
    assertValid(privacy !== "P" && n > 1, "is public, but has been withheld");
    if (privacy === "G") return;
    assertValid(this.session, "is withheld as a secret of a session, but no session is open");
    this.session.addWithheld(n);
  }

  /**
   * @param {number} n
   * @param {Event & { command?: { type: string } }} event
   * @param {string} privacy
   */
  readEvent(n, event, privacy) {
    if (event.type === "command") this.readCommand(event);
    else assertValid(isIntegerInRange(event.cause, 1, n - 1), "has no earlier event as its cause");
    assertValid(event.n === n, `calls itself #${event.n}: an event is missing or out of order`);
    assertValid(getPrivacyClass(event) === privacy, "is not of the class that its line gives");
    const isInit = event.command?.type === "init";
    assertValid(isInit === (n === 1), "is out of place: a record begins with its one init");
    const changes = event.type === "character-changed" ? event.changes : undefined;
    const isClaim = changes?.length === 1 && changes[0]?.key === "player";
    if (!isClaim) this.recordLever(n, event.type === "command" ? event.command.type : event.type);
    if (STORY_TYPES.includes(event.type)) this.storyEvents.add(n);
    switch (event.type) {
      case "amended":
        if (!this.storyEvents.has(event.event)) this.eventsByTopic.amended.push(n);
        return;
      case "session-started":
        return this.startSession(event);
      case "mixed":
        return this.readMixed(event);
      case "session-ended":
      case "session-abandoned":
        return this.closeSession(event);
      case "rolled":
        return this.readRoll(event);
      case "restored":
        this.lastRestore = n;
        return;
      case "undone":
        for (const roll of this.session?.rolls.keys() ?? []) {
          if (roll >= event.first) this.replaced.add(roll);
        }
        return;
      case "corrected":
        this.replaced.add(event.event);
    }
  }

  /**
   * Record event `n` if `type` is a lever. Rules and definitions set before the first session are
   * setup, and do not count.
   * @param {number} n
   * @param {string} type
   */
  recordLever(n, type) {
    const lever = LEVERS.find((candidate) => candidate === type);
    const isSetup = this.sessionCount === 0 && (lever === "define" || lever === "rule-set");
    if (lever && !isSetup) this.eventsByTopic[lever].push(n);
  }

  /** @param {CommandRecorded} event */
  readCommand(event) {
    if (event.format > LATEST_FORMAT) {
      throw new UnreadableFileError(
        `This record is in format ${event.format}, ` +
          `and this page knows only format ${LATEST_FORMAT}. ` +
          "Get the page of a newer Rollbook.",
      );
    }
    const previousCommand = this.lastCommand ?? { format: 1, revision: 1 };
    this.lastCommand = event;
    if (event.n === 1) this.campaign = String(event.command.name ?? "");
    if (event.command.words && event.format >= FIRST_FORMAT_WITH_SEATS && !event.player_seat) {
      if (event.command.type !== "session-mix") {
        this.session?.unseatedWords.add(event.command.words);
      }
    }
    assertValid(
      event.format >= previousCommand.format &&
        (event.n === 1 || event.revision >= previousCommand.revision),
      "goes back to an older format or older rules",
    );
  }

  requireSession() {
    assertValid(this.session, "belongs in a session, but none is open");
    return this.session;
  }

  /** @param {SessionStarted} event */
  startSession(event) {
    assertValid(!this.session, "starts a session while another is open");
    assertValid(isHex32(event.commitment), "has no commitment");
    this.session = new Session(event);
    this.sessionCount = this.sessionCount === null ? event.number : this.sessionCount + 1;
    assertValid(event.number === this.sessionCount, "starts a session out of turn");
    const earlierSession = this.commitments.get(event.commitment);
    assertValid(
      !earlierSession,
      `uses the seed of session ${earlierSession} again, so its dice were known beforehand`,
    );
    this.commitments.set(event.commitment, event.number);
  }

  /** @param {Mixed} event */
  readMixed(event) {
    const session = this.requireSession();
    this.playerWordNotes.add(`Mixed into session ${session.number}: “${event.words}”`);
    session.mixWords(event);
  }

  /** @param {Rolled} roll */
  readRoll(roll) {
    const sides = roll.dice.flatMap((dice) => dice.faces.map(() => dice.sides));
    const faces = roll.dice.flatMap((dice) => dice.faces);
    assertValid(
      faces.every(
        (face, index) =>
          isIntegerInRange(sides[index], 1, MAX_SIDES) && isIntegerInRange(face, 1, sides[index]),
      ),
      "has a face that its die cannot show",
    );
    assertValid(
      ["ledger", "table", "imported"].includes(roll.source),
      "has dice from no known source",
    );
    if (roll.source !== "ledger") this.eventsByTopic[roll.source].push(roll.n);
    if (roll.source === "imported") return;
    const session = this.requireSession();
    const isDrawn = roll.source === "ledger" && faces.length > 0 && !roll.kept;
    if (faces.length && !roll.hidden) this.callByRoll.set(roll.n, 0);
    if (faces.length && roll.blind) this.eventsByTopic.secret.push(roll.n);
    const hasPlayersWords = roll.words && !session.unseatedWords.has(roll.words);
    if (isDrawn && !roll.call && !hasPlayersWords) this.eventsByTopic.unwitnessed.push(roll.n);
    if (roll.parts?.some((part) => part.code === "bonus")) this.eventsByTopic.bonus.push(roll.n);
    session.addRoll(roll, sides, faces);
    if (isDrawn && !roll.hidden) this.calls.checkRoll(roll, sides, faces);
    else assertValid(!roll.call, "claims witnesses, but was not drawn");
    if ((roll.kept ?? roll).call) this.eventsByTopic.witnessed.push(roll.n);
    if (roll.call) {
      this.callByRoll.set(roll.n, roll.call);
    } else if (roll.words) {
      const author = this.lastCommand?.author ?? "Someone";
      this.playerWordNotes.add(`${author}’s own, in session ${session.number}: “${roll.words}”`);
    }
    if (roll.derived) {
      assertValid(roll.formula, "has a total that comes of a formula, but no formula");
      this.eventsByTopic.derived.push(roll.n);
      return;
    }
    const total = computeTotal(roll);
    assertValid(
      (roll.total ?? total) === total,
      `has a total of ${roll.total}, but adds up to ${total}`,
    );
  }

  /** @param {SessionClosed} event */
  closeSession(event) {
    const session = this.requireSession();
    this.session = null;
    this.sessionEnds.push(event.n);
    this.calls.sessionOffers.clear();
    for (const n of session.withheld) {
      this.addProblem(n, "is still withheld, though its session has closed", "A secret");
    }
    if (event.type === "session-ended") this.proveRolls(session, event.seed);
    else for (const [n] of session.ledgerRolls) this.eventsByTopic.unproven.push(n);
    assertValid(event.number === session.number, "closes a session that is not the open one");
    assertValid(
      (event.rolls ?? 0) === session.index,
      `counts ${event.rolls} ledger rolls, but the last was number ${session.index}`,
    );
    assertValid(
      isSameJson(event.revealed ?? [], session.secretRolls),
      "does not list the session's secret rolls",
    );
  }

  /**
   * @param {Session} session
   * @param {unknown} seed
   */
  proveRolls(session, seed) {
    if (!isHex32(seed) || sha256(fromHex(seed)) !== session.commitment) {
      const message = `reveals a seed that session ${session.number} did not commit to`;
      // The command that ends a session also holds the seed, so report that event too.
      const commandEvent = this.lastCommand;
      if (commandEvent?.command?.type === "session-end" && commandEvent.command.seed === seed) {
        this.addProblem(commandEvent.n, message);
      }
      throw new InvalidEventError(message);
    }
    for (const [n, roll] of session.ledgerRolls) {
      const recordedFaces = roll.drawn.faces;
      const expectedFaces = session.recomputeFaces(seed, roll);
      if (isSameJson(expectedFaces, recordedFaces)) {
        this.eventsByTopic.proven.push(n);
      } else {
        this.addProblem(
          n,
          `shows ${formatTruncatedList(recordedFaces)}, ` +
            `but its seed gives ${formatTruncatedList(expectedFaces)}`,
          roll.name,
        );
      }
    }
  }

  /**
   * Return the `receipts` that do not match the record. Those of skipped events are ignored.
   * @param {string[]} receipts
   */
  listMismatchedReceipts(receipts) {
    const checkable = receipts.filter(
      (receipt) => parseEventNumber(receipt) > this.skippedCount || !this.skippedCount,
    );
    return checkable.filter((receipt) => this.getReceipt(parseEventNumber(receipt)) !== receipt);
  }

  /**
   * Return all problems in event order, including the first mismatch among `receipts`.
   * @param {string[]} receipts
   */
  listProblems(receipts) {
    const problems = [...this.problems];
    if (this.calls.latest && this.calls.isUnfinished) {
      const message = "is missing, though the witnesses answered for it";
      problems.push({ n: this.calls.latest.n + 1, subject: "A roll", message });
    }
    const mismatchedEvents = this.listMismatchedReceipts(receipts).map(parseEventNumber);
    if (mismatchedEvents.length) {
      problems.push(buildReceiptProblem(findMinimum(mismatchedEvents), this.head));
    }
    return problems.sort((a, b) => a.n - b.n);
  }
}

/** @param {number[]} numbers May be too many to spread into `Math.min`. */
function findMinimum(numbers) {
  return numbers.reduce((a, b) => Math.min(a, b));
}

/**
 * Return whether `error` comes from a body that is not JSON, lacks a field or is nested too deeply.
 * @param {unknown} error
 */
function isMalformed(error) {
  return error instanceof SyntaxError || error instanceof TypeError || error instanceof RangeError;
}

/**
 * @param {number} n The event whose receipt does not match.
 * @param {number} lastEvent The export's last event.
 * @returns {Problem}
 */
export function buildReceiptProblem(n, lastEvent) {
  if (n > lastEvent) {
    const reason = "the end was cut off, or this copy is older than the receipt";
    const message = `is missing, though there is a receipt for #${n}: ${reason}`;
    return { n: lastEvent + 1, subject: "An event", message };
  }
  const message =
    "no longer matches your receipt. It was changed at that event or somewhere before it, or " +
    "the receipt was miscopied or is another campaign’s";
  return { n, subject: "The record", message, byReceipt: true };
}
