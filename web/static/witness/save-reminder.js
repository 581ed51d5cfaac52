// Downloads a player's receipts and the record, and reminds the player to save both after a
// session.

import { createButton } from "../../../projections/pages/script/dom.js";
import { clearAlarm, raiseAlarm } from "../dialogs/alarms.js";
import { runWithErrorDialog } from "../dialogs/dialog.js";
import { downloadFile } from "../dialogs/download.js";
import { fetchExport } from "../transport/api.js";
import { readEvidence, updateEvidence } from "./evidence.js";
import { downloadReceipts } from "./receipt-store.js";

let remindedSessionEnd = 0;

/**
 * Show the reminder once for each session that this device attended, even if it left early. It
 * is withdrawn when the next session opens, and comes again when that one ends.
 * @param {number} sessionEnd The event that closed the last session.
 * @param {boolean} isSessionOpen
 */
export function remindToSave(sessionEnd, isSessionOpen) {
  if (isSessionOpen) return clearAlarm("reminder");
  const { remindedAt = 0, arrivals = [] } = readEvidence();
  if (
    sessionEnd === remindedSessionEnd ||
    !arrivals.some((n) => remindedAt <= n && n < sessionEnd)
  ) {
    return;
  }
  remindedSessionEnd = sessionEnd;
  /** @param {() => unknown} action */
  const createReminderHandler = (action) => () => {
    updateEvidence((evidence) => {
      evidence.remindedAt = sessionEnd;
    });
    return action();
  };
  const save = async () => {
    const message = await downloadReceiptsAndRecord();
    if (message) raiseAlarm("reminder", "", message);
  };
  clearAlarm("broken-off");
  raiseAlarm(
    "reminder",
    "The session has ended.",
    "Save your receipts and the record, in case of a dispute. A browser may forget them in a week.",
    [
      createButton("Save them", createReminderHandler(save)),
      createButton(
        "Not now",
        createReminderHandler(() => clearAlarm("reminder")),
      ),
    ],
  );
}

/** @returns {Promise<string>} What to tell the user, if both were saved. */
export async function downloadReceiptsAndRecord() {
  const receipts = downloadReceipts();
  const record = await downloadRecord();
  return record && `Saved ${receipts} and ${record} to your downloads. Keep both.`;
}

export async function downloadRecord() {
  let name = "";
  await runWithErrorDialog("The record", async () => {
    name = downloadFile("record.jsonl", await fetchExport());
  });
  return name;
}
