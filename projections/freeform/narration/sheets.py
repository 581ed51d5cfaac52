"""The descriptions of changes to a sheet, and of the GM's approval of them."""

from rollbook.domain.freeform.sheets.proposals import ChangeProposed, ProposalAnswered
from rollbook.domain.freeform.state import SHEET_CHANGES, Sheet
from rollbook.domain.rules.characters import CharacterChanged
from rollbook.domain.step import Step
from rollbook.projections.freeform.phrases import format_sheet_changes, is_action_change
from rollbook.projections.text import common_narration as common
from rollbook.projections.text.narrator import NO_RULE_APPLIED, Narrator, Wording

NARRATOR = Narrator()


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_character_changed(step: Step, event: CharacterChanged[Sheet]) -> Wording:
    if not any(map(is_action_change, event.changes)):
        return common.NARRATOR.get_entry(event).get_wording(step, event)
    return t"{event.sheet}'s sheet is changed, {format_sheet_changes(event.changes)}"


@NARRATOR.register(cites=SHEET_CHANGES)
def _describe_change_proposed(step: Step, event: ChangeProposed) -> Wording:
    changes = format_sheet_changes(event.changes)
    return t"A change to {event.character_id:name}'s sheet awaits the GM's approval: {changes}"


@NARRATOR.register(cites=SHEET_CHANGES)
def _describe_proposal_answered(step: Step, event: ProposalAnswered) -> Wording:
    verb = t"approves" if event.approved else t"declines"
    return t"The GM {verb} the change to {event.character_id:name}'s sheet"
