// Shows the verification result: a label in the header, tags in the feed, and a dialog of details.

import { createReport } from "../../../projections/pages/checker/report.js";
import {
  createButton,
  createElement,
  requireElementById,
  setContent,
} from "../../../projections/pages/script/dom.js";
import { clearAlarm, createDismissButton, raiseAlarm } from "../dialogs/alarms.js";
import { showDialog } from "../dialogs/dialog.js";
import { createFairnessRow } from "../dialogs/reports.js";
import { describeError } from "../transport/api.js";
import { state } from "../transport/state.js";
import { readEvidence, updateEvidence } from "./evidence.js";
import { checkFullRecord, collectFindings, getLiveCheck } from "./live-check.js";
import { clearReceiptGap, describeReceiptGap } from "./receipt-gap.js";
import {
  acceptChangedHistory,
  downloadAcceptedReceipts,
  downloadReceipts,
  loadReceipts,
} from "./receipt-store.js";
import { downloadReceiptsAndRecord, downloadRecord, remindToSave } from "./save-reminder.js";
import { hasNoStorage } from "./witness.js";

/** @import { Participation } from "../../../projections/pages/checker/participation.js" */

const RECEIPT_GAP_TITLE = "This device lacks your earlier receipts.";
const VERDICT_LABELS = {
  idle: "Dice",
  sound: "✓ Dice",
  doubtful: "! Dice",
  unsound: "✗ Not sound",
};

/**
 * Whether this device witnessed each roll, by event number.
 * @type {Map<number, "yours" | "without" | "replaced" | "away">}
 */
const witnessStatusByRoll = new Map();
/** @type {number | undefined} The latest broken-off call that the user has been told of. */
let lastReportedBrokenOff;
let reportedProblemEvent = 0;

/** @param {number} n */
export function getWitnessStatus(n) {
  return witnessStatusByRoll.get(n);
}

/** Update the verdict. Call this whenever the check or the evidence changes. */
export function refreshVerdict() {
  const { problems, part: participation } = collectFindings();
  const verdict = problems.length ? "unsound" : getValidRecordVerdict(participation);
  setContent(requireElementById("open-receipts"), VERDICT_LABELS[verdict]);
  requireElementById("open-receipts").dataset.verdict = verdict;
  witnessStatusByRoll.clear();
  for (const witnessStatus of /** @type {const} */ (["yours", "without", "replaced", "away"])) {
    for (const n of participation[witnessStatus] ?? []) witnessStatusByRoll.set(n, witnessStatus);
  }
  for (const { n } of problems) witnessStatusByRoll.delete(n);
  const recordProblem = problems.find(
    (problem) => !problem.byReceipt && problem.n <= getLiveCheck().head,
  );
  if (recordProblem && recordProblem.n !== reportedProblemEvent) {
    const text = `${recordProblem.subject} (#${recordProblem.n}) ${recordProblem.message}.`;
    const buttons = [
      createButton("What to do", () => showVerdict()),
      createDismissButton("unsound"),
    ];
    raiseAlarm("unsound", "The record is not sound.", text, buttons);
  }
  reportedProblemEvent = recordProblem?.n ?? 0;
  const brokenOff = participation.brokenOff.at(-1) ?? 0;
  if (brokenOff > (lastReportedBrokenOff ?? brokenOff)) {
    const text =
      "This phone had done its part, and no roll came of it. Usually a phone fell asleep. If it " +
      "keeps happening, ask why.";
    raiseAlarm("broken-off", "A roll was broken off.", text);
  }
  lastReportedBrokenOff = brokenOff;
  const { session, sessionEnds, skippedCount } = getLiveCheck();
  remindToSave(sessionEnds.at(-1) ?? skippedCount + 1, Boolean(session));
  refreshReceiptGapAlarm();
}

/** The alarm stays until the player loads their receipts, or says that they have none. */
function refreshReceiptGapAlarm() {
  const text = describeReceiptGap();
  if (!text) return clearAlarm("receipt-gap");
  if (document.getElementById("alarm-receipt-gap")) return;
  const dismiss = () => {
    clearReceiptGap();
    refreshVerdict();
  };
  const chooseReceiptsFile = () => showVerdict({ shouldChooseFile: true });
  const buttons = [
    createButton("Load receipts", chooseReceiptsFile),
    createButton("I have none", dismiss),
  ];
  raiseAlarm("receipt-gap", RECEIPT_GAP_TITLE, text, buttons);
}

/**
 * Return the verdict for a record with no problems. It is "doubtful" while there is a receipt gap
 * or an unseen warning, and from the acceptance of a changed history until the session ends.
 * @param {Participation} participation
 */
function getValidRecordVerdict(participation) {
  const { seen, heededAt = 0, receiptGap } = readEvidence();
  if (receiptGap) return "doubtful";
  const seenWarnings = new Set(seen);
  const hasNewWarning = listWarningKeys(participation).some(
    (warning) => !seenWarnings.has(warning),
  );
  if (
    hasNewWarning ||
    (heededAt && heededAt >= (getLiveCheck().sessionEnds.at(-1) ?? getLiveCheck().skippedCount))
  )
    return "doubtful";
  return participation.yours.length ? "sound" : "idle";
}

/** @param {Participation} part */
function listWarningKeys({ without, replaced, brokenOff }) {
  return Object.entries({ without, replaced, brokenOff }).flatMap(([kind, events]) =>
    events.slice(-100).map((n) => `${kind} ${n}`),
  );
}

export async function showVerdict({ shouldChooseFile = false } = {}) {
  const verdict = createElement("section.verdict", { ariaLive: "polite" });
  const status = createElement("p.faint", { role: "status" });
  const comparison = createElement("div.view");
  /** @type {string[] | undefined} The failing receipts of the file that was last loaded. */
  let failing;
  /** @type {string | null | undefined} */
  let renderedReceipt;
  let hasFetchFailed = false;
  const getHeadReceipt = () => getLiveCheck().getReceipt(getLiveCheck().head);
  const render = () => {
    renderedReceipt = getHeadReceipt();
    renderVerdict(verdict, failing);
    setContent(comparison, createReceiptComparison());
  };
  /** @param {File} [receiptsFile] */
  const recheckRecord = async (receiptsFile) => {
    setContent(status, "Checking the whole record again…");
    failing = undefined;
    hasFetchFailed = false;
    render();
    try {
      const check = await checkFullRecord();
      const loaded = receiptsFile && loadReceipts(await receiptsFile.text(), check);
      setContent(status, loaded?.message, " This device has just checked the whole record.");
      failing = loaded?.failing;
      render();
    } catch (error) {
      hasFetchFailed = true;
      setContent(status, `The whole record could not be fetched again. ${describeError(error)}`);
    }
  };
  const fileInput = createElement("input", {
    type: "file",
    hidden: true,
    accept: ".txt,text/plain",
  });
  fileInput.onchange = async () => {
    await recheckRecord(fileInput.files?.[0]);
    fileInput.value = "";
  };
  const view = showDialog(
    "Are the dice honest?",
    verdict,
    status,
    createElement(
      "div.row",
      {},
      createButton(
        "Save receipts and record",
        async () => setContent(status, await downloadReceiptsAndRecord()),
        "primary",
      ),
      createButton("Load receipts", () => fileInput.click()),
      fileInput,
    ),
    comparison,
    createElement(
      "p.faint",
      {},
      "A tick covers only the faces: not the modifiers, or what a roll was for.",
    ),
    createElement(
      "p.faint",
      {},
      "Physical and imported dice cannot be proven, only tested for bias.",
    ),
    createFairnessRow(),
    createElement(
      "details",
      {},
      createElement("summary", {}, "Checking without this page"),
      createExternalCheckHelp(),
    ),
  );
  view.refresh = async () => {
    if (hasFetchFailed) await recheckRecord();
    else if (renderedReceipt !== getHeadReceipt()) render();
  };
  if (shouldChooseFile) fileInput.click();
  await recheckRecord();
}

/**
 * @param {HTMLElement} section
 * @param {string[]} failing Receipts from a file, which the record does not match.
 */
function renderVerdict(section, failing = []) {
  const findings = collectFindings(failing);
  const { differing, heeded, sent } = updateEvidence((evidence) => {
    if (!findings.problems.length) evidence.seen = listWarningKeys(findings.part);
  });
  const accept = () => {
    acceptChangedHistory(getLiveCheck());
    renderVerdict(section);
  };
  const recordedCount = sent.filter((command) => command.isRecorded).length;
  const notes = [
    heeded > 0 &&
      `You accepted that the history was changed. Your receipt ${differing[0]} shows it. The receipts that you save now are checked only against the new history.`,
    hasNoStorage() && "This browser stores nothing, so it cannot be a witness.",
    recordedCount < sent.length &&
      `Commands sent from here: ${recordedCount} recorded, ${sent.length - recordedCount} not.`,
  ];
  const gap = describeReceiptGap();
  const validVerdict = gap ? "doubtful" : "sound";
  section.dataset.verdict = findings.problems.length ? "unsound" : validVerdict;
  setContent(
    section,
    gap && [createElement("h2", {}, RECEIPT_GAP_TITLE), createElement("p", {}, gap)],
    createReport(getLiveCheck(), findings),
    notes.map((note) => note && createElement("p.doubt", {}, note)),
    heeded > 0 && createButton("Save those from before the change", downloadAcceptedReceipts),
    differing.length > heeded && createButton("The GM has explained it: go on from here", accept),
  );
  refreshVerdict();
}

function createReceiptComparison() {
  const [n, digits = ""] = getLiveCheck().getReceipt(getLiveCheck().head)?.split(":") ?? [];
  return [
    createElement("h3", {}, `Compare phones, at #${n}`),
    createElement("p.code", {}, digits.match(/.{4}/g)?.join(" ")),
    createElement(
      "p.faint",
      {},
      "Every phone at this number should show the same. Pick a few groups, and read them out.",
    ),
  ];
}

function createExternalCheckHelp() {
  return [
    createElement(
      "p",
      {},
      "This page comes from the GM’s computer, and does not run the game’s rules. With Rollbook " +
        "on a computer of your own, you need not trust it:",
    ),
    createElement("pre", {}, "rollbook verify RECORD --receipts RECEIPTS"),
    state.seat.role === "player" && createElement("pre", {}, "rollbook witness YOUR-LINK"),
    createElement(
      "p",
      {},
      createElement(
        "a",
        { href: "/verify.html", target: "_blank" },
        "The checker as a page of its own",
      ),
    ),
    createElement(
      "div.row",
      {},
      createButton("Receipts alone", downloadReceipts),
      createButton("Record alone", downloadRecord),
    ),
  ];
}
