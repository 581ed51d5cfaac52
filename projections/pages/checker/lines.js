// Parses the lines of an export, and computes their chained hashes.

import { fromHex, sha256, toHex } from "../script/hashing.js";
import { UnreadableFileError } from "./errors.js";

/**
 * A line holds the exact text of an event as its `body`, or else the digest of a `withheld` one.
 * @typedef {{ hash: string, privacy: string, body: string, withheld: string }} ExportLine
 */

export const ZERO_HASH = "00".repeat(32);

export const REFORMATTED_MESSAGE =
  "This export has been reformatted, and the hashes are of its exact bytes. " +
  "Use the file just as “rollbook export” wrote it.";

const BATCH_BYTES = 256 * 1024;
const LINE_PATTERN =
  /^\{"hash":"([0-9a-f]{64})","class":"([PSG])",(?:"event":(\{.*\})|"withheld":"([0-9a-f]{64})")\}$/s;
const EXPORT_START_PATTERN = /^\{"hash":"[^"]*","class":"[^"]*","(event":\{"type":"|withheld":")/;

/**
 * Yield the non-blank lines of `file` in batches. A line that cannot be parsed is null.
 * @param {Blob} file
 */
export async function* readLineBatches(file) {
  const encoding = await detectEncoding(file);
  assertIsExport(new TextDecoder(encoding).decode(await file.slice(0, 8192).arrayBuffer()).trim());
  const decoder = new TextDecoder(encoding);
  let partialLine = "";
  for (let offset = 0; offset < file.size; offset += BATCH_BYTES) {
    const hasMore = offset + BATCH_BYTES < file.size;
    const bytes = await file.slice(offset, offset + BATCH_BYTES).arrayBuffer();
    const lines = decoder.decode(bytes, { stream: hasMore }).split("\n");
    lines[0] = partialLine + lines[0];
    if (hasMore) partialLine = lines.pop() ?? "";
    // Trimming takes off a carriage return or a byte order mark.
    yield lines
      .map((line) => line.trim())
      .filter(Boolean)
      .map(parseLine);
  }
}

/**
 * Return the expected hash of `line`.
 * @param {string} previousHash The hash of the line before.
 * @param {ExportLine} line
 */
export function computeLineHash(previousHash, line) {
  const privacy = toHex([line.privacy.charCodeAt(0)]);
  return sha256(fromHex(previousHash + privacy + (line.withheld || sha256(line.body))));
}

/**
 * Whether a line would match its hash if its body were written compactly and without escapes.
 * @param {string} previousHash
 * @param {ExportLine} line
 */
export function wasReformatted(previousHash, line) {
  try {
    const body = JSON.stringify(JSON.parse(line.body));
    return computeLineHash(previousHash, { ...line, body }) === line.hash;
  } catch (error) {
    // The body is not JSON, or is nested too deeply to be an event.
    if (error instanceof SyntaxError || error instanceof RangeError) return false;
    throw error;
  }
}

/**
 * @param {string} text
 * @returns {ExportLine | null}
 */
export function parseLine(text) {
  const [, hash, privacy, body = "", withheld = ""] = LINE_PATTERN.exec(text) ?? [];
  return hash ? { hash, privacy, body, withheld } : null;
}

/**
 * An export is UTF-8, but an editor or a shell may have saved it again as UTF-16. Then it begins
 * with a byte order mark, or with a `{` of two bytes.
 * @param {Blob} file
 */
async function detectEncoding(file) {
  const start = toHex(await file.slice(0, 2).arrayBuffer());
  if (start === "fffe" || start === "7b00") return "utf-16le";
  if (start === "feff" || start === "007b") return "utf-16be";
  return "utf-8";
}

/** @param {string} start The first few lines of the file. */
function assertIsExport(start) {
  if (EXPORT_START_PATTERN.test(start)) return;
  if (start.startsWith("SQLite format")) {
    throw new UnreadableFileError(
      "This is a ledger, not an export. Ask for the file that “rollbook export” writes.",
    );
  }
  if (/^[[{]/.test(start) && start.includes('"class"')) {
    throw new UnreadableFileError(REFORMATTED_MESSAGE);
  }
  throw new UnreadableFileError(
    "This is not a Rollbook export, or its beginning is damaged. " +
      "An export has one line of JSON for each event.",
  );
}
