// The buttons and keys that move a replay, and the timer that plays it.

import { requireElement } from "../../pages/script/dom.js";
import { UrlSync } from "./url-sync.js";

/** @import { Viewer } from "./viewer.js" */

const PAUSE_ICON = "M6.5 5h4v14h-4zM13.5 5h4v14h-4z";

/** @type {Record<string, string>} The action of each key, as a button's `data-do` names it. */
const ACTION_BY_KEY = {
  " ": "play",
  ArrowLeft: "back",
  ArrowRight: "forward",
  Home: "start",
  End: "end",
};
/** @type {Record<string, string>} */
const ACTION_BY_SHIFTED_KEY = { ArrowLeft: "previous", ArrowRight: "next" };

export class Controls {
  /** @type {number | undefined} Set while the replay is playing. */
  playTimer;
  /** Whether the pointer was used more recently than the keyboard. */
  isUsingPointer = false;

  /** @param {Viewer} viewer */
  constructor(viewer) {
    const { root, scrubber, partMenu, undoneCheckbox: undoneBox } = viewer;
    this.viewer = viewer;
    this.urlSync = new UrlSync(viewer, () => this.pause());
    this.speedMenu = requireElement(root, ".r-speed", HTMLSelectElement);
    this.playButton = viewer.getElement("[data-do=play]");
    this.icon = requireElement(this.playButton, "path", SVGPathElement);
    this.playIcon = this.icon.getAttribute("d") ?? "";
    scrubber.addEventListener("input", () => viewer.seek(Number(scrubber.value)));
    partMenu.addEventListener("change", () => viewer.seek(Number(partMenu.value)));
    undoneBox?.addEventListener("change", () => viewer.setUndoneVisible(undoneBox.checked));
    root.addEventListener("click", (event) => this.handleClick(event));
    root.addEventListener("change", () => this.releaseFocus());
    root.addEventListener("pointerdown", () => {
      this.isUsingPointer = true;
    });
    root.tabIndex = -1;
    root.closest("details")?.addEventListener("toggle", () => root.focus({ preventScroll: true }));
    // A replay that is alone on its page handles keys for the whole document.
    if ("alone" in root.dataset) {
      document.addEventListener("keydown", (event) => this.handleKey(event));
    } else root.addEventListener("keydown", (event) => this.handleKey(event));
    this.urlSync.navigateToHash();
  }

  /**
   * Move the focus off a clicked control, so that Space toggles playback instead of pressing that
   * control again.
   */
  releaseFocus() {
    if (this.isUsingPointer) this.viewer.root.focus({ preventScroll: true });
  }

  /** @param {number} n */
  showAudit(n) {
    this.urlSync.updateUrl(); // The browser's Back button returns to this URL.
    this.viewer.audit.open(n);
  }

  /** @param {string} action */
  performAction(action) {
    const { viewer } = this;
    const { frameIndex, partStarts, frames, playback } = viewer;
    if (action === "close") return viewer.audit.close();
    if (action === "copy") return this.urlSync.copyLink();
    if (action === "play") return this.playTimer ? this.pause() : this.play();
    /** @type {Record<string, number>} */
    const destinations = {
      back: frameIndex - 1,
      forward: frameIndex + 1,
      previous: partStarts.findLast((start) => start < frameIndex) ?? 0,
      next: partStarts.find((start) => start > frameIndex) ?? frames.length,
      start: 0,
      end: frames.length,
      turn: viewer.findFrameIndex(playback.turningPoint ?? 0),
    };
    this.pause();
    viewer.seek(destinations[action]);
  }

  isAtLastFrame() {
    return this.viewer.frameIndex === this.viewer.frames.length - 1;
  }

  play() {
    this.updatePlayButton("Pause", PAUSE_ICON);
    this.playFrom(this.isAtLastFrame() ? 0 : this.viewer.frameIndex + 1);
  }

  /**
   * Play from frame `index`, showing each frame for its estimated reading time. A post is given
   * more time per character than other frames, and a higher maximum.
   * @param {number} index
   */
  playFrom(index) {
    const { viewer } = this;
    viewer.seek(index);
    if (this.isAtLastFrame()) return this.pause();
    const { classList, textContent } = viewer.frame.line;
    const readingMs = classList.contains("post")
      ? Math.min(20_000, 700 + 45 * textContent.length)
      : Math.min(2600, 700 + 14 * textContent.length);
    const waitMs = readingMs / Number(this.speedMenu.value);
    this.playTimer = setTimeout(() => this.playFrom(viewer.frameIndex + 1), waitMs);
  }

  pause() {
    clearTimeout(this.playTimer);
    this.playTimer = undefined;
    this.updatePlayButton("Play", this.playIcon);
  }

  /**
   * @param {string} label
   * @param {string} icon
   */
  updatePlayButton(label, icon) {
    this.playButton.ariaLabel = label;
    this.playButton.title = `${label} (Space)`;
    this.icon.setAttribute("d", icon);
  }

  /** @param {MouseEvent} event */
  handleClick(event) {
    const { viewer } = this;
    const { target } = event;
    if (!(target instanceof Element)) return;
    if (event.detail > 0 && target.closest("button, a")) this.releaseFocus();
    const { do: action, audit } = target.closest("button")?.dataset ?? {};
    if (action) return this.performAction(action);
    // A click on the backdrop has the dialog itself as its target, and closes the audit.
    if (target === viewer.audit.root) return viewer.audit.close();
    if (event.ctrlKey || event.metaKey) return; // The browser opens a link in a new tab.
    const line = target.closest(".r-lines li");
    const link = line?.querySelector("a") ?? target.closest(".r-audit a[href]");
    if (audit) {
      this.pause();
      this.showAudit(Number(audit));
    } else if (link instanceof HTMLAnchorElement) {
      event.preventDefault();
      this.pause();
      viewer.audit.close();
      viewer.goToEvent(Number(link.hash.slice(1)));
      if (line?.matches(".roll")) this.showAudit(viewer.frame.n);
    }
  }

  /** @param {KeyboardEvent} event */
  handleKey(event) {
    this.isUsingPointer = false;
    const action = (event.shiftKey ? ACTION_BY_SHIFTED_KEY : ACTION_BY_KEY)[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    const keyConsumerSelector =
      action === "play"
        ? "button, summary, [type=checkbox], select, dialog"
        : "select, dialog, .r-link";
    if (event.target instanceof Element && event.target.closest(keyConsumerSelector)) return;
    event.preventDefault();
    this.performAction(action);
  }
}
