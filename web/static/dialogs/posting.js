// Posting a recap or a replay to the Discord webhook that the GM has saved.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { describeError, requestJson } from "../transport/api.js";
import { clearAlarm, createDismissButton, raiseAlarm } from "./alarms.js";
import { createInputForm, showAsyncDialog } from "./dialog.js";
import { showRecapEditor } from "./recap-editor.js";

/** @import { FeedEntry } from "../transport/types.js" */
/** @typedef {{ subject: "session" | "sitting" | "fight", number: number }} Post */

/** Long enough for a slow upload and for Discord's rate limits. */
const POST_TIMEOUT_MS = 300_000;

/**
 * If `events` end a session and a webhook is saved, offer to post the session's recap.
 * @param {FeedEntry[]} events
 */
export async function offerPost(events) {
  const boundary = events
    .filter(({ type }) => ["session-started", "session-ended"].includes(type))
    .at(-1);
  if (!boundary) return;
  clearAlarm("post");
  if (boundary.type === "session-started" || !(await isWebhookSaved().catch(() => false))) return;
  const { number } = /** @type {FeedEntry & { number: number }} */ (boundary);
  const title = `Session ${number}`;
  const postNow = () => {
    clearAlarm("post");
    showAsyncDialog(title, () => createPostSection({ subject: "session", number }, true));
  };
  raiseAlarm("post", `${title} has ended.`, "Post its recap to Discord?", [
    createButton("Post it", postNow),
    createButton("Edit it first", () => showRecapEditor(title, `session=${number}`)),
    createDismissButton("post"),
  ]);
}

/**
 * Create the controls that send `post`, or that save a webhook if there is none.
 * @param {Post} post
 */
export async function createPostSection(post, shouldPostNow = false) {
  const controls = createElement("div.view");
  const status = createElement("p", { role: "status" });

  /** @param {() => Promise<string>} request Resolves to the text that reports its result. */
  const runRequest = async (request) => {
    status.className = "";
    try {
      setContent(status, await request());
    } catch (error) {
      status.className = "bad";
      setContent(status, describeError(error));
    }
  };
  const saveWebhook = (/** @type {string} */ url) =>
    runRequest(async () => {
      await requestJson("POST", "/api/webhook", { url });
      showControls(true);
      postButton.focus();
      return "Saved. You will be offered the post whenever a session ends.";
    });
  const deleteWebhook = () =>
    runRequest(async () => {
      await requestJson("DELETE", "/api/webhook");
      showControls(false);
      controls.querySelector("input")?.focus();
      return "The webhook is forgotten.";
    });
  const sendPost = async () => {
    postButton.disabled = true;
    await runRequest(async () => {
      setContent(status, "Posting…");
      /** @type {{ warnings: string[] }} */
      const { warnings } = await requestJson("POST", "/api/webhook/posts", post, {
        timeoutMs: POST_TIMEOUT_MS,
      });
      setContent(postButton, "Post it again");
      return ["✓ Posted to Discord.", ...warnings].join(" ");
    });
    postButton.disabled = false;
  };
  const postButton = createButton("Post to Discord", sendPost);
  const showControls = (/** @type {boolean} */ isSaved) =>
    setContent(
      controls,
      isSaved
        ? createElement("div.row", {}, postButton, createButton("Forget webhook", deleteWebhook))
        : createWebhookForm(saveWebhook),
    );

  showControls(await isWebhookSaved());
  if (shouldPostNow) sendPost();
  return [controls, status];
}

/** @param {(url: string) => unknown} onSubmit */
function createWebhookForm(onSubmit) {
  const form = createInputForm("The webhook's URL", "Save", onSubmit);
  form.autocomplete = "off";
  form.querySelector("input")?.setAttribute("type", "password"); // The screen may be shared.
  const help =
    "In Discord, open Edit Channel, Integrations, Webhooks, and copy a webhook's URL. " +
    "Players never see it.";
  return [createElement("p", {}, help), form];
}

async function isWebhookSaved() {
  /** @type {{ saved: boolean }} */
  const { saved } = await requestJson("GET", "/api/webhook");
  return saved;
}
