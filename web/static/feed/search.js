// The search dialog. It searches the whole record, newest first.

import {
  appendContent,
  createButton,
  createElement,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { showDialog } from "../dialogs/dialog.js";
import { describeError, fetchJsonWithoutTimeout } from "../transport/api.js";
import { state } from "../transport/state.js";
import { createCards } from "./action-cards.js";
import { parseEventReference, showAudit } from "./audit.js";

/** @import { FeedEntry } from "../transport/types.js" */

const DEBOUNCE_MS = 350;

/**
 * @param {{ who?: number, text?: string }} [start] The initial filter: a character ID or search
 *   text.
 */
export function showSearch({ who, text = "" } = {}) {
  const { table, seat, ownCharacters } = state;
  const ownCharacterIds = seat.role === "player" && !who ? ownCharacters.join() : "";
  const name = table.characters.find(({ card }) => card.id === who)?.card.name;
  const filters = [
    { label: name ?? "Mine", key: "who", value: who ? String(who) : ownCharacterIds },
    {
      label: name ? `Against ${name}` : "Against me",
      key: "against",
      value: String(who ?? ownCharacterIds),
    },
    { label: "This fight", key: "fight", value: String(table.fight?.number ?? "") },
    { label: "Rolls only", key: "rolls", value: "1" },
  ].filter(({ value }) => value);
  const query = new URLSearchParams(who ? { who: String(who) } : { text });
  const results = createElement("ol.feed");
  const status = createElement("p.faint", { role: "status" });
  let latestSearchId = 0;

  /** @param {number} [before] Search only before this event. If omitted, the search restarts. */
  async function runSearch(before = 0) {
    const searchId = ++latestSearchId;
    if (!before) setContent(results);
    const n = parseEventReference(query.get("text") ?? "");
    if (n)
      return setContent(
        status,
        createButton(`Open #${n}`, () => showAudit(n), "primary"),
      );
    setContent(status, before ? `Looking back from #${before}…` : "Looking…");
    try {
      /** @type {{ events: FeedEntry[], before: number | null }} */
      const page = await fetchJsonWithoutTimeout(`/api/search?${query}&before=${before}`);
      if (searchId !== latestSearchId || !results.isConnected) return;
      appendContent(results, createResultCards(page.events, query.get("text") ?? ""));
      const nextCursor = page.before;
      if (!nextCursor) {
        setContent(status, results.firstChild ? "That is all." : "Nothing matches.");
      } else if (page.events.length) {
        setContent(
          status,
          createButton("Look further back", () => runSearch(nextCursor)),
        );
      } else await runSearch(nextCursor);
    } catch (error) {
      if (searchId === latestSearchId) {
        setContent(status, createElement("span.bad", {}, describeError(error)));
      }
    }
  }

  const label = "Words to find";
  const input = createElement("input", {
    type: "search",
    ariaLabel: label,
    placeholder: "Words, or a number like #99",
    value: text,
  });
  let timer = 0;
  input.oninput = () => {
    query.set("text", input.value);
    clearTimeout(timer);
    timer = setTimeout(() => runSearch(), DEBOUNCE_MS);
  };
  input.onkeydown = (event) => {
    const n = parseEventReference(input.value);
    if (event.key !== "Enter" || !n) return;
    event.preventDefault();
    showAudit(n);
  };
  const chips = filters.map(({ label, key, value }) => {
    const toggle = () => {
      if (query.has(key)) query.delete(key);
      else query.set(key, value);
      chip.ariaPressed = String(query.has(key));
      runSearch();
    };
    const chip = createButton(label, toggle, "chip");
    return Object.assign(chip, { ariaPressed: String(query.has(key)) });
  });
  showDialog(
    "Find",
    createElement("div.row", {}, input),
    createElement("div.chips.several", {}, chips),
    results,
    status,
  );
  runSearch();
}

/**
 * Create the cards for `events`, newest first. A command may have many cards, so if some contain
 * every word of `text`, only those are returned.
 * @param {FeedEntry[]} events
 * @param {string} text
 */
function createResultCards(events, text) {
  const cards = createCards(events).flatMap(([, card]) => card || []);
  const words = foldForSearch(text).split(/\s+/);
  const matchingCards = cards.filter((card) =>
    words.every((word) => foldForSearch(card.textContent).includes(word)),
  );
  return (matchingCards.length ? matchingCards : cards).reverse();
}

/**
 * Return `text` in lower case and without accents.
 * @param {string} text
 */
function foldForSearch(text) {
  return text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
}
