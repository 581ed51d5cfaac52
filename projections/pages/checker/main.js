// The entry point of the checker's page: it reads an export and receipts, and shows the verdict.

import { createElement, requireElement, requireElementById, setContent } from "../script/dom.js";
import { findReceipts } from "../script/receipts.js";
import { checkExport } from "./check.js";
import { UnreadableFileError } from "./errors.js";
import { formatCount, replaceControlCharacters } from "./formatting.js";
import { computeParticipation } from "./participation.js";
import { createReport } from "./report.js";

/** @import { Content } from "../script/dom.js" */
/** @import { RecordCheck } from "./check.js" */

const fileInput = requireElement(document, "#export", HTMLInputElement);
const receiptsInput = requireElement(document, "#receipts", HTMLTextAreaElement);

/**
 * @type {{ file: File, check?: RecordCheck } | null} The file chosen last, and its check once done.
 */
let currentJob = null;

/**
 * @param {string} verdict
 * @param {Content} content
 */
function showResult(verdict, content) {
  requireElementById("result").dataset.verdict = verdict;
  setContent(requireElementById("result"), content);
}

function showReport() {
  if (!currentJob) {
    showResult("waiting", receiptsInput.value && "Now choose the record, which ends in .jsonl.");
  }
  if (!currentJob?.check) return;
  const { check, file } = currentJob;
  const { all: receipts, answered, malformed } = findReceipts(receiptsInput.value);
  if (malformed.length) {
    const message =
      `${malformed[0]} should have 32 hex digits ` +
      "after the colon. Copy it again, or take it out.";
    showResult("unreadable", [
      createElement("h2", {}, "A receipt is incomplete."),
      createElement("p", {}, message),
    ]);
    return;
  }
  const findings = {
    problems: check.listProblems(receipts),
    part: computeParticipation(check, answered),
    receipts,
  };
  const [campaign, name] = [check.campaign, file.name].map((text) =>
    createElement("bdi", {}, replaceControlCharacters(text)),
  );
  const source = createElement("small", {}, "The campaign “", campaign, "”, from ", name);
  showResult(findings.problems.length ? "unsound" : "sound", [
    createReport(check, findings),
    source,
  ]);
}

/** @param {FileList} files An export, a file of receipts, or both. */
async function loadFiles(files) {
  for (const file of [...files]) {
    if (!/\.txt$/i.test(file.name) || (await file.slice(0, 1).text()) === "{") {
      checkFile(file);
    } else {
      receiptsInput.value += `\n${await file.text()}`;
      showReport();
    }
  }
}

/** @param {File} file */
async function checkFile(file) {
  /** @type {typeof currentJob} */
  const job = { file };
  currentJob = job;
  /** @param {number} eventCount */
  const showProgress = (eventCount) => {
    if (job === currentJob) {
      showResult("working", `Checking: ${formatCount(eventCount, "event")} so far…`);
    }
  };
  /** @param {string} message */
  const showUnreadable = (message) => {
    const heading = createElement("h2", {}, "This file cannot be checked.");
    if (job === currentJob) {
      showResult("unreadable", [
        heading,
        createElement("p", {}, replaceControlCharacters(message)),
      ]);
    }
  };
  showProgress(0);
  try {
    job.check = await checkExport(file, 1, showProgress);
    showReport();
    requireElementById("result").scrollIntoView({ block: "nearest" });
  } catch (error) {
    if (error instanceof UnreadableFileError) {
      showUnreadable(error.message);
    } else if (error instanceof DOMException) {
      // The file was moved or changed after it was chosen, or it is a directory.
      showUnreadable("The file could not be read. Choose it again.");
    } else {
      showUnreadable(`This page failed (${error}). Use “rollbook verify” instead.`);
      throw error;
    }
  }
}

fileInput.addEventListener("click", () => {
  fileInput.value = ""; // Otherwise, choosing the same file again would not count as a change.
});
fileInput.addEventListener("change", () => {
  if (fileInput.files?.length) loadFiles(fileInput.files);
});
receiptsInput.addEventListener("input", showReport);
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("drop", (event) => {
  document.body.classList.remove("dragging");
  const files = event.dataTransfer?.files;
  if (!files?.length) return;
  event.preventDefault();
  fileInput.files = files;
  loadFiles(files);
});
