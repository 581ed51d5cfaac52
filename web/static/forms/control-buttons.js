// Creates the buttons for controls, in the action panel or in a dialog.

import { createButton, createElement } from "../../../projections/pages/script/dom.js";
import { closeDialog, goBack, showDialog } from "../dialogs/dialog.js";
import { discardFormDraft, loadFormDraft, trackFormDraft } from "./drafts.js";
import { Form } from "./form.js";
import { buildAction } from "./form-model.js";
import { sendCommand } from "./submission.js";

/** @import { Content } from "../../../projections/pages/script/dom.js" */
/** @import { Control } from "../transport/types.js" */

/** @typedef {(control: Control) => unknown} PressHandler */

/**
 * Return a key that identifies `control` across refreshes.
 * @param {Control} control
 */
export function getControlKey(control) {
  return JSON.stringify([control.label, control.action, control.values]);
}

/**
 * Create the buttons of the controls that have a prompt, grouped under their prompts.
 * @param {Control[]} controls
 * @param {PressHandler} onPress
 */
export function createPromptedButtons(controls, onPress) {
  const prompts = new Set(controls.map((control) => control.prompt).filter(Boolean));
  return [...prompts].map((prompt) => {
    const promptControls = controls.filter((control) => control.prompt === prompt);
    return createElement(
      "div.prompt",
      {},
      createElement("p", {}, prompt),
      createButtonRow(promptControls, onPress),
    );
  });
}

/**
 * @param {Control[]} controls
 * @param {PressHandler} onPress
 * @param {string} [section] If omitted, selects the controls that have no section.
 * @param {Content} [extraContent]
 */
export function createUnpromptedButtons(controls, onPress, section, extraContent) {
  const sectionControls = controls.filter(
    (control) => !control.prompt && control.section === section,
  );
  return createButtonRow(sectionControls, onPress, extraContent);
}

/** @param {Control[]} controls */
export function listSections(controls) {
  return [...new Set(controls.flatMap((control) => control.section ?? []))];
}

/**
 * Open the form of `control` over the current dialog, and close the dialog once the command is
 * recorded. A star or a claim that has no fields is sent immediately.
 * @type {PressHandler}
 */
export async function handleDialogPress(control) {
  if (!control.fields && ["star", "character claim"].includes(control.action)) {
    await sendCommand(buildAction(control));
    return closeDialog();
  }
  const form = new Form(control, {
    initialAnswers: loadFormDraft(control),
    onCancel() {
      discardFormDraft(control);
      goBack();
    },
    async onSend(action) {
      const answers = form.previewedEvent ?? control.answers;
      const { refusal } = await sendCommand(action, { answers }, () => discardFormDraft(control));
      if (refusal) form.showRefusal(refusal);
      else closeDialog();
    },
  });
  trackFormDraft(form);
  const subject = control.values?.name ?? control.values?.names ?? control.values?.on;
  showDialog(subject ? `${subject}: ${control.label}` : control.label, form.element);
}

/**
 * @param {Control[]} controls
 * @param {PressHandler} onPress
 * @param {Content} [extraContent]
 */
function createButtonRow(controls, onPress, extraContent) {
  const buttons = controls.map((control) => {
    const { label, hint, prompt, unavailable } = control;
    const note = unavailable ?? hint;
    const button = createButton([label, note && createElement("small", {}, note)], () =>
      onPress(control),
    );
    button.className = prompt ? "primary" : "";
    button.disabled = Boolean(unavailable);
    button.dataset.key = getControlKey(control);
    return button;
  });
  return createElement("div.row", {}, buttons, extraContent);
}
