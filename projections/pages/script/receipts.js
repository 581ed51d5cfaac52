// A receipt is an event's number and the start of its hash: 216:9f2c41d07be35a68c1e0f4a2b79d8c53.

/**
 * @param {number} n
 * @param {string} hash
 */
export function formatReceipt(n, hash) {
  return `${n}:${hash.slice(0, 32)}`;
}

/** @param {string} receipt */
export function parseEventNumber(receipt) {
  return parseInt(receipt, 10);
}

const RECEIPT_CANDIDATE_PATTERN = /(?:(answered|receipt) +)?(?<![0-9])([0-9]{1,12}):([0-9a-z]+)/g;

/**
 * Return the distinct receipts in `text`, such as a pasted chat. `answered` are those labelled as
 * calls that a device answered. `malformed` are near misses, which are reported because ignoring
 * them could let a forged record pass.
 * @param {string} text
 */
export function findReceipts(text) {
  /** @type {Record<"all" | "answered" | "malformed", Set<string>>} */
  const found = { all: new Set(), answered: new Set(), malformed: new Set() };
  for (const [, label, n, digits] of text.toLowerCase().matchAll(RECEIPT_CANDIDATE_PATTERN)) {
    const hexDigitCount = digits.replace(/[^0-9a-f]/g, "").length;
    if (/^[0-9a-f]{32}(?![0-9a-f])/.test(digits)) {
      found.all.add(formatReceipt(Number(n), digits));
      if (label === "answered") found.answered.add(formatReceipt(Number(n), digits));
    } else if (label || hexDigitCount >= Math.max(16, digits.length - 2)) {
      found.malformed.add(`${n}:${digits.slice(0, 40)}`);
    }
  }
  return { all: [...found.all], answered: [...found.answered], malformed: [...found.malformed] };
}
