// The room's entry point. It loads the room and consumes the stream. After a disconnection it
// reconnects and fetches the events that it missed.

import {
  createButton,
  createElement,
  requireElementById,
  setContent,
} from "../../projections/pages/script/dom.js";
import { showFiles } from "./admin/files.js";
import { showInvitations, warnOfLostAddress } from "./admin/invitations.js";
import { isNewcomersSeat, showJoinForm, showOwnLink } from "./admin/joining.js";
import { showSeatRequests } from "./admin/seat-requests.js";
import { raiseAlarm } from "./dialogs/alarms.js";
import { closeDialog, refreshDialog, runWithErrorDialog } from "./dialogs/dialog.js";
import { offerPost } from "./dialogs/posting.js";
import { showReports } from "./dialogs/reports.js";
import { showLinkedAudit } from "./feed/audit.js";
import {
  addEvents,
  getLastEventNumber,
  initAutoScroll,
  loadEarlierEvents,
  loadFeed,
} from "./feed/feed.js";
import { showSearch } from "./feed/search.js";
import { confirmFromEvents } from "./forms/submission.js";
import { loadActions, refreshActions } from "./table/action-panel.js";
import { renderBoard } from "./table/board.js";
import { initComposer, renderSpeakers } from "./table/composer.js";
import { renderTurnBar, renderWitnessBar } from "./table/turn-bar.js";
import {
  describeError,
  NetworkError,
  RefusalError,
  requestJson,
  sleep,
  streamMessages,
} from "./transport/api.js";
import { applyTableChanges, isGm, state } from "./transport/state.js";
import { createStreamController, waitUntilTabActive } from "./transport/tab-limit.js";
import { discardToken, NO_SEAT_ADVICE, saveSeat, token } from "./transport/token.js";
import { loadAnsweredCalls } from "./witness/answered-calls.js";
import { saveOfferedRange } from "./witness/attendance.js";
import { initEvidence, readEvidence, updateEvidence } from "./witness/evidence.js";
import {
  checkOnConnect,
  checkUpdate,
  getLiveCheck,
  reconcileReceipts,
} from "./witness/live-check.js";
import { refreshVerdict, showVerdict } from "./witness/verdict.js";
import { startWakeLock } from "./witness/wake-lock.js";
import {
  answerCall,
  delayCommandsUntilOffered,
  deviceId,
  isExpectingCalls,
  setReadyToWitness,
  startWitnessing,
} from "./witness/witness.js";

/** @import { FeedEntry, Presence, Room, Update } from "./transport/types.js" */

const MAX_RETRY_DELAY_MS = 4000;
/** Updates that arrive within this delay share one request for the controls. */
const REFRESH_DELAY_MS = 100;

let isInitialized = false;
let isRefreshScheduled = false;
/** Whether the current stream has delivered every event that the room had. */
let isCaughtUp = false;
let connection = new AbortController();
/** @type {(() => void) | undefined} */
let skipRetryDelay;
/**
 * Events buffered during catch-up, so that only complete commands are rendered.
 * @type {FeedEntry[]}
 */
const pendingEvents = [];

async function runConnectionLoop() {
  for (let failureCount = 0; ; failureCount++) {
    connection = createStreamController();
    const reconnectRequested = new Promise((resolve) => {
      skipRetryDelay = () => resolve(null);
    });
    try {
      /** @type {Room} */
      const room = await requestJson("GET", "/api/room");
      if (isNewcomersSeat(room.seat)) return showJoinForm(room.table.campaign);
      await enterRoom(room);
      showNotice("");
      for await (const message of streamMessages(
        Math.min(getLastEventNumber(), getLiveCheck().head),
        connection,
      )) {
        if (connection.signal.aborted) break;
        await handleMessage(message);
        failureCount = 0;
      }
    } catch (error) {
      if (error instanceof RefusalError && error.code === "no-token") {
        return handleInvalidToken(error.message);
      }
      // Once the room is visible, the "reconnecting" status is enough for a network error.
      if (!(error instanceof NetworkError && isInitialized)) showNotice(describeError(error));
    }
    isCaughtUp = false;
    updateOffer();
    pendingEvents.length = 0;
    await waitUntilTabActive(showPausedNotice);
    showConnectionStatus("reconnecting");
    // Add jitter, so that the devices do not all reconnect at once.
    const delay = Math.min(MAX_RETRY_DELAY_MS, 250 * 2 ** failureCount) * (0.5 + Math.random() / 2);
    await Promise.race([sleep(delay), reconnectRequested]);
  }
}

/** Reconnect immediately. A stream that died while the device slept raises no error. */
function reconnect() {
  if (isCaughtUp) showConnectionStatus("reconnecting");
  isCaughtUp = false;
  updateOffer();
  if (state.seat.role === "player") delayCommandsUntilOffered();
  connection.abort();
  skipRetryDelay?.();
}

/** @param {Room} room */
async function enterRoom(room) {
  state.seat = room.seat;
  state.table = room.table;
  state.present = room.present;
  state.sessionCount = room.session_count;
  if (!isInitialized) setUpPage(room.campaign_id);
  isInitialized = true;
  await loadActions();
  renderTable();
  const wasRecordFetched = await checkOnConnect(room);
  refreshVerdict();
  if (!getLastEventNumber() || wasRecordFetched) await loadFeed(room.n);
  if (isGm()) await warnOfLostAddress();
}

/** @param {string} campaignId */
function setUpPage(campaignId) {
  const { role } = state.seat;
  state.campaignId = initEvidence(campaignId);
  loadAnsweredCalls(state.campaignId, deviceId, refreshVerdict);
  if (role === "player") {
    startWitnessing({ onOffered: recordArrival, onDisconnected: reconnect });
    startWakeLock();
  }
  addEventListener("online", reconnect);
  document.addEventListener("visibilitychange", () => {
    if (document.visibilityState === "visible") reconnect();
    else updateOffer();
  });
  requireElementById("room").hidden = false;
  requireElementById("room").className = role;
  saveSeat(state.seat);
  for (const id of ["open-links", "open-files"]) requireElementById(id).hidden = !isGm();
  requireElementById("open-own-link").hidden = role !== "player";
  requireElementById("open-links").onclick = showInvitations;
  requireElementById("open-files").onclick = showFiles;
  requireElementById("open-own-link").onclick = showOwnLink;
  requireElementById("open-search").onclick = () => showSearch();
  requireElementById("open-past").onclick = showReports;
  requireElementById("open-receipts").onclick = () => showVerdict();
  requireElementById("earlier").onclick = () =>
    runWithErrorDialog("Earlier events", loadEarlierEvents);
  if (role !== "spectator") initComposer();
  initAutoScroll();
  showLinkedAudit();
}

/** @param {Presence | Update} message */
async function handleMessage(message) {
  if (message.kind === "presence") {
    state.present = message.present;
    state.witnesses = message.witnesses ?? [];
    showSeatRequests(message.seat_requests ?? []);
    isCaughtUp = true;
    showConnectionStatus("live");
    updateOffer();
    await answerCallIfValid(true);
    renderAndScheduleRefresh();
  } else if (message.kind === "update") {
    const firstNew = getLiveCheck().head + 1;
    await checkUpdate(message);
    await answerCallIfValid(message.latest);
    if (isExpectingCalls()) saveOfferedRange(firstNew, getLiveCheck().head);
    updateOffer();
    reconcileReceipts();
    if (message.changes) applyTableChanges(message.changes);
    confirmFromEvents(message.events);
    if (isGm()) offerPost(message.events);
    pendingEvents.push(...message.events);
    if (message.latest) {
      refreshVerdict();
      await addEvents(pendingEvents.splice(0));
    }
    // Some controls change though the table does not: the GM's undo, and any that awaits a roll.
    if (message.changes || isGm() || message.events.some(({ type }) => type === "rolled")) {
      renderAndScheduleRefresh();
    } else if (message.latest) refreshDialog();
  }
}

/** @param {boolean} isLatest Whether the room had no newer event when it sent this update. */
async function answerCallIfValid(isLatest) {
  if (state.seat.role === "player" && !getLiveCheck().problems.length) {
    await answerCall(getLiveCheck(), isLatest);
  }
}

function updateOffer() {
  if (state.seat.role === "player") {
    setReadyToWitness(isCaughtUp && !getLiveCheck().problems.length);
  }
}

/** Record this device's first offer in each session. */
function recordArrival() {
  const { head, session, sessionEnds, skippedCount } = getLiveCheck();
  const lastSessionEnd = sessionEnds.at(-1) ?? skippedCount;
  if (!session || (readEvidence().arrivals?.at(-1) ?? -1) >= lastSessionEnd) return;
  updateEvidence((evidence) => {
    evidence.arrivals = [...(evidence.arrivals ?? []), head];
  });
}

function renderTable() {
  renderBoard();
  renderTurnBar();
  renderWitnessBar();
  renderSpeakers();
}

function renderAndScheduleRefresh() {
  renderTable();
  if (isRefreshScheduled) return;
  isRefreshScheduled = true;
  setTimeout(async () => {
    isRefreshScheduled = false;
    await refreshActions();
    renderTable(); // The board marks this seat's characters, which the controls response lists.
    refreshDialog();
  }, REFRESH_DELAY_MS);
}

/** @param {() => void} resume */
function showPausedNotice(resume) {
  showConnectionStatus("paused");
  requireElementById("notice").hidden = false;
  const text = "This tab is paused, because the room is open in several others. ";
  setContent(requireElementById("notice"), text, createButton("Use this one", resume));
}

/** @param {"live" | "reconnecting" | "paused"} status */
function showConnectionStatus(status) {
  setContent(requireElementById("connection"), status);
  requireElementById("connection").className = status;
}

/** @param {string} message The empty string hides the notice. */
function showNotice(message) {
  requireElementById("notice").hidden = !message;
  setContent(requireElementById("notice"), message);
}

/** @param {string} message */
function handleInvalidToken(message) {
  if (discardToken() && !isInitialized) return location.reload();
  requireElementById("room").hidden = true;
  closeDialog();
  showNotice("");
  requireElementById("welcome").hidden = false;
  setContent(
    requireElementById("welcome"),
    createElement("h1", {}, "Rollbook"),
    createElement("p", { role: "alert" }, token ? message : NO_SEAT_ADVICE),
  );
}

/** @param {unknown} error */
function showUncaughtError(error) {
  raiseAlarm("failure", "This page has failed.", `Reload it. The error was: ${error}`);
}

addEventListener("error", (event) => {
  // An event with no `error` is a browser warning or comes from an extension.
  if (event.error) showUncaughtError(event.error);
});
addEventListener("unhandledrejection", (event) => showUncaughtError(event.reason));
addEventListener("hashchange", () => {
  if (isInitialized) showLinkedAudit();
});

runConnectionLoop();
