// The latest state received from the server. It is empty until the room has loaded.

/** @import { Seat, Table } from "./types.js" */

/** @type {{ seat: Seat, table: Table, present: Seat[], witnesses: string[],
 *   ownCharacters: number[], campaignId: string, sessionCount: number }} */
export const state = {
  seat: { role: "spectator", name: "" },
  table: {
    campaign: "",
    clock: "",
    moment: "",
    session: null,
    fight: null,
    characters: [],
    order: [],
    disputes: [],
  },
  present: [],
  /** The names of the seats that have an open witness offer. Only the GM receives them. */
  witnesses: [],
  ownCharacters: [],
  campaignId: "",
  /** How many sessions have started, which is also the number of the latest. */
  sessionCount: 0,
};

/** @param {Table & { gone: number[] }} changes `characters` has only the changed characters. */
export function applyTableChanges(changes) {
  const charactersById = new Map(
    state.table.characters.map((character) => [character.card.id, character]),
  );
  for (const character of changes.characters) charactersById.set(character.card.id, character);
  for (const id of changes.gone) charactersById.delete(id);
  state.sessionCount = changes.session?.number ?? state.sessionCount;
  state.table = { ...changes, characters: [...charactersById.values()] };
}

export function isGm() {
  return state.seat.role === "gm";
}

/**
 * Whether a character is this player's own.
 * @param {number | undefined} id
 */
export function isOwnCharacter(id) {
  return state.seat.role === "player" && state.ownCharacters.some((ownId) => ownId === id);
}
