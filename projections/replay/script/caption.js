// The caption of the current frame: its description, actor, targets and dice, and the latest post.

import { getSideClass } from "../../pages/script/cards.js";
import { createElement, requireElement, setContent } from "../../pages/script/dom.js";
import { createDiceButton } from "./cards.js";
import { formatPercent, getDiceAtFrame } from "./playback.js";

/** @import { Meter } from "../../pages/script/cards.js" */
/** @import { Frame, Playback } from "./playback.js" */

/** @type {Record<string, string>} Any other kind of proof is shown by its own name. */
const PROOF_LABELS = { table: "typed dice", sealed: "sealed until the session ends" };

/** The kinds of line in the log whose captions have a style of their own. */
const STYLED_KINDS = ["post", "aside", "scene"];

/** Any further targets are only counted. */
const MAX_TARGETS = 3;

export class Caption {
  renderedDice = "";

  /**
   * @param {HTMLElement} root
   * @param {Playback} playback
   */
  constructor(root, playback) {
    this.playback = playback;
    this.textElement = requireElement(root, ".r-caption", HTMLElement);
    this.parties = requireElement(root, ".r-parties", HTMLElement);
    this.tray = requireElement(root, ".r-tray", HTMLElement);
    this.postElement = requireElement(root, ".r-said", HTMLElement);
  }

  /**
   * @param {Frame[]} frames
   * @param {number} frameIndex
   */
  render(frames, frameIndex) {
    this.renderText(frames[frameIndex]);
    this.renderParties(frames[frameIndex]);
    this.renderDiceTray(frames[frameIndex]);
    const post = findLatestPost(frames, frameIndex);
    setContent(this.postElement, post && getSummary(post));
  }

  /** @param {Frame} frame */
  renderText(frame) {
    const { n, part, line, struck, hit } = frame;
    const hasClass = (/** @type {string} */ name) => line.classList.contains(name);
    const details = Array.from(
      line.querySelectorAll("samp, small"),
      (element) => element.textContent,
    );
    const earlierFrames = hit?.frames.slice(0, hit.frames.indexOf(frame)) ?? [];
    const totalDamageText = this.describeTotalDamage(frame);
    if (totalDamageText) earlierFrames.push(frame);
    const summary = totalDamageText ?? getSummary(frame);
    setContent(
      this.textElement,
      createElement(
        "p.r-label",
        {},
        `${part.name} · #${n} `,
        n === this.playback.turningPoint && createElement("mark", {}, "Turning point"),
        [frame, ...earlierFrames].some((hitFrame) => hitFrame.line.matches(".starred")) &&
          createElement("mark", {}, "★"),
        hasClass("overturned") && createElement("mark.r-doubt", {}, "Overturned"),
        hasClass("corrected") &&
          !hasClass("overturned") &&
          createElement("mark.r-doubt", {}, "Corrected"),
      ),
      createElement(
        "p.r-told",
        { className: STYLED_KINDS.find(hasClass) ?? "" },
        createElement(struck ? "s" : "span", {}, summary),
      ),
      createElement("p.r-working.faint", {}, details.filter(Boolean).join(" · ")),
      createElement(
        "p.r-earlier.faint",
        {},
        earlierFrames.map((hitFrame) => `#${hitFrame.n} ${getSummary(hitFrame)}`).join(" · "),
      ),
    );
    this.textElement.scrollTop = 0;
  }

  /**
   * Describe a hit's total damage if `frame` is the last of its several damage events, or return
   * null.
   * @param {Frame} frame
   */
  describeTotalDamage(frame) {
    const damageFrames =
      frame.hit?.frames.filter(({ line }) => line.classList.contains("harm")) ?? [];
    const isLast = damageFrames.at(-1) === frame && frame.hit?.frames.at(-1) === frame;
    if (damageFrames.length < 2 || !isLast || !frame.harm) return null;
    const [characterId, damage] = frame.harm;
    const name =
      this.playback.cards[frame.cards[characterId]]?.name ?? this.playback.onlookers[characterId];
    return `${name} takes ${damage} in all`;
  }

  /** @param {Frame} frame */
  renderParties(frame) {
    const { by, to = [] } = frame;
    const omittedCount = to.length - MAX_TARGETS;
    const actor = by !== undefined && this.createParty(frame, by);
    const targets = to
      .slice(0, MAX_TARGETS)
      .map((characterId) => this.createParty(frame, characterId));
    setContent(
      this.parties,
      actor,
      actor && createElement("span.r-arrow", { role: "img", ariaLabel: "acts on" }, "→"),
      targets,
      omittedCount > 0 && createElement("small.faint", {}, `and ${omittedCount} more`),
    );
  }

  /**
   * Create the summary of an actor or a target. A character outside the fight has only a name.
   * @param {Frame} frame
   * @param {number} characterId
   */
  createParty(frame, characterId) {
    const { cards, meters, onlookers } = this.playback;
    const card = cards[frame.cards[characterId]];
    if (!card) {
      return createElement(
        "div.r-party.side-6",
        {},
        createElement("bdi", {}, onlookers[characterId]),
      );
    }
    const levels = card.meters.slice(0, 2).map((index) => formatMeter(meters[index]));
    const status = card.status.replaceAll("-", " ");
    const state = card.gone ?? (status === "ok" ? levels.join(", ") : status);
    const bar = createElement("i");
    bar.style.width = formatPercent(card.vigour);
    return createElement(
      "div.r-party",
      { className: getSideClass(card.side) },
      createElement("bdi", { title: card.name }, card.name),
      frame.harm?.[0] === characterId && createElement("b", {}, frame.harm[1]),
      createElement("small", {}, state),
      createElement("span.r-left", {}, bar),
    );
  }

  /** @param {Frame} frame */
  renderDiceTray(frame) {
    const n = frame.roll;
    const roll = n && this.playback.rolls[n];
    const groups = roll ? getDiceAtFrame(roll, frame) : [];
    const dice = JSON.stringify([n, groups]);
    if (dice === this.renderedDice) return;
    this.renderedDice = dice;
    if (!roll) return setContent(this.tray);
    const roller = this.playback.cards[frame.cards[roll.who ?? 0]]?.name;
    const proof = `#${n} · ${PROOF_LABELS[roll.proof] ?? roll.proof}`;
    const fate = roll.fate && createElement("small.failed", {}, roll.fate);
    setContent(
      this.tray,
      createDiceButton(n, roll, groups, roll.plus),
      createElement(
        "small",
        { className: roll.proof },
        roller && [createElement("bdi", {}, roller), " · "],
        proof,
      ),
      fate,
    );
  }
}

/**
 * Format a meter with its label (`Shock 2/4`), or a track as its level alone (`Unharmed`).
 * @param {Meter} meter
 */
function formatMeter({ label, text, levels }) {
  return levels.length ? text : `${label} ${text}`;
}

/**
 * Return a frame's summary. It is read from the log, so that the page holds the text only once.
 * @param {Frame} frame
 */
function getSummary({ line }) {
  return line.querySelector("span")?.firstChild?.textContent?.trimEnd();
}

/**
 * Return the latest post before `frameIndex`, in the same round or the previous one.
 * @param {Frame[]} frames
 * @param {number} frameIndex
 */
function findLatestPost(frames, frameIndex) {
  const parts = new Set();
  for (let index = frameIndex; index >= 0; index--) {
    const { part, line, struck } = frames[index];
    if (parts.add(part.name).size > 2 || line.classList.contains("scene")) break;
    if (line.classList.contains("post") && !struck) {
      return index < frameIndex ? frames[index] : null;
    }
  }
  return null;
}
