// A roll's audit, in a dialog that the browser's Back button closes.

import { createElement, requireElement, setContent } from "../../pages/script/dom.js";

/** @import { Frame, Playback } from "./playback.js" */

export class AuditDialog {
  /**
   * @param {HTMLDialogElement} root
   * @param {Playback} playback
   * @param {Frame[]} frames
   */
  constructor(root, playback, frames) {
    this.root = root;
    this.playback = playback;
    this.eventNumbers = new Set(frames.map((frame) => frame.n));
    addEventListener("popstate", () => root.close());
    // Closing the dialog in any other way must also pop the history entry that it pushed.
    root.addEventListener("close", () => {
      if (history.state?.audit && !root.open) history.back();
    });
  }

  /** @param {number} n */
  open(n) {
    const { audit, evidence } = this.playback.rolls[n];
    const createParagraphs = (/** @type {number[]} */ lines) =>
      lines.map((index) => this.createParagraph(index));
    setContent(requireElement(this.root, "strong", HTMLElement), `Audit of #${n}`);
    setContent(
      requireElement(this.root, "div", HTMLElement),
      createParagraphs(audit),
      createElement(
        "details",
        {},
        createElement("summary", {}, "How to check it"),
        createParagraphs(evidence),
      ),
    );
    history.pushState({ audit: n }, "");
    this.root.showModal();
    this.root.scrollTop = 0;
  }

  close() {
    this.root.close();
  }

  /**
   * Create one audit line. Its event number is a link if the event is in this replay.
   * @param {number} index
   */
  createParagraph(index) {
    const [kind, n, pieces] = this.playback.auditLines[index];
    const number =
      n !== null && createElement("a", this.eventNumbers.has(n) ? { href: `#${n}` } : {}, `#${n}`);
    const text = pieces.map((piece, pieceIndex) =>
      pieceIndex % 2 ? createElement("code", {}, piece) : piece,
    );
    return createElement("p", { className: kind }, number, text);
  }
}
