"""Characters: adding, changing, adjusting and retiring them."""

from collections.abc import Sequence
from typing import Any

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, GameEvent
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import AnyGameState, Character, Value
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import AnyGameSystem, Edit, Rules

TraitPairs = tuple[tuple[str, str], ...]


class AddCharacter(Command, frozen=True, tag="character-add"):
    """Add a character, or `count` numbered characters with the lowest unused numbers."""

    name: str
    traits: TraitPairs = ()
    count: int | None = None


class SetCharacter(Command, frozen=True, tag="character-set"):
    character_ids: tuple[int, ...] = field(name="who")
    traits: TraitPairs


class Rename(Command, frozen=True, tag="character-rename"):
    character_id: int = field(name="who")
    name: str


class Retire(Command, frozen=True, tag="character-retire"):
    character_ids: tuple[int, ...] = field(name="who")


class Adjust(Command, frozen=True, tag="adjust"):
    character_id: int = field(name="who")
    edits: tuple[Edit, ...]
    reason: str
    because: int | None = None


class Change(Value, frozen=True):
    key: str
    old: str
    new: str


class SheetEvent[C: Character](GameEvent, frozen=True):
    """An event that holds a character's complete new sheet."""

    sheet: C

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.sheet.id,)

    def apply(self, game: AnyGameState) -> AnyGameState:
        return game.with_sheet(self.sheet)


class CharacterAdded[C: Character](SheetEvent[C], frozen=True, tag="character-added"):
    pass


class CharacterChanged[C: Character](SheetEvent[C], frozen=True, tag="character-changed"):
    changes: tuple[Change, ...]

    @property
    def changes_only_player(self) -> bool:
        return [change.key for change in self.changes] == ["player"]


class Adjusted[C: Character](SheetEvent[C], frozen=True, tag="adjusted"):
    changes: tuple[Change, ...]
    reason: str
    because: int | None = None

    @property
    def referenced_event(self) -> int | None:
        return self.because


class Renamed(CharacterGameEvent, frozen=True, tag="renamed"):
    name: str

    def apply(self, game: AnyGameState) -> AnyGameState:
        return names.record_former_name(game, self.character_id).amend_sheet(
            self.character_id, name=self.name
        )


class Retired(CharacterGameEvent, frozen=True, tag="retired"):
    def apply(self, game: AnyGameState) -> AnyGameState:
        return names.record_former_name(game, self.character_id).without_character(
            self.character_id
        )


def add_character(decision: AnyDecision, command: AddCharacter) -> None:
    name = limits.normalize_name(command.name)
    if command.count is None:
        decision.emit(CharacterAdded(create_sheet(decision, name, command.traits)))
        return
    count = limits.parse_integer(
        command.count, Flag("--count", "The size of the group"), 1, limits.MAX_CHARACTERS
    )
    used_keys = {
        names.make_character_key(sheet.name) for sheet in decision.game.characters.values()
    }
    candidates = (f"{name} {number}" for number in range(1, count + len(used_keys) + 1))
    for unused_name in [
        candidate
        for candidate in candidates
        if names.make_character_key(candidate) not in used_keys
    ][:count]:
        decision.emit(CharacterAdded(create_sheet(decision, unused_name, command.traits)))


def create_sheet(decision: AnyDecision, name: str, traits: TraitPairs = ()) -> Any:
    """Return a new character's sheet. Its id is `decision.next_n`, so emit its event next."""
    check_character_limit(decision.game)
    blank = decision.system.sheet_type(
        id=decision.next_n, name=validate_unused_name(decision.game, name)
    )
    return _apply_trait_pairs(decision, blank, traits, is_new=True)


def check_character_limit(game: AnyGameState) -> None:
    if len(game.characters) >= limits.MAX_CHARACTERS:
        raise Refused(
            f"A campaign has at most {limits.MAX_CHARACTERS:,} characters in play.",
            Hint(
                t"Make room with {CommandLine('character retire')}.",
                form="The GM can make room by retiring one.",
            ),
            code="limit",
        )


def set_character(decision: AnyDecision, command: SetCharacter) -> None:
    for character_id in command.character_ids:
        old_sheet = decision.game.get_character(character_id)
        new_sheet = _apply_trait_pairs(decision, old_sheet, command.traits, is_new=False)
        changes = list_changes(
            get_all_traits(decision.system, old_sheet), get_all_traits(decision.system, new_sheet)
        )
        decision.system.on_sheet_changed(
            decision, character_id, decision.emit(CharacterChanged(new_sheet, changes))
        )


def rename_character(decision: AnyDecision, command: Rename) -> None:
    sheet = decision.game.get_character(command.character_id)
    decision.emit(
        Renamed(sheet.id, validate_unused_name(decision.game, command.name, renamed_sheet=sheet))
    )


def retire_characters(decision: AnyDecision, command: Retire) -> None:
    for character_id in command.character_ids:
        sheet = decision.game.get_character(character_id)
        if decision.game.is_in_fight(character_id):
            raise Refused(
                f"{sheet.name} is in the fight.",
                Hint(
                    t"Use {CommandLine('fight leave')} or {CommandLine('fight end')} first.",
                    form="They must leave it first, or the fight must end.",
                ),
            )
        decision.system.on_character_leaving(decision, character_id)
        decision.emit(Retired(character_id))


def adjust_character(decision: AnyDecision, command: Adjust) -> None:
    system, old_sheet = decision.system, decision.game.get_character(command.character_id)
    reason = limits.validate_text(command.reason, "The reason")
    old_values = get_all_adjustable_values(system, old_sheet)
    for key in (names.make_key(edit.key) for edit in command.edits):
        if key not in old_values and key in get_all_traits(system, old_sheet):
            raise Refused(
                t"{CommandLine('adjust', 'An adjustment')} does not change {key}.",
                Hint(
                    t"Use {CommandLine('character set')}.",
                    form="The GM can edit the sheet instead.",
                ),
            )
    edits = [
        replace(edit, key=names.resolve_exact_name(edit.key, old_values, "value to adjust"))
        for edit in command.edits
    ]
    new_sheet = apply_edits(system, decision.game, old_sheet, edits)
    changes = list_changes(old_values, get_all_adjustable_values(system, new_sheet))
    adjusted = decision.emit(Adjusted(new_sheet, changes, reason, command.because))
    system.on_sheet_changed(decision, old_sheet.id, adjusted)


def apply_edits[C: Character](
    system: AnyGameSystem, game: AnyGameState, sheet: C, edits: Sequence[Edit]
) -> C:
    """Return `sheet` with `edits` applied. Their keys must be in `get_all_adjustable_values`."""
    sheet = system.adjust_sheet(game, sheet, [edit for edit in edits if edit.key != "dead"])
    for edit in edits:
        if edit.key == "dead":
            sheet = replace(sheet, dead=edit.parse_boolean())
            sheet = system.adjust_sheet(game, sheet, [])  # The game may refuse to revive them.
    return sheet


def get_all_traits(system: AnyGameSystem, sheet: Character) -> dict[str, str]:
    """Return the KEY=VALUE pairs from which `character add` would create `sheet`."""
    common = {
        "player": sheet.player,
        "npc": "yes" if sheet.npc else "",
        "dice": "table" if sheet.table_dice else "",
    }
    return system.get_traits(sheet) | {key: value for key, value in common.items() if value}


def get_all_adjustable_values(system: AnyGameSystem, sheet: Character) -> dict[str, str]:
    """Return the KEY=VALUE pairs of `sheet` that the `adjust` command can change."""
    return system.get_adjustable_values(sheet) | {"dead": "yes" if sheet.dead else "no"}


def list_changes(old: dict[str, str], new: dict[str, str]) -> tuple[Change, ...]:
    changes = (Change(key, old.get(key, ""), new.get(key, "")) for key in old | new)
    return tuple(change for change in changes if change.old != change.new)


def parse_boolean(key: str, text: str) -> bool:
    answers = {"yes": True, "no": False, "true": True, "false": False, "1": True, "0": False}
    return answers[names.resolve_name(text, answers, f"value of {key}")]


def _apply_trait_pairs[C: Character](
    decision: AnyDecision, sheet: C, pairs: TraitPairs, *, is_new: bool
) -> C:
    traits: dict[str, str] = {}
    for key, value in pairs:
        normalized_key = names.make_key(limits.normalize_name(key, "A key"))
        if traits.setdefault(normalized_key, limits.validate_optional_text(value, key)) != value:
            raise Refused(f"{key} is given twice, with different values. Give it once.")
    if "dead" in traits:
        raise Refused(
            "The key dead changes only in play, and cannot be set.",
            Hint(
                t"Use {CommandLine('kill')} or {CommandLine('adjust')}.",
                form="The GM can kill the character, or adjust their sheet.",
            ),
        )
    if (player := traits.pop("player", None)) is not None:
        sheet = replace(sheet, player=player and limits.normalize_name(player, "A player's name"))
    if (npc := traits.pop("npc", None)) is not None:
        sheet = replace(sheet, npc=parse_boolean("npc", npc))
    if (dice := traits.pop("dice", None)) is not None:
        kind = names.resolve_name(dice, ("ledger", "table"), "kind of dice")
        sheet = replace(sheet, table_dice=kind == "table")
    if sheet.npc and sheet.player:
        raise Refused(
            f"{sheet.name} cannot be both the GM's and a player's.",
            Hint("Drop npc or player.", form="Choose one or the other."),
        )
    updated: C = decision.system.apply_traits(decision, sheet, traits, is_new=is_new)
    return updated


def validate_unused_name(
    game: AnyGameState, raw_name: str, renamed_sheet: Character | None = None
) -> str:
    """Return `raw_name` normalized. Refuse it if a character other than `renamed_sheet` has it."""
    name = limits.normalize_name(raw_name)
    if names.make_character_key(name) == "vs":
        raise Refused("The word 'vs' separates the sides of a fight. Choose another name.")
    if (existing := names.find_character_by_name(game, name)) and existing != renamed_sheet:
        raise Refused(
            f"{existing.name} is already in play.",
            Hint(
                t"Choose another name, or use {CommandLine('character set')}.",
                form="Choose another name.",
            ),
            code="name-taken",
        )
    return name


RULES: Rules = {
    AddCharacter: add_character,
    SetCharacter: set_character,
    Rename: rename_character,
    Retire: retire_characters,
    Adjust: adjust_character,
}
EVENTS = (CharacterAdded, CharacterChanged, Adjusted, Renamed, Retired)
