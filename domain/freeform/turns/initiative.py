"""Initiative: adding every combatant to the turn order, including those who join later."""

import re
from collections.abc import Sequence

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Event, RollingCommand
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import INITIATIVE_IS_ROUNDED_DOWN, TURNS_FOLLOW_POSITION
from rollbook.domain.decision import Decision
from rollbook.domain.dice.storage import evaluate_with_faces
from rollbook.domain.dice.tree import ExactNumber
from rollbook.domain.freeform.actions.effects import check_mechanism, surprise_character
from rollbook.domain.freeform.rolls.specs import INITIATIVE_KEYS, build_initiative_formula
from rollbook.domain.freeform.state import FreeformState, InitiativeScore, Sheet, TurnSlot
from rollbook.domain.freeform.turns.order import (
    NextTurn,
    RoundBegan,
    begin_turn,
    check_anyone_can_act,
    check_turns_started,
    end_turn,
    list_yet_to_act,
    restart_if_no_turn_ended,
    restart_round,
)
from rollbook.domain.rules.fights import StartFight, add_to_fight, start_fight
from rollbook.domain.system import Rules

MAX_DECIMAL_PLACES = 4


class RollInitiative(RollingCommand, frozen=True, tag="initiative"):
    """Set `scores`, and roll once for each of `groups` and each other combatant with no score.

    With `only`, nobody else rolls, and the first round does not begin. With `again`, everyone
    rerolls, and a new round begins unless someone has yet to act in this one. The characters in
    `surprised` lose their next turn.
    """

    scores: tuple[tuple[int, InitiativeScore], ...] = ()
    groups: tuple[tuple[int, ...], ...] = ()
    only: bool = False
    again: bool = False
    surprised: tuple[int, ...] = ()

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return (
            *dict(self.scores),
            *(character_id for group in self.groups for character_id in group),
        )

    @property
    def actor_id(self) -> int | None:
        return self.actor_ids[0] if self.only and len(self.actor_ids) == 1 else None


class InitiativeSet(CharacterGameEvent, frozen=True, tag="initiative-set"):
    """The character was inserted at `index` in the turn order.

    `roll` is the number of the event that gave `score` by `formula`, or 0 if the score was not
    rolled.
    """

    score: InitiativeScore
    index: int = field(name="place")
    roll: int = 0
    formula: str = ""

    def apply(self, game: FreeformState) -> FreeformState:
        ended = next(
            (slot.ended for slot in game.turns.order if slot.character_id == self.character_id), 0
        )
        order = list(game.turns.list_other_slots(self.character_id))
        order.insert(
            self.index, TurnSlot(self.character_id, self.score, self.roll, self.formula, ended)
        )
        return game.with_turns(order=tuple(order))


def parse_score(text: str, description: str) -> InitiativeScore:
    """Parse a score such as `17` or `14.02`. `description` names it in an error message."""
    if not (match := re.fullmatch(r"\s*([-+−]?[0-9]+)\.([0-9]+)\s*", text)):
        return limits.parse_integer(text, description)
    limits.parse_integer(match[1], description)
    if len(match[2]) > MAX_DECIMAL_PLACES:
        raise Refused(
            f"{description} has at most {MAX_DECIMAL_PLACES} decimal places.", code="limit"
        )
    return _round_score(float(text.replace("−", "-")))


def roll_initiative(decision: Decision[FreeformState], command: RollInitiative) -> None:
    named_ids = command.actor_ids
    if duplicate_id := next(
        (character_id for character_id in named_ids if named_ids.count(character_id) > 1), None
    ):
        raise Refused(
            f"{decision.game.get_character(duplicate_id).name} is named twice. Name them once."
        )
    _ensure_in_fight(decision, (*named_ids, *command.surprised))
    for character_id in command.surprised:
        check_mechanism(decision.game.definition.surprise, "surprise")
        surprise_character(decision, character_id)
    game = decision.game
    rerolling_ids = [
        slot.character_id
        for slot in game.turns.order
        if command.again and not game.characters[slot.character_id].dead
    ]
    other_ids = [] if command.only else [*rerolling_ids, *game.list_awaiting_initiative()]
    if not command.only:
        check_anyone_can_act(
            game, [*other_ids, *named_ids, *(slot.character_id for slot in game.turns.order)]
        )
    groups = [
        *command.groups,
        *((character_id,) for character_id in other_ids if character_id not in named_ids),
    ]
    _warn_if_stat_missing(decision, [game.get_character(group[0]) for group in groups])
    _assign_initiative(decision, groups, dict(command.scores))
    if not decision.events and game.turns.round:
        decision.warn(
            "Everyone has initiative already.",
            Hint(t"To roll it anew, give {Flag('--again')}."),
        )
    if command.again and not command.only and _is_mid_round(decision):
        _continue_round(decision)
    elif not command.only and (command.again or not game.turns.round):
        decision.emit(RoundBegan(game.turns.round + 1))
        begin_turn(decision, 0, (game.turns.current,) if game.turns.current else ())
    else:
        restart_if_no_turn_ended(decision)


def advance_turn(decision: Decision[FreeformState], command: NextTurn) -> None:
    """End the turn, after rolling initiative for latecomers who do not use physical dice."""
    game = decision.game
    check_turns_started(game)
    decision.check_not_stale(command.answers, game.turns.since)
    latecomers = [game.characters[character_id] for character_id in game.list_awaiting_initiative()]
    roller_ids = [sheet.id for sheet in latecomers if not sheet.table_dice]
    check_anyone_can_act(game, [*roller_ids, *(slot.character_id for slot in game.turns.order)])
    _assign_initiative(decision, [(character_id,) for character_id in roller_ids], {})
    end_turn(decision)


def apply_corrected_initiative(
    decision: Decision[FreeformState], roll_n: int, faces: tuple[int, ...], cause: Event
) -> None:
    for slot in decision.game.turns.order:
        if slot.roll == roll_n:
            score = _compute_score(decision, slot.formula, faces)
            _insert_slot(decision, replace(slot, score=score), cause)
            restart_if_no_turn_ended(decision)


def _is_mid_round(decision: Decision[FreeformState]) -> bool:
    """Return whether beginning a new round now would skip someone's turn."""
    game = decision.game
    if decision.uses_old_rule(TURNS_FOLLOW_POSITION):
        return False
    return bool(game.turns.round and list_yet_to_act(game))


def _continue_round(decision: Decision[FreeformState]) -> None:
    """Continue the round in the new order, or restart the round if no turn has ended."""
    game = decision.game
    if not game.turns.acted:
        restart_round(decision)
        return
    waiting = names.format_list(
        [game.characters[character_id].name for character_id in list_yet_to_act(game)]
    )
    decision.warn(f"Round {game.turns.round} continues in the new order. Yet to act: {waiting}.")


def _compute_score(
    decision: Decision[FreeformState], formula: str, faces: Sequence[int]
) -> InitiativeScore:
    result = evaluate_with_faces(formula, faces)
    if decision.uses_old_rule(INITIATIVE_IS_ROUNDED_DOWN):
        return result.total
    return _round_score(result.value)


def _round_score(value: ExactNumber | float) -> InitiativeScore:
    rounded = round(float(value), MAX_DECIMAL_PLACES)
    return int(rounded) if rounded.is_integer() else rounded


def _ensure_in_fight(decision: Decision[FreeformState], named_ids: Sequence[int]) -> None:
    """Add `named_ids` to the fight. If there is none, start one with everyone who is not down."""
    game = decision.game
    if game.fight is None:
        combatant_ids = tuple(
            character_id
            for character_id, sheet in game.characters.items()
            if character_id in named_ids or sheet.status == "ok"
        )
        if len(combatant_ids) < 2:
            raise Refused(
                "Initiative takes at least two characters who are up.",
                Hint(
                    t"Add them with {CommandLine('character add NAME')}.",
                    form="The GM must add them first.",
                ),
            )
        start_fight(decision, StartFight("Skirmish", (combatant_ids,)))
        if not any(game.characters[character_id].npc for character_id in combatant_ids):
            decision.warn(
                "No character of the GM's is up, so each hero is on a side of their own.",
                Hint(t"{CommandLine('undo')}, and add or reveal the foes first.", form=""),
            )
    for character_id in named_ids:
        if not decision.game.is_in_fight(character_id):
            add_to_fight(decision, character_id)


def _warn_if_stat_missing(decision: Decision[FreeformState], rollers: Sequence[Sheet]) -> None:
    stat = decision.game.definition.initiative_stat
    keys = {key for sheet in rollers for key in (*sheet.numeric_values, *sheet.rolls)}
    if stat and rollers and keys.isdisjoint((stat, *INITIATIVE_KEYS)):
        decision.warn(f"Initiative uses {stat}, which none of these has. It counts as 0.")


def _assign_initiative(
    decision: Decision[FreeformState],
    groups: Sequence[Sequence[int]],
    scores: dict[int, InitiativeScore],
) -> None:
    """Set `scores`, and roll for each group's first member. Parse all formulas before rolling."""
    game = decision.game
    rollers: list[Sheet] = [game.get_character(group[0]) for group in groups]
    formulas = [build_initiative_formula(game.definition, sheet) for sheet in rollers]
    for character_id, score in scores.items():
        limits.parse_integer(int(score), "Initiative")
        _insert_slot(decision, TurnSlot(character_id, score))
    for group, sheet, formula in zip(groups, rollers, formulas, strict=True):
        roll = decision.roll_formula(sheet, "initiative", formula) if formula.has_dice else None
        score = _compute_score(decision, formula.text, roll.faces if roll else ())
        for character_id in group:
            slot = (
                TurnSlot(character_id, score, roll.n, formula.text)
                if roll
                else TurnSlot(character_id, score)
            )
            _insert_slot(decision, slot, roll)


def _insert_slot(
    decision: Decision[FreeformState], slot: TurnSlot, cause: Event | None = None
) -> None:
    """Insert `slot` in the order by its score. In a tie, the existing slot stays first."""
    sign = -1 if decision.game.definition.lowest_first else 1
    others = decision.game.turns.list_other_slots(slot.character_id)
    index = sum(sign * other.score >= sign * slot.score for other in others)
    decision.emit(
        InitiativeSet(slot.character_id, slot.score, index, slot.roll, slot.formula), cause
    )


RULES: Rules = {RollInitiative: roll_initiative, NextTurn: advance_turn}
EVENTS = (InitiativeSet,)
