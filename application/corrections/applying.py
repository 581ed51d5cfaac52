"""Applying a remedy, in the transaction of the ruling or the correction."""

from collections.abc import Iterator

from rollbook.application.corrections.advice import describe_remedy_limits, format_remedy_reason
from rollbook.application.corrections.remedies import Remedy, compute_remedy
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, CommandRecorded
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import AnyGameState
from rollbook.domain.rules.corrections import Correct, Corrected
from rollbook.domain.rules.rolls import Roll
from rollbook.ledger.draft import Draft
from rollbook.projections.what_if.dice import MissingRollError


def iter_remedy_commands(draft: Draft) -> Iterator[Command]:
    """Yield the commands that follow the `Correct` that was just executed in `draft`."""
    command_event = draft.find_command_event(draft.get_head())
    assert isinstance(command_event, CommandRecorded)
    corrected, *reapplied_events = draft.iter_rest_of_command(command_event.n)
    assert isinstance(corrected, Corrected)

    def compute_current_remedy() -> Remedy:
        faces, reason = command_event.command.faces, format_remedy_reason(corrected)
        return compute_remedy(draft, corrected.event, faces, reason)

    while missing_roll := (remedy := compute_current_remedy()).missing_roll:
        yield _build_missing_roll(missing_roll, command_event.command, draft.game)
    if remedy.is_in_play and not reapplied_events:
        raise Refused(
            f"What came of #{corrected.event} is still being played out.",
            Hint(
                t"Finish that round or exchange first, or play it again after "
                t"{CommandLine(f'undo --from {corrected.event}')}.",
                form="Finish that round or exchange first, or undo it and play it again.",
            ),
        )
    yield from (fix.command for fix in remedy.fixes)
    draft.warnings += describe_remedy_limits(draft, remedy)


def _build_missing_roll(missing: MissingRollError, correction: Correct, game: AnyGameState) -> Roll:
    """Build the roll for `missing`.

    The roller may since have retired or switched to physical dice.
    """
    roller = game.characters.get(missing.character.id) if missing.character else None
    n, given_faces = correction.event, correction.faces
    if roller and roller.table_dice:
        raise Refused(
            t"{missing.cause} {roller.name} rolls physical dice.",
            Hint(
                t"Add their faces after the others: {Flag('--dice')} "
                t"{','.join(map(str, given_faces))},FACES",
                form="Add their faces after the others.",
            ),
            code="wrong-dice",
        )
    dice = "+".join(f"{dice_spec.count}d{dice_spec.sides}" for dice_spec in missing.dice_specs)
    return Roll(
        dice, roller.id if roller else None, f"the {missing.purpose} that #{n} now calls for"
    )
