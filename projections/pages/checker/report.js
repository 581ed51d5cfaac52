// Renders the result of a check for players: one verdict, with collapsed details.

import { createElement } from "../script/dom.js";
import { parseEventNumber } from "../script/receipts.js";
import { formatCount, MAX_LISTED_ITEMS, replaceControlCharacters } from "./formatting.js";

/** @import { Content } from "../script/dom.js" */
/** @import { RecordCheck, Problem, Topic } from "./check.js" */
/** @import { Participation } from "./participation.js" */

/** @typedef {[topic: Topic | "sealed" | "lapsed", noun: string, why?: string]} TopicLabel */

const MAX_EVENT_NUMBERS = 4;

/** @type {TopicLabel[]} */
const UNPROVED_LABELS = [
  ["unproven", "roll", "unproven: the session’s seed was lost"],
  ["sealed", "roll", "sealed: not provable until the session ends"],
  ["withheld", "event", "withheld: only their place in the chain was checked"],
  ["table", "roll", "typed: only as honest as the typist"],
  ["derived", "roll", "totalled by a formula: the faces are checked here, but not the total"],
  ["imported", "roll", "imported: taken as given"],
  ["unwitnessed", "roll", "unwitnessed: whoever holds the ledger could foresee them"],
  ["lapsed", "call", "for witnesses broken off: a phone fell asleep, or a cheat tried again"],
];

/** @type {TopicLabel[]} */
const LEVER_LABELS = [
  ["secret", "secret roll"],
  ["bonus", "roll", "with a bonus"],
  ["undone", "undo"],
  ["corrected", "correction"],
  ["amended", "amendment", "of what a roll or an action was for"],
  ["restored", "restore", "of the ledger, which may have dropped later play"],
  ["script-refused", "script", "refused after drawing dice that were still to come"],
  ["import-withdrawn", "import", "withdrawn, and left out of every view"],
  ["adjusted", "adjustment"],
  ["kill", "kill"],
  ["character-changed", "change", "to a sheet"],
  ["rule-set", "change", "of a house rule"],
  ["define", "change", "of the game’s definitions"],
];

/**
 * @param {RecordCheck} check
 * @param {{ problems: Problem[], part: Participation, receipts: string[] }} found
 * @returns {Content}
 */
export function createReport(check, { problems, part: participation, receipts }) {
  if (problems.length) return createProblemReport(problems);
  const levers = describeTopics(check, LEVER_LABELS);
  return [
    createElement("h2", {}, "No fault found in the record or the dice."),
    createElement("p", {}, describeWitnessedRolls(participation)),
    listWarnings(check, participation).map((line) => createElement("p.doubt", {}, line)),
    participation.away?.length ? createElement("p", {}, describeAbsence(participation.away)) : null,
    levers.length > 0 && createElement("p", {}, `Besides ordinary play: ${levers.join("; ")}.`),
    !receipts.length &&
      createElement("p", {}, "With no receipt, a rewritten record could look like this."),
    createElement(
      "details",
      {},
      createElement("summary", {}, "What was checked"),
      createDetails(check, receipts),
    ),
  ];
}

/** @param {Problem[]} problems */
function createProblemReport(problems) {
  const [{ n, byReceipt }] = problems;
  const listedProblems = problems.slice(0, MAX_LISTED_ITEMS);
  return [
    createElement(
      "h2",
      {},
      `Not sound. The trouble ${byReceipt ? "lies at or before" : "begins at"} #${n}.`,
    ),
    createList(
      listedProblems.map((problem) => `${problem.subject} (#${problem.n}) ${problem.message}.`),
    ),
    problems.length > MAX_LISTED_ITEMS &&
      createElement("p", {}, "And more, which may follow from these."),
    createElement(
      "p",
      {},
      createElement("strong", {}, "What to do: "),
      "first get the record again, in case it was cut short on its way. If it still fails, keep " +
        "it and your receipts, and show the table: another player can check on their own " +
        "device. If the GM went back to a backup, that would explain a receipt that fails, but " +
        "never a changed roll.",
    ),
  ];
}

/** @param {Participation} part */
function describeWitnessedRolls({ yours, secret }) {
  const summary = yours.length
    ? `Your device helped to make ${formatCount(yours.length, "roll")}. Nobody could foresee or ` +
      "choose those dice."
    : "Your device has helped with no roll that stands, so it cannot rule out that the GM knew " +
      "the dice beforehand.";
  if (!secret.length) return summary;
  return (
    `${summary} It also helped with ${formatCount(secret.length, "secret roll")}, ` +
    "to be checked when the session ends."
  );
}

/** @param {number[]} rolls The rolls made while the device had no offer open. */
function describeAbsence(rolls) {
  const count = formatCount(rolls.length, "roll");
  return (
    `While you were away: ${count} (${formatEventNumbers(rolls)}). ` +
    "Your device had no part in those dice."
  );
}

/**
 * @param {RecordCheck} check
 * @param {Participation} part
 */
function listWarnings(check, { without, replaced, brokenOff, away }) {
  const physicalRolls = new Set(check.eventsByTopic.table);
  const missedPhysical = without.filter((n) => physicalRolls.has(n));
  const missedDrawn = without.filter((n) => !physicalRolls.has(n));
  const lines = [
    brokenOff.length &&
      `${formatCount(brokenOff.length, "roll")} that your device had helped with never arrived ` +
        `(${formatEventNumbers(brokenOff)}). ` +
        "A phone that falls asleep does that. So would a GM who saw " +
        "the dice and tried again: ask, if it keeps happening.",
    replaced.length &&
      `The GM undid or corrected ${formatCount(replaced.length, "roll")} ` +
        "that your device had helped " +
        `with (${formatEventNumbers(replaced)}).`,
    missedDrawn.length &&
      `Your device had no part in ${formatCount(missedDrawn.length, "roll")} ` +
        `(${formatEventNumbers(missedDrawn)}). It was ` +
        (away ? "offering, and was left out." : "asleep or away, or it was left out."),
    missedPhysical.length &&
      `Typed in from physical dice: ${formatCount(missedPhysical.length, "roll")} ` +
        `(${formatEventNumbers(missedPhysical)}), which no device can check.`,
  ];
  return lines.filter((line) => typeof line === "string");
}

/**
 * @param {RecordCheck} check
 * @param {TopicLabel[]} labels
 */
function describeTopics(check, labels) {
  const lapsed = [...check.calls.statusByCall].filter(([, status]) => status === "broken-off");
  const eventsByTopic = {
    ...check.eventsByTopic,
    sealed: check.sealedRolls,
    lapsed: lapsed.map(([n]) => n),
  };
  return labels.flatMap(([topic, noun, qualifier]) => {
    const events = eventsByTopic[topic];
    const description = [formatCount(events.length, noun), qualifier].filter(Boolean).join(" ");
    return events.length ? [`${description} (${formatEventNumbers(events)})`] : [];
  });
}

/**
 * @param {RecordCheck} check
 * @param {string[]} receipts
 */
function createDetails(check, receipts) {
  const { witnessed, proven } = check.eventsByTopic;
  const rangeText = check.skippedCount ? ` from #${check.skippedCount + 1} on` : "";
  const lastReceiptEvent = receipts.map(parseEventNumber).reduce((a, b) => Math.max(a, b), 0);
  return [
    createList([
      `Chain: all ${formatCount(check.receipts.length, "event")}${rangeText} match their hashes.`,
      `Witnesses: ${formatCount(witnessed.length, "roll")} recomputed from their values.`,
      `Dice: ${formatCount(proven.length, "ledger roll")} recomputed from a revealed seed.`,
      lastReceiptEvent
        ? `Receipts: ${receipts.length} matched, ` +
          `so nothing up to #${lastReceiptEvent} has changed since.`
        : "Receipts: none found.",
      "Rules: not checked here.",
    ]),
    createSection("What could not be proved", describeTopics(check, UNPROVED_LABELS)),
    createSection("Words that fixed the dice: are yours as you gave them?", [
      ...check.playerWordNotes,
    ]),
    createElement(
      "p",
      {},
      "To pin the record as it is now, post this in your chat: ",
      createElement("code", {}, `receipt ${check.receipts.at(-1)}`),
    ),
  ];
}

/** @param {number[]} events Only the last `MAX_EVENT_NUMBERS` are listed. */
function formatEventNumbers(events) {
  return [
    ...(events.length > MAX_EVENT_NUMBERS ? ["…"] : []),
    ...events.slice(-MAX_EVENT_NUMBERS).map((n) => `#${n}`),
  ].join(", ");
}

/**
 * @param {string} title
 * @param {string[]} lines
 */
function createSection(title, lines) {
  return lines.length > 0 && [createElement("h3", {}, title), createList(lines)];
}

/** @param {string[]} lines */
function createList(lines) {
  const items = lines.map((line) => createElement("li", {}, replaceControlCharacters(line)));
  return createElement("ul", {}, items);
}
