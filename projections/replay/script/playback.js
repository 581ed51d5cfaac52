// Unpacks the delta-encoded playback data that is embedded in the page into self-contained frames.

import { requireElement } from "../../pages/script/dom.js";

/** @import { Meter, Slot } from "../../pages/script/cards.js" */
/** @import { DiceGroup } from "../../pages/script/dice.js" */

/**
 * These types mirror the Python structs that produce the playback data.
 * @typedef {{ id: number, name: string, status: string, meters: number[], tags: string[],
 *   side: number, vigour: number, down?: boolean, gone?: string }} Card
 * @typedef {{ who: number | null, side: number, groups: DiceGroup[], proof: string,
 *   audit: number[], evidence: number[], total?: number, plus?: number, fate?: string,
 *   turns?: [n: number, groups: DiceGroup[]][] }} Roll
 * @typedef {[kind: "heading" | "event" | "remark", n: number | null, pieces: string[]]} AuditLine
 * @typedef {{ n: number, by?: number, to?: number[], roll?: number,
 *   harm?: [who: number, text: string] }} FrameEvent
 * @typedef {{ part: { name: string, short: string }, cards: Record<number, number>,
 *   vigour: Record<number, number>, order: number[] }} Board
 * @typedef {[start: number, removed: number, added: number[]]} Splice
 * @typedef {{ first: number, last: number, turningPoint: number | null,
 *   maxDamage: number | null, isImported: boolean,
 *   frames: (FrameEvent & Partial<Omit<Board, "order">> & { order?: Splice })[],
 *   rolls: Record<number, Roll>, cards: Card[], meters: Meter[], slots: Slot[],
 *   hits: [to: number, harm: string, events: number[]][], onlookers: Record<number, string>,
 *   auditLines: AuditLine[] }} Playback
 */

/**
 * One event, and the whole board just after it. `line` is its item in the page's log, and `link` is
 * the number in that item. In the last frame of a `hit`, `harm` holds the hit's total damage.
 * @typedef {FrameEvent & Board & { line: HTMLElement, link: HTMLAnchorElement, undone: boolean,
 *   struck: boolean, hit?: { frames: Frame[] } }} Frame
 */

/**
 * @param {Playback} playback
 * @param {NodeListOf<HTMLElement>} lines The items of the page's log, one for each frame.
 * @returns {Frame[]}
 */
export function unpackFrames(playback, lines) {
  /** @type {Board} */
  let board = { part: { name: "", short: "" }, cards: {}, vigour: {}, order: [] };
  const frames = playback.frames.map((packed, index) => {
    const line = lines[index];
    board = {
      part: packed.part ?? board.part,
      cards: packed.cards ? { ...board.cards, ...packed.cards } : board.cards,
      vigour: packed.vigour ?? board.vigour,
      order: packed.order ? applySplice(board.order, packed.order) : board.order,
    };
    return {
      ...packed,
      ...board,
      line,
      link: requireElement(line, "a", HTMLAnchorElement),
      undone: line.classList.contains("undone"),
      struck: line.classList.contains("struck"),
    };
  });
  linkHitFrames(playback, frames);
  return frames;
}

/**
 * @param {number[]} list
 * @param {Splice} splice
 */
function applySplice(list, [start, removed, added]) {
  return [...list.slice(0, start), ...added, ...list.slice(start + removed)];
}

/**
 * @param {Playback} playback
 * @param {Frame[]} frames
 */
function linkHitFrames({ hits }, frames) {
  const framesByNumber = new Map(frames.map((frame) => [frame.n, frame]));
  for (const [targetId, damage, events] of hits) {
    const hit = { frames: events.flatMap((n) => framesByNumber.get(n) ?? []) };
    for (const frame of hit.frames) frame.hit = hit;
    hit.frames[hit.frames.length - 1].harm = [targetId, damage];
  }
}

/**
 * Return the dice of `roll` at `frame`, which may be after a choice has set its free die.
 * @param {Roll} roll
 * @param {Frame} frame
 */
export function getDiceAtFrame({ groups, turns }, frame) {
  return turns?.findLast(([n]) => n <= frame.n)?.[1] ?? groups;
}

/**
 * The index of the first frame of each part of the fight, such as a round.
 * @param {Frame[]} frames
 */
export function listPartStarts(frames) {
  return frames.flatMap((frame, index) =>
    frame.part.name === frames[index - 1]?.part.name ? [] : [index],
  );
}

/** @param {number} fraction From 0 to 1. */
export function formatPercent(fraction) {
  return `${Math.round(fraction * 100)}%`;
}
