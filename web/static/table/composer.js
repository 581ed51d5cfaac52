// The text box under the feed. Plain text is a post, and text that starts with a slash is a
// command, with help and completion. The up and down arrows navigate the command history.

import {
  createButton,
  createElement,
  requireElement,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { showFiles } from "../admin/files.js";
import { showAsyncDialog } from "../dialogs/dialog.js";
import { scrollToNewest } from "../feed/feed.js";
import { showSearch } from "../feed/search.js";
import { loadDraft, saveDraft } from "../forms/drafts.js";
import { sendCommand } from "../forms/submission.js";
import { NetworkError, RefusalError, requestJson } from "../transport/api.js";
import { isGm, state } from "../transport/state.js";
import { showSheet } from "./sheet.js";

/** @import { Values } from "../transport/types.js" */

/**
 * @typedef {{ usage: string, text: string, rows: [string, string][],
 *   completions: [word: string, line: string][] }} Help
 */

const DRAFT_NAME = "composer";

const form = requireElementById("composer");
const textArea = requireElement(form, "textarea", HTMLTextAreaElement);
const speakerSelect = requireElement(form, "select", HTMLSelectElement);
const hints = requireElementById("hints");
/** @type {string[]} */
const commandHistory = [];
let historyIndex = 0;
/** The text that was in the box before the user navigated the history. */
let unsentLine = "";
let renderedSpeakers = "";

export function initComposer() {
  form.hidden = false;
  form.onsubmit = async (event) => {
    event.preventDefault();
    const text = textArea.value;
    if (!text.trim()) return;
    // The text stays in the box until it is recorded.
    const onRecorded = () => {
      if (textArea.value === text) setText("");
      scrollToNewest();
    };
    await (text.startsWith("/") ? runCommand(text, onRecorded) : sendPost(text, onRecorded));
  };
  setText(loadDraft(DRAFT_NAME));
  textArea.oninput = handleTextChange;
  textArea.onkeydown = (event) => {
    const isCommand = textArea.value.startsWith("/") || !textArea.value;
    const completion = hints.querySelector("button");
    if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
      requireElement(form, "button.send", HTMLButtonElement).click();
    } else if (event.key === "Tab" && !event.shiftKey && completion && /\S$/.test(textArea.value)) {
      completion.click();
    } else if (isCommand && (event.key === "ArrowUp" || event.key === "ArrowDown")) {
      if (historyIndex === commandHistory.length) unsentLine = textArea.value;
      historyIndex = Math.max(
        0,
        Math.min(commandHistory.length, historyIndex + (event.key === "ArrowUp" ? -1 : 1)),
      );
      setText(commandHistory[historyIndex] ?? unsentLine);
    } else {
      return;
    }
    event.preventDefault();
  };
}

/**
 * Render the speaker menu. A player posts as one of their characters or as an aside. The GM can
 * also narrate, and can speak as any character who is not hidden.
 */
export function renderSpeakers() {
  const speakers = state.table.characters.filter(
    ({ card, hidden }) =>
      state.ownCharacters.includes(card.id) && !hidden && card.status !== "dead",
  );
  /** @type {[label: string, values: Values][]} */
  const choices = speakers.map(({ card }) => [card.name, { by: card.name }]);
  choices.splice(isGm() ? 0 : choices.length, 0, ["Aside", { aside: true }]);
  if (isGm()) choices.unshift(["Narrate", {}]);
  if (JSON.stringify(choices) === renderedSpeakers) return;
  renderedSpeakers = JSON.stringify(choices);
  const previousValue = speakerSelect.length > 1 ? speakerSelect.value : "";
  const options = choices.map(([label, values]) => {
    const value = JSON.stringify(values);
    return createElement("option", { value, selected: value === previousValue }, label);
  });
  setContent(speakerSelect, options);
}

/**
 * @param {string} text
 * @param {() => void} onRecorded
 */
function sendPost(text, onRecorded) {
  return sendCommand(
    { action: "post", values: { ...JSON.parse(speakerSelect.value), text } },
    {},
    onRecorded,
  );
}

/**
 * @param {string} text
 * @param {() => void} onRecorded
 */
function runCommand(text, onRecorded) {
  historyIndex = commandHistory.push(text);
  const line = /^\/r\s/i.test(text) ? text : text.slice(1).trim();
  const [name, ...rest] = line.replaceAll('"', "").split(/\s+/);
  const openDialog = findDialogOpener(name.toLowerCase(), rest.join(" "));
  if (!openDialog) return sendCommand({ command: line }, {}, onRecorded);
  openDialog();
  return onRecorded();
}

/**
 * Return a function that opens the dialog for a read-only command, or null for other commands.
 * @param {string} name
 * @param {string} argument
 */
function findDialogOpener(name, argument) {
  if (argument.endsWith("--help")) return () => showHelp(`${name} ${argument.slice(0, -6)}`);
  if (name === "help" || name === "") return () => showHelp(argument);
  if (name === "log") return () => showSearch({ text: argument });
  if (["define", "import", "export", "backup"].includes(name) && isGm()) return showFiles;
  if (name !== "show") return null;
  const character = state.table.characters.find(({ card }) =>
    card.name.toLowerCase().startsWith(argument.toLowerCase()),
  );
  return () => (character ? showSheet(character) : showSearch({ text: argument }));
}

/**
 * @param {string} line
 * @returns {Promise<Help>}
 */
function fetchHelp(line) {
  return requestJson("GET", `/api/help?${new URLSearchParams({ line })}`);
}

/** @param {string} name */
function showHelp(name) {
  return showAsyncDialog(name.trim() || "Commands", async () => {
    const { usage, text, rows } = await fetchHelp(`${name} `);
    const generalHelp =
      "Type / and a command. Tab finishes a word, and /help hurt explains that one.";
    const definitions = rows.map(([term, meaning]) => [
      createElement("dt", {}, createElement("code", {}, term)),
      createElement("dd", {}, meaning),
    ]);
    return [
      usage && createElement("pre", {}, usage),
      createElement("p.prose", {}, text || generalHelp),
      createElement("dl", {}, definitions),
    ];
  });
}

/** @param {string} text */
function setText(text) {
  textArea.value = text;
  handleTextChange();
}

function handleTextChange() {
  saveDraft(DRAFT_NAME, textArea.value);
  updateSuggestions();
}

/** Give a long post the full width, and grow the text area to fit it. */
function resizeTextArea() {
  textArea.style.height = "";
  if (!textArea.value) form.classList.remove("long");
  else if (textArea.scrollHeight > textArea.offsetHeight + 8) form.classList.add("long");
  if (form.classList.contains("long")) textArea.style.height = `${textArea.scrollHeight + 2}px`;
}

async function updateSuggestions() {
  const text = textArea.value;
  resizeTextArea();
  form.classList.toggle("command", text.startsWith("/"));
  if (!text.startsWith("/")) return setContent(hints);
  try {
    const { usage, completions } = await fetchHelp(text.slice(1));
    if (textArea.value !== text) return;
    const chips = completions.map(([word, line]) => {
      const applyCompletion = () => {
        setText(`/${line}`);
        textArea.focus();
      };
      return createButton(word, applyCompletion, "chip");
    });
    const help = usage || "/help lists every command";
    setContent(
      hints,
      chips.length > 0 && createElement("div.chips", {}, chips),
      createElement("code", {}, help),
    );
  } catch (error) {
    // Ignore the error here: submitting the command will report it.
    if (!(error instanceof NetworkError || error instanceof RefusalError)) throw error;
    setContent(hints);
  }
}
