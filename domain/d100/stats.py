"""Stats: rolled once in the presence of a GM and then assigned, or given on a ready-made sheet."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, Event, GameEvent, RollingCommand
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.d100.house_rules import STAT_DICE
from rollbook.domain.d100.rolls import is_roll_for
from rollbook.domain.d100.sheet import POWERS, STATS, D100State, Power, Sheet
from rollbook.domain.decision import Decision
from rollbook.domain.dice import DiceSpec
from rollbook.domain.rules.characters import CharacterAdded, TraitPairs, create_sheet
from rollbook.domain.system import Rules, Traits

_NON_POWER_STATS = tuple(stat for stat in STATS if stat not in POWERS)
TRAIT_KEYS = (*STATS, "primary-power", "secondary-power", "heals")
POWERS_BY_HEALS_VALUE: dict[str, tuple[Power, ...]] = {
    "primary": ("primary",),
    "secondary": ("secondary",),
    "both": POWERS,
    "none": (),
}
"""For each value of the trait `heals`, the powers that it marks as healing powers."""


class RollStats(RollingCommand, frozen=True, tag="character-roll"):
    """Roll stats for `character_id`.

    If `character_id` is None, first add a character with `name` and `traits`.
    """

    powers: int
    witness: str
    character_id: int | None = field(default=None, name="who")
    name: str = ""
    traits: TraitPairs = ()

    @property
    def actor_id(self) -> int | None:
        return self.character_id

    def should_attach_intent(self, event: Event) -> bool:
        return is_roll_for(event, "stats")


class AssignStats(Command, frozen=True, tag="character-assign"):
    character_id: int = field(name="who")
    traits: TraitPairs

    @property
    def actor_id(self) -> int:
        return self.character_id


class ScoresKept(CharacterGameEvent, frozen=True, tag="scores-kept"):
    scores: tuple[int, ...]
    witness: str

    def apply(self, game: D100State) -> D100State:
        return game.amend_sheet(self.character_id, scores=self.scores, witness=self.witness)


class StatsAssigned(GameEvent, frozen=True, tag="stats-assigned"):
    sheet: Sheet

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.sheet.id,)

    def apply(self, game: D100State) -> D100State:
        return game.with_sheet(self.sheet)


def roll_stats(decision: Decision[D100State], command: RollStats) -> None:
    limits.parse_integer(command.powers, Flag("--powers", "The number of powers"), 0, len(POWERS))
    stat_count = len(_NON_POWER_STATS) + command.powers
    witness = limits.normalize_name(command.witness, "The witness's name")
    if command.character_id is None:
        sheet = create_sheet(decision, command.name, command.traits)
        decision.emit(CharacterAdded(sheet))
    else:
        sheet = decision.game.get_character(command.character_id)
    if sheet.action or sheet.scores:
        raise Refused(f"{sheet.name} already has scores, and stats are rolled only once.")
    if sheet.npc and command.words:
        raise Refused(
            f"{sheet.name} is the GM's character.",
            Hint(t"Drop {Flag('--words')}.", form="Roll without words."),
        )
    dice_count = 6 if STAT_DICE.get_value(decision.game) == "six" else stat_count + 1
    roll = decision.roll(
        sheet, "stats", [DiceSpec(dice_count, 20, keep=stat_count)], has_total=False
    )
    kept_scores = tuple(sorted(roll.faces, reverse=True)[:stat_count])
    decision.emit(ScoresKept(sheet.id, kept_scores, witness), roll)


def assign_stats(decision: Decision[D100State], command: AssignStats) -> None:
    old_sheet = decision.game.get_character(command.character_id)
    if not old_sheet.scores:
        message = f"{old_sheet.name} has no rolled scores to assign."
        if old_sheet.action:
            raise Refused(f"{message} They are already assigned.")
        raise Refused(
            message, Hint(t"Use {CommandLine('character roll')} first.", form="Roll them first.")
        )
    if any(names.make_key(key) == "heals" for key, _ in command.traits):
        raise Refused(
            "Only the GM says which powers heal.",
            Hint(
                t"They do so afterwards, with {CommandLine('character set')}.",
                form="They can do so afterwards.",
            ),
        )
    updated_sheet = apply_traits(decision, old_sheet, dict(command.traits))
    assigned_scores = sorted(
        (score for stat in STATS if (score := updated_sheet.get_stat(stat))), reverse=True
    )
    required_stats = (*POWERS[: len(old_sheet.scores) - len(_NON_POWER_STATS)], *_NON_POWER_STATS)
    if tuple(assigned_scores) != old_sheet.scores or not all(
        updated_sheet.get_stat(stat) for stat in required_stats
    ):
        raise Refused(
            f"{old_sheet.name} kept "
            f"{names.format_list([str(score) for score in old_sheet.scores])}. "
            f"Assign exactly those, one each to {names.format_list(required_stats)}."
        )
    decision.emit(StatsAssigned(replace(updated_sheet, witness=old_sheet.witness)))


def apply_traits(decision: Decision[D100State], old_sheet: Sheet, traits: Traits) -> Sheet:
    """Return `old_sheet` with `traits` applied.

    Changing a stat makes the sheet ready-made, with no witness.
    """
    changes: dict[str, int | str | tuple[Power, ...]] = {}
    for typed_key, value in traits.items():
        if typed_key == "health":
            raise Refused(
                "A new character starts at full Health.",
                Hint(
                    t"Use {CommandLine('hurt')}, {CommandLine('heal')} or {CommandLine('adjust')} "
                    t"to change it.",
                    form="The GM can change it afterwards, by damage, healing or an adjustment.",
                ),
            )
        key = names.resolve_exact_name(typed_key, TRAIT_KEYS, "key")
        if key in STATS:
            changes[key] = limits.parse_integer(value or 0, key, 0 if key in POWERS else 1, 20)
        elif key == "heals":
            changes[key] = POWERS_BY_HEALS_VALUE[
                names.resolve_name(value or "none", POWERS_BY_HEALS_VALUE, "value of heals")
            ]
        else:
            changes[key.replace("-", "_")] = value and limits.normalize_name(
                value, "A power's name"
            )
    updated_sheet = replace(old_sheet, **changes)
    if missing_powers := [
        power for power in updated_sheet.heals if not updated_sheet.get_stat(power)
    ]:
        if "heals" in changes:
            raise Refused(
                f"{updated_sheet.name} has no {missing_powers[0]} power. Mark one that they have."
            )
        updated_sheet = replace(
            updated_sheet,
            heals=tuple(power for power in updated_sheet.heals if power not in missing_powers),
        )
    if all(updated_sheet.get_stat(stat) == old_sheet.get_stat(stat) for stat in STATS):
        return updated_sheet
    if missing_stats := [stat for stat in _NON_POWER_STATS if not updated_sheet.get_stat(stat)]:
        raise Refused(
            f"{updated_sheet.name} also needs {names.format_list(missing_stats)}, from 1 to 20."
        )
    if updated_sheet.secondary > updated_sheet.primary:
        decision.warn(
            f"{updated_sheet.name}'s secondary power is above the primary, which should be "
            "the higher."
        )
    return replace(updated_sheet, scores=(), witness="")


def get_traits(sheet: Sheet) -> dict[str, str]:
    values: dict[str, int | str] = {stat: sheet.get_stat(stat) for stat in STATS}
    values |= {f"{power}-power": sheet.get_power_name(power) for power in POWERS}
    values["heals"] = "both" if sheet.heals == POWERS else "".join(sheet.heals)
    return {key: str(value) for key, value in values.items() if value}


RULES: Rules = {RollStats: roll_stats, AssignStats: assign_stats}
EVENTS = (ScoresKept, StatsAssigned)
