// The form that uploads a file to be imported, in the room and on the start page.

import { createElement, setContent } from "../../../projections/pages/script/dom.js";
import { describeError, fetchJsonWithoutTimeout, RefusalError } from "../transport/api.js";
import { createFieldInput } from "./fields.js";
import { Form } from "./form.js";

/** @import { ActionWithValues, Control } from "../transport/types.js" */

/**
 * The import's report. If the upload created a campaign, `link` is the GM's link to its room, and
 * `replay` is the path of its last fight's replay, if it has a fight.
 * @typedef {{ lines: string[], link?: string, replay?: string | null }} UploadResult
 */

/**
 * Create the form of `control`. A chosen file gets a dry run, so its report appears before anything
 * is stored.
 * @param {Control} control
 * @param {() => unknown} onCancel
 * @param {(result: UploadResult) => unknown} onImported
 */
export function createUploadForm(control, onCancel, onImported) {
  const encodingChoices = createElement("div", { hidden: true });
  /**
   * The file that `encodingChoices` belongs to.
   * @type {File | undefined}
   */
  let ambiguousFile;
  const form = new Form(control, {
    onCancel,
    async preview(action, file) {
      form.showPreview(createElement("span.faint", {}, "Checking what would be imported…"));
      try {
        return { percent: null, lines: (await uploadFile(action, file, true)).lines };
      } catch (error) {
        const isAmbiguous = error instanceof RefusalError && error.code === "ambiguous-encoding";
        if (isAmbiguous && file === form.file) {
          ambiguousFile = file;
          setContent(encodingChoices, createEncodingButtons(form, error.options));
          encodingChoices.hidden = false;
        }
        throw error;
      }
    },
    async onSend(action) {
      form.sendButton.disabled = true;
      form.latestPreviewId += 1;
      form.showPreview(createElement("span.faint", {}, "Importing…"));
      try {
        await onImported(await uploadFile(action, form.file, false));
      } catch (error) {
        form.showRefusal(describeError(error));
        form.sendButton.disabled = false;
      }
    },
  });
  // An encoding that was chosen for one file must not be applied to the next.
  form.element.addEventListener("change", () => {
    if (!ambiguousFile || ambiguousFile === form.file) return;
    ambiguousFile = undefined;
    encodingChoices.hidden = true;
    setEncoding(form, "");
  });
  form.element.querySelector(".field")?.after(encodingChoices);
  return form.element;
}

/**
 * Create a button for each encoding that could be the file's. Pressing one sets the form's
 * encoding.
 * @param {Form} form
 * @param {RefusalError["options"]} options
 */
function createEncodingButtons(form, options) {
  const field = {
    label: "Which reading is right?",
    kind: /** @type {const} */ ("choice"),
    options,
  };
  const input = createFieldInput(field, (values) => {
    input.setValues?.(values);
    setEncoding(form, values[0]);
  });
  return input.element;
}

/**
 * @param {Form} form
 * @param {string} encoding
 */
function setEncoding(form, encoding) {
  const fieldIndex = form.fields.findIndex(({ key }) => key === "encoding");
  form.handleAnswer(fieldIndex, [encoding]);
}

/**
 * @param {ActionWithValues} filled
 * @param {File | undefined} file
 * @param {boolean} isDryRun
 * @returns {Promise<UploadResult>}
 */
function uploadFile({ action, values }, file, isDryRun) {
  const query = new URLSearchParams({ name: file?.name ?? "", trial: String(Number(isDryRun)) });
  for (const [key, answers] of Object.entries(values)) {
    for (const answer of [answers].flat()) query.append(key, String(answer));
  }
  return fetchJsonWithoutTimeout(`/api/files/${action}?${query}`, file);
}
