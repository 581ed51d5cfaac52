"""Recording definitions in the ledger, so that the rules read them from state, not from a file."""

lazy import tomllib
lazy from importlib.resources import files

from msgspec.structs import replace

from rollbook.domain.bgrade.hit_options import BENEFITS
from rollbook.domain.bgrade.model.content import (
    UNARMED,
    UNARMED_STYLES,
    Armour,
    Definition,
    Template,
    Weapon,
)
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.bgrade.model.traits import apply_traits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, GameEvent
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules
lazy from rollbook.domain.bgrade.definitions.content_file import parse_definitions


class Define(Command, frozen=True, tag="define"):
    """Record `definitions`.

    `shipped` marks the built-in ones, which `init` records and undo keeps.
    """

    definitions: tuple[Definition, ...]
    shipped: bool = False

    @property
    def survives_undo(self) -> bool:
        return self.shipped


class Defined(GameEvent, frozen=True, tag="defined"):
    definitions: tuple[Definition, ...]
    shipped: bool = False

    @property
    def survives_undo(self) -> bool:
        return self.shipped

    def apply(self, game: BGradeState) -> BGradeState:
        by_kind = {
            definition.kind: dict(game.content.get_definitions(definition.kind))
            for definition in self.definitions
        }
        for definition in self.definitions:
            by_kind[definition.kind][definition.key] = definition
        return replace(game, content=replace(game.content, **by_kind))


def load_shipped_definitions() -> Define:
    """Return the command that records the built-in definitions.

    The modules that this function uses are imported lazily, because only `init` calls it.
    """
    text = files("rollbook.domain.bgrade").joinpath("shipped.toml").read_text(encoding="utf-8")
    return Define(parse_definitions(tomllib.loads(text)), shipped=True)


def record_definitions(decision: Decision[BGradeState], command: Define) -> None:
    decision.emit(Defined(command.definitions, command.shipped))
    for definition in command.definitions:
        try:
            if isinstance(definition, Template):
                apply_traits(decision, Sheet(id=0, name=definition.name), dict(definition.traits))
            elif isinstance(definition, Weapon | Armour):
                _check_item(decision.game, definition)
        except Refused as refusal:
            table_path = f"{definition.kind}.{definition.name}"
            raise Refused(
                t"In [{table_path}]: {refusal.cause}", refusal.hint, code="bad-file"
            ) from None


def _check_item(game: BGradeState, item: Weapon | Armour) -> None:
    if item.key in (*UNARMED_STYLES, UNARMED, "none") or "," in item.key:
        raise Refused(
            "The name contains a comma, or is reserved for having no weapon. Choose another."
        )
    if item.key in game.content.weapon and item.key in game.content.armour:
        raise Refused("A weapon and an armour cannot share a name. Choose another.")
    if isinstance(item, Armour):
        return
    for option in item.options:
        if option.name in BENEFITS:
            raise Refused(f"{option.name} is one of the rulebook's benefits. Rename the option.")


RULES: Rules = {Define: record_definitions}
EVENTS = (Defined,)
