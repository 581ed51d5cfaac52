// The answers in the form of one control, and the rules by which they change. It uses no DOM.

/** @import { ActionWithValues, Control, Field } from "../transport/types.js" */

/** @typedef {NonNullable<Field["options"]>[number]} Option */
/** @typedef {Map<string, string[]>} AnswersByLabel */

/** @param {Field} field */
export function isTextEntry({ kind }) {
  return kind === "text" || kind === "number" || kind === "pairs";
}

/** @param {Field} field */
export function getDefaultAnswer({ kind, value = "", chosen }) {
  return chosen ?? (value || (kind !== "several" && kind !== "pairs") ? [value] : []);
}

/**
 * Build the action to submit from the fixed values of `control` and the user's `answers`.
 * @param {Control} control
 * @param {string[][]} answers The answers to each field.
 * @returns {ActionWithValues}
 */
export function buildAction({ action, values: fixedValues, fields = [] }, answers = []) {
  /** @type {Record<string, true>} */
  const flags = {};
  /** @type {Record<string, string[]>} */
  const lists = {};
  for (const [index, { key, before = "", joins }] of fields.entries()) {
    for (const answer of answers[index].filter((value) => value.trim())) {
      if (key) {
        lists[key] ??= [];
        const prefix = joins ? (lists[key].pop() ?? "") : "";
        lists[key].push(prefix + before + answer);
      } else {
        flags[answer] = true;
      }
    }
  }
  return { action, values: { ...fixedValues, ...flags, ...lists } };
}

export class FormModel {
  /** @type {Set<string>} The labels of the fields that the user has answered. */
  editedLabels;
  /** @type {Map<string, string>} For each answer that the form itself changed, what happened. */
  warningsByLabel;

  /**
   * @param {Control} control
   * @param {AnswersByLabel} initialAnswers Answers to start from.
   * @param {FormModel} [previousForm] The form of an earlier version of `control`. Its answers are
   *   used instead of `initialAnswers`.
   */
  constructor(control, initialAnswers = new Map(), previousForm = undefined) {
    this.control = control;
    this.fields = control.fields ?? [];
    this.answers = this.fields.map(getDefaultAnswer);
    this.editedLabels = new Set(previousForm?.editedLabels);
    this.warningsByLabel = new Map(previousForm?.warningsByLabel);
    const earlierAnswers = this.fields.map((field) =>
      previousForm ? previousForm.findAnswer(field) : initialAnswers.get(field.label),
    );
    // Presets go first, so that they fill in only the fields that have no earlier answer.
    for (const [index, values = []] of earlierAnswers.entries()) {
      this.applyPresets(this.findChosenOption(index, values));
    }
    for (const [index, values] of earlierAnswers.entries()) {
      if (values) this.restoreAnswer(index, values);
    }
    if (previousForm) this.warnOfRemovedFields(previousForm);
  }

  /**
   * Return the answer to this form's version of `field`. Fields that share a label differ in `when`.
   * @param {Field} field
   * @returns {string[] | undefined}
   */
  findAnswer({ label, when }) {
    const candidates = this.fields.filter((field) => field.label === label);
    const match = candidates.find((field) => String(field.when) === String(when)) ?? candidates[0];
    return this.answers[this.fields.indexOf(match)];
  }

  /**
   * Restore earlier `values` to a field. An unavailable choice is dropped, not replaced, so that
   * the user must choose again.
   * @param {number} index
   * @param {string[]} values
   */
  restoreAnswer(index, values) {
    const field = this.fields[index];
    /** @param {string} value */
    const isAvailable = (value) =>
      !value || isTextEntry(field) || field.options?.some((option) => option.value === value);
    const warnings = values
      .filter((value) => !isAvailable(value))
      .map((value) => `${value} is no longer a choice.`);
    if (warnings.length) this.warningsByLabel.set(field.label, warnings.join(" "));
    this.answers[index] = values.filter(isAvailable);
  }

  /**
   * Warn of each answer that the user gave in `previousForm` to a field that is no longer shown.
   * @param {FormModel} previousForm
   */
  warnOfRemovedFields(previousForm) {
    const activeAnswers = this.getAnswersByLabel();
    for (const [label, values] of previousForm.getAnswersByLabel()) {
      if (this.editedLabels.has(label) && values.join("") && !activeAnswers.has(label)) {
        this.warningsByLabel.set(label, `“${label}” no longer applies.`);
      }
    }
  }

  /**
   * Return the option that `values` select. A text field has none, because two of its suggestions
   * may share a value.
   * @param {number} index
   * @param {string[]} values
   */
  findChosenOption(index, values) {
    const field = this.fields[index];
    return isTextEntry(field) ? undefined : field.options?.find(({ value }) => value === values[0]);
  }

  /**
   * Apply the `presets` of `option`, and its `defaults` to the fields that the user has not edited.
   * @param {Option} [option]
   */
  applyPresets(option) {
    for (const [index, { label }] of this.fields.entries()) {
      const defaultAnswer = this.editedLabels.has(label) ? undefined : option?.defaults?.[label];
      this.answers[index] = option?.presets?.[label] ?? defaultAnswer ?? this.answers[index];
    }
  }

  /**
   * Set a field's answer. If another field of its group has that answer, the two swap answers.
   * Warn of any other answer of the user's that this changes.
   * @param {number} index
   * @param {string[]} values
   * @param {Option} [suggestion]
   */
  setAnswer(index, values, suggestion) {
    const { fields, answers } = this;
    const { group, label } = fields[index];
    const earlierAnswers = [...answers];
    const duplicateIndex = fields.findIndex(
      (field, otherIndex) => group && field.group === group && answers[otherIndex][0] === values[0],
    );
    if (duplicateIndex >= 0) answers[duplicateIndex] = answers[index];
    answers[index] = values;
    this.editedLabels.add(label);
    this.applyPresets(suggestion ?? this.findChosenOption(index, values));
    for (const [otherIndex, field] of fields.entries()) {
      const hasChanged = answers[otherIndex].join() !== earlierAnswers[otherIndex].join();
      if (hasChanged && this.editedLabels.has(field.label)) {
        this.warningsByLabel.set(field.label, `A later answer changed “${field.label}”.`);
      }
    }
    this.warningsByLabel.delete(label);
  }

  listWarnings() {
    return [...new Set(this.warningsByLabel.values())];
  }

  /**
   * @param {Field} field
   * @returns {boolean}
   */
  isFieldActive({ when }) {
    if (!when) return true;
    const index = this.fields.findIndex(({ label }) => label === when[0]);
    return (
      index >= 0 &&
      this.isFieldActive(this.fields[index]) &&
      when[1].includes(this.answers[index][0])
    );
  }

  toAction() {
    const answers = this.fields.map((field, index) =>
      this.isFieldActive(field) ? this.answers[index] : [],
    );
    return buildAction(this.control, answers);
  }

  /** Return the active fields whose answer is missing or partial. */
  listIncompleteFields() {
    return this.fields.filter((field, index) => {
      const values = this.answers[index].filter((value) => value.trim());
      const hasPartialPair = field.kind === "pairs" && values.some((pair) => /^=|=$/.test(pair));
      return this.isFieldActive(field) && (hasPartialPair || !(field.optional || values.length));
    });
  }

  /** Return the fields of which one must be answered, or an empty list if one has been. */
  listUnansweredAlternatives() {
    const isAnswered = this.fields.some(
      ({ alternative }, index) => alternative && this.answers[index].join("").trim(),
    );
    return isAnswered ? [] : this.fields.filter(({ alternative }) => alternative);
  }

  /**
   * Return the answers to the active fields that `shouldInclude` accepts.
   * @param {(field: Field) => boolean} shouldInclude
   * @returns {AnswersByLabel}
   */
  getAnswersByLabel(shouldInclude = () => true) {
    const answers = new Map();
    for (const [index, field] of this.fields.entries()) {
      if (this.isFieldActive(field) && shouldInclude(field))
        answers.set(field.label, this.answers[index]);
    }
    return answers;
  }
}
