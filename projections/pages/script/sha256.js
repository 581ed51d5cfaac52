// SHA-256, as FIPS 180-4 defines it.
//
// `crypto.subtle` exists only in a secure context, which a room on a LAN is not.

const PRIMES = Array.from({ length: 310 }, (_, index) => index + 2).filter(
  (number, index, candidates) =>
    candidates.slice(0, index).every((smaller) => number % smaller !== 0),
);
const INITIAL_STATE = computeRootFractions(Math.sqrt, 8);
const ROUND_CONSTANTS = computeRootFractions(Math.cbrt, 64);

export const BLOCK_BYTES = 64;

const schedule = new Int32Array(64);

/** @param {Uint8Array} bytes */
export function computeDigest(bytes) {
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / BLOCK_BYTES) * BLOCK_BYTES);
  const words = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  words.setUint32(padded.length - 8, Math.floor(bytes.length / 2 ** 29));
  words.setUint32(padded.length - 4, bytes.length * 8);
  const state = INITIAL_STATE.slice();
  for (let offset = 0; offset < padded.length; offset += BLOCK_BYTES) {
    compressBlock(state, words, offset);
  }
  for (let index = 0; index < 8; index++) words.setInt32(4 * index, state[index]);
  return padded.subarray(0, 32);
}

/**
 * @param {Int32Array} state
 * @param {DataView} words
 * @param {number} offset
 */
function compressBlock(state, words, offset) {
  for (let t = 0; t < 16; t++) schedule[t] = words.getInt32(offset + 4 * t);
  for (let t = 16; t < 64; t++) {
    const early = schedule[t - 15];
    const late = schedule[t - 2];
    const sigma0 = rotateRight(early, 7) ^ rotateRight(early, 18) ^ (early >>> 3);
    const sigma1 = rotateRight(late, 17) ^ rotateRight(late, 19) ^ (late >>> 10);
    schedule[t] = schedule[t - 16] + sigma0 + schedule[t - 7] + sigma1;
  }
  let [a, b, c, d, e, f, g, h] = state;
  for (let t = 0; t < 64; t++) {
    const sum1 = rotateRight(e, 6) ^ rotateRight(e, 11) ^ rotateRight(e, 25);
    const sum0 = rotateRight(a, 2) ^ rotateRight(a, 13) ^ rotateRight(a, 22);
    const temp1 = (h + sum1 + ((e & f) ^ (~e & g)) + ROUND_CONSTANTS[t] + schedule[t]) | 0;
    const temp2 = (sum0 + ((a & b) ^ (a & c) ^ (b & c))) | 0;
    h = g;
    g = f;
    f = e;
    e = (d + temp1) | 0;
    d = c;
    c = b;
    b = a;
    a = (temp1 + temp2) | 0;
  }
  for (const [index, word] of [a, b, c, d, e, f, g, h].entries()) state[index] += word;
}

/**
 * @param {number} word
 * @param {number} bits
 */
function rotateRight(word, bits) {
  return (word >>> bits) | (word << (32 - bits));
}

/**
 * Return the first 32 fractional bits of `root(prime)` for each of the first `count` primes.
 * @param {(prime: number) => number} root
 * @param {number} count
 */
function computeRootFractions(root, count) {
  return Int32Array.from(PRIMES.slice(0, count), (prime) =>
    Math.floor((root(prime) % 1) * 2 ** 32),
  );
}
