// Creates the input for one form field: a text box, a menu, a row of toggle buttons (chips), rows
// of names and values, or a file picker.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { createFileInput } from "./file-input.js";
import { isTextEntry } from "./form-model.js";

/** @import { Field } from "../transport/types.js" */
/** @import { Option } from "./form-model.js" */

/**
 * A field's answer is always a list, because some kinds of field can have many values.
 * @typedef {(values: string[], file?: File, suggestion?: Option) => void} AnswerHandler
 * @typedef {{ element: HTMLElement, setValues?: (values: string[]) => void }} FieldInput
 */

const MAX_CHIPS = 8;

let datalistCount = 0;

/**
 * @param {Field} field
 * @param {AnswerHandler} onAnswer
 * @returns {FieldInput}
 */
export function createFieldInput(field, onAnswer) {
  const { kind, options = [] } = field;
  if (kind === "pairs") return createPairsInput(field, onAnswer);
  if (kind === "file") return createFileInput(field, onAnswer);
  if (isTextEntry(field)) return createTextInput(field, onAnswer);
  if (kind === "choice" && options.length > MAX_CHIPS) return createSelectInput(field, onAnswer);
  return createChipsInput(field, onAnswer);
}

/** @type {typeof createFieldInput} */
function createTextInput({ label, kind, key, options, optional, hint }, onAnswer) {
  const placeholder = hint ?? (optional ? "optional" : "");
  const inputMode = kind === "number" ? "numeric" : "text";
  const isProse = key === "text" && !hint && !optional;
  const input = isProse
    ? createElement("textarea", { rows: 3 })
    : createElement("input", { autocomplete: "off", inputMode, placeholder });
  input.oninput = () => onAnswer([input.value]);
  const suggestions = options?.map((option) =>
    createButton(option.label, () => onAnswer([option.value], undefined, option), "chip"),
  );
  const labelled = createElement("label", {}, createElement("span", {}, label), input);
  const className = kind === "number" && placeholder.length < 14 ? "short" : "";
  return {
    element: createElement(
      "div.field",
      { className },
      labelled,
      suggestions && createElement("div.chips", {}, suggestions),
    ),
    setValues([value = ""]) {
      // Assigning the same value could move the caret.
      if (input.value !== value) input.value = value;
    },
  };
}

/** @type {typeof createFieldInput} */
function createSelectInput({ label, options = [] }, onAnswer) {
  const choices = options.map((option) =>
    createElement("option", { value: option.value }, option.label),
  );
  const select = createElement("select", {}, choices);
  select.onchange = () => onAnswer([select.value]);
  const description = createElement("small");
  return {
    element: createElement(
      "div.field",
      {},
      createElement("label", {}, createElement("span", {}, label), select),
      description,
    ),
    setValues([value = ""]) {
      select.value = value;
      setContent(description, options.find((option) => option.value === value)?.about);
    },
  };
}

/** @type {typeof createFieldInput} */
function createChipsInput({ label, kind, options = [] }, onAnswer) {
  /** @type {string[]} */
  let chosen = [];
  /** @param {string} value */
  const handlePress = (value) => {
    if (kind !== "several") {
      onAnswer([value]);
    } else if (chosen.includes(value)) {
      onAnswer(chosen.filter((chosenValue) => chosenValue !== value));
    } else onAnswer([...chosen, value]);
  };
  const buttons = options.map((option) =>
    createButton(option.label, () => handlePress(option.value), "chip"),
  );
  const group = createElement(`div.chips.${kind}`, { role: "group", ariaLabel: label }, buttons);
  const description = createElement("small");
  return {
    element: createElement("div.field", {}, createElement("span", {}, label), group, description),
    setValues(values) {
      chosen = values;
      setContent(description, options.find(({ value }) => value === values[0])?.about);
      for (const [index, { value }] of options.entries()) {
        buttons[index].ariaPressed = String(values.includes(value));
      }
    },
  };
}

/**
 * Create rows of `name=value` answers, always ending with an empty row.
 * @type {typeof createFieldInput}
 */
function createPairsInput({ label, options = [], hint = "Value" }, onAnswer) {
  const names = options.map((option) => createElement("option", { value: option.label }));
  const suggestions = createElement("datalist", { id: `names-${++datalistCount}` }, names);
  const group = createElement("div.pairs", { role: "group", ariaLabel: label });
  /** @type {HTMLInputElement[][]} */
  const rows = [];
  const readPairs = () =>
    rows
      .map((row) => row.map((input) => input.value.trim()).join("="))
      .filter((pair) => pair !== "=");
  const addRow = (pair = "") => {
    const [name, ...value] = pair.split("=");
    const row = [
      createElement("input", {
        value: name,
        placeholder: "Name",
        ariaLabel: "Name",
        autocomplete: "off",
      }),
      createElement("input", { value: value.join("="), placeholder: hint, ariaLabel: "Value" }),
    ];
    row[0].setAttribute("list", suggestions.id);
    rows.push(row);
    group.append(...row);
  };
  group.oninput = () => {
    if (rows.at(-1)?.[0].value) addRow();
    onAnswer(readPairs());
  };
  return {
    element: createElement("div.field", {}, createElement("span", {}, label), group, suggestions),
    setValues(values) {
      if (rows.length && values.join() === readPairs().join()) return;
      rows.length = 0;
      setContent(group);
      for (const pair of [...values, ""]) addRow(pair);
    },
  };
}
