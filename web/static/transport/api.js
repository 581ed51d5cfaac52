// The HTTP client for the room's API. The token is sent in a header, never in a URL or a cookie.

import { token } from "./token.js";

/** @import { Presence, Update } from "./types.js" */

const REQUEST_TIMEOUT_MS = 15_000;
/** The server sends something on the stream every 10 seconds. */
const STREAM_TIMEOUT_MS = 25_000;

/** The server responded with an error. */
export class RefusalError extends Error {
  /**
   * @param {{ code: string, message: string, options?: { value: string, label: string }[] }} error
   */
  constructor({ code, message, options = [] }) {
    super(message);
    this.code = code;
    this.options = options;
  }
}

/** No valid response arrived, so the server may or may not have received the request. */
export class NetworkError extends Error {
  /** @param {unknown} cause */
  constructor(cause) {
    super("The room is not answering.", { cause });
  }
}

/**
 * Return a message for the user about a failed request. Any other error is a bug in the page, and
 * is also reported as uncaught.
 * @param {unknown} error
 */
export function describeError(error) {
  if (error instanceof RefusalError || error instanceof NetworkError) return error.message;
  reportError(error);
  return "Something went wrong in this page.";
}

/**
 * Send a request with a timeout, and return its JSON response.
 * @template Result
 * @param {"GET" | "POST" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 * @param {{ keepalive?: boolean, timeoutMs?: number }} [settings] With `keepalive`, the request is
 *   sent even if the page is closing.
 * @returns {Promise<Result>}
 */
export async function requestJson(method, path, body, settings = {}) {
  const { keepalive = false, timeoutMs = REQUEST_TIMEOUT_MS } = settings;
  const controller = new AbortController(); // Safari has AbortSignal.timeout only from 16.
  const timer = setTimeout(() => controller.abort(), timeoutMs);
  try {
    const options = { method, keepalive, signal: controller.signal };
    const response = await fetchOk(path, { ...options, body: body && JSON.stringify(body) });
    return await wrapNetworkErrors(response.json());
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Fetch a response with no timeout, for slow requests such as searches, recaps and files.
 * @param {string} path
 * @param {Blob} [upload]
 */
export async function fetchBlob(path, upload) {
  const response = await fetchOk(path, upload ? { method: "POST", body: upload } : {});
  return wrapNetworkErrors(response.blob());
}

/**
 * @template Result
 * @param {string} path
 * @param {Blob} [upload]
 * @returns {Promise<Result>}
 */
export async function fetchJsonWithoutTimeout(path, upload) {
  const text = await (await fetchBlob(path, upload)).text();
  return wrapNetworkErrors(Promise.resolve(text).then(JSON.parse));
}

/** Fetch the export, retrying when rate-limited. Several tabs can exhaust a seat's limit. */
export async function fetchExport(after = 0) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await fetchBlob(`/api/export?after=${after}`);
    } catch (error) {
      if (!(error instanceof RefusalError && error.code === "too-many") || attempt === 6) {
        throw error;
      }
      await sleep(1000);
    }
  }
}

/**
 * Yield the stream's messages until it ends or times out. `EventSource` is not used because it
 * cannot send the token in a header.
 * @param {number} after The last event that the page already has.
 * @param {AbortController} controller Aborting it ends the stream.
 * @returns {AsyncGenerator<Presence | Update>}
 */
export async function* streamMessages(after, controller) {
  const abort = () => controller.abort();
  let timer = setTimeout(abort, STREAM_TIMEOUT_MS);
  try {
    const { body } = await fetchOk(`/api/stream?after=${after}`, {
      signal: controller.signal,
    });
    if (!body) throw new NetworkError("The stream has no body.");
    const reader = body.pipeThrough(new TextDecoderStream()).getReader();
    let buffer = "";
    while (true) {
      const { done, value } = await wrapNetworkErrors(reader.read());
      if (done) return;
      clearTimeout(timer);
      timer = setTimeout(abort, STREAM_TIMEOUT_MS);
      const messages = (buffer + value).split("\n\n");
      buffer = messages.pop() ?? "";
      for (const message of messages) {
        const kind = /^event: (.*)$/m.exec(message)?.[1];
        const data = /^data: ([^\n]*)/m.exec(message)?.[1];
        if (kind && data) yield { ...JSON.parse(data), kind };
      }
    }
  } finally {
    clearTimeout(timer);
    abort();
  }
}

/**
 * @param {number} ms
 * @returns {Promise<void>}
 */
export function sleep(ms) {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/**
 * @param {string} path
 * @param {RequestInit} options
 */
async function fetchOk(path, options) {
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await wrapNetworkErrors(fetch(path, { ...options, headers }));
  if (response.ok) return response;
  const errorBody = await wrapNetworkErrors(response.json());
  if (errorBody?.error?.code) throw new RefusalError(errorBody.error);
  throw new NetworkError(`Status ${response.status} came from a proxy, and not from the room.`);
}

/**
 * Await `promise`, and convert transport failures to `NetworkError`. A lost connection is a
 * `TypeError`, a timeout is a `DOMException`, and a proxy's non-JSON error page is a `SyntaxError`.
 * @template T
 * @param {Promise<T>} promise
 */
async function wrapNetworkErrors(promise) {
  try {
    return await promise;
  } catch (error) {
    const isNetworkFailure = [TypeError, DOMException, SyntaxError].some(
      (type) => error instanceof type,
    );
    throw isNetworkFailure ? new NetworkError(error) : error;
  }
}
