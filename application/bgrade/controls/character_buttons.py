"""B-Grade's buttons for a character outside a fight, and the GM's for damage and healing."""

from collections.abc import Iterator

from rollbook.application.bgrade import attempts, penances, upkeep
from rollbook.application.bgrade.controls.shared_fields import (
    BONUS_QUESTION,
    build_opponent_questions,
    build_pool_questions,
    iter_available_attempts,
)
from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    AvailableAction,
    Option,
    Question,
    build_name_options,
    format_label,
    list_living_characters,
    require_any_answer,
)
from rollbook.application.commands.users import User
from rollbook.domain.bgrade.model.sheet import PenanceKind, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.penance import PENANCE_MINUTES, list_penance_kinds
from rollbook.domain.core.clock import format_duration

_ACTIONS_BY_VERB = {
    "cast": attempts.cast_spell,
    "pray": attempts.pray_for_miracle,
    "check": attempts.roll_check,
}
_OUT_OF_FIGHT_QUESTIONS = {
    "cast": [
        Question("calm", "Under no pressure (+1d)", folded=True),
        Question("resisted", "The target actively resists", folded=True),
    ],
    "pray": [Question("denounced", "The target denounces it", folded=True)],
}
_ACTIVE_STATUSES = ("ok", "defeated")
"""The statuses with which a character can act outside a fight."""
_PENANCE_TEXT_QUESTION = Question("text", "What it consists of")


def iter_out_of_fight_actions(
    game: BGradeState, user: User, sheet: Sheet
) -> Iterator[AvailableAction]:
    if user.seat.is_gm or not sheet.table_dice:
        yield from _iter_roll_actions(game, user, sheet)
    yield from _iter_penance_actions(game, sheet)


def iter_gm_actions(game: BGradeState) -> Iterator[AvailableAction]:
    amount_questions = (
        Question("name", "Who"),
        *require_any_answer((Question("shock"), Question("wounds"))),
        INTENT_QUESTION,
    )
    effect_questions = (
        Question("knockdown", "Knocked down", folded=True, alternative=True),
        Question("knockout", "Knocked out for so many rounds", folded=True, alternative=True),
        Question("ignore-armour", "Past any armour", folded=True),
    )
    yield AvailableAction(
        upkeep.hurt_characters, "Hurt", questions=(*amount_questions, *effect_questions)
    )
    yield AvailableAction(upkeep.heal_characters, "Heal", questions=amount_questions)


def _iter_roll_actions(game: BGradeState, user: User, sheet: Sheet) -> Iterator[AvailableAction]:
    name_value = {"name": sheet.name}
    patients = [
        other
        for other in list_living_characters(game)
        if other.unassessed and not game.is_in_fight(other.id)
    ]
    if sheet.status in _ACTIVE_STATUSES:
        for verb, questions in iter_available_attempts(game, sheet, _list_foes_first(game, sheet)):
            yield AvailableAction(
                _ACTIONS_BY_VERB[verb],
                format_label(verb),
                name_value,
                (
                    *questions,
                    *_OUT_OF_FIGHT_QUESTIONS.get(verb, ()),
                    BONUS_QUESTION,
                    INTENT_QUESTION,
                ),
            )
        yield AvailableAction(
            attempts.roll_check, "Contest", name_value, _build_contest_questions(game, user, sheet)
        )
        patient = Question("name", "Patient", build_name_options(patients))
        yield AvailableAction(
            attempts.treat_wound, "First aid", {"by": sheet.name}, [patient, BONUS_QUESTION]
        )
    if sheet in patients:
        yield AvailableAction(attempts.treat_wound, "Shake off the wound", name_value)


def _list_foes_first(game: BGradeState, sheet: Sheet) -> list[Sheet]:
    return sorted(list_living_characters(game), key=lambda other: other.npc == sheet.npc)


def _build_contest_questions(game: BGradeState, user: User, sheet: Sheet) -> tuple[Question, ...]:
    rivals = (
        other
        for other in list_living_characters(game)
        if other is not sheet
        and other.status in _ACTIVE_STATUSES
        and not other.table_dice
        and (other.npc or user.seat.is_gm)
    )
    return (*build_pool_questions(sheet), *build_opponent_questions(rivals), INTENT_QUESTION)


def _iter_penance_actions(game: BGradeState, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield an action for each locked miracle, to begin its penance or to change the kind."""
    for lock in sheet.locks:
        miracle = game.content.miracle[lock.miracle]
        kinds = [
            Option(kind, f"{format_label(kind)} ({_describe_penance_duration(kind)})")
            for kind in list_penance_kinds(miracle.focus)
            if not (lock.penance and lock.penance.kind == kind)
        ]
        yield AvailableAction(
            penances.start_penance,
            f"{'Change the penance' if lock.penance else 'Penance'} for {miracle.name}",
            {"name": sheet.name, "miracle": miracle.key},
            [Question("kind", options=kinds), _PENANCE_TEXT_QUESTION],
            hint=f"Time spent on the {lock.penance.kind} is lost" if lock.penance else "",
        )


def _describe_penance_duration(kind: PenanceKind) -> str:
    if kind == "prayer":
        return "a night's rest"
    return format_duration(PENANCE_MINUTES[kind]) if kind != "quest" else "until the GM ends it"
