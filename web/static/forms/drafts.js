// Drafts: typed text that is not yet recorded. They survive closing a form and reloading the tab.

import { state } from "../transport/state.js";
import { readStorage, writeStorage } from "../transport/storage.js";
import { isTextEntry } from "./form-model.js";

/** @import { Form } from "./form.js" */
/** @import { AnswersByLabel } from "./form-model.js" */
/** @import { Control } from "../transport/types.js" */

/** @type {Map<string, string>} This page's drafts, for a browser that forbids storage. */
const drafts = new Map();

/** @param {string} name */
export function loadDraft(name) {
  return drafts.get(name) ?? readStorage("sessionStorage", getStorageKey(name)) ?? "";
}

/**
 * @param {string} name
 * @param {string} text The empty string discards the draft.
 */
export function saveDraft(name, text) {
  drafts.set(name, text);
  writeStorage("sessionStorage", getStorageKey(name), text);
}

/**
 * @param {Control} control
 * @returns {AnswersByLabel}
 */
export function loadFormDraft(control) {
  return new Map(JSON.parse(loadDraft(getDraftName(control)) || "[]"));
}

/**
 * Save the form's typed answers whenever they change.
 * @param {Form} form
 */
export function trackFormDraft(form) {
  const save = () => {
    // Physical dice belong to one roll, so their faces must not reappear in a later form.
    const answers = getTypedAnswers(form).filter(({ field }) => field.key !== "dice");
    const entries = answers.map(({ field, values }) => [field.label, values]);
    saveDraft(getDraftName(form.control), JSON.stringify(entries));
  };
  form.element.addEventListener("input", save);
  form.element.addEventListener("click", ({ target }) => {
    if (target instanceof Element && target.closest(".field")) save();
  });
}

/** @param {Control} control */
export function discardFormDraft(control) {
  saveDraft(getDraftName(control), "");
}

/**
 * @param {Form} form
 * @returns {string} What was typed in `form`, as a sentence, or the empty string if nothing was.
 */
export function describeTypedAnswers(form) {
  const texts = getTypedAnswers(form).map(({ values }) => `“${values.join(", ")}”`);
  return texts.length ? `You had typed ${texts.join(", ")}.` : "";
}

/**
 * The typed fields whose answers differ from their defaults.
 * @param {Form} form
 */
function getTypedAnswers({ fields, answers }) {
  return fields
    .map((field, index) => ({ field, values: answers[index] }))
    .filter(({ field }) => isTextEntry(field))
    .filter(({ field, values }) => values.join() !== (field.chosen?.join() ?? field.value ?? ""));
}

/** @param {Control} control */
function getDraftName({ label, action, values }) {
  return JSON.stringify([label, action, values]);
}

/** @param {string} name */
function getStorageKey(name) {
  return `draft:${state.campaignId}:${state.seat.name}:${name}`;
}
