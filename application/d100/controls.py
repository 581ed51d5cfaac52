"""The d100 game's buttons in the room."""

from collections.abc import Iterable, Iterator
from typing import cast

from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    AvailableAction,
    Option,
    Question,
    build_key_options,
    build_name_options,
    build_target_question,
    list_living_characters,
)
from rollbook.application.commands.users import User
from rollbook.application.d100 import attacks, checks, health, stats
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.allies import is_available_ally
from rollbook.domain.d100.attacks import Defence, Defend
from rollbook.domain.d100.sheet import FULL_HEALTH, POWERS, STATS, D100State, Sheet, Stat
from rollbook.projections.d100 import VIEW
from rollbook.projections.odds.game_odds import format_percent

_ORDINARY_STATS = [stat for stat in STATS if stat not in POWERS]
_STAT_DESCRIPTIONS = {
    "primary": "Primary power: attacks, defends, or heals if the GM says so",
    "secondary": "Secondary power",
    "action": "Action: attacks and deeds without a power",
    "reaction": "Reaction: stops an attack",
    "resistance": "Resistance: takes away from damage",
}
_BONUS_QUESTION = Question("bonus", "Bonus or penalty", kind="text", folded=True)
_DAMAGE_TYPE_QUESTION = Question("type", "Type of damage", hint="Like fire", folded=True)
_RESIST_QUESTION = Question("resist", "They roll Resistance against it")
_DEFENCE_QUESTIONS = (
    Question(
        "defend-with",
        "They defend with",
        (Option("", "The usual"), *build_key_options(POWERS), Option("none", "Nothing")),
        folded=True,
    ),
    Question("wait", "Wait for the defence to be chosen", folded=True),
)


def iter_character_actions(game: D100State, user: User, sheet: Sheet) -> Iterator[AvailableAction]:
    if sheet.scores:
        yield _build_assign_action(sheet)
    elif sheet.table_dice and not user.seat.is_gm:
        return
    elif not sheet.action:
        yield build_roll_stats_action(user, sheet)
    else:
        yield from _iter_defence_actions(game, sheet)
        yield from _iter_ally_defence_actions(game, sheet)
        if not sheet.unconscious:
            yield from _iter_conscious_actions(game, user, sheet)


def iter_gm_actions() -> Iterator[AvailableAction]:
    amount_questions = (Question("name", "Who"), Question("amount", optional=False))
    yield AvailableAction(
        health.hurt_characters,
        "Hurt by an amount",
        {},
        (*amount_questions, _RESIST_QUESTION, INTENT_QUESTION, _DAMAGE_TYPE_QUESTION),
    )
    yield AvailableAction(
        health.heal_characters,
        "Heal by an amount",
        {},
        (*amount_questions, INTENT_QUESTION, _DAMAGE_TYPE_QUESTION),
    )


def iter_roll_actions(roll: Rolled) -> Iterator[AvailableAction]:
    """Yield the GM's action that deals the total of `roll` as damage."""
    yield AvailableAction(
        health.hurt_characters,
        f"Hurt by this {roll.total}",
        {"from": str(roll.n)},
        (Question("name", "Who"), _RESIST_QUESTION, _DAMAGE_TYPE_QUESTION),
    )


def build_roll_stats_action(user: User, sheet: Sheet | None) -> AvailableAction:
    """Build the action that rolls stats. If `sheet` is None, it asks for a new character's name."""
    values: dict[str, str | bool] = {"witness": user.witness}
    questions = [Question("powers", "How many powers", options=build_key_options("012"), value="1")]
    if sheet:
        values["name"] = sheet.name
    else:
        values["new"] = True
        questions.insert(0, Question("name", "Your character's name", (), "text"))
    condition = f"with {user.witness} watching" if user.witness else "when a GM is in the room"
    prompt = f"Stats are rolled once, {condition}"
    unavailable = "" if user.witness else "Once a GM is in the room"
    label = "Roll stats" if sheet else "Roll up a character"
    return AvailableAction(
        stats.roll_stats, label, values, questions, prompt, unavailable=unavailable
    )


def _build_assign_action(sheet: Sheet) -> AvailableAction:
    powers = POWERS[: len(sheet.scores) - len(_ORDINARY_STATS)]
    scores = build_key_options(map(str, dict.fromkeys(sheet.scores)))
    questions = [
        Question(
            "stats",
            _STAT_DESCRIPTIONS[stat],
            scores,
            value=str(score),
            before=f"{stat}=",
            group="scores",
        )
        for stat, score in zip((*powers, *_ORDINARY_STATS), sheet.scores, strict=True)
    ]
    questions += [
        Question("stats", f"Name of the {power} power", before=f"{power}-power=", optional=True)
        for power in powers
    ]
    prompt = f"Share out {sheet.name}'s scores"
    return AvailableAction(stats.assign_stats, "Assign", {"name": sheet.name}, questions, prompt)


def _iter_defence_actions(game: D100State, sheet: Sheet) -> Iterator[AvailableAction]:
    if not any(pending_attack.target == sheet.id for pending_attack in game.pending_attacks):
        return
    pending_attack = game.get_pending_attack(sheet.id)
    prompt = (
        f"{game.get_character(pending_attack.by).name} attacks {sheet.name} with "
        f"{pending_attack.total}"
    )
    defences = _build_stat_options(sheet, ("reaction", *POWERS)) if sheet.status == "ok" else []
    for defence in (*defences, Option("none", "Take the blow")):
        chance = VIEW.odds.compute_command_chance(
            game, Defend(sheet.id, pending_attack.n, cast(Defence, defence.value))
        )
        hint = "" if defence.value == "none" else f"{format_percent(chance or 0)} to stop it"
        values = {"name": sheet.name, "with": defence.value}
        yield AvailableAction(
            attacks.defend_against_attack,
            defence.label,
            values,
            prompt=prompt,
            answers=pending_attack.n,
            hint=hint,
        )


def _iter_ally_defence_actions(game: D100State, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield the actions by which `sheet` defends an ally.

    These actions have no prompt, since play does not wait for an ally.
    """
    for target_id in dict.fromkeys(
        pending_attack.target for pending_attack in game.pending_attacks
    ):
        pending_attack, target = game.get_pending_attack(target_id), game.get_character(target_id)
        if is_available_ally(game, sheet, pending_attack):
            defences = (
                *_build_stat_options(sheet, ("reaction", *POWERS)),
                Option("none", "Take the blow"),
            )
            yield AvailableAction(
                attacks.defend_against_attack,
                f"Defend {target.name}",
                {"name": target.name, "by": sheet.name},
                (Question("with", options=defences), _BONUS_QUESTION),
                answers=pending_attack.n,
                hint=(
                    f"Face {game.get_character(pending_attack.by).name}'s {pending_attack.total} "
                    "in their place"
                ),
            )


def _iter_conscious_actions(game: D100State, user: User, sheet: Sheet) -> Iterator[AvailableAction]:
    others = [
        other for other in list_living_characters(game) if other is not sheet and other.action
    ]
    name_value = {"name": sheet.name}
    means = Question("with", options=_build_stat_options(sheet, ("action", *POWERS)))
    target = build_target_question("target", game, sheet, others)
    allies = (
        Option("", "Nobody"),
        *build_name_options(other for other in others if other.status == "ok"),
    )
    ally = Question("defended-by", "Who steps in", allies, folded=True)
    yield AvailableAction(
        attacks.make_attack,
        "Attack",
        name_value,
        (
            target,
            means,
            INTENT_QUESTION,
            _BONUS_QUESTION,
            _DAMAGE_TYPE_QUESTION,
            *_DEFENCE_QUESTIONS,
            ally,
        ),
    )

    stat = Question("stat", options=_build_stat_options(sheet, _list_rollable_stats(sheet)))
    total_question = Question("target", "Total to reach")
    yield AvailableAction(
        checks.roll_check,
        "Check",
        name_value,
        (stat, total_question, _BONUS_QUESTION, INTENT_QUESTION),
    )

    opponent_options = [
        Option(f"{rival.name}:{key}", f"{rival.name}'s {_get_stat_name(rival, key)}")
        for rival in others
        if (rival.npc or user.seat.is_gm) and not (rival.table_dice or rival.unconscious)
        for key in _list_rollable_stats(rival)
    ]
    against = Question("against", options=opponent_options)
    yield AvailableAction(
        checks.roll_check, "Contest", name_value, (stat, against, _BONUS_QUESTION, INTENT_QUESTION)
    )

    patients = build_name_options(
        sorted((sheet, *others), key=lambda patient: (patient.npc, patient.health))
    )
    if powers := _build_stat_options(sheet, health.list_player_healing_powers(game, sheet)):
        questions = (
            Question("name", "Who", patients),
            Question("with", options=powers),
            _BONUS_QUESTION,
            _DAMAGE_TYPE_QUESTION,
        )
        yield AvailableAction(health.heal_characters, "Heal", {"by": sheet.name}, questions)
    elif sheet.primary and not user.seat.is_gm and _is_any_hero_hurt(game):
        reason = "If the GM marks a power as healing"
        yield AvailableAction(
            health.heal_characters, "Heal", {"by": sheet.name}, unavailable=reason
        )


def _list_rollable_stats(sheet: Sheet) -> list[Stat]:
    return [
        stat
        for stat in (*_ORDINARY_STATS, *POWERS)
        if sheet.get_stat(stat) and not (stat == "reaction" and sheet.status == "dying")
    ]


def _is_any_hero_hurt(game: D100State) -> bool:
    return any(
        sheet.health < FULL_HEALTH and not sheet.npc for sheet in list_living_characters(game)
    )


def _get_stat_name(sheet: Sheet, stat: Stat) -> str:
    return sheet.get_power_name(stat) or stat.capitalize()


def _build_stat_options(sheet: Sheet, stat_keys: Iterable[Stat]) -> list[Option]:
    return [
        Option(stat, f"{_get_stat_name(sheet, stat)} {sheet.get_stat(stat)}")
        for stat in stat_keys
        if sheet.get_stat(stat)
    ]
