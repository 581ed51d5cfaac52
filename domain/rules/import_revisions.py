"""Withdrawing an import, and merging two imported spellings of one character.

Like the imports that they revise, both commands survive undo.
"""

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.decision import AnyDecision
from rollbook.domain.imported.participant import Participant
from rollbook.domain.imported.revisions import CharacterMerged, ImportWithdrawn
from rollbook.domain.system import Rules


class WithdrawImport(Command, frozen=True, tag="withdraw-import"):
    """Withdraw the import of the events from `first` to `last`, and remove `character_ids`."""

    first: int
    last: int
    character_ids: tuple[int, ...] = ()

    @property
    def survives_undo(self) -> bool:
        return True


class MergeCharacter(Command, frozen=True, tag="merge-character"):
    merged: Participant
    into: Participant

    @property
    def survives_undo(self) -> bool:
        return True


def withdraw_import(decision: AnyDecision, command: WithdrawImport) -> None:
    for character_id in command.character_ids:
        _check_not_in_fight(decision, character_id)
    decision.emit(ImportWithdrawn(command.first, command.last, command.character_ids))


def merge_character(decision: AnyDecision, command: MergeCharacter) -> None:
    merged, into = command.merged, command.into
    if (merged.character_id, merged.identity) == (into.character_id, into.identity):
        raise Refused(f"Both names refer to {into.name}. Name two different characters.")
    if merged.character_id:
        _check_not_in_fight(decision, merged.character_id)
    decision.emit(CharacterMerged(merged, into))


def _check_not_in_fight(decision: AnyDecision, character_id: int) -> None:
    sheet = decision.game.get_character(character_id)
    if decision.game.is_in_fight(character_id):
        raise Refused(f"{sheet.name} is in the fight, so their sheet cannot be removed.")


RULES: Rules = {WithdrawImport: withdraw_import, MergeCharacter: merge_character}
EVENTS = (ImportWithdrawn, CharacterMerged)
