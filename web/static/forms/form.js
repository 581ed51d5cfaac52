// The form of one control, with a preview of what its current answers would do.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { describeError, requestJson } from "../transport/api.js";
import { createFieldInput } from "./fields.js";
import { FormModel, getDefaultAnswer, isTextEntry } from "./form-model.js";

/** @import { Content } from "../../../projections/pages/script/dom.js" */
/** @import { AnswersByLabel, Option } from "./form-model.js" */
/** @import { ActionWithValues, Control, Field, Odds } from "../transport/types.js" */

/** @typedef {(action: ActionWithValues, file?: File) => Promise<Odds>} PreviewFetcher */

/** The delay between the last keystroke and the preview request. */
const DEBOUNCE_MS = 250;
const MAX_NAMED_ALTERNATIVES = 2;

export class Form extends FormModel {
  previewElement = createElement("p.odds", { role: "status" });
  /** Incremented for each preview request, so that a stale response is ignored. */
  latestPreviewId = 0;
  /** @type {number | undefined} */
  previewTimer;
  /**
   * For an undo, the event that the preview was based on. Submitting it ensures that only the
   * listed events are struck.
   * @type {number | undefined}
   */
  previewedEvent;
  /** @type {File | undefined} */
  file;
  /** The collapsed section, with the fields that are seldom needed. */
  foldedSection = createElement("details");

  /**
   * @param {Control} control
   * @param {object} options
   * @param {(action: ActionWithValues, form: Form) => unknown} options.onSend
   * @param {() => unknown} options.onCancel
   * @param {AnswersByLabel} [options.initialAnswers] Answers to start from.
   * @param {FormModel} [options.previousForm] The open form that this one replaces.
   * @param {PreviewFetcher} [options.preview]
   */
  constructor(control, { onSend, onCancel, initialAnswers, previousForm, preview = fetchOdds }) {
    super(control, initialAnswers, previousForm);
    this.preview = preview;
    this.inputs = this.fields.map((field, index) =>
      createFieldInput(field, (values, file, suggestion) =>
        this.handleAnswer(index, values, file, suggestion),
      ),
    );
    /** @param {boolean} folded */
    const listElements = (folded) =>
      this.inputs
        .filter((_, index) => !this.fields[index].folded !== folded)
        .map((input) => input.element);
    const collapsedElements = listElements(true);
    this.foldedSection.append(
      createElement("summary", {}, "More"),
      createElement("div.control", {}, collapsedElements),
    );
    this.sendButton = createElement("button.primary", {}, control.label);
    this.element = createElement(
      "form.control",
      { ariaLabel: control.label },
      control.prompt && createElement("p.asked", {}, control.prompt),
      control.hint && createElement("p.doubt", {}, control.hint),
      listElements(false),
      collapsedElements.length > 0 && this.foldedSection,
      createElement(
        "div.foot",
        {},
        this.previewElement,
        createElement("div.row", {}, createButton("Cancel", onCancel), this.sendButton),
      ),
    );
    this.element.onsubmit = (event) => {
      event.preventDefault();
      onSend(this.toAction(), this);
    };
    this.unfoldChanges(this.fields.map(getDefaultAnswer));
    this.renderAnswers();
    this.refreshPreview();
  }

  /**
   * Expand the collapsed section if one of its answers differs from `earlierAnswers`.
   * @param {string[][]} earlierAnswers
   */
  unfoldChanges(earlierAnswers) {
    this.foldedSection.open ||= this.fields.some(
      ({ folded }, index) => folded && this.answers[index].join() !== earlierAnswers[index].join(),
    );
  }

  /**
   * Record the user's answer, and update the inputs and the preview.
   * @param {number} index
   * @param {string[]} values
   * @param {File} [file]
   * @param {Option} [suggestion]
   */
  handleAnswer(index, values, file, suggestion) {
    const earlierAnswers = [...this.answers];
    this.setAnswer(index, values, suggestion);
    this.file = file ?? this.file;
    this.unfoldChanges(earlierAnswers);
    this.renderAnswers();
    this.previewElement.classList.add("stale");
    this.latestPreviewId += 1;
    clearTimeout(this.previewTimer);
    const delayMs = isTextEntry(this.fields[index]) ? DEBOUNCE_MS : 0;
    this.previewTimer = setTimeout(() => this.refreshPreview(), delayMs);
  }

  renderAnswers() {
    for (const [index, input] of this.inputs.entries()) {
      input.setValues?.(this.answers[index]);
      input.element.hidden = !this.isFieldActive(this.fields[index]);
    }
    this.sendButton.disabled =
      this.listIncompleteFields().length + this.listUnansweredAlternatives().length > 0;
  }

  /** @param {string} message */
  showRefusal(message) {
    this.latestPreviewId += 1;
    this.showPreview(createElement("span.bad", {}, message));
  }

  async refreshPreview() {
    const previewId = ++this.latestPreviewId;
    const incompleteFields = this.listIncompleteFields();
    const alternatives = this.listUnansweredAlternatives();
    // Preview even if the physical dice are missing: the refusal says how many faces are needed.
    if (
      alternatives.length ||
      incompleteFields.some(
        ({ key, before }) => key !== "dice" || before || this.control.values?.event,
      )
    ) {
      const labels = [
        ...incompleteFields.map(({ label }) => label),
        describeAlternatives(alternatives),
      ]
        .filter(Boolean)
        .join(", ");
      this.showPreview(createElement("span.faint", {}, `Still needed: ${labels}`));
      return;
    }
    try {
      const { percent, lines, answers } = await this.preview(this.toAction(), this.file);
      if (previewId !== this.latestPreviewId) return;
      const chance = percent && createElement("strong", {}, `${percent} to succeed`);
      this.showPreview([chance, lines.map((line) => createElement("span", {}, line))]);
      this.previewedEvent = answers;
    } catch (error) {
      if (previewId === this.latestPreviewId) this.showRefusal(describeError(error));
    }
  }

  /** @param {Content} content */
  showPreview(content) {
    const warnings = this.listWarnings().map((warning) => createElement("span.bad", {}, warning));
    this.previewElement.classList.remove("stale");
    setContent(this.previewElement, warnings, content);
  }
}

/**
 * Name the unfolded `fields`, as in "Shock or Wounds", or say "a change" if they are too many.
 * @param {Field[]} fields
 */
function describeAlternatives(fields) {
  const labels = fields.filter(({ folded }) => !folded).map(({ label }) => label);
  return labels.length > MAX_NAMED_ALTERNATIVES ? "a change" : labels.join(" or ");
}

/** @type {PreviewFetcher} */
function fetchOdds(action) {
  return requestJson("POST", "/api/odds", action);
}
