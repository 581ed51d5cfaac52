// Tracks the events that arrived while this device had a witness offer open. A roll that lacks the
// device's value is suspicious only if it is one of those events. Any other such roll was made
// while the player was away.

import { readEvidence, updateEvidence } from "./evidence.js";

/** @import { RecordCheck } from "../../../projections/pages/checker/check.js" */
/** @import { Participation } from "../../../projections/pages/checker/participation.js" */

const MAX_RANGES = 2000;

/**
 * @param {number} first
 * @param {number} last
 */
export function saveOfferedRange(first, last) {
  if (first > last) return;
  updateEvidence((evidence) => {
    const ranges = evidence.offeredRanges ?? [];
    const lastRange = ranges.at(-1);
    const isAdjacent = lastRange && lastRange[0] <= first && first <= lastRange[1] + 1;
    if (isAdjacent) lastRange[1] = Math.max(lastRange[1], last);
    else ranges.push([first, last]);
    evidence.offeredRanges = ranges.slice(-MAX_RANGES);
  });
}

/**
 * Divide the rolls that lack this device's value into `without` and `away`. A witnessed roll is
 * judged by its call, which fixed its witnesses. A typed roll is never `away`, because no device
 * could have witnessed it. Rolls from before the device first took part are in neither list.
 * @param {RecordCheck} check
 * @param {Participation} participation
 * @returns {Participation}
 */
export function classifyMissedRolls(check, participation) {
  const { offeredRanges = [], arrivals = [] } = readEvidence();
  const witnessed = new Set([...participation.yours, ...participation.replaced]);
  const joinedAt = Math.min(...[arrivals[0], participation.yours[0]].map((n) => n ?? Infinity));
  const typedRolls = new Set(check.eventsByTopic.table);
  const without = [];
  const away = [];
  for (const [n, call] of check.callByRoll) {
    if (witnessed.has(n)) continue;
    const decidedAt = call || n;
    const wasOffering = offeredRanges.some(([from, to]) => from <= decidedAt && decidedAt <= to);
    if (wasOffering || (typedRolls.has(n) && n > joinedAt)) without.push(n);
    else if (n > joinedAt) away.push(n);
  }
  return { ...participation, without, away };
}
