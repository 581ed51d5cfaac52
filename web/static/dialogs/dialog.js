// The room's modal dialog. It holds a stack of views, and Back returns to the previous one.

import {
  createButton,
  createElement,
  requireElement,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { describeError } from "../transport/api.js";

/** @import { Content } from "../../../projections/pages/script/dom.js" */

/** @typedef {{ title: string, body: HTMLElement, refresh?: () => Promise<void> }} View */

const dialog = requireElement(document, "#dialog", HTMLDialogElement);
/**
 * The stack of views. The last is visible.
 * @type {View[]}
 */
const views = [];

dialog.addEventListener("close", () => {
  if (!dialog.open) views.length = 0;
});

/**
 * @param {string} title
 * @param {Content[]} content
 */
export function showDialog(title, ...content) {
  /** @type {View} */
  const view = { title, body: createElement("div.view", {}, content) };
  views.push(view);
  renderTopView();
  return view;
}

export function closeDialog() {
  views.length = 0;
  dialog.close();
}

export function goBack() {
  views.pop();
  if (views.length) renderTopView();
  else closeDialog();
  refreshDialog();
}

/**
 * Open a view with a loading message, then show the result of `fetchContent` or its error.
 * @param {string} title
 * @param {() => Promise<Content>} fetchContent
 * @param {{ isLive?: boolean }} [options] A live view is fetched again when the table changes.
 */
export async function showAsyncDialog(title, fetchContent, { isLive = false } = {}) {
  const view = showDialog(title, createElement("p.faint", { role: "status" }, "One moment…"));
  const refresh = async () => {
    const content = await fetchContent().catch((error) =>
      createElement("p.bad", {}, describeError(error)),
    );
    const newBody = createElement("div.view", {}, content);
    // Skip identical renders, which could replace a button while it is being tapped.
    if (!newBody.isEqualNode(view.body)) setContent(view.body, [...newBody.childNodes]);
  };
  if (isLive) view.refresh = refresh;
  await refresh();
}

export function refreshDialog() {
  return views.at(-1)?.refresh?.();
}

/**
 * Run `action`, and show its error in the dialog if it fails.
 * @param {string} title
 * @param {() => Promise<unknown>} action
 */
export async function runWithErrorDialog(title, action) {
  try {
    await action();
  } catch (error) {
    showDialog(title, createElement("p.bad", {}, describeError(error)));
  }
}

/**
 * Create a form with one text input and a submit button.
 * @param {string} label
 * @param {string} submitLabel
 * @param {(answer: string) => unknown} onSubmit
 */
export function createInputForm(label, submitLabel, onSubmit, value = "") {
  const input = createElement("input", {
    required: true,
    ariaLabel: label,
    placeholder: label,
    value,
  });
  const form = createElement(
    "form.row",
    {},
    input,
    createElement("button.primary", {}, submitLabel),
  );
  form.onsubmit = (event) => {
    event.preventDefault();
    onSubmit(input.value.trim());
  };
  return form;
}

function renderTopView() {
  const { title, body } = views[views.length - 1];
  const heading = createElement("h2", { id: "dialog-title", tabIndex: -1 }, title);
  const backButton = views.length > 1 && createButton("Back", goBack);
  setContent(
    dialog,
    createElement("header", {}, backButton, heading, createButton("Close", closeDialog)),
    body,
  );
  if (!dialog.open) dialog.showModal();
  heading.focus();
}
