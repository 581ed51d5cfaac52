"""Penance, which unlocks a failed miracle once its time has passed on the game clock."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.health.damage import update_defeat
from rollbook.domain.bgrade.model.sheet import MiracleLock, Penance, PenanceKind, Sheet
from rollbook.domain.bgrade.model.state import BGradeState
from rollbook.domain.core import limits, names
from rollbook.domain.core.clock import MINUTES_PER_DAY, REST_MINUTES, format_duration
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, Event
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.decision import Decision
from rollbook.domain.system import Rules

PENANCE_MINUTES: dict[PenanceKind, int] = {
    "prayer": REST_MINUTES["night"],
    "meditation": 20,
    "service": 7 * MINUTES_PER_DAY,
    "fast": 3 * MINUTES_PER_DAY,
    "quest": 0,
}


class StartPenance(Command, frozen=True, tag="penance-start"):
    character_id: int = field(name="who")
    miracle: str
    kind: PenanceKind | None = None
    text: str = ""

    @property
    def actor_id(self) -> int:
        return self.character_id


class FinishPenance(Command, frozen=True, tag="penance-done"):
    character_id: int = field(name="who")
    miracle: str


class PenanceEvent(CharacterGameEvent, frozen=True):
    miracle: str

    def set_penance(self, game: BGradeState, penance: Penance | None) -> BGradeState:
        locks = game.characters[self.character_id].locks
        updated_locks = (
            replace(lock, penance=penance) if lock.miracle == self.miracle else lock
            for lock in locks
        )
        return game.amend_sheet(self.character_id, locks=tuple(updated_locks))


class PenanceBegun(PenanceEvent, frozen=True, tag="penance-begun"):
    kind: PenanceKind
    focus: int
    due: int
    text: str = ""

    def apply(self, game: BGradeState) -> BGradeState:
        return self.set_penance(game, Penance(self.n, self.kind, self.due, self.text))


class PenanceSlept(PenanceEvent, frozen=True, tag="penance-slept"):
    def apply(self, game: BGradeState) -> BGradeState:
        lock = game.characters[self.character_id].find_lock(self.miracle)
        penance = lock.penance if lock else None
        return self.set_penance(game, penance and replace(penance, slept=True))


class PenanceDone(PenanceEvent, frozen=True, tag="penance-done"):
    kind: PenanceKind

    def apply(self, game: BGradeState) -> BGradeState:
        locks = game.characters[self.character_id].locks
        return game.amend_sheet(
            self.character_id, locks=tuple(lock for lock in locks if lock.miracle != self.miracle)
        )


def list_penance_kinds(focus: int) -> tuple[PenanceKind, ...]:
    """Return the kinds of penance allowed for a miracle of this `focus`.

    The first is the default.
    """
    if focus <= 3:
        return ("prayer", "meditation")
    return ("service", "fast") if focus <= 6 else ("quest",)


def describe_remaining_penance(game: BGradeState, penance: Penance) -> str:
    """Return what `penance` still requires, as a phrase, or "" if it can be finished."""
    if penance.kind == "prayer" and not penance.slept:
        return "a night's rest"
    return f"{format_duration(penance.due - game.clock)} more" if game.clock < penance.due else ""


def start_penance(decision: Decision[BGradeState], command: StartPenance) -> None:
    """Begin a penance, replacing any penance of another kind for the same miracle."""
    sheet, lock = _get_sheet_and_lock(decision.game, command)
    miracle = decision.game.content.miracle[lock.miracle]
    kinds = list_penance_kinds(miracle.focus)
    kind = command.kind or (lock.penance.kind if lock.penance else kinds[0])
    if lock.penance and lock.penance.kind == kind:
        raise Refused(
            f"{sheet.name} has begun that penance.",
            Hint(
                t"Finish it with {CommandLine('penance done')}.",
                form="The GM marks it done once it is complete.",
            ),
        )
    if kind not in kinds:
        raise Refused(
            f"{miracle.name} has Focus {miracle.focus}, so its penance is "
            f"{names.format_list(kinds, 'or')}, not {kind}.",
            Hint(t"Change {Flag('--kind')}.", form="Choose a kind that fits."),
        )
    text = limits.validate_optional_text(command.text, Flag("--text", "The penance"))
    due = decision.game.clock + PENANCE_MINUTES[kind]
    begun = PenanceBegun(sheet.id, lock.miracle, kind, miracle.focus, due, text)
    update_defeat(decision, sheet.id, decision.emit(begun, lock.n or None))


def finish_penance(decision: Decision[BGradeState], command: FinishPenance) -> None:
    sheet, lock = _get_sheet_and_lock(decision.game, command)
    if lock.penance is None:
        raise Refused(
            f"{sheet.name} has not begun that penance.",
            Hint(t"Use {CommandLine('penance start')} first.", form="Begin it first."),
        )
    if remaining := describe_remaining_penance(decision.game, lock.penance):
        if lock.penance.kind == "prayer":
            remedy = Hint(
                t"Use {CommandLine('rest NAME --kind night')} first.", form="They must rest first."
            )
        else:
            remedy = Hint(
                t"Use {CommandLine('time')} first.", form="The GM must let that time pass first."
            )
        raise Refused(f"{sheet.name}'s {lock.penance.kind} needs {remaining}.", remedy)
    done = decision.emit(PenanceDone(sheet.id, lock.miracle, lock.penance.kind), lock.penance.n)
    update_defeat(decision, sheet.id, done)


def count_night_of_prayer(decision: Decision[BGradeState], character_id: int, cause: Event) -> None:
    for lock in decision.game.characters[character_id].locks:
        if lock.penance and lock.penance.kind == "prayer" and not lock.penance.slept:
            decision.emit(PenanceSlept(character_id, lock.miracle), cause)


def _get_sheet_and_lock(
    game: BGradeState, command: StartPenance | FinishPenance
) -> tuple[Sheet, MiracleLock]:
    sheet = game.get_character(command.character_id)
    sheet.check_alive()
    miracle = game.content.miracle[game.content.resolve_key("miracle", command.miracle)]
    if (lock := sheet.find_lock(miracle.key)) is None:
        raise Refused(f"{miracle.name} is not locked for {sheet.name}, so no penance is owed.")
    return sheet, lock


RULES: Rules = {StartPenance: start_penance, FinishPenance: finish_penance}
EVENTS = (PenanceBegun, PenanceSlept, PenanceDone)
