// Hashes, random bytes and their hexadecimal text.

import { BLOCK_BYTES, computeDigest } from "./sha256.js";

const HEX_OF_BYTE = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

const encoder = new TextEncoder();

/** @param {ArrayBuffer | ArrayLike<number>} bytes */
export function toHex(bytes) {
  let hex = "";
  for (const byte of new Uint8Array(bytes)) hex += HEX_OF_BYTE[byte];
  return hex;
}

/** @param {string} hex */
export function fromHex(hex) {
  const bytes = new Uint8Array(hex.length / 2);
  for (let index = 0; index < bytes.length; index++) {
    bytes[index] = parseInt(hex.slice(2 * index, 2 * index + 2), 16);
  }
  return bytes;
}

/** Return `byteCount` cryptographically random bytes, in hexadecimal. */
export function generateRandomHex(byteCount = 16) {
  return toHex(crypto.getRandomValues(new Uint8Array(byteCount)));
}

/**
 * The digest, in hexadecimal. Text is hashed as UTF-8.
 * @param {string | Uint8Array} data
 */
export function sha256(data) {
  return toHex(computeDigest(typeof data === "string" ? encoder.encode(data) : data));
}

/**
 * @param {string} key In hexadecimal, and no longer than a block.
 * @param {string} text
 */
export function hmacSha256(key, text) {
  const block = fromHex(key.padEnd(2 * BLOCK_BYTES, "0"));
  const inner = computeDigest(
    Uint8Array.of(...block.map((byte) => byte ^ 0x36), ...encoder.encode(text)),
  );
  return computeDigest(Uint8Array.of(...block.map((byte) => byte ^ 0x5c), ...inner));
}
