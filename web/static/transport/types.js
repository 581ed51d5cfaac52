// The JSON of the room's API, as far as the page reads it. docs/room-api.md describes it.

/** @import { Meter, Slot } from "../../../projections/pages/script/cards.js" */
/** @import { DiceGroup } from "../../../projections/pages/script/dice.js" */

/**
 * @typedef {{ role: "gm" | "player" | "spectator", name: string }} Seat
 * @typedef {{ id: number, name: string, status: string, down: boolean, meters: Meter[],
 *   tags: string[] }} Card
 * @typedef {{ card: Card, player: string | null, side: number | null, awaited: boolean,
 *   npc: boolean, hidden: boolean }} Character
 * @typedef {{ event: number, by: string, reason: string }} Dispute
 */

/**
 * @typedef {object} Table
 * @property {string} campaign
 * @property {string} clock
 * @property {string} moment
 * @property {{ number: number, commitment: string } | null} session
 * @property {{ number: number, title: string, round: number | null } | null} fight
 * @property {Character[]} characters
 * @property {Slot[]} order
 * @property {Dispute[]} disputes
 */

/**
 * @typedef {{ seat: Seat, table: Table, present: Seat[], campaign_id: string, n: number,
 *   settled: number, session_count: number, receipt: string, origin: string }} Room
 * @typedef {{ id: string, name: string, code: string }} SeatRequest
 * @typedef {{ kind: "presence", present: Seat[], witnesses?: string[],
 *   seat_requests?: SeatRequest[] }} Presence
 * @typedef {{ kind: "update", n: number, events: FeedEntry[], lines: string[], latest: boolean,
 *   changes?: Table & { gone: number[] } }} Update
 */

/**
 * @typedef {object} FeedEntry An event, with what the feed needs to show it.
 * @property {number} n
 * @property {string} type
 * @property {boolean} struck
 * @property {number | null} cause
 * @property {{ action: number, line: FeedLine | null, tags: [kind: string, text: string][],
 *   departures: string[], heading: string | null, round: number | null }} feed
 * @property {string} [author] In a command.
 * @property {string} [at] In a command.
 * @property {"P" | "S" | "G"} [class] Public, secret until its session ends, or for the GM alone.
 * @property {string} [id] In a command.
 * @property {number} [part_of] In a command that continues a request.
 * @property {number} [corrected_by]
 * @property {number[]} [faces] In a correction.
 * @property {string} [by] In a dispute.
 * @property {number[]} [disputes] In a ruling: the disputes that it settles.
 * @property {"uphold" | "overturn"} [verdict] In a ruling.
 * @property {{ words?: string }} [command] In a command.
 * @property {string} [source] In a roll.
 * @property {string} [words] In a roll.
 * @property {number} [call] In a witnessed roll.
 * @property {number} [event] In an amendment, a ruling and the like: the event that it is about.
 * @property {number} [first] In an undo: the first event that it strikes.
 * @property {number[]} [revealed] In the end of a session: the rolls that were secret.
 */

/**
 * @typedef {{ kind: string, text: string, purpose?: string, reasons?: string[], dice?: DiceGroup[],
 *   total?: number, who?: number, npc?: boolean, good?: boolean, against?: number[],
 *   speaker?: string, detail?: string, ally?: boolean, used?: number[] }} FeedLine
 */

/**
 * @typedef {{ value: string, label: string, presets?: Record<string, string[]>,
 *   defaults?: Record<string, string[]>, about?: string }} Option
 * @typedef {{ label: string, kind: "choice" | "several" | "text" | "number" | "pairs" | "file",
 *   key?: string, before?: string, options?: Option[], value?: string, chosen?: string[],
 *   optional?: boolean, group?: string, joins?: boolean, hint?: string, folded?: boolean,
 *   when?: [label: string, values: string[]], alternative?: boolean,
 *   accepts_directory?: boolean, accepts_several?: boolean }} Field
 * @typedef {Record<string, string | string[] | boolean>} Values
 * @typedef {{ label: string, action: string, values?: Values, fields?: Field[],
 *   prompt?: string, answers?: number, hint?: string, section?: string,
 *   unavailable?: string }} Control
 * @typedef {{ characters: { id: number, name: string, awaited: boolean, hidden: boolean }[],
 *   character: number | null, controls: Control[], running: Control[] }} Controls
 */

/**
 * @typedef {{ action: string, values: Values }} ActionWithValues
 * @typedef {{ command: string | string[] }} TypedCommand Stored evidence may hold a list of words.
 * @typedef {(ActionWithValues | TypedCommand) & { id: string, answers?: number, words?: string,
 *   commitment?: string, moment?: string }} CommandRequest
 * @typedef {{ events: FeedEntry[], receipt: string, commitment: string | null,
 *   warnings: string[] }} CommandResult
 * @typedef {{ percent: string | null, lines: string[], answers?: number }} Odds
 */

/**
 * @typedef {{ number: number, title: string, sides_text: string }} PastFight
 * @typedef {{ number: number, title: string, at: string | null }} PastSession
 * @typedef {[kind: "heading" | "event" | "remark", n: number | null, pieces: string[]]} AuditLine
 * @typedef {{ name: string, link: string, qr: string[] }} NewLink
 */

export {};
