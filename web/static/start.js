// The page on which a GM makes, imports, opens or restores a campaign, or opens the demo.

import { formatCount } from "../../projections/pages/checker/formatting.js";
import {
  createButton,
  createElement,
  requireElement,
  requireElementById,
  setContent,
} from "../../projections/pages/script/dom.js";
import { createUploadForm } from "./forms/upload-form.js";
import { describeError, fetchJsonWithoutTimeout, requestJson, sleep } from "./transport/api.js";
import { token } from "./transport/token.js";

/** @import { UploadResult } from "./forms/upload-form.js" */
/** @import { Control } from "./transport/types.js" */

/**
 * @typedef {{ path: string, name: string, session_count: number, event_count: number,
 *   played_at: string, is_backup: boolean }} CampaignFile
 */

const backupInput = requireElement(document, "#backup-file", HTMLInputElement);
const form = requireElement(document, "form", HTMLFormElement);

/** @param {boolean} demo */
async function createCampaign(demo) {
  const formData = new FormData(form);
  const [system, preset = ""] = String(formData.get("game")).split(" ");
  const settings = {
    system,
    preset,
    name: formData.get("name"),
    ready_made: formData.has("cast"),
    demo,
  };
  form.inert = true;
  try {
    await requestJson("POST", "/api/campaign", settings);
    await waitForRoom();
    location.reload();
  } catch (error) {
    setContent(requireElementById("problem"), describeError(error));
    form.inert = false;
  }
}

async function showFirstStep() {
  try {
    /** @type {{ campaigns: CampaignFile[] }} */
    const { campaigns } = await fetchJsonWithoutTimeout("/api/campaigns");
    const ledgers = campaigns.filter((file) => !file.is_backup).map(createFileButton);
    const backups = campaigns.filter((file) => file.is_backup).map(createFileButton);
    const emptyNote = createElement(
      "p.faint",
      {},
      "This folder has no campaign that can be opened.",
    );
    setContent(requireElementById("ledgers"), ledgers.length ? ledgers : emptyNote);
    setContent(requireElementById("backups"), backups);
    showStep(campaigns.length ? "campaigns" : "new-campaign");
  } catch (error) {
    setContent(requireElementById("open-problem"), describeError(error));
    showStep("campaigns");
  }
}

/** @param {CampaignFile} file */
function createFileButton({ path, name, session_count, event_count, played_at, is_backup }) {
  const time = new Date(played_at).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  const details = `${time} · ${formatCount(session_count, "session")} · up to #${event_count}`;
  const label = [
    `${is_backup ? "Restore" : "Open"} ${name}`,
    createElement("small", {}, details),
    createElement("small", {}, path),
  ];
  const open = () => {
    if (is_backup && !confirm(`Restore ${name} as it was on ${time}?`)) return;
    openCampaign("/api/campaigns/open", new Blob([JSON.stringify({ path })]));
  };
  return createButton(label, open, is_backup ? "" : "choice");
}

/**
 * Open or restore a campaign. There is no timeout, because a restore verifies the whole record.
 * @param {string} route
 * @param {Blob} body
 */
async function openCampaign(route, body) {
  const [step, problem] = ["campaigns", "open-problem"].map(requireElementById);
  step.inert = true;
  setContent(problem, createElement("span.faint", {}, "One moment…"));
  try {
    /** @type {Partial<UploadResult>} */
    const { lines } = await fetchJsonWithoutTimeout(route, body);
    if (lines) return await showImportResult({ lines: [lines.join("\n\n")] });
    await waitForRoom();
    location.reload();
  } catch (error) {
    setContent(problem, describeError(error));
    problem.scrollIntoView({ block: "center" });
    step.inert = false;
  }
}

async function showImportForm() {
  try {
    /** @type {{ controls: Control[] }} */
    const { controls } = await requestJson("GET", "/api/files");
    const goBack = () => showStep("new-campaign");
    const uploadForm = createUploadForm(controls[0], goBack, showImportResult);
    setContent(requireElementById("import-form"), uploadForm);
    showStep("import");
  } catch (error) {
    setContent(requireElementById("problem"), describeError(error));
  }
}

/** @param {UploadResult} result */
async function showImportResult({ lines, replay }) {
  await waitForRoom();
  const replayForm = requireElement(document, "#replay", HTMLFormElement);
  requireElement(replayForm, "input", HTMLInputElement).value = token;
  replayForm.action = replay ?? "";
  requireElementById("open-replay").hidden = !replay;
  requireElementById("open-room").classList.toggle("primary", !replay);
  setContent(requireElementById("report"), lines.join("\n"));
  showStep("imported");
}

/** @param {"campaigns" | "new-campaign" | "import" | "imported"} stepId */
function showStep(stepId) {
  for (const step of document.querySelectorAll("main")) step.hidden = step.id !== stepId;
  requireElement(requireElementById(stepId), "h1", HTMLElement).focus();
}

/** Wait until the room replaces the lobby. The token stays valid, so a reload opens the room. */
async function waitForRoom() {
  while (!(await requestJson("GET", "/api/room").catch(() => null))) await sleep(100);
}

form.onsubmit = (event) => {
  event.preventDefault();
  createCampaign(false);
};
requireElementById("demo").onclick = () => createCampaign(true);
requireElementById("open-import").onclick = showImportForm;
requireElementById("open-room").onclick = () => location.reload();
requireElementById("open-new").onclick = () => showStep("new-campaign");
requireElementById("open-campaigns").onclick = () => showStep("campaigns");
requireElementById("choose-backup").onclick = () => backupInput.click();
backupInput.onchange = () => {
  const file = backupInput.files?.[0];
  backupInput.value = "";
  if (file) openCampaign(`/api/files/backup?${new URLSearchParams({ name: file.name })}`, file);
};
showFirstStep();
