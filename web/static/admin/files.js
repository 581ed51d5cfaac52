// The GM's file dialog: imports characters, rolls and definitions, and downloads backups and
// exports.

import { createButton, createElement, setContent } from "../../../projections/pages/script/dom.js";
import {
  closeDialog,
  goBack,
  runWithErrorDialog,
  showAsyncDialog,
  showDialog,
} from "../dialogs/dialog.js";
import { downloadFile } from "../dialogs/download.js";
import { createUnpromptedButtons } from "../forms/control-buttons.js";
import { createUploadForm } from "../forms/upload-form.js";
import { fetchBlob, requestJson } from "../transport/api.js";

/** @import { Control } from "../transport/types.js" */

const DOWNLOADS = [
  ["Backup", "Everything, secrets too. Keep it from the players.", "backup", "backup.rollbook"],
  ["The record", "For anyone to verify. It has no secrets.", "export", "record.jsonl"],
  ["The record, with secrets", "For your own archive.", "export?gm=1", "gm-record.jsonl"],
  ["The rolls", "For a spreadsheet.", "export?format=csv", "rolls.csv"],
];

export function showFiles() {
  return showAsyncDialog("Files", async () => {
    /** @type {{ controls: Control[] }} */
    const { controls } = await requestJson("GET", "/api/files");
    const status = createElement("p", { role: "status" });
    const downloadRows = DOWNLOADS.map(([label, note, route, suffix]) => {
      const save = async () => {
        const name = downloadFile(suffix, await fetchBlob(`/api/${route}`));
        setContent(status, `Saved ${name} to your downloads.`);
      };
      const saveButton = createButton([label, createElement("small", {}, note)], () =>
        runWithErrorDialog(label, save),
      );
      return createElement("div.page", {}, saveButton);
    });
    return [
      createElement("h3", {}, "Bring in"),
      createUnpromptedButtons(controls, showUpload),
      createElement("h3", {}, "Save a copy"),
      downloadRows,
      createElement(
        "p.faint",
        {},
        "To restore a backup, close Rollbook and run ",
        createElement("code", {}, "rollbook start --choose"),
        ".",
      ),
      status,
    ];
  });
}

/** @param {Control} control */
function showUpload(control) {
  const form = createUploadForm(control, goBack, ({ lines }) => {
    closeDialog();
    showDialog("Done", createElement("p.prose", {}, lines.join("\n")));
  });
  showDialog(control.label, form);
}
