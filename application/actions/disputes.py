"""`dispute`, `ruling` and `correct`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import click
from msgspec.structs import replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    EVENT,
    build_choice_type,
    format_typed_faces,
    parse_replacement_faces,
)
from rollbook.application.commands.reply import Reply
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event
from rollbook.domain.core.message import Flag, Hint
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.dice.storage import count_faces_used, is_all_fate
from rollbook.domain.rules.corrections import (
    Correct,
    GiveRuling,
    RaiseDispute,
    Ruled,
    Verdict,
    get_disputed_event,
)
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
from rollbook.projections.text.english import format_count
lazy from rollbook.application.corrections.advice import build_advice_for_events
lazy from rollbook.application.corrections.applying import iter_remedy_commands
lazy from rollbook.application.corrections.chains import (
    find_correction_in_force,
    get_latest_overturning,
    get_subject_event,
    get_underlying_roll,
    list_chain_rolls,
    list_open_disputes,
    list_underlying_rolls,
)
lazy from rollbook.ledger.lookups.command_inputs import require_citable_event
lazy from rollbook.ledger.lookups.imported import load_import_revisions


@action("dispute", player_keys=["event", "reason"])
@click.argument("event", type=EVENT)
@click.argument("reason", nargs=-1, required=True)
def raise_dispute(draft: Draft, event: int, reason: tuple[str, ...]) -> RaiseDispute:
    """Dispute any event: a roll, a hit, a wound. It stays on the board until there is a ruling.

    \b
    Example: rollbook dispute 412 "that die was cocked" --as Ann
    """
    n = require_citable_event(draft, event).n
    if withdrawal := load_import_revisions(draft).find_withdrawal(n):
        raise Refused(f"#{n} cannot be disputed: its import was withdrawn at #{withdrawal.n}.")
    return RaiseDispute(n, " ".join(reason))


def _build_advice(record: Record, events: range) -> Reply:
    return build_advice_for_events(record, events)


def _iter_remedy_commands(draft: Draft) -> Iterator[Command]:
    return iter_remedy_commands(draft)


def _iter_commands_after_ruling(
    draft: Draft, events: Sequence[Event], values: Mapping[str, Any]
) -> Iterator[Command]:
    ruled = events[-1]
    assert isinstance(ruled, Ruled)
    if ruled.roll and values["roll"] is None:
        _warn_about_other_rolls(draft, draft.get_event(ruled.event))
    if values["apply"] and ruled.verdict == "overturn":
        subject, dice = get_subject_event(draft, ruled), values["dice"]
        existing_correction = find_correction_in_force(draft, subject)
        faces = (
            parse_replacement_faces(subject, dice) if dice and isinstance(subject, Rolled) else ()
        )
        if existing_correction and existing_correction.faces == faces:
            return  # A second dispute of the same mistake is settled, and needs no second remedy.
        yield _build_correction(draft, subject, dice, ruled.reason, ruled)
        yield from _iter_remedy_commands(draft)


@action("ruling", next_commands=_iter_commands_after_ruling, build_advice=_build_advice)
@click.argument("event", type=EVENT)
@click.argument("verdict", type=build_choice_type("uphold", "overturn"))
@click.argument("reason", nargs=-1, required=True)
@click.option("--dice", metavar="FACES", help="The faces that the roll behind it should have had.")
@click.option("--roll", type=EVENT, help="The roll of that chain that --dice is for.")
@click.option(
    "--apply",
    is_flag=True,
    help="If it is overturned, put things right at once, keeping all that came since.",
)
def give_ruling(
    draft: Draft,
    event: int,
    verdict: Verdict,
    reason: tuple[str, ...],
    dice: str | None,
    roll: int | None,
    apply: bool,
) -> GiveRuling:
    """Settle a dispute. EVENT is the dispute, what it disputes, or any event of that chain.

    Without --apply, to overturn changes no sheet: it shows what would put things right.

    \b
    Example: rollbook ruling 412 overturn "it was a 2" --dice 2 --apply
    """
    open_disputes = draft.state.record.disputes
    target_event = require_citable_event(
        draft, next((dispute.event for dispute in open_disputes if dispute.n == event), event)
    )
    dispute_numbers = tuple(dispute.n for dispute in list_open_disputes(draft, target_event))
    if not dispute_numbers:
        get_disputed_event(draft.state.record, event)  # Raises `Refused`.
    if dice is None:
        return GiveRuling(target_event.n, verdict, " ".join(reason), settles=dispute_numbers)
    rolled = (
        get_underlying_roll(draft, target_event)
        if roll is None
        else _find_chain_roll(draft, target_event, roll)
    )
    faces = parse_replacement_faces(rolled, dice)
    face_count = count_faces_used(rolled, faces)
    if faces[face_count:] and not apply:
        raise Refused(
            f"#{rolled.n} takes {format_count(face_count, 'face')}, not {len(faces)}. Type "
            "one for each die.",
            code="wrong-dice",
        )
    roll_number = None if rolled.n == target_event.n else rolled.n
    return GiveRuling(
        target_event.n,
        verdict,
        " ".join(reason),
        faces[:face_count],
        roll_number,
        dispute_numbers,
        is_all_fate(rolled),
    )


def _find_chain_roll(draft: Draft, event: Event, roll_n: int) -> Rolled:
    rolls = {roll.n: roll for roll in list_chain_rolls(draft, event)}
    if roll_n not in rolls:
        choices = f" Name {format_list([f'#{n}' for n in rolls], 'or')}." if rolls else ""
        raise Refused(f"#{roll_n} is not a roll in the chain of #{event.n}.{choices}")
    return rolls[roll_n]


def _iter_commands_after_correction(
    draft: Draft, events: Sequence[Event], values: Mapping[str, Any]
) -> Iterator[Command]:
    if values["dice"]:
        _warn_about_other_rolls(draft, get_subject_event(draft, draft.get_event(values["event"])))
    return _iter_remedy_commands(draft)


@action("correct", next_commands=_iter_commands_after_correction, build_advice=_build_advice)
@click.argument("event", type=EVENT)
@click.option("--dice", metavar="FACES", help="The faces that the roll behind it really showed.")
@click.option("--reason", default="", metavar="TEXT", help="Why, for the log.")
def correct_event(draft: Draft, event: int, dice: str | None, reason: str) -> Correct:
    """Put a mistyped roll right at once, keeping all that came since. It needs no dispute.

    EVENT is the roll, or a hit or wound that came of it. Without --dice, it applies the ruling
    that overturned EVENT.

    \b
    Example: rollbook correct 412 --dice 27 --reason "typed 72"
    """
    target_event = require_citable_event(draft, event)
    if dice is not None and not reason:
        raise ArgumentError(t"Say why the faces change, with {Flag('--reason')} TEXT.")
    if dice is not None:
        return _build_correction(
            draft, get_underlying_roll(draft, get_subject_event(draft, target_event)), dice, reason
        )
    ruled = get_latest_overturning(draft, target_event)
    if not isinstance(ruled, Ruled):
        raise Refused(f"#{ruled.event} has already been corrected, at #{ruled.n}.")
    subject = get_subject_event(draft, ruled)
    faces = (
        format_typed_faces(subject, ruled.faces)
        if ruled.faces and isinstance(subject, Rolled)
        else None
    )
    return _build_correction(draft, subject, faces, reason or ruled.reason, ruled)


def _build_correction(
    draft: Draft, event: Event, dice: str | None, reason: str, ruled: Ruled | None = None
) -> Correct:
    """Build the command that gives `event` the faces in `dice` or, if that is None, cancels it."""
    (step,) = draft.iter_steps(require_citable_event(draft, event.n).n, event.n)
    if step.struck:
        raise Refused(f"#{event.n} is struck by #{step.struck.n}, so there is nothing to correct.")
    if event.survives_undo:
        raise Refused(
            f"#{event.n} does not change the game's state, so no sheet depends on it.",
            Hint(
                t"Rule on it without {Flag('--apply')}.",
                form="Rule on it without applying the ruling.",
            ),
        )
    ruling_number = ruled.n if ruled else None
    existing_correction = find_correction_in_force(draft, event)
    if dice is None or not isinstance(event, Rolled):
        command = Correct(event.n, reason, ruling=ruling_number)
    else:
        faces = parse_replacement_faces(event, dice)
        command = Correct(
            event.n, reason, event.build_citation(), event.character, faces, ruling_number
        )
        if event.formula:
            command = replace(command, size=count_faces_used(event, faces), fate=is_all_fate(event))
    if existing_correction and existing_correction.faces == command.faces:
        raise Refused(f"#{event.n} has already been corrected, at #{existing_correction.n}.")
    if not existing_correction and command.roll and command.roll.faces == command.faces:
        raise Refused(f"#{event.n} shows those faces already. Give the ones that it should show.")
    return command


def _warn_about_other_rolls(draft: Draft, event: Event) -> None:
    primary_roll, *other_rolls = list_underlying_rolls(draft, event)
    if other_rolls:
        labels = [f"#{roll.n} ({roll.roller_name}'s {roll.purpose})" for roll in other_rolls]
        draft.warnings.append(
            f"The faces are taken as those of #{primary_roll.n}, {primary_roll.roller_name}'s "
            f"{primary_roll.purpose}. "
            f"To change another roll, name it: {format_list(labels, 'or')}."
        )
