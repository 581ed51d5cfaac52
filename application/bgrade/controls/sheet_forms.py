"""The form of a B-Grade sheet, and the GM's buttons on one."""

from collections.abc import Iterator, Mapping

from msgspec.structs import replace

from rollbook.application.bgrade import penances, upkeep
from rollbook.application.commands.forms import (
    AvailableAction,
    Option,
    Question,
    build_key_options,
    build_trait_question,
    format_label,
)
from rollbook.domain.bgrade.model.content import NamedDefinition
from rollbook.domain.bgrade.model.sheet import CORE_STATS, DEFAULT_STAT_VALUE, STATS, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.model.traits import get_traits, list_known_skills
from rollbook.domain.bgrade.penance import describe_remaining_penance

_COVER_LABELS = {"0": "None", "3": "In a crowd", "5": "Half hidden", "7": "Mostly hidden"}
COVER_QUESTION = Question(
    "level", "Cover", [Option(*item) for item in _COVER_LABELS.items()], "choice"
)


def iter_sheet_questions(game: BGradeState, sheet: Sheet | None) -> Iterator[Question]:
    current_traits, content = get_traits(sheet) if sheet else {}, game.content

    def build_number_question(key: str, *, folded: bool = False) -> Question:
        question = build_trait_question(
            key,
            format_label(key),
            current_traits.get(key, ""),
            hint=f"Usually {DEFAULT_STAT_VALUE}",
        )
        return replace(question, kind="number", folded=folded)

    yield build_trait_question(
        "template",
        "Template",
        current_traits.get("template", ""),
        _build_definition_options(content.template),
    )
    yield from map(build_number_question, (*CORE_STATS, *(sheet.skills if sheet else ())))
    skills = build_key_options(list_known_skills(game))
    yield Question("traits", "More skills", skills, "pairs", optional=True, hint="Level")
    if sheet is None:
        weapons = [
            Option(key, f"{format_label(weapon.name)} (uses {format_label(weapon.skill)})")
            for key, weapon in content.weapon.items()
        ]
        yield build_trait_question("weapon", "Weapon", "", weapons, "The template's")
        yield build_trait_question(
            "armour", "Armour", "", _build_definition_options(content.armour), "The template's"
        )
    yield from (
        build_number_question(stat, folded=True) for stat in STATS if stat not in CORE_STATS
    )
    rare_questions = (
        build_trait_question(
            "caster",
            "Casts spells",
            current_traits.get("caster", ""),
            build_key_options(("yes", "no")),
            "As it is",
        ),
        build_trait_question(
            "hammer",
            "Hammer Time skill",
            current_traits.get("hammer", ""),
            (*skills, *build_key_options(["none"])),
        ),
        build_trait_question(
            "flaw", "Flaw", current_traits.get("flaw", ""), hint="Hammer Time always comes with one"
        ),
        build_trait_question("religion", "Religion", current_traits.get("religion", "")),
    )
    yield from (replace(question, folded=True) for question in rare_questions)


def iter_sheet_actions(game: BGradeState, sheet: Sheet) -> Iterator[AvailableAction]:
    name_value, content = {"name": sheet.name}, game.content
    carried = (*sheet.weapons, *filter(None, [sheet.armour]))
    gear = [*_build_definition_options(content.weapon), *_build_definition_options(content.armour)]
    equippable = [option for option in gear if option.value not in (sheet.ready, sheet.armour)]
    yield AvailableAction(
        upkeep.equip_item, "Equip", name_value, [Question("item", "With", equippable)]
    )
    yield AvailableAction(
        upkeep.unequip_item,
        "Unequip",
        name_value,
        [Question("item", "What", build_key_options(carried))],
    )
    if (sheet.armour_wear.shock or sheet.armour_wear.wounds) and not game.is_in_fight(sheet.id):
        yield AvailableAction(upkeep.repair_armour, "Repair the armour", name_value)


def iter_finish_penance_actions(game: BGradeState) -> Iterator[AvailableAction]:
    for sheet in game.characters.values():
        for lock in () if sheet.dead else sheet.locks:
            if penance := lock.penance:
                owed = describe_remaining_penance(game, penance)
                miracle = game.content.miracle[lock.miracle]
                is_due = not owed and penance.kind != "quest"
                yield AvailableAction(
                    penances.finish_penance,
                    f"Finish {sheet.name}'s {penance.kind}",
                    {"name": sheet.name, "miracle": miracle.key},
                    prompt=f"{sheet.name} has done penance for {miracle.name}" if is_due else "",
                    unavailable=owed and f"It needs {owed}",
                )


def _build_definition_options(definitions: Mapping[str, NamedDefinition]) -> list[Option]:
    return [Option(key, format_label(definition.name)) for key, definition in definitions.items()]
