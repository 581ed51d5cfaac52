// The input for a form's file, which may also be a Foundry world's directory or several JSON files.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import { createZipArchive, filterWorldFiles } from "./world-archive.js";

/** @import { Field } from "../transport/types.js" */
/** @import { AnswerHandler, FieldInput } from "./fields.js" */

/**
 * @param {Field} field
 * @param {AnswerHandler} onAnswer
 * @returns {FieldInput}
 */
export function createFileInput({ label, hint, accepts_directory, accepts_several }, onAnswer) {
  /** @param {File} [file] */
  const setFile = (file) => onAnswer([file?.name ?? ""], file);
  const input = createElement("input", { type: "file" });
  input.onchange = () => setFile(input.files?.[0]);
  const canCompress = "CompressionStream" in window; // Safari has it only from 16.4.
  const content =
    accepts_directory && canCompress
      ? createFileOrDirectoryPicker(input, setFile, accepts_several)
      : createElement("label", {}, createElement("span", {}, label), input);
  return { element: createElement("div.field", {}, content, createElement("small", {}, hint)) };
}

/**
 * Create two buttons, since a browser's picker takes either a file or a directory.
 * @param {HTMLInputElement} fileInput
 * @param {(file?: File) => void} setFile
 * @param {boolean} [acceptsSeveral] Whether several JSON files may be chosen, and sent as one list
 */
function createFileOrDirectoryPicker(fileInput, setFile, acceptsSeveral = false) {
  const directoryInput = createElement("input", { type: "file", webkitdirectory: true });
  const status = createElement("p.chosen", { role: "status" });
  /** Incremented for each choice, so that a slow archive does not replace a later choice. */
  let latestChoiceId = 0;

  /** @param {string} message */
  const showProblem = (message) => setContent(status, createElement("span.bad", {}, message));

  fileInput.multiple = acceptsSeveral;
  fileInput.onchange = async () => {
    const choiceId = ++latestChoiceId;
    const files = [...(fileInput.files ?? [])];
    directoryInput.value = "";
    setContent(status, files.map(({ name }) => name).join(", "));
    setFile(files.length === 1 ? files[0] : undefined);
    if (files.length < 2) return;
    const documents = await Promise.all(files.map(readJsonFile));
    if (choiceId !== latestChoiceId) return;
    const invalidFile = files[documents.indexOf(undefined)];
    if (invalidFile) {
      showProblem(`${invalidFile.name} cannot be read as JSON. Import it by itself.`);
      return;
    }
    // A page from Open5e has its monsters in `results`.
    const creatures = documents.flatMap((document) => document?.results ?? document);
    setFile(new File([JSON.stringify(creatures)], `${files.length} files.json`));
  };
  directoryInput.onchange = async () => {
    const choiceId = ++latestChoiceId;
    const files = filterWorldFiles(directoryInput.files ?? []);
    fileInput.value = directoryInput.value = "";
    setFile();
    if (!files.length) {
      showProblem("That folder holds no Foundry world. Choose the one with world.json in it.");
      return;
    }
    setContent(status, "Reading the folder…");
    const archive = await createZipArchive(files).catch((error) => {
      // A browser refuses to read a file that has changed since it was chosen.
      if (error instanceof TypeError || error instanceof DOMException) return undefined;
      throw error;
    });
    if (choiceId !== latestChoiceId) return;
    if (archive) setContent(status, `The folder ${archive.name.replace(/\.zip$/, "")}`);
    else showProblem("That folder cannot be read. Close Foundry, and choose it again.");
    setFile(archive);
  };
  fileInput.hidden = directoryInput.hidden = true;
  const buttons = [
    createButton("Choose a world's folder", () => directoryInput.click()),
    createButton(acceptsSeveral ? "Choose files" : "Choose a file", () => fileInput.click()),
  ];
  return [createElement("div.row", {}, buttons), fileInput, directoryInput, status];
}

/**
 * Return the document in `file`, or undefined if the file is unreadable or is not JSON.
 * @param {File} file
 */
async function readJsonFile(file) {
  try {
    return JSON.parse(await file.text());
  } catch (error) {
    if (error instanceof SyntaxError || error instanceof DOMException) return undefined;
    throw error;
  }
}
