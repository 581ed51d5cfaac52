// The dialog that lists replays, recaps and fairness reports, each to open or to share.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { fetchBlob, fetchJsonWithoutTimeout } from "../transport/api.js";
import { isGm, state } from "../transport/state.js";
import { token } from "../transport/token.js";
import { runWithErrorDialog, showAsyncDialog } from "./dialog.js";
import { downloadFile } from "./download.js";
import { createPostSection } from "./posting.js";
import { showRecapEditor } from "./recap-editor.js";
import { createCopyField, createSharedLinkField } from "./sharing.js";

/** @import { PastFight, PastSession } from "../transport/types.js" */
/** @import { Post } from "./posting.js" */

const FORMATS = {
  brief: "Reading aloud, in brief",
  "discord-messages": "Discord",
  markdown: "Markdown",
  bbcode: "A forum",
  text: "Plain text",
};

export function showReports() {
  return showAsyncDialog("The past", async () => {
    /** @type {{ fights: PastFight[], sessions: PastSession[], has_imports: boolean }} */
    const {
      fights,
      sessions,
      has_imports: hasImports,
    } = await fetchJsonWithoutTimeout("/api/past");
    const replays = fights.map((fight) =>
      createPageRow(`/fights/${fight.number}`, formatTitle("Fight", fight), fight.sides_text, {
        subject: "fight",
        number: fight.number,
      }),
    );
    const recaps = sessions.map((session) =>
      createPageRow(
        `/recaps/${session.number}`,
        formatTitle("Session", session),
        formatDate(session.at),
        { subject: "session", number: session.number },
      ),
    );
    return [
      createFairnessRow(),
      createPageRow("/fairness", "The dice, by character", "The same, with a verdict for each"),
      createElement("h3", {}, "Read a recap"),
      sessions.length
        ? [listNewestFirst(recaps), hasImports && createSittingsButton()]
        : await loadSittingRows(),
      createElement("h3", {}, "Replay a fight"),
      listNewestFirst(replays),
    ];
  });
}

/** Open the recap of the latest session in a new tab. */
export function openLatestRecap() {
  const form = createPageRow(`/recaps/${state.sessionCount}`, "Recap", null);
  document.body.appendChild(form).submit();
  form.remove();
}

export function createFairnessRow() {
  return createPageRow(
    "/fairness?by=player",
    "Are the dice cursed?",
    "Each player's, tested for bias",
  );
}

/**
 * Create a button that loads the imported sittings on demand, since that reads the whole record.
 */
function createSittingsButton() {
  const title = "Imported evenings";
  const button = createButton(title, () => showAsyncDialog(title, loadSittingRows));
  return createElement("div.row", {}, button);
}

async function loadSittingRows() {
  /** @type {{ sittings: { number: number, start: string }[] }} */
  const { sittings } = await fetchJsonWithoutTimeout("/api/sittings");
  const rows = sittings.map(({ number, start }) =>
    createPageRow(`/sittings/${number}`, `Sitting ${number}`, formatDate(start), {
      subject: "sitting",
      number,
    }),
  );
  return listNewestFirst(rows);
}

/** @param {string | null} timestamp */
function formatDate(timestamp) {
  return timestamp && new Date(timestamp).toLocaleDateString([], { dateStyle: "long" });
}

/**
 * @param {string} noun
 * @param {{ number: number, title: string }} item
 */
function formatTitle(noun, { number, title }) {
  const defaultTitle = `${noun} ${number}`;
  return title && title !== defaultTitle ? `${defaultTitle}: ${title}` : defaultTitle;
}

/** @param {HTMLElement[]} pages */
function listNewestFirst(pages) {
  return pages.length ? [...pages].reverse() : createElement("p.faint", {}, "None yet.");
}

/**
 * Create a row that opens `path`. It is a POST form, not a link, to keep the token out of the URL.
 * @param {string} path
 * @param {string} label
 * @param {string | null} note
 * @param {Post} [post] The recap or the replay that the page is.
 */
function createPageRow(path, label, note, post) {
  return createElement(
    "form.page",
    { method: "post", action: path, target: "_blank", ariaLabel: label },
    createElement("input", { type: "hidden", name: "token", value: token }),
    createElement("button", {}, label, createElement("small", {}, note)),
    post &&
      post.subject !== "fight" &&
      isGm() &&
      createButton("Edit", () => showRecapEditor(label, `${post.subject}=${post.number}`)),
    createButton("Share", () => showSharing(path, label, post)),
  );
}

/**
 * @param {string} path
 * @param {string} label
 * @param {Post} [post]
 */
function showSharing(path, label, post) {
  const result = createElement("div", { role: "status" });
  const save = () =>
    runWithErrorDialog(label, async () => {
      const stem = path.slice(1).replace("s/", "-").split("?")[0];
      const name = downloadFile(`${stem}.html`, await fetchBlob(path));
      setContent(result, `Saved ${name} to your downloads.`);
    });
  const formatButtons = Object.entries(FORMATS).map(([format, name]) =>
    createButton(name, () =>
      runWithErrorDialog(label, async () => {
        const text = await (await fetchBlob(`${path}?format=${format}`)).text();
        /** @type {string[]} */
        const texts = format === "discord-messages" ? JSON.parse(text) : [text];
        const fields = texts.map((message, index) => {
          const part = texts.length > 1 ? `, message ${index + 1} of ${texts.length}` : "";
          return createCopyField(`The recap, for ${name}${part}`, message);
        });
        setContent(result, fields);
      }),
    ),
  );
  showAsyncDialog(label, async () => [
    createElement(
      "p",
      {},
      "The page is one file with no secrets in it. Anyone can open it, with no link.",
    ),
    createElement("div.row", {}, createButton("Save the page", save, "primary")),
    path.startsWith("/recaps") && [
      createElement("h3", {}, "Or as text, for"),
      createElement("div.row", {}, formatButtons),
    ],
    result,
    post && isGm() && [createElement("h3", {}, "On Discord"), await createPostSection(post)],
    createElement("h3", {}, "For those who have a seat"),
    await createSharedLinkField(path),
  ]);
}
