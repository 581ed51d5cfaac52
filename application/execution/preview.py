"""Previewing a request without storing it: its chance of success and its resulting text."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.parameters import parse_replacement_faces
from rollbook.application.commands.requests import Request
from rollbook.application.commands.users import User
from rollbook.application.corrections.chains import get_subject_event
from rollbook.application.corrections.remedies import compute_remedy
from rollbook.application.execution.execution import resolve_command, resolve_with_reveals
from rollbook.application.games import get_view
from rollbook.domain.core.errors import NoSessionError
from rollbook.domain.core.event import CURRENT_FORMAT, Command, CommandRecorded
from rollbook.domain.core.hidden_characters import get_visible_state, include_hidden
from rollbook.domain.core.message import Message
from rollbook.domain.core.revisions import CURRENT_REVISION
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyState, Session
from rollbook.domain.decide import decide
from rollbook.domain.decision import AnyDecision, Decision
from rollbook.domain.rules.corrections import Correct, GiveRuling, Undo
from rollbook.domain.rules.game_time import Rest, Rested, TimePassed
from rollbook.domain.rules.sessions import EndSession
from rollbook.domain.step import iter_steps
from rollbook.ledger.draft import Draft
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.session_index import SessionIndex
from rollbook.projections import log
from rollbook.projections.odds.game_odds import format_percent
from rollbook.projections.text.spans import format_text
from rollbook.projections.what_if.render import list_new_descriptions

_MAX_SENTENCES = 8
_END_SESSION_LINES = (
    "This reveals the session's seed, so that anyone can check its dice.",
    "The dice of secret rolls become public, but not what they were for.",
    "Nothing in the session can be undone afterwards.",
)


class Preview(Struct, frozen=True):
    """What a request would do. A command that rolls dice has a chance but no `lines`.

    `success` is the chance from 0 to 1. For an undo, `answers` is the value to submit with it so
    that it strikes exactly what `lines` list.
    """

    lines: Sequence[Message]
    success: float | None = None
    percent: str | None = None
    answers: int | None = None


def preview_request(ledger: Ledger, user: User, request: Request) -> Preview:
    state, command, has_reveals = ledger.write(
        lambda draft: _resolve_without_storing(draft, user, request)
    )
    if not user.seat.is_gm:
        state = get_visible_state(state, gm=False)
    lines = _simulate_command(ledger, state, command, request.author.name)
    if has_reveals:
        lines.insert(0, "This reveals those who are hidden.")
    if isinstance(command, Undo):
        return Preview(_describe_undo(ledger, command), answers=command.answers)
    if isinstance(command, EndSession):
        return Preview(_END_SESSION_LINES)
    if isinstance(command, Correct) or request.values.get("verdict") == "overturn":
        return Preview([*lines, *_describe_correction(ledger, state, command, request)])
    chance = get_view(ledger).odds.compute_command_chance(include_hidden(state.game), command)
    if chance is None:
        return Preview(lines)
    return Preview(lines, float(chance), format_percent(chance))


class _RollBackError(Exception):
    """Discards the reveals that a preview has added to its draft."""


def _resolve_without_storing(
    draft: Draft, user: User, request: Request
) -> tuple[AnyState, Command, bool]:
    """Return the state after any reveals, the command, and whether there were any reveals."""
    head, resolve = draft.get_head(), partial(resolve_command, user=user, request=request)
    with suppress(_RollBackError), draft.begin_savepoint():
        command, _ = resolve_with_reveals(draft, request, request.get_author_for(user), resolve)
        state = draft.state
        raise _RollBackError
    return state, command, state.n > head


def _describe_correction(
    ledger: Ledger, state: AnyState, command: Command, request: Request
) -> Iterator[Message]:
    """Yield the lines that describe what a correction or an overturning ruling would change."""
    assert isinstance(command, Correct | GiveRuling)
    event = ledger.get_event(command.event)
    roll_number = command.roll if isinstance(command, GiveRuling) else None
    subject = ledger.get_event(roll_number) if roll_number else get_subject_event(ledger, event)
    dice, author = request.values["dice"], request.author.name
    # A ruling stores only the roll's own faces, but any surplus faces must be checked too.
    faces = (
        parse_replacement_faces(subject, dice)
        if dice and isinstance(subject, Rolled)
        else command.faces
    )
    remedy = compute_remedy(ledger, subject.n, faces, "put right")
    if (
        faces
        and remedy.result
        and (descriptions := list_new_descriptions(get_view(ledger), remedy.result))
    ):
        yield "With those faces:"
        yield from (
            f"  {format_text(description.headline)}"
            for description in descriptions[:_MAX_SENTENCES]
        )
    if remedy.is_in_play and not faces:
        yield "That is still being played out. Finish it or undo it first."
    elif remedy.is_in_play:
        yield "That roll is still being played out, and play goes on with those faces."
    elif remedy.missing_roll:
        yield t"{remedy.missing_roll.cause} It is made when this is applied."
    elif remedy.fixes:
        yield "Applying it does this, and keeps all that came since:"
        for fix in remedy.fixes:
            yield from (
                t"  {line}" for line in _simulate_command(ledger, state, fix.command, author)
            )
    else:
        yield "No sheet would change."
    if stop := not remedy.missing_roll and remedy.stop:
        yield f"Play from #{stop.n} on no longer fits, and stands as it was. {stop.reason}"


def _describe_undo(ledger: Ledger, undo: Undo) -> list[str]:
    view, covered_steps = get_view(ledger), ledger.iter_steps(undo.first, undo.last)
    steps_to_strike = [
        step for step in covered_steps if not (step.struck or step.event.survives_undo)
    ]
    listed_steps, overflow_line = log.take_described_steps(view, steps_to_strike)
    heading = f"This strikes #{undo.first} to #{undo.last}:"
    lines = [heading, *(log.format_log_line(view, step) for step in listed_steps)]
    return [*lines, overflow_line] if overflow_line else lines


def _decide_with_ones(
    ledger: Ledger, state: AnyState, command_event: CommandRecorded[Command]
) -> AnyDecision:
    session_index = SessionIndex(ledger, state.record)
    decision = Decision(
        ledger.system,
        state,
        command_event,
        lambda key, count, sides: (1,) * len(sides),
        session_index,
    )
    decide(decision)
    return decision


def _simulate_command(
    ledger: Ledger, state: AnyState, command: Command, author: str
) -> list[Message]:
    """Decide `command` with dice that all show 1, never the seed's, and return its sentences.

    A rule refuses before it rolls, so this raises whatever the real command would raise.
    """
    command_event = CommandRecorded(
        author, datetime.now(UTC), "", CURRENT_FORMAT, CURRENT_REVISION, command, n=state.n + 1
    )
    try:
        decision = _decide_with_ones(ledger, state, command_event)
    except NoSessionError:  # The odds are still of use between sessions.
        # A GM's command starts a session, so raise whatever it would raise in one.
        session = Session(state.n, state.record.sessions + 1, title="", commitment="", mix="")
        record = replace(state.record, session=session)
        _decide_with_ones(ledger, replace(state, record=record), command_event)
        return ["No session is open. A GM's roll starts one."]
    if command.survives_undo or any(isinstance(event, Rolled) for event in decision.events):
        return []
    view, steps = get_view(ledger), list(iter_steps(state, [command_event, *decision.events]))
    target_ids = (target_id for step in steps for target_id in view.list_target_ids(step))
    if any(map(state.game.is_concealed, target_ids)):  # The result would reveal their numbers.
        return list(decision.warnings)
    sentences = [view.describe_event(step).text for step in steps]
    has_no_effect = isinstance(command, Rest) and all(
        isinstance(event, Rested | TimePassed) for event in decision.events
    )
    no_effect_lines = ["This restores nothing."] if has_no_effect else []
    return [*no_effect_lines, *filter(None, sentences[1:]), *decision.warnings]
