// Notifies a player of the ruling on their dispute, even one made while they were away.

import { createButton } from "../../../projections/pages/script/dom.js";
import { clearAlarm, raiseAlarm } from "../dialogs/alarms.js";
import { requestJson } from "../transport/api.js";
import { state } from "../transport/state.js";
import { readStorage, writeStorage } from "../transport/storage.js";
import { showAudit } from "./audit.js";

/** @import { FeedEntry } from "../transport/types.js" */

let lastNotifiedRuling = 0;

/** Ask the room for the ruling, since it or its dispute may be older than the events in the feed. */
export async function notifyOfRuling() {
  if (state.seat.role !== "player") return;
  const key = `ruling-read:${state.campaignId}:${state.seat.name}`;
  /** @type {{ ruling: FeedEntry | null }} */
  const { ruling } = await requestJson("GET", "/api/ruling");
  if (
    !ruling ||
    ruling.n <= Math.max(lastNotifiedRuling, Number(readStorage("localStorage", key)))
  ) {
    return;
  }
  lastNotifiedRuling = ruling.n;
  const dismiss = () => {
    writeStorage("localStorage", key, String(ruling.n));
    clearAlarm("ruling");
  };
  const openAudit = () => {
    dismiss();
    showAudit(ruling.event ?? ruling.n);
  };
  const title = `The GM ${ruling.verdict === "overturn" ? "agrees with you" : "lets it stand"}.`;
  const buttons = [createButton("Look", openAudit), createButton("Dismiss", dismiss)];
  raiseAlarm("ruling", title, ruling.feed.line?.text ?? "", buttons);
}
