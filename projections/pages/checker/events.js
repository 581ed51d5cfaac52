// The fields of events that the check reads, as docs/format.md gives them.
//
// An export may be forged, so these types say only what an honest event holds.

/**
 * @typedef {{ n: number, cause: number, blind?: boolean, hidden?: boolean }} EventBase
 *
 * @typedef {EventBase & { type: "command", author: string, format: number, revision: number,
 *   call?: number, value?: string, player_seat?: boolean, command: Command }} CommandRecorded
 * @typedef {{ type: string, name?: string, seed?: string, offers?: { seat: string, hash: string
 *   }[], through?: number, fixes?: string, action?: string, call?: number, hash?: string, values?:
 *   string[], words?: string }} Command
 * @typedef {EventBase & { type: "session-started", number: number, commitment: string }}
 *   SessionStarted
 * @typedef {EventBase & { type: "mixed", words: string, mix: string }} Mixed
 * @typedef {EventBase & { type: "session-ended" | "session-abandoned", number: number, seed?:
 *   string, rolls?: number, revealed?: number[] }} SessionClosed
 * @typedef {"ledger" | "table" | "imported"} Source
 * @typedef {{ source: Source, index?: number, words?: string, count?: number, call?: number }}
 *   RollOrigin
 * @typedef {RollOrigin & { n: number, faces: number[] }} KeptRoll
 * @typedef {{ sides: number, faces: number[], dropped?: number[], minus?: boolean }} Dice
 * @typedef {EventBase & RollOrigin & { type: "rolled", dice: Dice[], who?: string, kept?: KeptRoll,
 *   parts?: { code: string, value?: number }[], total?: number, formula?: string, derived?:
 *   boolean, purpose?: string, character?: number, draw?: number, lapses?: number }} Rolled
 * @typedef {EventBase & { type: "undone", first: number }} Undone
 * @typedef {EventBase & { type: "corrected", event: number }} Corrected
 *
 * @typedef {CommandRecorded | SessionStarted | Mixed | SessionClosed | Rolled | Undone | Corrected
 *   | EventBase & { type: "character-changed", changes?: { key: string }[] }
 *   | EventBase & { type: "amended", event: number }
 *   | EventBase & { type: "noted" | "restored" }} Event
 */

/**
 * Who may see an event: everyone (P), everyone once its session ends (S), or the GM alone (G).
 * @param {Event & { command?: { type: string, hidden?: boolean }, source?: Source }} event
 */
export function getPrivacyClass(event) {
  if (!event.blind) return "P";
  const isNote = event.type === "noted" || event.command?.type === "note";
  const isHidden = event.hidden || event.command?.hidden;
  const isImported = event.source === "imported" || event.type.endsWith("-observed");
  return isNote || isHidden || isImported ? "G" : "S";
}

/**
 * What a roll's kept dice and its modifiers add up to.
 * @param {Rolled} roll
 */
export function computeTotal(roll) {
  const dice = roll.dice.map(({ faces, dropped = [], minus }) => {
    const kept = sumValues(faces.filter((_, index) => !dropped.includes(index)));
    return minus ? -kept : kept;
  });
  return sumValues(dice) + sumValues((roll.parts ?? []).map((part) => part.value ?? 0));
}

/** @param {number[]} values */
function sumValues(values) {
  return values.reduce((total, value) => total + value, 0);
}

/**
 * @param {number} value
 * @param {number} minimum
 * @param {number} maximum
 */
export function isIntegerInRange(value, minimum, maximum) {
  return Number.isInteger(value) && minimum <= value && value <= maximum;
}

/**
 * Whether a value is 32 bytes in hexadecimal, as a seed or a commitment is.
 * @param {unknown} value
 * @returns {value is string}
 */
export function isHex32(value) {
  return typeof value === "string" && /^[0-9a-f]{64}$/.test(value);
}

/**
 * @param {unknown} a
 * @param {unknown} b
 */
export function isSameJson(a, b) {
  return JSON.stringify(a) === JSON.stringify(b);
}
