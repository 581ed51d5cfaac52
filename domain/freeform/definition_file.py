"""Reading a game's definition from the tables of a TOML file."""

import re
from collections.abc import Mapping
from typing import cast, get_args

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.clock import REST_MINUTES, RestKind
from rollbook.domain.definition_table import DefinitionTable
from rollbook.domain.dice import parse_formula
from rollbook.domain.freeform.definition import (
    Band,
    ConcentrationRules,
    CriticalDamage,
    Definition,
    DyingRules,
    MeterKind,
)
from rollbook.domain.freeform.rolls.outcomes import CheckDice
from rollbook.domain.freeform.values.keys import validate_key

MAX_ENTRIES = 50

_DEFAULT = Definition()
_TABLE_NAMES = (
    *("name", "meter", "check", "band", "attack", "initiative"),
    *("damage", "resources", "dying", "concentration", "foes", "rest"),
)
_BAND_KEYS = (
    *("from", "to", "natural", "top-faces", "met", "share", "number-below"),
    *("name", "attacks-only", "success", "damage"),
)


class _Table(DefinitionTable):
    def resolve_key_alias(self, key: str) -> str:
        return {"meters": "meter", "bands": "band", "defense": "defence"}.get(key, key)

    def list_entries(self, key: str, keys: tuple[str, ...]) -> list[tuple[str, _Table]]:
        """Return the subtables of `key`, each with its name as written in the file."""
        section = self.get_subtable(key)
        if len(section.values) > MAX_ENTRIES:
            raise section.build_error(f"A game has at most {MAX_ENTRIES} of these.")
        return [
            (section.original_keys[name], section.get_subtable(name, keys))
            for name in section.values
        ]

    def get_optional_integer(self, key: str) -> int | None:
        return self.get_integer(key, -limits.MAX_INTEGER) if key in self.values else None

    def get_optional_boolean(self, key: str) -> bool | None:
        return self.get_boolean(key) if key in self.values else None

    def get_stat_key(self, key: str, default: str = "") -> str:
        """Return the normalized stat name at `key`, or `default` if `key` is absent."""
        text = names.make_key(self.get_text(key)) if key in self.values else default
        return text and self.parse_with(validate_key, text)

    def get_rest_kind(self, key: str) -> RestKind | None:
        return cast(RestKind, self.get_choice(key, REST_MINUTES)) if key in self.values else None

    def get_words(self, key: str) -> tuple[str, ...]:
        """Return the list at `key`, whose items must each be one word."""
        words = self.values.get(key, [])
        if not isinstance(words, list) or not all(
            isinstance(word, str) and word.isalpha() for word in words
        ):
            raise self.build_error(f'{key} must be a list of single words, like ["fire", "cold"].')
        return tuple(self.parse_with(validate_key, names.make_key(word)) for word in words)

    def get_notation(self, key: str, default: str = "", *, prefix: str = "") -> str:
        """Return the notation at `key`, which must be a valid formula with `prefix` prepended."""
        text = self.get_text(key).lower() if key in self.values else default
        if text:
            self.parse_with(parse_formula, prefix + text)
        return text


def parse_definition(document: Mapping[str, object]) -> Definition:
    root = _Table("", document, _TABLE_NAMES)
    if not root.values:
        raise root.build_error(
            "It defines nothing. Begin with a table such as [meter.hp] or [check]."
        )
    meters = root.list_entries("meter", ("downs", "rising", "restored-by"))
    check = root.get_subtable(
        "check", ("roll", "under", "pool", "empty-pool", "save-stats", "stats")
    )
    initiative = root.get_subtable(
        "initiative", ("roll", "stat", "lowest-first", "turns-when-down", "surprise")
    )
    attack = root.get_subtable("attack", ("defence", "reactions"))
    damage = root.get_subtable("damage", ("types", "temporary-points"))
    resources = root.get_subtable("resources", ("restored-by",))
    _validate_check_table(check)
    bands = root.list_entries("band", _BAND_KEYS)
    definition = Definition(
        name=root.get_text("name")
        and root.parse_with(limits.normalize_name, root.get_text("name")),
        meters=tuple(_parse_meter_kind(*entry) for entry in meters) or _DEFAULT.meters,
        check=check.get_notation("roll") or _DEFAULT.check,
        pool=check.get_notation("pool", prefix="9"),
        empty_pool=check.get_notation("empty-pool"),
        under=check.get_boolean("under"),
        bands=tuple(_parse_band(*entry) for entry in bands),
        defence=attack.get_stat_key("defence", _DEFAULT.defence),
        initiative=initiative.get_notation("roll") or _DEFAULT.initiative,
        initiative_stat=initiative.get_stat_key("stat"),
        lowest_first=initiative.get_boolean("lowest-first"),
        turns_when_down=initiative.get_boolean("turns-when-down"),
        damage_types=damage.get_words("types"),
        temporary_points=damage.get_boolean("temporary-points"),
        resources_restored_by=resources.get_rest_kind("restored-by"),
        save_stats=check.get_boolean("save-stats"),
        reactions=attack.get_boolean("reactions"),
        surprise=initiative.get_boolean("surprise"),
        dying=_parse_dying(root) if "dying" in root.values else None,
        concentration=_parse_concentration(root) if "concentration" in root.values else None,
        stats=check.get_words("stats"),
        conceals_foes=root.get_subtable("foes", ("concealed",)).get_boolean("concealed"),
        short_rest_minutes=_parse_short_rest_minutes(root),
    )
    for index, (_, table) in enumerate(bands):
        _check_band_is_reachable(definition, index, table)
    return definition


def _check_band_is_reachable(definition: Definition, index: int, table: _Table) -> None:
    band, dice = definition.bands[index], CheckDice.from_definition(definition)
    if band.natural and dice and (dice.kept_count != 1 or max(band.natural) > dice.sides):
        raise table.build_error(
            f"natural is the face of a single d{dice.sides}, so no check of this game fits. "
            "For a total, use from and to."
        )
    for earlier in definition.bands[:index]:
        if _is_band_shadowed(earlier, band):
            raise table.build_error(
                f"No roll can reach this band, since {limits.quote_input(earlier.name)} is before "
                "it and matches the same rolls. Put the narrower band first."
            )


def _is_band_shadowed(earlier: Band, band: Band) -> bool:
    """Return whether `earlier` tests only a range of totals, which contains the range of `band`."""
    range_only = Band(earlier.name, earlier.min_total, earlier.max_total)
    if not band.is_absolute or replace(earlier, success=None, damage=None) != range_only:
        return False
    covers_minimum = earlier.min_total is None or (
        band.min_total is not None and earlier.min_total <= band.min_total
    )
    covers_maximum = earlier.max_total is None or (
        band.max_total is not None and earlier.max_total >= band.max_total
    )
    return covers_minimum and covers_maximum


def _validate_check_table(check: _Table) -> None:
    roll, pool = check.get_text("roll").lower(), check.get_text("pool")
    if pool and (roll or check.get_boolean("under")):
        raise check.build_error(
            "pool cannot be combined with roll or under. Give one or the other."
        )
    if pool and not re.match(r"[dD]", pool):
        raise check.build_error(
            'The stat is the number of dice, so begin pool with the die: "d6kh1".'
        )
    if check.get_boolean("under") and (not roll or "@stat" in roll):
        raise check.build_error('To roll under a stat, give the dice alone: roll = "1d100".')
    if roll and not check.get_boolean("under") and "@stat" not in roll:
        raise check.build_error(
            'Say where the stat goes, as in roll = "2d6+@stat", or add under = true.'
        )


def _parse_meter_kind(name: str, table: _Table) -> MeterKind:
    return MeterKind(
        table.parse_with(validate_key, names.make_key(name)),
        table.get_boolean("downs"),
        table.get_boolean("rising"),
        table.get_rest_kind("restored-by"),
    )


def _parse_short_rest_minutes(root: _Table) -> int:
    table = root.get_subtable("rest", ("short-minutes",))
    if (minutes := table.get_integer("short-minutes", 1)) >= REST_MINUTES["night"]:
        raise table.build_error(
            f"short-minutes must be less than a night's {REST_MINUTES['night']}, not {minutes}."
        )
    return minutes


def _parse_dying(root: _Table) -> DyingRules:
    required_keys = ("roll", "target", "count")
    table = root.get_subtable(
        "dying", (*required_keys, "revives-on", "fails-twice-on", "massive-damage")
    )
    for key in required_keys:
        table.require_key(key)
    if not table.parse_with(parse_formula, table.get_text("roll")).has_dice:
        raise table.build_error('roll has no dice. Write some, like "1d20".')
    return DyingRules(
        table.get_notation("roll"),
        table.get_integer("target", 1),
        table.get_integer("count", 1),
        table.get_integer("revives-on", 1),
        table.get_integer("fails-twice-on", 1),
        table.get_boolean("massive-damage"),
    )


def _parse_concentration(root: _Table) -> ConcentrationRules:
    table = root.get_subtable("concentration", ("save", "minimum-dc"))
    table.require_key("save")
    return ConcentrationRules(table.get_stat_key("save"), table.get_integer("minimum-dc"))


def _parse_band(name: str, table: _Table) -> Band:
    faces = table.values.get("natural", [])
    damage = (
        table.get_choice("damage", get_args(CriticalDamage)) if "damage" in table.values else None
    )
    band = Band(
        table.parse_with(limits.normalize_name, table.get_text("name"))
        if table.get_text("name")
        else name,
        min_total=table.get_optional_integer("from"),
        max_total=table.get_optional_integer("to"),
        natural=tuple(
            table.parse_with(
                lambda text: limits.parse_integer(text, "natural", 1, limits.MAX_SIDES), str(face)
            )
            for face in (faces if isinstance(faces, list) else [faces])
        ),
        top_faces=table.get_integer("top-faces", 1),
        met=table.get_optional_boolean("met"),
        share=table.get_integer("share", 1),
        attacks_only=table.get_boolean("attacks-only"),
        success=table.get_optional_boolean("success"),
        damage=cast(CriticalDamage | None, damage),
        goal_below=table.get_integer("number-below", 1),
    )
    if (
        band.min_total is not None
        and band.max_total is not None
        and band.min_total > band.max_total
    ):
        raise table.build_error("from is greater than to, so no total fits. Swap them.")
    return band
