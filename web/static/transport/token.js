// This tab's access token, and the tokens saved for later visits.

import { readStorage, writeStorage } from "./storage.js";

/** @import { Seat } from "./types.js" */

/** The GM's token has its own key, so that opening a player's link does not replace it. */
const TOKEN_KEYS = ["gm-token", "token"];

/** Whether the URL's fragment is a token, even an incomplete one, and not an anchor like `#99`. */
const hasTokenInUrl = () => /^#\W*rb_/.test(location.hash);

const urlToken = hasTokenInUrl() ? location.hash.slice(1) : "";
const findSavedToken = () =>
  TOKEN_KEYS.map((key) => readStorage("localStorage", key)).find(Boolean);

export const NO_SEAT_ADVICE =
  "This browser has no seat at the table, or has forgotten it. Ask the GM for the table’s link or " +
  "QR code, which is under Invite. Open it in this browser and give your name. Then come back here.";

export const token = (
  urlToken ||
  readStorage("sessionStorage", "token") ||
  findSavedToken() ||
  ""
).replace(/\W/g, "");

// Remove the token from the address bar, where a shared screen would expose it. If it cannot be
// stored, leave it there so that a reload still works.
if (writeStorage("sessionStorage", "token", token) && urlToken) {
  history.replaceState(null, "", location.pathname + location.search);
}

// A link that is pasted into an open page differs only in its fragment, so it loads nothing.
addEventListener("hashchange", () => {
  if (hasTokenInUrl()) location.reload();
});

/** @param {Seat} seat */
export function saveSeat({ role, name }) {
  if (role === "gm") {
    writeStorage("localStorage", "gm-token", token);
  } else if (role === "player" || !findSavedPlayer()) {
    writeStorage("localStorage", "token", token);
    writeStorage("localStorage", "player", role === "player" ? name : "");
  }
}

export function findSavedPlayer() {
  const name = readStorage("localStorage", "player");
  const playerToken = readStorage("localStorage", "token");
  return name && playerToken ? { name, token: playerToken } : null;
}

/** @returns {boolean} Whether another token is saved, which a reload would try. */
export function discardToken() {
  for (const key of TOKEN_KEYS) {
    if (readStorage("localStorage", key) === token) writeStorage("localStorage", key, "");
  }
  if (urlToken) return false;
  return writeStorage("sessionStorage", "token", "") && Boolean(token && findSavedToken());
}
