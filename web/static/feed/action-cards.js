// Renders events as cards: one per action, with its dice, its outcome and its collapsed reasons.
// Posts and notes are rendered as chat messages.

import { createDiceElements } from "../../../projections/pages/script/dice.js";
import {
  createButton,
  createElement,
  joinClassNames,
} from "../../../projections/pages/script/dom.js";
import { isOwnCharacter, state } from "../transport/state.js";
import { hasSentWords } from "../witness/evidence.js";
import { getWitnessStatus } from "../witness/verdict.js";
import { showAudit } from "./audit.js";

/** @import { DiceGroup } from "../../../projections/pages/script/dice.js" */
/** @import { FeedEntry, FeedLine } from "../transport/types.js" */

/** @typedef {FeedEntry & { feed: { line: FeedLine } }} VisibleEntry */
/** @typedef {{ command?: FeedEntry, heading?: string, lines: VisibleEntry[] }} CardGroup */
/**
 * The events that refer to an event, such as rulings, keyed first by the target event's number and
 * then by the referring event's type.
 * @typedef {Map<number | undefined, Record<string, FeedEntry>>} Annotations
 */

const STANDALONE_KINDS = ["post", "aside", "narration", "note", "scene", "landmark"];
/** The server's tags that a player's page replaces with its own, more exact tag. */
const WITNESS_TAG_KINDS = ["own-words", "witnessed"];
const ACTION_KINDS = ["roll", "outcome", "harm"];

/**
 * @param {FeedEntry[]} entries The entries of complete commands, in order.
 * @param {FeedEntry[]} loadedEntries Every loaded entry, searched for causes and rulings.
 */
export function createCards(entries, loadedEntries = entries) {
  const entriesByNumber = new Map(loadedEntries.map((entry) => [entry.n, entry]));
  /** @type {Annotations} */
  const annotations = new Map();
  for (const entry of loadedEntries.filter(({ event, struck }) => event && !struck)) {
    annotations.set(entry.event, { ...annotations.get(entry.event), [entry.type]: entry });
  }
  const groups = groupEntries(entries);
  return groups.map((group, index) => {
    const isFirst = !groups[index - 1]?.lines.length || groups[index - 1].command !== group.command;
    return [
      group.heading && createElement("li.heading", {}, group.heading),
      group.lines.length > 0 && createCard(group, entriesByNumber, annotations, isFirst),
    ];
  });
}

/**
 * Collect the visible lines of each action, as the server assigned them in `feed.action`.
 * @param {FeedEntry[]} entries
 */
function groupEntries(entries) {
  /** @type {CardGroup[]} */
  const groups = [];
  /** @type {FeedEntry | undefined} */
  let command;
  for (const [index, entry] of entries.entries()) {
    const { action, line, heading, round } = entry.feed;
    const previous = entries[index - 1];
    if (entry.type === "withheld") {
      // A run of withheld events is one card. A revealed secret command is followed by its
      // withheld annotation, which is no new secret.
      const isAnnotation = command?.class === "S" && previous?.type !== "withheld";
      if (line && !isAnnotation && groups.at(-1)?.lines[0]?.type !== "withheld") {
        groups.push({ lines: [toVisibleEntry(entry, line)] });
      }
      continue;
    }
    if (action !== previous?.feed.action) {
      if (entry.type === "command") command = entry;
      groups.push({ command, lines: [] });
    }
    const group = groups[groups.length - 1];
    if (round && heading && !entry.struck) group.heading = heading;
    if (line) group.lines.push(toVisibleEntry(entry, line));
  }
  return groups;
}

/**
 * @param {FeedEntry} entry
 * @param {FeedLine} line
 * @returns {VisibleEntry}
 */
function toVisibleEntry(entry, line) {
  return { ...entry, feed: { ...entry.feed, line } };
}

/**
 * @param {CardGroup} group
 * @param {Map<number, FeedEntry>} entriesByNumber
 * @param {Annotations} annotations
 * @param {boolean} shouldShowAuthor False for a command's later cards, which show consequences and
 *   not the author's action.
 */
function createCard({ command, lines }, entriesByNumber, annotations, shouldShowAuthor) {
  const firstLine = lines[0].feed.line;
  const isAction = lines.some((entry) => ACTION_KINDS.includes(entry.feed.line.kind));
  const styleClass =
    STANDALONE_KINDS.find((kind) => kind === firstLine.kind) ?? (isAction ? "action" : "quiet");
  const roll = lines.find((entry) => entry.type === "rolled");
  const earlierRoll =
    !roll && firstLine.kind === "outcome" ? findCausingRoll(lines[0], entriesByNumber) : undefined;
  const rows = lines.map((entry, index) =>
    createRow(entry, annotations, getRowDice(entry, index ? undefined : earlierRoll, lines)),
  );
  const firstCorrectedIndex = lines.findIndex((entry) =>
    isCausedByCorrectedRoll(entry, entriesByNumber),
  );
  for (const [index, row] of rows.entries()) {
    const isResult = ["outcome", "harm"].includes(lines[index].feed.line.kind);
    if (
      firstCorrectedIndex < 0 ||
      index < firstCorrectedIndex ||
      !isResult ||
      row.classList.contains("void")
    )
      continue;
    row.classList.add("outdated");
    row
      .querySelector(".gist")
      ?.after(" ", createElement("span.tag.warn", {}, "before the correction"));
  }
  const item = createElement(`li.${styleClass}.${getLineSideClass(firstLine)}`, {
    className: joinClassNames({ panel: isAction }),
  });
  const whyButton = createButton("Why?", () => {
    whyButton.ariaExpanded = String(item.classList.toggle("explained"));
  });
  whyButton.ariaExpanded = "false";
  const auditedEntry = roll ?? earlierRoll ?? lines[0];
  const submittedAt = roll?.source === "imported" ? null : command?.at;
  const footer = createElement(
    "div.footing",
    {},
    createElement(
      "span",
      {},
      submittedAt && [
        isAction && shouldShowAuthor && `${command?.author} `,
        createTimeElement(submittedAt),
      ],
    ),
    lines.some((entry) => entry.feed.line.reasons) && whyButton,
    isAction && createButton(`Audit #${auditedEntry.n}`, () => showAudit(auditedEntry.n)),
  );
  const departures = [command, ...lines].flatMap((entry) => entry?.feed.departures ?? []);
  const departureTags = [...new Set(departures)].map((text) =>
    createElement("span.tag.warn", {}, text),
  );
  const departureRow =
    departureTags.length > 0 && createElement("div.departures", {}, departureTags);
  item.append(createElement("div.lines", {}, rows, departureRow), footer);
  return item;
}

/**
 * @param {FeedEntry} entry
 * @param {Map<number, FeedEntry>} entriesByNumber
 * @returns {FeedEntry | undefined}
 */
function findCausingRoll({ cause }, entriesByNumber) {
  const causeEntry = entriesByNumber.get(cause ?? 0);
  return !causeEntry || causeEntry.type === "rolled"
    ? causeEntry
    : findCausingRoll(causeEntry, entriesByNumber);
}

/**
 * @param {FeedEntry | undefined} entry
 * @param {Map<number, FeedEntry>} entriesByNumber
 * @returns {boolean}
 */
function isCausedByCorrectedRoll(entry, entriesByNumber) {
  if (!entry || entry.type === "command") return false;
  return (
    Boolean(entry.corrected_by) ||
    isCausedByCorrectedRoll(entriesByNumber.get(entry.cause ?? 0), entriesByNumber)
  );
}

/**
 * Return the dice of a row. If one outcome on the card used a set of a pool, only that set is lit.
 * @param {VisibleEntry} entry
 * @param {FeedEntry | undefined} earlierRoll The roll that caused `entry`, to be shown again.
 * @param {VisibleEntry[]} cardEntries
 */
function getRowDice({ feed: { line } }, earlierRoll, cardEntries) {
  const dice = line.dice ?? earlierRoll?.feed.line?.dice;
  const outcomes = line.dice
    ? cardEntries.map(({ feed }) => feed.line).filter(({ who, used }) => used && who === line.who)
    : [line];
  return dice && outcomes.length === 1 && outcomes[0].used
    ? highlightUsedFaces(dice, outcomes[0].used)
    : dice;
}

/**
 * Put the dice that show `used` first, as the only set. A free die stands in for a missing one.
 * @param {DiceGroup[]} groups
 * @param {number[]} used
 * @returns {DiceGroup[]}
 */
function highlightUsedFaces(groups, used) {
  const matchingFaces = groups.find(([faces]) => faces[0] === used[0])?.[0] ?? [];
  const needsFreeDie = matchingFaces.length < used.length;
  /** @type {DiceGroup[]} */
  const highlighted = [
    [matchingFaces.slice(0, used.length), "set"],
    [used.slice(matchingFaces.length), "free"],
    [matchingFaces.slice(used.length), "loose"],
  ];
  for (const [faces, kind] of groups) {
    if (kind === "free" ? !needsFreeDie : faces !== matchingFaces) {
      highlighted.push([faces, kind === "free" ? kind : "loose"]);
    }
  }
  return highlighted.filter(([faces]) => faces.length);
}

/**
 * @param {VisibleEntry} entry
 * @param {Annotations} annotations
 * @param {DiceGroup[]} [dice]
 */
function createRow(entry, annotations, dice) {
  const { n, type, struck } = entry;
  const { line } = entry.feed;
  const text = type === "withheld" ? "The GM does something in secret" : line.text;
  const auditButton = createElement(
    "button",
    { type: "button", onclick: () => showAudit(n) },
    createElement(
      "span.words",
      {},
      line.speaker && createElement("bdi.speaker", {}, line.speaker),
      createElement("span.gist", {}, text),
      line.detail && createElement("span.detail", {}, line.detail),
      line.purpose && createElement("q.purpose", {}, line.purpose),
      createTags(entry, annotations.get(n)).map((tag) => [" ", tag]),
      line.reasons?.map((reason) => createElement("span.working", {}, reason)),
    ),
    dice && createElement(`span.r-dice.${getLineSideClass(line)}`, {}, createDiceElements(dice)),
    line.total !== undefined && createElement("b.total", {}, line.total),
  );
  const isVoid = struck || entry.corrected_by || annotations.get(n)?.ruled?.verdict === "overturn";
  const className = joinClassNames({ struck, void: isVoid, [getOutcomeClass(line)]: true });
  const element = createElement(`div.line.${type}.is-${line.kind}`, { className }, auditButton);
  element.dataset.n = String(n);
  return element;
}

/** @param {FeedLine} line */
function getLineSideClass({ who, npc }) {
  if (who === undefined) return "side-6";
  return npc ? "side-2" : "side-1";
}

/**
 * Return the CSS class that marks `line` as good or bad for the viewer. The viewer's own characters
 * take priority; otherwise the viewer is assumed to side with the players.
 * @param {FeedLine} line
 */
function getOutcomeClass({ good, who, npc, ally, against = [] }) {
  if (good === undefined) return "";
  const isAlly = isOwnCharacter(who) || ((!npc || !!ally) && !against.some(isOwnCharacter));
  return good === isAlly ? "good-news" : "bad-news";
}

/** @param {string} timestamp */
function createTimeElement(timestamp) {
  const date = new Date(timestamp);
  const isToday = date.toDateString() === new Date().toDateString();
  const dateStyle = isToday ? undefined : "medium";
  return createElement(
    "time",
    { dateTime: timestamp },
    date.toLocaleString([], { dateStyle, timeStyle: "short" }),
  );
}

/**
 * @param {FeedEntry} entry
 * @param {Record<string, FeedEntry>} marks
 */
function createTags(entry, { ruled: ruling, corrected, starred } = {}) {
  const verdict = ruling?.verdict;
  const witnessTag = createWitnessTag(entry);
  const notes = entry.feed.tags.filter(
    ([kind]) => !(witnessTag && WITNESS_TAG_KINDS.includes(kind)),
  );
  const isDisputed = state.table.disputes.some(({ event }) => event === entry.n);
  const rulingLabel = verdict === "overturn" ? "overturned" : "disputed, and stands";
  return [
    witnessTag,
    ...notes.map(([kind, text]) =>
      createElement("span.tag", {}, kind === "imported" ? kind : text),
    ),
    (isDisputed || verdict) &&
      createElement("span.tag.warn", {}, isDisputed ? "disputed" : rulingLabel),
    corrected?.faces?.length &&
      createElement("span.tag.warn", {}, `counts as ${corrected.faces.join(" ")}`),
    starred && createElement("span.tag.warn", {}, "★ starred"),
    entry.struck && createElement("span.tag", {}, "struck"),
  ].filter(Boolean);
}

/**
 * Create the tag that says whether this device witnessed a roll. A tick means only that this
 * device's random value contributed to the faces.
 * @param {FeedEntry} entry
 */
function createWitnessTag({ n, type, source, words, call }) {
  if (state.seat.role !== "player" || type !== "rolled" || source !== "ledger") return null;
  const witnessStatus = getWitnessStatus(n);
  if (witnessStatus === "yours") return createElement("span.tag.good", {}, "✓ witnessed by you");
  if (witnessStatus === "replaced") {
    return createElement("span.tag.warn", {}, "witnessed by you, then set aside");
  }
  const hasOwnWords = words && !call && hasSentWords(words);
  if (witnessStatus === "without") {
    return createElement(
      "span.tag.warn",
      {},
      hasOwnWords ? "your words alone" : "not witnessed by you",
    );
  }
  if (hasOwnWords) return createElement("span.tag", {}, "your words alone");
  return witnessStatus ? createElement("span.tag", {}, "while you were away") : null;
}
