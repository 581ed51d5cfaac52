"""The form of a d100 sheet, and the buttons that name a power or let it heal."""

from collections.abc import Iterator

from msgspec.structs import replace

from rollbook.application.commands.forms import (
    AvailableAction,
    Question,
    build_key_options,
    build_trait_question,
)
from rollbook.application.d100 import stats
from rollbook.domain.d100 import SYSTEM
from rollbook.domain.d100.sheet import POWERS, STATS, Sheet
from rollbook.domain.d100.stats import POWERS_BY_HEALS_VALUE


def iter_sheet_questions(sheet: Sheet | None) -> Iterator[Question]:
    current_traits = SYSTEM.get_traits(sheet) if sheet else {}
    for stat in sorted(STATS, key=lambda stat: stat in POWERS):
        label = f"{stat.capitalize()} power" if stat in POWERS else stat.capitalize()
        score = build_trait_question(stat, label, current_traits.get(stat, ""), hint="1 to 20")
        yield replace(score, kind="number", folded=stat == "secondary")
        if stat in POWERS:
            key = f"{stat}-power"
            name = build_trait_question(
                key, f"Name of the {stat} power", current_traits.get(key, "")
            )
            yield replace(name, folded=stat == "secondary")
    yield build_trait_question(
        "heals",
        "Which powers heal",
        current_traits.get("heals", "none"),
        build_key_options(POWERS_BY_HEALS_VALUE),
    )


def iter_name_power_actions(sheet: Sheet) -> Iterator[AvailableAction]:
    for power in POWERS:
        if sheet.get_stat(power) and not sheet.get_power_name(power):
            name = Question("stats", "Its name", before=f"{power}-power=")
            yield AvailableAction(
                stats.assign_stats, f"Name the {power} power", {"name": sheet.name}, [name]
            )


def iter_healing_edits(sheet: Sheet) -> Iterator[tuple[str, str]]:
    for power in POWERS:
        if sheet.get_stat(power) and power not in sheet.heals:
            name = sheet.get_power_name(power) or f"the {power} power"
            yield f"Let {name} heal", f"heals={'both' if sheet.heals else power}"
