// Reads a JSON list of controls, in the order in which they appeared, and fills in each one's form.
// Prints a JSON list of the answers that changed with no warning, or that the form cannot display.

import { json } from "node:stream/consumers";
import { FormModel, isTextEntry } from "../../../web/static/forms/form-model.js";

const faults = new Set();

/** Return `[values, suggestion]` inputs to `field`: any text, and its first and last options. */
function listInputs(field) {
  const choices = (field.options ?? []).map((option) => [[option.value], option]);
  const sample = choices.length > 3 ? [...choices.slice(0, 2), choices.at(-1)] : choices;
  return isTextEntry(field) ? [[["7"]], ...sample] : sample;
}

/** Yield the form of `control` after each input to each field that is active. */
function* iterEditedForms(control, previousForm) {
  for (const [index, field] of (control.fields ?? []).entries()) {
    for (const [values, suggestion] of listInputs(field)) {
      const form = new FormModel(control, undefined, previousForm);
      if (!form.isFieldActive(field)) continue;
      form.setAnswer(index, values, suggestion);
      yield [form, field];
    }
  }
}

function checkChoicesExist(form) {
  for (const [index, field] of form.fields.entries()) {
    if (isTextEntry(field) || !form.isFieldActive(field)) continue;
    for (const value of form.answers[index].filter(Boolean)) {
      if (!field.options?.some((option) => option.value === value)) {
        faults.add(`${form.control.label}: “${field.label}” sends ${value}, which it does not show`);
      }
    }
  }
}

/** Check that `after` has the answer of `before` to the field `label`, or warns that it has not. */
function checkAnswerKept(before, after, label, cause) {
  const [expected, actual] = [before, after].map(
    (form) => form.getAnswersByLabel().get(label)?.join() ?? "",
  );
  if (actual !== expected && !after.warningsByLabel.has(label)) {
    faults.add(`${before.control.label}: ${cause} silently changes “${label}”`);
  }
}

function checkSecondInputs(form, { label }) {
  for (const [editedForm, field] of iterEditedForms(form.control, form)) {
    checkChoicesExist(editedForm);
    if (field.label !== label && editedForm.getAnswersByLabel().has(label)) {
      checkAnswerKept(form, editedForm, label, `answering “${field.label}”`);
    }
  }
}

/** Check the user's answer, and those that are still asked, when the server sends `nextControl`. */
function checkRefresh(form, { label: editedLabel }, nextControl) {
  const nextForm = new FormModel(nextControl, undefined, form);
  checkChoicesExist(nextForm);
  for (const label of form.getAnswersByLabel().keys()) {
    if (label === editedLabel || nextForm.getAnswersByLabel().has(label)) {
      checkAnswerKept(form, nextForm, label, "a refresh");
    }
  }
}

const checkedVersions = new Set();
const controlsByKey = Map.groupBy(await json(process.stdin), ({ label, action, values }) =>
  JSON.stringify([label, action, values]),
);
for (const versions of controlsByKey.values()) {
  for (const [index, control] of versions.entries()) {
    const nextControl = versions[index + 1] ?? control;
    const signature = JSON.stringify([control.fields, nextControl.fields]);
    if (checkedVersions.has(signature)) continue;
    checkedVersions.add(signature);
    checkChoicesExist(new FormModel(control));
    const editedForms = [...iterEditedForms(control)];
    for (const [form, field] of editedForms) {
      checkRefresh(form, field, nextControl);
    }
    // Pairs of inputs are quadratic, so only the last input to each field is the first of a pair.
    for (const [field, form] of new Map(editedForms.map((pair) => pair.toReversed()))) {
      checkSecondInputs(form, field);
    }
  }
}
console.log(JSON.stringify([...faults]));
