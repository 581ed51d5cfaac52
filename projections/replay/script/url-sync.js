// Keeps the URL and the replay in sync: a hash such as `#42` opens that event, and stepping updates
// the hash.

import { requireElement } from "../../pages/script/dom.js";

/** @import { Viewer } from "./viewer.js" */

/** Browsers rate-limit history updates, so the URL changes only after the replay has been idle. */
const URL_UPDATE_DELAY_MS = 400;
const NOTICE_MS = 4000;

export class UrlSync {
  /**
   * Set while a URL update is pending.
   * @type {number | undefined}
   */
  updateTimer;
  /** @type {number | undefined} */
  noticeTimer;

  /**
   * @param {Viewer} viewer
   * @param {() => void} onNavigate Called when a link is about to move the replay.
   */
  constructor(viewer, onNavigate) {
    this.viewer = viewer;
    this.onNavigate = onNavigate;
    this.notice = viewer.getElement(".r-notice");
    this.linkInput = requireElement(viewer.root, ".r-link", HTMLInputElement);
    this.linkInput.addEventListener("blur", () => {
      this.linkInput.hidden = true;
      this.notice.textContent = "";
    });
    addEventListener("hashchange", () => this.navigateToHash());
    document.addEventListener("click", (event) => this.handleClick(event));
    viewer.root.addEventListener("moved", () => {
      clearTimeout(this.updateTimer);
      this.updateTimer = setTimeout(() => this.updateUrl(), URL_UPDATE_DELAY_MS);
    });
  }

  /** The link for other people. The room names an address that their devices can reach. */
  get link() {
    const canonical = document.querySelector('link[rel="canonical"]');
    return this.buildStepUrl(canonical instanceof HTMLLinkElement ? canonical.href : location.href);
  }

  /** @param {string} pageUrl */
  buildStepUrl(pageUrl) {
    const url = new URL(pageUrl);
    url.hash = String(this.viewer.frame.n);
    return url.href;
  }

  updateUrl() {
    clearTimeout(this.updateTimer);
    history.replaceState(history.state, "", this.buildStepUrl(location.href));
  }

  /** Go to the event in the URL's hash and scroll to the replay, if the event belongs to it. */
  navigateToHash() {
    const { root, playback, allFrames } = this.viewer;
    const n = /^#\d+$/.test(location.hash) ? Number(location.hash.slice(1)) : 0;
    clearTimeout(this.updateTimer);
    const isInRange = playback.first <= n && n <= playback.last;
    if (!isInRange && !allFrames.some((frame) => frame.n === n)) return;
    this.onNavigate();
    root.closest("details")?.setAttribute("open", "");
    this.viewer.goToHitOrEvent(n);
    clearTimeout(this.updateTimer);
    root.scrollIntoView();
    root.focus({ preventScroll: true });
  }

  /**
   * Handle a link to the current URL, for which the browser fires no `hashchange`.
   * @param {MouseEvent} event
   */
  handleClick({ target, defaultPrevented, ctrlKey, metaKey }) {
    const link = target instanceof Element && target.closest("a");
    if (link && link.href === location.href && !(defaultPrevented || ctrlKey || metaKey)) {
      this.navigateToHash();
    }
  }

  /** Copy the link. Without HTTPS the Clipboard API is unavailable, so show the link instead. */
  async copyLink() {
    clearTimeout(this.noticeTimer);
    try {
      await navigator.clipboard.writeText(this.link);
      const caveat = location.protocol === "file:" ? ". Put the file online to share it" : "";
      this.notice.textContent = `Copied a link to #${this.viewer.frame.n}${caveat}`;
      this.noticeTimer = setTimeout(() => this.notice.replaceChildren(), NOTICE_MS);
    } catch {
      this.notice.textContent = "Copy this link:";
      this.linkInput.value = this.link;
      this.linkInput.hidden = false;
      this.linkInput.focus();
      this.linkInput.select();
    }
  }
}
