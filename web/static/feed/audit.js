// The audit dialog of one event, with its controls and the what-if simulation of its rolls.

import {
  createButton,
  createElement,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { createInputForm, showAsyncDialog, showDialog } from "../dialogs/dialog.js";
import { createSharedLinkField } from "../dialogs/sharing.js";
import {
  createPromptedButtons,
  createUnpromptedButtons,
  handleDialogPress,
} from "../forms/control-buttons.js";
import { describeError, fetchJsonWithoutTimeout, requestJson } from "../transport/api.js";

/** @import { AuditLine, Control } from "../transport/types.js" */

/** @typedef {{ n: number, text: string, faces: string }} Roll */

/** @param {number} n */
export function showAudit(n) {
  return showAsyncDialog(`Audit of #${n}`, async () => {
    /** @type {{ outline: AuditLine[], controls: Control[], rolls: Roll[] }} */
    const { outline, controls, rolls } = await requestJson("GET", `/api/audit/${n}`);
    const [subject, ...rest] = outline.map(createAuditParagraph);
    const whatIfButton = rolls.length > 0 && createButton("What if…", () => showWhatIf(rolls));
    return [
      createElement("div.audit", {}, subject),
      createPromptedButtons(controls, handleDialogPress),
      createUnpromptedButtons(controls, handleDialogPress, undefined, whatIfButton),
      createElement("div.audit", {}, rest),
      createElement(
        "div.row",
        {},
        createButton("Link to this", () => showEventLink(n)),
      ),
    ];
  });
}

/** Show the audit that the URL's fragment names, as in `/#99`. It stays in the URL until closed. */
export function showLinkedAudit() {
  const n = parseEventReference(location.hash);
  if (!n) return;
  const clearFragment = () => history.replaceState(null, "", location.pathname);
  requireElementById("dialog").addEventListener("close", clearFragment, { once: true });
  showAudit(n);
}

/**
 * @param {string} text
 * @returns {number} The number in a `text` such as `#99`, or else 0.
 */
export function parseEventReference(text) {
  return Number(/^\s*#\s*(\d{1,12})\s*$/.exec(text)?.[1] ?? 0);
}

/** @param {number} n */
function showEventLink(n) {
  return showAsyncDialog(`Link to #${n}`, async () => [
    createElement("p", {}, "It opens this audit for anyone who has a seat."),
    await createSharedLinkField(`/#${n}`),
  ]);
}

/** @param {AuditLine} line */
function createAuditParagraph([kind, n, pieces]) {
  const parts = pieces.map((piece, index) =>
    index % 2 ? createElement("code", {}, piece) : piece,
  );
  const className = { heading: "", event: "inner", remark: "inner faint" }[kind];
  return createElement("p", { className }, n !== null && `#${n}`, parts);
}

/** @param {Roll[]} rolls */
function showWhatIf(rolls) {
  const result = createElement("div.audit", { role: "status" });
  /**
   * @param {number} n
   * @param {string} faces
   */
  const simulateRoll = async (n, faces) => {
    setContent(result, createElement("p.faint", {}, "One moment…"));
    try {
      /** @type {{ outline: [depth: number, text: string][] }} */
      const { outline } = await fetchJsonWithoutTimeout(
        `/api/what-if/${n}?${new URLSearchParams({ faces })}`,
      );
      const paragraphs = outline.map(([depth, text]) =>
        createElement(depth ? "p.inner" : "p", {}, text),
      );
      setContent(result, paragraphs);
    } catch (error) {
      setContent(result, createElement("p.bad", {}, describeError(error)));
    }
  };
  const rollForms = rolls.map(({ n, text, faces }) => [
    createElement("h3", {}, `#${n} ${text}`),
    createInputForm(
      `Other faces for #${n}`,
      "Show me",
      (newFaces) => simulateRoll(n, newFaces),
      faces,
    ),
  ]);
  const instructions =
    "Change the faces, and see the rest of that fight played again. Nothing is stored.";
  showDialog("What if…", createElement("p.faint", {}, instructions), rollForms, result);
}
