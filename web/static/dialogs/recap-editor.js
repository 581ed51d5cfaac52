// The GM's editor of a recap: its passages, each to drop or pin, and sentences to add.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { sendCommand } from "../forms/submission.js";
import { describeError, fetchJsonWithoutTimeout } from "../transport/api.js";
import { createInputForm, showAsyncDialog } from "./dialog.js";

/**
 * @typedef {"told" | "left-out" | "dropped" | "pinned" | "added"} PassageStatus
 * @typedef {{ key: string, status: PassageStatus, text: string, is_heading: boolean }} Passage
 */

/** @type {Record<PassageStatus, { tag: string, label: string, action: string }>} */
const CONTROLS_BY_STATUS = {
  told: { tag: "", label: "Drop", action: "passage drop" },
  "left-out": { tag: "Left out", label: "Pin", action: "passage pin" },
  dropped: { tag: "Dropped", label: "Put back", action: "passage reset" },
  pinned: { tag: "Pinned", label: "Unpin", action: "passage reset" },
  added: { tag: "Your words", label: "Remove", action: "passage reset" },
};

/**
 * @param {string} title
 * @param {string} query Selects the recap: `session=3` or `sitting=2`.
 */
export function showRecapEditor(title, query) {
  return showAsyncDialog(title, async () => {
    const editor = new RecapEditor(query);
    await editor.loadPassages();
    return editor.content;
  });
}

class RecapEditor {
  #list = createElement("ol.passages");
  #showLeftOut = createElement("input", { type: "checkbox", onchange: () => this.#renderList() });
  #leftOutLabel = createElement("span");
  /** @type {Passage[]} */
  #passages = [];
  #query;

  content = [
    createElement("p", {}, "This is the players' recap. Each change is recorded in the feed."),
    createElement("label.toggle", {}, this.#showLeftOut, this.#leftOutLabel),
    this.#list,
  ];

  /** @param {string} query */
  constructor(query) {
    this.#query = query;
  }

  async loadPassages() {
    /** @type {{ passages: Passage[] }} */
    const { passages } = await fetchJsonWithoutTimeout(`/api/passages?${this.#query}`);
    const leftOutCount = passages.filter(({ status }) => status === "left-out").length;
    this.#passages = passages;
    setContent(this.#leftOutLabel, `Show what was left out (${leftOutCount})`);
    this.#renderList();
  }

  #renderList() {
    const rows = this.#passages
      .filter(({ status }) => this.#showLeftOut.checked || status !== "left-out")
      .map((passage) => this.#createRow(passage));
    setContent(this.#list, rows.length ? rows : createElement("li.faint", {}, "Nothing to tell."));
  }

  /** @param {Passage} passage */
  #createRow({ key, status, text, is_heading }) {
    const { tag, label, action } = CONTROLS_BY_STATUS[status];
    const footer = createElement("div.footer");
    const row = createElement(`li.${status}`);
    const showSentenceForm = () => {
      const form = createInputForm("Your sentence", "Add", (sentence) =>
        this.#submitEdit(row, { action: "passage add", values: { text: sentence, after: key } }),
      );
      setContent(footer, form);
      form.querySelector("input")?.focus();
    };
    const paragraph = createElement(
      "p",
      { id: `passage-${key}`, dir: "auto" },
      tag && [createElement("span.tag", {}, tag), " "],
      createElement(is_heading ? "strong" : "span", {}, text),
    );
    const buttons = [
      createButton(label, () => this.#submitEdit(row, { action, values: { key } })),
      status !== "left-out" && createButton("Add after", showSentenceForm),
    ].filter((button) => button !== false);
    for (const button of buttons) button.setAttribute("aria-describedby", paragraph.id);
    setContent(row, paragraph, createElement("div.row", {}, buttons), footer);
    return row;
  }

  /**
   * Record `edit`, reload the list, and keep the focus at `row`. A failure is shown in `row`.
   * @param {HTMLElement} row
   * @param {{ action: string, values: Record<string, string> }} edit
   */
  async #submitEdit(row, edit) {
    if (this.#list.ariaBusy === "true") return;
    const index = [...this.#list.children].indexOf(row);
    this.#list.ariaBusy = "true";
    row.querySelector(".bad")?.remove();
    const { isRecorded, refusal } = await sendCommand(edit);
    const failure = isRecorded
      ? await this.loadPassages().catch(describeError)
      : (refusal ?? "The room did not answer. It is safe to try again.");
    this.#list.ariaBusy = "false";
    if (failure) row.append(createElement("p.bad", { role: "alert" }, failure));
    else (this.#list.children[index] ?? this.#list).querySelector("button")?.focus();
  }
}
