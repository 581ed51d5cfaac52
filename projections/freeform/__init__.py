"""The `View` of a freeform campaign: its cards, its sheets, and whose turn it is."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from rollbook.domain.core.character_map import list_changed_ids
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.freeform import SYSTEM
from rollbook.domain.freeform.actions.attacks import Attack, Attacked, AttackEvent
from rollbook.domain.freeform.actions.contests import Contested
from rollbook.domain.freeform.actions.reactions import HitRevised
from rollbook.domain.freeform.actions.resources import get_refill
from rollbook.domain.freeform.actions.use import ActionUsed
from rollbook.domain.freeform.checks import Check
from rollbook.domain.freeform.concealment import get_health_level
from rollbook.domain.freeform.health.concentration import find_concentration, find_pending_dc
from rollbook.domain.freeform.health.damage import Damaged
from rollbook.domain.freeform.health.dying import is_dying
from rollbook.domain.freeform.sheets.traits import RESPONSE_KEYS, TEMPORARY_KEY
from rollbook.domain.freeform.state import DeathSaves, FreeformState, Sheet
from rollbook.domain.freeform.turns.order import RoundBegan, find_next_actor
from rollbook.domain.freeform.values.sheet_action import SheetAction, iter_action_fields
from rollbook.domain.step import Step
from rollbook.projections.freeform.narration import NARRATOR
from rollbook.projections.freeform.orders import build_initiative_order, iter_initiative_orders
from rollbook.projections.freeform.phrases import (
    REFILL_PHRASES,
    format_cost,
    format_death_saves,
    format_key,
    format_label,
)
from rollbook.projections.text.description import DamageDealt
from rollbook.projections.text.english import quote_name
from rollbook.projections.text.possessions import list_condition_tags
from rollbook.projections.view import Card, FightPart, InitiativeSlot, Meter, TurnStatus, View
lazy from rollbook.projections.freeform.odds import ODDS
lazy from rollbook.projections.odds.game_odds import Odds

_VIGOUR_BY_LEVEL = {None: 1.0, "unhurt": 1.0, "hurt": 0.75, "bloodied": 0.25, "down": 0.0}


class FreeformView(View[Sheet, FreeformState]):
    narrator = NARRATOR

    @property
    def odds(self) -> Odds[FreeformState]:
        return ODDS

    def build_card(self, game: FreeformState, sheet: Sheet) -> Card:
        if game.is_concealed(sheet.id):
            return _build_concealed_card(game, sheet)
        meters = {
            key: Meter(
                format_label(key),
                meter.value,
                meter.maximum,
                f"{meter.value}/{meter.maximum}",
                _is_rising_meter(game, key),
            )
            for key, meter in sheet.meters.items()
        }
        vital_meters = (
            meter for key, meter in meters.items() if game.definition.get_meter_kind(key).downs
        )
        remaining_fractions = (
            1 - meter.value / meter.maximum if meter.rising else meter.value / meter.maximum
            for meter in vital_meters
        )
        is_down = sheet.status != "ok"
        vigour = 0 if is_down else min(remaining_fractions, default=1)
        visible_meters, tags = tuple(meters.values()), _list_tags(game, sheet)
        return Card(sheet.id, sheet.name, sheet.status, is_down, vigour, visible_meters, tags)

    def get_card_cache_key(self, game: FreeformState, sheet: Sheet) -> object:
        return sheet, game.definition, game.is_player_view

    def find_stale_card_ids(
        self, before: FreeformState, after: FreeformState
    ) -> Collection[int] | None:
        if before.definition is not after.definition or before.rules is not after.rules:
            return None
        return list_changed_ids(before.characters, after.characters)

    def build_sheet_json(self, game: FreeformState, sheet: Sheet) -> dict[str, Any]:
        if game.is_concealed(sheet.id):
            blank_sheet = Sheet(id=0, name=sheet.name)
            health = get_health_level(game, sheet)
            return self.build_sheet_json(game, blank_sheet) | {"health": health}
        meters = {
            key: {"value": meter.value, "max": meter.maximum} for key, meter in sheet.meters.items()
        }
        if sheet.temporary:
            meters[TEMPORARY_KEY] = {"value": sheet.temporary, "max": sheet.temporary}
        values: dict[str, Any] = {"meters": meters, "stats": sheet.stats, "rolls": sheet.rolls}
        if game.definition.damage_types:
            values |= {key: list(getattr(sheet, key)) for key in RESPONSE_KEYS}
        if sheet.condition_immunities:
            values["condition_immune"] = list(sheet.condition_immunities)
        if game.definition.dying:
            saves = sheet.death_saves
            values["death_saves"] = {"successes": saves.successes, "failures": saves.failures}
        if game.definition.concentration:
            values["concentration"] = find_concentration(game, sheet.id)
        actions = {key: dict(iter_action_fields(action)) for key, action in sheet.actions.items()}
        return values | {"actions": actions}

    def list_sheet_details(self, game: FreeformState, sheet: Sheet) -> Sequence[tuple[str, str]]:
        if game.is_concealed(sheet.id):
            return ()
        stats = ", ".join(f"{format_key(key)} {value}" for key, value in sheet.stats.items())
        rolls = [(format_label(key), formula) for key, formula in sheet.rolls.items()]
        responses = [(key.capitalize(), ", ".join(getattr(sheet, key))) for key in RESPONSE_KEYS]
        actions = [
            (format_label(key), _format_action(action)) for key, action in sheet.actions.items()
        ]
        rows = (
            ("Temporary points", str(sheet.temporary or "")),
            *responses,
            ("Cannot be", ", ".join(sheet.condition_immunities)),
            ("Concentration", find_concentration(game, sheet.id) or ""),
            ("Stats", stats),
            ("Refills", ", ".join(_iter_refill_phrases(game, sheet))),
            *rolls,
            *actions,
        )
        return [row for row in rows if row[1]]

    def summarize_character(self, game: FreeformState, sheet: Sheet) -> str:
        sorted_stats = sorted(sheet.stats.items(), key=lambda stat: -stat[1])
        top_stats = [(key, value) for key, value in sorted_stats if key != game.definition.defence][
            :2
        ]
        facts = [f"{format_label(key)} {value}" for key, value in top_stats]
        return ", ".join((*facts, *_list_missing_key_tags(game, sheet)))

    def list_ongoing_effects(self, game: FreeformState, sheet: Sheet) -> Sequence[str]:
        if sheet.dead:
            return ()
        if game.is_concealed(sheet.id):
            tags = _build_concealed_card(game, sheet).tags
            statuses = [sheet.status] if sheet.down else []
            return (*statuses, *(tag for tag in tags if tag != "unhurt"))
        damaged_meters = (
            f"{meter.value}/{meter.maximum} {format_key(key)}"
            for key, meter in sheet.meters.items()
            if meter.value != (0 if _is_rising_meter(game, key) else meter.maximum)
            and not _is_refilled_resource(game, sheet, key)
        )
        return (
            *damaged_meters,
            *([sheet.status] if sheet.down else []),
            *list_condition_tags(sheet),
        )

    def build_turn_status(self, game: FreeformState) -> TurnStatus:
        turns = game.turns
        save_prompts = tuple(_iter_save_prompts(game))
        if not (turns.round or turns.order):
            return TurnStatus(prompt=save_prompts)
        return TurnStatus(
            round=turns.round or None,
            order=build_initiative_order(game),
            awaited_ids=() if turns.current is None else (turns.current,),
            prompt=(*_iter_prompt_lines(game), *save_prompts),
            choices=(("next turn", "next"),) if turns.round else (),
        )

    def iter_initiative_orders(
        self, games: Iterable[FreeformState]
    ) -> Iterable[tuple[InitiativeSlot, ...]]:
        return iter_initiative_orders(games)

    def find_fight_part(self, step: Step) -> FightPart | None:
        if isinstance(step.event, RoundBegan):
            return FightPart("round", step.event.number)
        is_exchange = isinstance(step.event, Attacked) and not step.before.game.turns.round
        return FightPart("exchange") if is_exchange else None

    def list_target_ids(self, step: Step) -> Collection[int]:
        event, command = step.event, step.command_event.command if step.command_event else None
        if isinstance(event, AttackEvent):
            return (event.target,)
        if isinstance(event, ActionUsed):
            return event.targets
        if isinstance(event, Contested):
            return (event.opponent,)
        if isinstance(event, Damaged | HitRevised):
            return (event.character_id,)
        if isinstance(command, Attack) and isinstance(event, Rolled):
            return command.targets
        if isinstance(command, Check) and command.against and event is not step.command_event:
            return (command.against[0],)
        return ()

    def find_prevented_damage(self, step: Step) -> DamageDealt | None:
        if not (isinstance(event := step.event, HitRevised) and event.prevented):
            return None
        return DamageDealt(event.by, event.character_id, event.prevented, "damage")


def _format_action(action: SheetAction) -> str:
    return "; ".join(
        f"{field} {format_cost(action) if field == 'cost' else text}"
        for field, text in iter_action_fields(action)
    )


def _build_concealed_card(game: FreeformState, sheet: Sheet) -> Card:
    """Return a card with no meters, whose first tag is the health level of a standing foe."""
    is_down, level = sheet.status != "ok", get_health_level(game, sheet)
    tags = (*([level] if level and not is_down else []), *list_condition_tags(sheet))
    vigour = 0 if is_down else _VIGOUR_BY_LEVEL[level]
    return Card(sheet.id, sheet.name, sheet.status, is_down, vigour, tags=tags)


def _list_missing_key_tags(game: FreeformState, sheet: Sheet) -> list[str]:
    """Return a tag such as `no HP` or `no AC` if `sheet` lacks what an attack on it needs."""
    definition = game.definition
    keys = [] if sheet.meters else [kind.key for kind in definition.meters if kind.downs][:1]
    if definition.name and definition.defence and not sheet.has_key(definition.defence):
        keys.append(definition.defence)
    return [f"no {format_key(key)}" for key in keys]


def _list_tags(game: FreeformState, sheet: Sheet) -> tuple[str, ...]:
    tags = _list_missing_key_tags(game, sheet)
    if sheet.temporary:
        tags.append(f"{sheet.temporary} {TEMPORARY_KEY}")
    if sheet.status == "down" and sheet.death_saves != DeathSaves():
        tags.append(f"death saves: {format_death_saves(sheet.death_saves)}")
    return (*tags, *list_condition_tags(sheet))


def _iter_save_prompts(game: FreeformState) -> Iterator[str]:
    current = game.characters.get(game.turns.current or 0)
    if current and is_dying(game, current) and current.id not in game.turns.death_savers:
        yield f"{current.name} is dying: `roll death-save --by {quote_name(current.name)}`"
    for sheet in game.characters.values() if game.definition.concentration else ():
        if sheet.concentration_dcs and (dc := find_pending_dc(game, sheet.id)):
            yield f"Concentration, DC {dc}: `roll concentration --by {quote_name(sheet.name)}`"


def _iter_refill_phrases(game: FreeformState, sheet: Sheet) -> Iterator[str]:
    """Yield a phrase such as `ki after a short rest` for each meter that has its own refill."""
    for key, meter in sheet.meters.items():
        if meter.recharge:
            yield f"{format_key(key)} on a d6 of {meter.recharge} or more"
        elif meter.refill and meter.refill != game.definition.resources_restored_by:
            yield f"{format_key(key)} {REFILL_PHRASES[meter.refill]}"


def _is_refilled_resource(game: FreeformState, sheet: Sheet, key: str) -> bool:
    """Return whether the meter is spent and refilled as a routine, which a recap leaves out."""
    return game.definition.is_resource(key) and get_refill(game, sheet, key) != "never"


def _is_rising_meter(game: FreeformState, key: str) -> bool:
    return game.definition.get_meter_kind(key).rising


def _iter_prompt_lines(game: FreeformState) -> Iterator[str]:
    turns, current_index = game.turns, game.turns.find_index(game.turns.current)
    if current_index is not None:
        next_actor_id, next_actor_text = find_next_actor(game), ""
        if next_actor_id is not None and next_actor_id != turns.current:
            next_actor_text = f" Then {game.characters[next_actor_id].name}."
        yield (
            f"Round {turns.round}: "
            f"{game.characters[turns.order[current_index].character_id].name}'s turn."
            f"{next_actor_text}"
        )
    if unrolled_names := [
        game.characters[character_id].name for character_id in game.list_awaiting_initiative()
    ]:
        yield f"Yet to roll `initiative`: {format_list(unrolled_names)}"
    elif not turns.round:
        yield "`initiative` begins round 1."


VIEW = FreeformView(SYSTEM)
