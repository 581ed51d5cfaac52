"""The `View` of the d100 game: its cards, its sheets, and who must defend."""

from collections.abc import Collection, Sequence
from typing import Any

from rollbook.domain.core.character_map import list_changed_ids
from rollbook.domain.core.names import format_list
from rollbook.domain.d100 import SYSTEM
from rollbook.domain.d100.allies import SteppedIn, list_available_allies
from rollbook.domain.d100.attacks import Attacked
from rollbook.domain.d100.rolls import needs_exertion_roll
from rollbook.domain.d100.sheet import (
    FULL_HEALTH,
    STATS,
    UNCONSCIOUS_HEALTH,
    D100State,
    RolledAttack,
    Sheet,
)
from rollbook.domain.step import Step
from rollbook.projections.d100.narration import NARRATOR
from rollbook.projections.d100.targets import list_event_target_ids
from rollbook.projections.text.english import quote_name
from rollbook.projections.text.possessions import list_condition_tags
from rollbook.projections.view import Card, FightPart, Meter, StepIn, TurnStatus, View
lazy from rollbook.projections.d100.odds import ODDS
lazy from rollbook.projections.odds.game_odds import Odds


class D100View(View[Sheet, D100State]):
    narrator = NARRATOR

    @property
    def odds(self) -> Odds[D100State]:
        return ODDS

    def build_card(self, game: D100State, sheet: Sheet) -> Card:
        is_down = sheet.dead or sheet.unconscious
        vigour = (sheet.health - UNCONSCIOUS_HEALTH) / (FULL_HEALTH - UNCONSCIOUS_HEALTH)
        health = Meter("Health", sheet.health, FULL_HEALTH, f"{sheet.health}/{FULL_HEALTH}")
        tags = (*_list_state_tags(game, sheet), *list_condition_tags(sheet))
        return Card(
            sheet.id, sheet.name, sheet.status, is_down, 0 if is_down else vigour, (health,), tags
        )

    def build_sheet_json(self, game: D100State, sheet: Sheet) -> dict[str, Any]:
        return {
            "health": sheet.health,
            **{stat: sheet.get_stat(stat) for stat in STATS},
            "primary_power": sheet.primary_power or None,
            "secondary_power": sheet.secondary_power or None,
            "scores": list(sheet.scores),
            "witness": sheet.witness or None,
            "bleeding": _is_bleeding(sheet),
            "must_exert": not (sheet.dead or sheet.unconscious)
            and needs_exertion_roll(game, sheet),
            "suffered": list(sheet.suffered),
            "heals": list(sheet.heals),
        }

    def list_sheet_details(self, game: D100State, sheet: Sheet) -> Sequence[tuple[str, str]]:
        rows = [
            (stat.capitalize(), f"{sheet.get_stat(stat)}  {sheet.get_power_name(stat)}")
            for stat in STATS
            if sheet.get_stat(stat)
        ]
        if sheet.heals:
            powers = [sheet.get_power_name(power) or f"{power} power" for power in sheet.heals]
            rows.append(("Heals with", format_list(powers)))
        if sheet.scores:
            rows.append(("To assign", ", ".join(map(str, sheet.scores))))
        if sheet.witness:
            rows.append(("Stats", f"rolled before {sheet.witness}"))
        elif sheet.action:
            rows.append(("Stats", "ready-made, not rolled here"))
        if sheet.suffered:
            rows.append(("Suffered", ", ".join(sheet.suffered)))
        return rows

    def get_card_cache_key(self, game: D100State, sheet: Sheet) -> object:
        return sheet, game.rules

    def find_stale_card_ids(self, before: D100State, after: D100State) -> Collection[int] | None:
        return (
            list_changed_ids(before.characters, after.characters)
            if before.rules == after.rules
            else None
        )

    def summarize_character(self, game: D100State, sheet: Sheet) -> str:
        return format_list(
            [name for stat in STATS if (name := sheet.get_power_name(stat))] or ["No powers"]
        )

    def list_ongoing_effects(self, game: D100State, sheet: Sheet) -> Sequence[str]:
        if sheet.dead:
            return ()
        health_tags = [f"{sheet.health} Health"] if sheet.health < FULL_HEALTH else []
        status_tags = [sheet.status] if sheet.status != "ok" else []
        return (
            *health_tags,
            *status_tags,
            *_list_state_tags(game, sheet),
            *list_condition_tags(sheet),
        )

    def list_impairments(self, game: D100State, sheet: Sheet) -> Sequence[str]:
        is_conscious = not (sheet.dead or sheet.unconscious)
        return ("bleeding",) if is_conscious and _is_bleeding(sheet) else ()

    def build_turn_status(self, game: D100State) -> TurnStatus:
        if not game.pending_attacks:
            return TurnStatus()
        first_attack = game.pending_attacks[0]
        names_by_id = {
            character_id: game.characters[character_id].name
            for character_id in (first_attack.by, first_attack.target)
        }
        options = _list_defences(game.characters[first_attack.target])
        return TurnStatus(
            awaited_ids=tuple(dict.fromkeys(attack.target for attack in game.pending_attacks)),
            prompt=tuple(_format_defence_prompt(game, attack) for attack in game.pending_attacks),
            pending={
                "n": first_attack.n,
                "who": names_by_id[first_attack.target],
                "against": names_by_id[first_attack.by],
                "total": first_attack.total,
                "options": options,
            },
            choices=tuple(
                (option, f"defend {quote_name(names_by_id[first_attack.target])} --with {option}")
                for option in options
            ),
        )

    def find_fight_part(self, step: Step) -> FightPart | None:
        return FightPart("exchange") if isinstance(step.event, Attacked) else None

    def list_target_ids(self, step: Step) -> Collection[int]:
        return list_event_target_ids(step)

    def find_step_in(self, step: Step) -> StepIn | None:
        event = step.event
        return (
            StepIn(event.character_id, event.target, event.by)
            if isinstance(event, SteppedIn)
            else None
        )


def _is_bleeding(sheet: Sheet) -> bool:
    return sheet.status == "dying" and sheet.bleeding_since is not None


def _list_state_tags(game: D100State, sheet: Sheet) -> list[str]:
    if sheet.dead or sheet.unconscious:
        return []
    if not sheet.action:
        scores = format_list([str(score) for score in sheet.scores])
        return [f"has {scores} to assign" if scores else "no stats yet"]
    tags = []
    if _is_bleeding(sheet):
        tags.append("bleeding")
    if needs_exertion_roll(game, sheet):
        tags.append("needs 60 to act")
    return tags


def _format_defence_prompt(game: D100State, pending_attack: RolledAttack) -> str:
    target = game.characters[pending_attack.target]
    attack_text = f"{game.characters[pending_attack.by].name}'s {pending_attack.total}"
    if target.unconscious and (allies := list_available_allies(game, pending_attack)):
        ally_names = format_list([ally.name for ally in allies], "or")
        return f"{target.name} is unconscious, and takes {attack_text} unless {ally_names} steps in"
    return f"{target.name}, defend against {attack_text}: {' | '.join(_list_defences(target))}"


def _list_defences(sheet: Sheet) -> list[str]:
    if sheet.status != "ok":
        return ["none"]
    return ["reaction", *(stat for stat in STATS[:2] if sheet.get_stat(stat)), "none"]


VIEW = D100View(SYSTEM)
