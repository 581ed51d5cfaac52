// The action panel: the controls that are available to this seat, and the form of the open one.

import {
  createButton,
  createElement,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { clearAlarm, raiseAlarm } from "../dialogs/alarms.js";
import { scrollToNewest } from "../feed/feed.js";
import {
  createPromptedButtons,
  createUnpromptedButtons,
  getControlKey,
  listSections,
} from "../forms/control-buttons.js";
import {
  describeTypedAnswers,
  discardFormDraft,
  loadFormDraft,
  trackFormDraft,
} from "../forms/drafts.js";
import { Form } from "../forms/form.js";
import { buildAction } from "../forms/form-model.js";
import { sendCommand } from "../forms/submission.js";
import { describeError, NetworkError, requestJson } from "../transport/api.js";
import { isGm, state } from "../transport/state.js";

/** @import { AnswersByLabel } from "../forms/form-model.js" */
/** @import { ActionWithValues, Control, Controls } from "../transport/types.js" */

const MAX_TABS = 6;

/** @type {Controls} */
let available = { characters: [], character: null, controls: [], running: [] };
let renderedSignature = "";
/** The character that the user chose to act for. With 0, the server picks the likeliest. */
let selectedCharacterId = 0;
/** Incremented for each request for controls, so that a stale response is ignored. */
let latestRequestId = 0;
/** @type {{ form: Form, answers: number | undefined, moment: string | undefined } | null} */
let activeForm = null;
/**
 * The most recent form of each control, keyed by `getControlKey`.
 * @type {Map<string, Form>}
 */
const lastForms = new Map();
/** @type {Map<string, boolean>} Whether the user has left each section open. */
const isOpenBySection = new Map();

addEventListener("keydown", (event) => {
  if (event.key === "Escape" && activeForm && !document.querySelector("dialog[open]")) closeForm();
});

/** Fetch the available controls and render them. */
export async function loadActions() {
  if (state.seat.role === "spectator") return;
  const requestId = ++latestRequestId;
  // While a form is open, the controls must stay those of the same character.
  const character = selectedCharacterId || (activeForm && available.character) || 0;
  /** @type {Controls} */
  const response = await requestJson("GET", `/api/controls?character=${character}&fighters=1`);
  if (requestId !== latestRequestId) return;
  clearAlarm("actions");
  const hasAwaitedChanged = getAwaitedKey(response) !== getAwaitedKey(available);
  available = response;
  if (selectedCharacterId && hasAwaitedChanged && !activeForm) {
    selectedCharacterId = 0; // The table may now be waiting for another of the seat's characters.
    await loadActions();
    return;
  }
  state.ownCharacters = available.characters.map((candidate) => candidate.id);
  requireElementById("actions").hidden = false;
  // Skip identical renders, which could replace a button while it is being tapped.
  if (renderedSignature !== computeSignature(available)) renderButtons();
  refreshForm();
}

/** Call `loadActions`, and show an alarm if it fails. */
export async function refreshActions() {
  try {
    await loadActions();
  } catch (error) {
    // If the server is unreachable, the stream ends too. Reconnecting reloads the controls.
    if (error instanceof NetworkError) return;
    raiseAlarm("actions", "Your buttons may be out of date.", describeError(error));
  }
}

/** @param {number} id */
export function selectCharacter(id) {
  if (activeForm) closeForm();
  selectedCharacterId = id;
  return refreshActions();
}

/** @param {Controls} controls */
function getAwaitedKey({ characters }) {
  return characters.flatMap((character) => (character.awaited ? character.id : [])).join();
}

/**
 * Serialize the visible properties of `controls`, to detect changes. Event numbers are ignored
 * because they are not displayed.
 * @param {Control | Controls} controls
 */
function computeSignature(controls) {
  return JSON.stringify(controls, (key, value) => (key === "answers" || key === "n" ? 0 : value));
}

/**
 * Return the current version of `control`, if it is still available. Its `answers` may now be a
 * later event.
 * @param {Control} control
 */
function findCurrentControl(control) {
  return [...available.running, ...available.controls].find(
    (candidate) => getControlKey(candidate) === getControlKey(control),
  );
}

function renderButtons() {
  const panel = requireElementById("buttons");
  const focused = panel.querySelector(":focus");
  // Posts are written in the box under the feed.
  const [running, controls] = [available.running, available.controls].map((group) =>
    group.filter(({ action }) => action !== "post"),
  );
  renderedSignature = computeSignature(available);
  const characterButtons = [
    available.characters.length > (isGm() ? 0 : 1) && createCharacterSelector(),
    createPromptedButtons(controls, handlePress),
    createUnpromptedButtons(
      isGm() ? controls : controls.map(({ section, ...control }) => control),
      handlePress,
    ),
  ];
  setContent(
    panel,
    createPromptedButtons(running, handlePress),
    characterButtons,
    running.length > 0 && [
      createElement("h2", {}, "The table"),
      createUnpromptedButtons(running, handlePress),
    ],
    listSections(running).map((name) =>
      createSection(name, createUnpromptedButtons(running, handlePress, name)),
    ),
  );
  if (focused instanceof HTMLElement) focusButton(focused.dataset.key);
}

/**
 * @param {string} name
 * @param {HTMLElement} buttons
 */
function createSection(name, buttons) {
  const open = isOpenBySection.get(name) ?? matchMedia("(min-width: 60rem)").matches;
  const details = createElement("details", { open }, createElement("summary", {}, name), buttons);
  details.ontoggle = () => isOpenBySection.set(name, details.open);
  return details;
}

function createCharacterSelector() {
  const { character } = available;
  const characters = available.characters.map((candidate) =>
    candidate.hidden ? { ...candidate, name: `${candidate.name} (hidden)` } : candidate,
  );
  if (characters.length > MAX_TABS) {
    const options = characters.map(({ id, name, awaited }) =>
      createElement(
        "option",
        { value: String(id), selected: id === character },
        name,
        awaited && " ●",
      ),
    );
    const select = createElement("select", {}, options);
    select.onchange = () => selectCharacter(Number(select.value));
    return createElement("label.chooser", {}, "Act for", select);
  }
  const tabs = characters.map(({ id, name, awaited }) => {
    const tab = createButton(
      [name, awaited && createElement("b", { title: "Awaited" }, " ●")],
      () => selectCharacter(id),
    );
    return Object.assign(tab, { className: "chip", ariaPressed: String(id === character) });
  });
  return [
    createElement("h2", {}, "Act for"),
    createElement("div.chips", { role: "group", ariaLabel: "Act for" }, tabs),
  ];
}

/**
 * Submit `pressed` immediately if it has a prompt and no fields. Otherwise, open its form.
 * @param {Control} pressed
 */
function handlePress(pressed) {
  const control = findCurrentControl(pressed) ?? pressed;
  if (control.prompt && !control.fields) {
    submitControl(buildAction(control), control);
  } else {
    openForm(control, control.answers, {
      initialAnswers: new Map([...getReusableAnswers(control), ...loadFormDraft(control)]),
    });
  }
}

/**
 * Return the current moment if `control` prompts the awaited character, so that the server rejects
 * the submission in a later round.
 * @param {Control} control
 */
function getRequiredMoment(control) {
  const isAwaited = available.characters.some(
    ({ id, awaited }) => awaited && id === available.character,
  );
  const isCharacterControl = available.controls.some(
    (candidate) => getControlKey(candidate) === getControlKey(control),
  );
  return control.prompt && isAwaited && isCharacterControl ? state.table.moment : undefined;
}

/**
 * @param {ActionWithValues} action
 * @param {Control} control
 */
async function submitControl(action, control) {
  const { answers } = control;
  const moment = activeForm ? activeForm.moment : getRequiredMoment(control);
  const { isRecorded, refusal } = await sendCommand(action, { answers, moment }, () =>
    discardFormDraft(control),
  );
  const typedText = refusal && answers && activeForm && describeTypedAnswers(activeForm.form);
  if (typedText) {
    setContent(requireElementById("outcome"), createElement("span.doubt", {}, typedText));
  }
  // A refused form stays open for correction, unless it answers an event that may be stale.
  if (refusal && !answers) activeForm?.form.showRefusal(refusal);
  else if (activeForm) closeForm();
  if (isRecorded) scrollToNewest();
  if (isRecorded && available.characters.some((candidate) => candidate.awaited)) {
    selectedCharacterId = 0;
  }
  await refreshActions();
}

/**
 * @param {Control} control
 * @param {number | undefined} answers The event that was awaited when the user opened the form.
 * @param {{ initialAnswers: AnswersByLabel } | { previousForm: Form }} answerSource
 */
function openForm(control, answers, answerSource) {
  const form = new Form(control, {
    onSend: (action) =>
      submitControl(action, { ...control, answers: form.previewedEvent ?? answers }),
    onCancel() {
      discardFormDraft(control);
      closeForm();
    },
    ...answerSource,
  });
  trackFormDraft(form);
  const listInputs = () => [
    ...requireElementById("form").querySelectorAll("button, input, select, textarea"),
  ];
  const focusedIndex = listInputs().indexOf(/** @type {Element} */ (document.activeElement));
  const actor = available.characters.find(({ id }) => id === available.character)?.name;
  const isCharacterControl =
    isGm() && Object.values(control.values ?? {}).some((value) => value === actor);
  const heading = createElement(
    "h2",
    { tabIndex: -1 },
    isCharacterControl && `${actor}: `,
    control.label,
  );
  activeForm = { form, answers, moment: getRequiredMoment(control) };
  setContent(requireElementById("form"), heading, form.element);
  setContent(requireElementById("outcome"));
  setFormVisible(true);
  /** @type {HTMLElement} */ (listInputs()[focusedIndex] ?? heading).focus({ preventScroll: true });
}

function refreshForm() {
  if (!activeForm) return;
  const { form, answers } = activeForm;
  const control = findCurrentControl(form.control);
  // An undo follows the newest event, and its preview lists what it strikes.
  const isAnswered = answers && control?.answers !== answers && control?.action !== "undo";
  if (!control || isAnswered || (activeForm.moment && activeForm.moment !== state.table.moment)) {
    // This form's own submission changed the state.
    if (requireElementById("actions").ariaBusy === "true") return;
    closeForm();
    const message = `The table has moved on, so “${form.control.label}” was closed and not sent.`;
    setContent(
      requireElementById("outcome"),
      createElement("span.doubt", {}, `${message} ${describeTypedAnswers(form)}`),
    );
  } else if (computeSignature(control) === computeSignature(form.control)) {
    form.refreshPreview();
  } else {
    openForm(control, answers ?? control.answers, { previousForm: form });
  }
}

function closeForm() {
  const control = activeForm?.form.control;
  if (activeForm && !activeForm.answers) {
    lastForms.set(getControlKey(activeForm.form.control), activeForm.form);
  }
  activeForm = null;
  setContent(requireElementById("form"));
  setFormVisible(false);
  focusButton(control && getControlKey(control));
}

/** @param {boolean} isVisible */
function setFormVisible(isVisible) {
  requireElementById("buttons").hidden = isVisible;
  requireElementById("room").classList.toggle("filling", isVisible);
  requireElementById("actions").scrollTop = 0;
}

/**
 * @param {string | undefined} key The button's key. If no button has it, the panel gets the focus.
 */
function focusButton(key) {
  const buttons = [...requireElementById("buttons").querySelectorAll("button")];
  const target = buttons.find((button) => key && button.dataset.key === key);
  (target ?? requireElementById("actions")).focus({ preventScroll: true });
}

/**
 * Return the required choices, such as a target or a weapon, from the last form of `control`. A
 * choice is omitted if it is no longer available, if its label has changed (as when a target falls),
 * or if the server's default has changed.
 * @param {Control} control
 * @returns {AnswersByLabel}
 */
function getReusableAnswers(control) {
  const lastForm = available.controls.includes(control)
    ? lastForms.get(getControlKey(control))
    : undefined;
  const answers = lastForm?.getAnswersByLabel((previousField) => {
    const currentField = control.fields?.find(({ label }) => label === previousField.label);
    const [previousValue] = lastForm.answers[lastForm.fields.indexOf(previousField)];
    const [previousLabel, currentLabel] = [previousField, currentField].map(
      (field) => field?.options?.find(({ value }) => value === previousValue)?.label,
    );
    return (
      previousField.kind === "choice" &&
      !previousField.optional &&
      currentField?.value === previousField.value &&
      currentLabel !== undefined &&
      currentLabel === previousLabel
    );
  });
  return answers ?? new Map();
}
