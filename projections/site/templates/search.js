// Searches the index that the page embeds. The query is kept in the URL's fragment.

import {
  createElement,
  requireElement,
  requireElementById,
  setContent,
} from "../../pages/script/dom.js";

const MAX_RESULTS = 100;
const MAX_EXCERPT_LENGTH = 400;

/** @typedef {{ url: string, title: string, text: string, key: string }} Entry */

/**
 * Return `text` in lower case and without accents. Offsets into the result are valid in `text`.
 * @param {string} text
 */
function foldText(text) {
  const unaccented = text.replace(/[\u00c0-\u052f\u1e00-\u1fff]/g, (letter) =>
    letter.normalize("NFD").charAt(0),
  );
  return unaccented.replaceAll("’", "'").toLowerCase();
}

/** @returns {Entry[]} An entry for each page's title, and then one for each text. */
function loadEntries() {
  /** @type {[string, string, string[]][]} */
  const pages = JSON.parse(requireElementById("index").textContent ?? "");
  return [
    ...pages.map(([url, title]) => ({ url, title, text: "", key: foldText(title) })),
    ...pages.flatMap(([url, title, texts]) =>
      texts.map((text) => ({ url, title, text, key: foldText(text) })),
    ),
  ];
}

/**
 * Return the part of the entry's text around its first match, with each match marked.
 * @param {Entry} entry
 * @param {RegExp} pattern
 */
function buildExcerpt({ text, key }, pattern) {
  const latestStart = text.length - MAX_EXCERPT_LENGTH;
  const start = Math.max(0, Math.min(key.search(pattern) - MAX_EXCERPT_LENGTH / 2, latestStart));
  const end = start + MAX_EXCERPT_LENGTH;
  let offset = start;
  const pieces = key
    .slice(start, end)
    .split(pattern)
    .map((piece, index) => {
      const original = text.slice(offset, offset + piece.length);
      offset += piece.length;
      return index % 2 ? createElement("mark", {}, original) : original;
    });
  return createElement("p", { dir: "auto" }, start > 0 && "…", pieces, end < text.length && "…");
}

/**
 * Show the entries that contain every word of `query`.
 * @param {Entry[]} entries
 * @param {string} query
 */
function showResults(entries, query) {
  const words = foldText(query).split(/\s+/).filter(Boolean);
  const matches = words.length
    ? entries.filter(({ key }) => words.every((word) => key.includes(word)))
    : [];
  const pattern = new RegExp(`(${words.map((word) => word.replace(/\W/g, "\\$&")).join("|")})`);
  const items = matches.slice(0, MAX_RESULTS).map((entry) => {
    const link = createElement("a", { href: entry.url, dir: "auto" }, entry.title);
    return createElement("li", {}, link, entry.text && buildExcerpt(entry, pattern));
  });
  setContent(requireElementById("results"), items);
  const count = `${matches.length || "No"} ${matches.length === 1 ? "result" : "results"}.`;
  const limit = matches.length > MAX_RESULTS && ` The first ${MAX_RESULTS} are shown.`;
  setContent(requireElementById("status"), words.length > 0 && [count, limit]);
}

const entries = loadEntries();
const input = requireElement(document, "#query", HTMLInputElement);
input.value = new URLSearchParams(location.hash.slice(1)).get("q") ?? "";
input.addEventListener("input", () => showResults(entries, input.value));
input.addEventListener("change", () =>
  history.replaceState(null, "", `#${new URLSearchParams({ q: input.value })}`),
);
showResults(entries, input.value);
input.focus();
