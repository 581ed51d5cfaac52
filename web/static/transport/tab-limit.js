// Limits the number of streaming tabs. A browser opens at most six connections to a host, and each
// stream holds one. So only the most recently used tabs stream, and the others pause.

const MAX_STREAMING_TABS = 3;

const tabId = Math.random();
const channel = "BroadcastChannel" in window ? new BroadcastChannel("listening") : null;
/** @type {Set<number>} The open tabs that have been used since this one. */
const newerTabIds = new Set();
let connection = new AbortController();

channel?.addEventListener("message", ({ data }) => {
  if (data.isOpen) newerTabIds.add(data.tab);
  else newerTabIds.delete(data.tab);
  if (newerTabIds.size >= MAX_STREAMING_TABS) connection.abort();
});
addEventListener("pagehide", () => channel?.postMessage({ tab: tabId, isOpen: false }));
addEventListener("focus", markTabActive);
markTabActive();

function markTabActive() {
  newerTabIds.clear();
  channel?.postMessage({ tab: tabId, isOpen: true });
}

/** Create the stream's `AbortController`, which is aborted when this tab must pause. */
export function createStreamController() {
  connection = new AbortController();
  return connection;
}

/** @param {(resume: () => void) => void} onPause Called only if the tab must wait. */
export async function waitUntilTabActive(onPause) {
  if (newerTabIds.size < MAX_STREAMING_TABS) return;
  await new Promise((resume) => {
    addEventListener("focus", resume, { once: true });
    onPause(() => resume(null));
  });
  markTabActive();
}
