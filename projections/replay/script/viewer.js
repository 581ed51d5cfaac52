// One replay: its current frame, and the views that display that frame.

import { findCurrentSlotIndex, getSideClass } from "../../pages/script/cards.js";
import { createElement, requireElement, setContent } from "../../pages/script/dom.js";
import { AuditDialog } from "./audit.js";
import { BoardView } from "./board.js";
import { Caption } from "./caption.js";
import { Chart } from "./chart.js";
import { listPartStarts, unpackFrames } from "./playback.js";

/** @import { Frame, Playback } from "./playback.js" */

export class Viewer {
  /**
   * The frames that can be stepped through. Undone frames are included only while visible.
   * @type {Frame[]}
   */
  frames = [];
  /** @type {number[]} */
  partStarts = [];
  frameIndex = 0;

  /** @param {HTMLElement} root */
  constructor(root) {
    this.root = root;
    /** @type {Playback} */
    this.playback = JSON.parse(this.getElement("script").textContent);
    this.allFrames = unpackFrames(this.playback, root.querySelectorAll(".r-lines li"));
    this.frame = this.allFrames[0];
    for (const { n, link } of this.allFrames) {
      link.href = `#${n}`;
      link.tabIndex = -1;
    }
    root.classList.add("ready");
    this.getElement(".r-order").hidden = this.playback.slots.length === 0;
    this.scrubber = requireElement(root, ".r-scrubber", HTMLInputElement);
    this.partMenu = requireElement(root, ".r-parts", HTMLSelectElement);
    const dialog = requireElement(root, ".r-audit", HTMLDialogElement);
    this.audit = new AuditDialog(dialog, this.playback, this.allFrames);
    this.caption = new Caption(root, this.playback);
    /** @type {HTMLInputElement | null} There is none if nothing was undone. */
    this.undoneCheckbox = root.querySelector(".r-struck");
    this.board = new BoardView(this.getElement(".r-stage"), this.playback);
    this.chart = new Chart(this.getElement(".r-chart"), this.playback, (frameIndex) =>
      this.seek(frameIndex),
    );
    this.setUndoneVisible(false);
  }

  /** @param {string} selector */
  getElement(selector) {
    return requireElement(this.root, selector, HTMLElement);
  }

  /** @param {boolean} isVisible */
  setUndoneVisible(isVisible) {
    this.frames = this.allFrames.filter((frame) => isVisible || !frame.undone);
    this.partStarts = listPartStarts(this.frames);
    this.root.classList.toggle("with-struck", isVisible);
    if (this.undoneCheckbox) this.undoneCheckbox.checked = isVisible;
    this.scrubber.max = String(this.frames.length - 1);
    const names = this.partStarts.map((frameIndex) => this.frames[frameIndex].part.name);
    const options = names.map((name, index) => {
      const label = names.indexOf(name) < index ? `${name}, continued` : name;
      return new Option(label, String(this.partStarts[index]));
    });
    setContent(this.partMenu, options);
    // An undo can split a round into several lists. Only the first visible list has a heading.
    const listsWithHeading = new Set(
      this.partStarts.map((frameIndex) => this.frames[frameIndex].line.parentElement),
    );
    for (const list of this.getElement(".r-lines").querySelectorAll("ol")) {
      list.classList.toggle("continued", !listsWithHeading.has(list));
    }
    this.chart.render(this.frames);
    this.seek(this.findFrameIndex(this.frame.n));
  }

  /**
   * Return the index of event `n`'s frame, or of the next frame if it has none, as with a command.
   * @param {number} n
   */
  findFrameIndex(n, frames = this.frames) {
    const exactIndex = frames.findIndex((frame) => frame.n === n);
    if (exactIndex >= 0) return exactIndex;
    const frameIndex = frames.findIndex((frame) => frame.n > n);
    return frameIndex < 0 ? frames.length - 1 : frameIndex;
  }

  /** @param {number} n */
  goToEvent(n) {
    if (this.allFrames[this.findFrameIndex(n, this.allFrames)].undone) this.setUndoneVisible(true);
    this.seek(this.findFrameIndex(n));
  }

  /**
   * Go to event `n` or, if it is part of a hit, to the hit's last frame, which shows the total.
   * @param {number} n
   */
  goToHitOrEvent(n) {
    const { hit: blow } = this.allFrames[this.findFrameIndex(n, this.allFrames)];
    this.goToEvent(blow?.frames.at(-1)?.n ?? n);
  }

  /** @param {number} index */
  seek(index) {
    const previousFrame = this.frame;
    this.frameIndex = Math.max(0, Math.min(index, this.frames.length - 1));
    this.frame = this.frames[this.frameIndex];
    const { frameIndex, frame } = this;
    this.root.dataset.n = String(frame.n);
    this.caption.render(this.frames, frameIndex);
    this.board.render(this.frames, frameIndex);
    this.chart.moveCursor(frameIndex);
    this.renderInitiativeOrder(frame);
    this.highlightLogLine(previousFrame, frame);
    this.scrubber.value = String(frameIndex);
    this.scrubber.ariaValueText = `${frame.part.name}, event ${frame.n}`;
    this.partMenu.value = String(this.partStarts.findLast((start) => start <= frameIndex));
    this.root.dispatchEvent(new Event("moved"));
  }

  /** @param {Frame} frame */
  renderInitiativeOrder(frame) {
    const { slots, cards } = this.playback;
    const order = frame.order.map((index) => slots[index]);
    const items = order.map(({ who, name, text, done }) => {
      return createElement(
        done ? "li.done" : "li",
        { className: getSideClass(cards[frame.cards[who]]?.side) },
        createElement("bdi", {}, name),
        createElement("span", {}, text),
        done && createElement("span.unseen", {}, "done"),
      );
    });
    const list = this.getElement(".r-order ol");
    setContent(list, items);
    const isTurnKnown = !this.playback.isImported || order.some((slot) => slot.current);
    const currentItem = isTurnKnown ? items[findCurrentSlotIndex(order)] : undefined;
    currentItem?.setAttribute("aria-current", "true");
    if (currentItem) scrollToMiddle(list, currentItem);
  }

  /**
   * Mark the log line of `frame` as current, and make it the log's only tab stop.
   * @param {Frame} previousFrame
   * @param {Frame} frame
   */
  highlightLogLine(previousFrame, frame) {
    previousFrame.line.ariaCurrent = null;
    previousFrame.link.tabIndex = -1;
    frame.line.ariaCurrent = "step";
    frame.link.tabIndex = 0;
    scrollToMiddle(this.getElement(".r-lines"), frame.line);
  }
}

/**
 * Unlike `scrollIntoView`, this scrolls only the list and never the page.
 * @param {HTMLElement} list
 * @param {HTMLElement} item
 */
function scrollToMiddle(list, item) {
  list.scrollTop = item.offsetTop - (list.clientHeight - item.offsetHeight) / 2;
}
