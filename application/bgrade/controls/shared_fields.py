"""The questions for a spell, a miracle or a check, whether it is rolled immediately or declared."""

from collections.abc import Iterable, Iterator, Sequence
from typing import get_args

from rollbook.application.commands.forms import (
    Option,
    Question,
    build_key_options,
    build_name_options,
)
from rollbook.domain.bgrade.model.actions import FaithRelation
from rollbook.domain.bgrade.model.content import Power
from rollbook.domain.bgrade.model.sheet import CORE_STATS, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.rules.fights import is_foe
from rollbook.projections.bgrade.catalogue import describe_effects

BONUS_QUESTION = Question("bonus", "Bonus dice", kind="text", folded=True)

_TARGET_LABEL = "On"
_RITUAL_QUESTION = Question("ritual", "As a ritual (+2d)", folded=True)
_MIRACLE_QUESTIONS = (
    Question("congregation", "People praying too", hint="20 give +1d", folded=True),
    Question(
        "faith",
        "The recipient's faith",
        (Option("", "As on the sheets"), *build_key_options(get_args(FaithRelation))),
        folded=True,
    ),
)


def iter_available_attempts(
    game: BGradeState, sheet: Sheet, candidates: Iterable[Sheet]
) -> Iterator[tuple[str, tuple[Question, ...]]]:
    """Yield each of `cast`, `pray` and `check` that `sheet` can attempt, with its questions."""
    others = [other for other in candidates if other is not sheet and not other.dead]
    standing_foe_names = (
        other.name for other in others if is_foe(game, sheet, other) and not other.is_down
    )
    default_foe_name = next(standing_foe_names, "")
    targets = [
        Option(other.name, f"{other.name} ({other.status_text})" if other.is_down else other.name)
        for other in (*others, sheet)
    ]

    def build_power_option(power: Power, label: str) -> Option:
        """Build an option whose default target is a foe if `power` is offensive, else `sheet`."""
        return Option(
            power.key,
            label,
            about=power.text or f"At the least: {describe_effects(power.results[0])}",
            defaults={_TARGET_LABEL: (default_foe_name if power.offensive else sheet.name,)},
        )

    def build_power_questions(key: str, options: Sequence[Option]) -> tuple[Question, ...]:
        default_target = options[0].defaults[_TARGET_LABEL][0] if options else ""
        return (
            Question(key, options=options),
            Question("target", _TARGET_LABEL, targets, value=default_target, undecided=True),
            Question("target", "And also on", targets, "several", optional=True, folded=True),
        )

    if sheet.caster:
        spells = [build_power_option(spell, spell.name) for spell in game.content.spell.values()]
        yield "cast", (*build_power_questions("spell", spells), _RITUAL_QUESTION)
    if sheet.has_faith:
        miracles = [
            build_power_option(miracle, f"{miracle.name} (Focus {miracle.focus})")
            for miracle in game.content.miracle.values()
            if not sheet.find_lock(miracle.key)
        ]
        yield "pray", (*build_power_questions("miracle", miracles), *_MIRACLE_QUESTIONS)
    difficulty = Question("difficulty", hint="The height that a pair must beat")
    yield "check", (*build_pool_questions(sheet), difficulty)


def build_opponent_questions(rivals: Iterable[Sheet]) -> tuple[Question, ...]:
    return (
        Question("against", options=build_name_options(rivals)),
        Question("against", "Their stat", build_key_options(CORE_STATS), before=":", joins=True),
        Question("against", "Their skill", before="+", joins=True),
    )


def build_pool_questions(sheet: Sheet) -> tuple[Question, Question]:
    def build_option(key: str, level: int) -> Option:
        return Option(key, f"{key.replace('-', ' ').title()} {level}")

    stats = [
        build_option(stat, sheet.get_stat(stat))
        for stat in dict.fromkeys((*CORE_STATS, *sheet.stats))
    ]
    skills = [Option("", "None"), *(build_option(*skill) for skill in sheet.skills.items())]
    return Question("pool", "Stat", stats), Question(
        "pool", "Skill", skills, before="+", joins=True
    )
