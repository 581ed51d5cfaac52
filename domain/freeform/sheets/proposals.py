"""A player's change to their sheet, which waits until the GM approves or declines it."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command
from rollbook.domain.decision import Decision
from rollbook.domain.freeform.sheets.traits import apply_traits, get_traits
from rollbook.domain.freeform.state import FreeformState, Proposal, Sheet
from rollbook.domain.rules.characters import (
    Change,
    SetCharacter,
    TraitPairs,
    list_changes,
    set_character,
)
from rollbook.domain.system import Rules


class ProposeChange(Command, frozen=True, tag="character-propose"):
    """Add `traits` to those of the character that already await approval."""

    character_id: int = field(name="who")
    traits: TraitPairs


class AnswerProposal(Command, frozen=True, tag="character-approve"):
    """Apply or discard the proposal whose latest event is `answers`."""

    character_id: int = field(name="who")
    answers: int
    approved: bool


class ChangeProposed(CharacterGameEvent, frozen=True, tag="change-proposed"):
    """`traits` and `changes` include those of the character's earlier, unanswered proposal."""

    traits: TraitPairs
    changes: tuple[Change, ...]

    def apply(self, game: FreeformState) -> FreeformState:
        proposal = Proposal(self.n, self.traits)
        return replace(game, proposals=game.proposals | {self.character_id: proposal})


class ProposalAnswered(CharacterGameEvent, frozen=True, tag="proposal-answered"):
    approved: bool

    def apply(self, game: FreeformState) -> FreeformState:
        proposals = dict(game.proposals)
        del proposals[self.character_id]
        return replace(game, proposals=proposals)


def get_proposal(game: FreeformState, sheet: Sheet) -> Proposal:
    if (proposal := game.proposals.get(sheet.id)) is None:
        raise Refused(f"No change to {sheet.name}'s sheet awaits approval.")
    return proposal


def list_proposed_changes(
    game: FreeformState, sheet: Sheet, traits: TraitPairs
) -> tuple[Change, ...]:
    """Return what `traits` would change. Raise `Refused` if they are invalid for `sheet`."""
    return list_changes(get_traits(sheet), get_traits(apply_traits(game, sheet, dict(traits))))


def propose_change(decision: Decision[FreeformState], command: ProposeChange) -> None:
    game = decision.game
    sheet = game.get_character(command.character_id)
    traits = dict(game.proposals[sheet.id].traits) if sheet.id in game.proposals else {}
    for raw_key, text in command.traits:
        key = names.make_key(limits.normalize_name(raw_key, "A key"))
        traits.pop(key, None)  # Traits apply in order, so the latest must be last.
        traits[key] = limits.validate_optional_text(text, key)
    pairs = tuple(traits.items())
    decision.emit(ChangeProposed(sheet.id, pairs, list_proposed_changes(game, sheet, pairs)))


def answer_proposal(decision: Decision[FreeformState], command: AnswerProposal) -> None:
    sheet = decision.game.get_character(command.character_id)
    proposal = get_proposal(decision.game, sheet)
    decision.check_not_stale(command.answers, proposal.n)
    decision.emit(ProposalAnswered(sheet.id, command.approved))
    if command.approved:
        set_character(decision, SetCharacter((sheet.id,), proposal.traits))


RULES: Rules = {ProposeChange: propose_change, AnswerProposal: answer_proposal}
EVENTS = (ChangeProposed, ProposalAnswered)
