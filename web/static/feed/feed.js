// The event feed. Events are deduplicated by number.

import {
  appendContent,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { requestJson } from "../transport/api.js";
import { createCards } from "./action-cards.js";
import { notifyOfRuling } from "./ruling-alarm.js";

/** @import { FeedEntry } from "../transport/types.js" */

const PAGE_SIZE = 200;
/** When the feed has more events than this, the older half is dropped. */
const MAX_EVENTS = 5000;

const pane = requireElementById("feed-pane");

/** @type {FeedEntry[]} */
let events = [];
let isFollowing = true;

/** The number of the last event that the page has, or 0. */
export function getLastEventNumber() {
  return events.at(-1)?.n ?? 0;
}

/** @param {number} last */
export async function loadFeed(last) {
  events = await fetchEvents(Math.max(1, last - PAGE_SIZE + 1), last);
  renderFeed();
  scrollToNewest();
  await notifyOfRuling();
}

export async function loadEarlierEvents() {
  const earlier = await fetchEvents(Math.max(1, events[0].n - PAGE_SIZE), events[0].n - 1);
  const distanceFromBottom = pane.scrollHeight - pane.scrollTop;
  events = [...earlier.filter((event) => event.n < events[0].n), ...events];
  renderFeed();
  pane.scrollTop = pane.scrollHeight - distanceFromBottom;
}

/** @param {FeedEntry[]} received */
export async function addEvents(received) {
  const newEvents = received.filter((event) => event.n > getLastEventNumber());
  const firstChanged = Math.min(...newEvents.map(getFirstAffectedEvent));
  if (firstChanged <= getLastEventNumber() || events.length > MAX_EVENTS) {
    const changed = await fetchEvents(Math.max(firstChanged, events[0].n), getLastEventNumber());
    const unchanged = events.filter((event) => event.n < firstChanged);
    events = [...unchanged, ...changed, ...newEvents].slice(-MAX_EVENTS / 2);
    renderFeed();
  } else {
    events.push(...newEvents);
    appendContent(requireElementById("feed"), createCards(newEvents, events));
  }
  if (isFollowing) scrollToNewest();
  if (newEvents.some(({ type }) => type === "ruled")) await notifyOfRuling();
}

/** Keep the newest line in view, unless the user has scrolled up. */
export function initAutoScroll() {
  let lastTop = 0;
  pane.addEventListener("scroll", () => {
    const isAtBottom = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 40;
    isFollowing = isAtBottom || (isFollowing && pane.scrollTop >= lastTop);
    lastTop = pane.scrollTop;
    requireElementById("newest").hidden = isFollowing;
  });
  requireElementById("newest").onclick = scrollToNewest;
  new ResizeObserver(() => {
    if (isFollowing) scrollToNewest();
  }).observe(pane);
}

export function scrollToNewest() {
  isFollowing = true;
  pane.scrollTop = pane.scrollHeight;
}

/**
 * @param {number} first
 * @param {number} last
 */
async function fetchEvents(first, last) {
  /** @type {FeedEntry[]} */
  const entries = [];
  while (first + entries.length <= last) {
    const after = first + entries.length - 1;
    /** @type {{ events: FeedEntry[] }} */
    const page = await requestJson("GET", `/api/events?after=${after}&limit=${last - after}`);
    if (!page.events.length) break;
    entries.push(...page.events);
  }
  return entries;
}

/**
 * Return the number of the first event that `event` makes stale, or Infinity if there is none. An
 * undo strikes events; an amendment, star, dispute, ruling or correction annotates one; a
 * withdrawal or a merge changes imported ones; and the end of a session reveals its secrets.
 * @param {FeedEntry} event
 * @returns {number}
 */
function getFirstAffectedEvent(event) {
  if (["amended", "starred", "disputed", "ruled", "corrected"].includes(event.type)) {
    return event.event ?? 1;
  }
  if (event.type === "import-withdrawn") return event.first ?? 1;
  if (event.type === "character-merged") return 1;
  if (event.type === "undone") {
    const first = event.first ?? 1;
    const revisions = events.filter((entry) => entry.n >= first && entry.type !== "undone");
    return Math.min(first, ...revisions.map(getFirstAffectedEvent));
  }
  return event.revealed?.length ? 1 : Infinity;
}

function renderFeed() {
  requireElementById("earlier").hidden = !events.length || events[0].n === 1;
  setContent(requireElementById("feed"), createCards(events));
}
