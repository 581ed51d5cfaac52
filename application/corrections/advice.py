"""Advice for the GM on what a remedy changes, and what it leaves unchanged."""

from collections.abc import Iterator

from rollbook.application.commands.reply import Reply
from rollbook.application.corrections.chains import find_correction_in_force, get_subject_event
from rollbook.application.corrections.remedies import Remedy, compute_remedy
from rollbook.application.games import get_view
from rollbook.domain.core import limits
from rollbook.domain.core.message import TERMINAL, CommandLine, Hint, Message, join_sentences
from rollbook.domain.rules.corrections import Corrected, Ruled
from rollbook.domain.step import Step
from rollbook.ledger.record import Record
from rollbook.projections.what_if.render import (
    UNKNOWN_EFFECT_NOTICE,
    describe_new_events,
    format_description_list,
)


def build_advice_for_events(record: Record, events: range) -> Reply:
    """Build the advice for the ruling or correction among `events`.

    It is brief for a correction, whose warnings have already said what remains unchanged.
    """
    for event in record.iter_events_reversed(events[-1], events[0]):
        if isinstance(event, Corrected):
            return build_advice(record, event, brief=True)
        if isinstance(event, Ruled) and event.verdict == "overturn":
            return build_advice(record, event)
    return Reply()


def build_advice(record: Record, overturning: Ruled | Corrected, *, brief: bool = False) -> Reply:
    n, reason = get_subject_event(record, overturning).n, format_remedy_reason(overturning)
    remedy = compute_remedy(record, n, overturning.faces, reason)
    correction = find_correction_in_force(record, remedy.subject.event)
    is_applied = correction is not None and correction.faces == overturning.faces
    undo_line = None if is_applied else _format_undo_command(record, remedy.subject, reason)
    sentences = (
        describe_new_events(get_view(record), remedy.result)
        if remedy.result and remedy.faces
        else []
    )
    lines = ["With those faces:", *format_description_list(sentences)] if sentences else []
    if remedy.subject.struck:
        lines = [f"#{n} is already struck, so nothing is left of it."]
    elif not (correction and is_applied):
        lines += _describe_next_steps(record, remedy, overturning, undo_line)
    elif not brief:
        lines += [f"That was put right at #{correction.n}.", *_describe_replay_stop(record, remedy)]
    stop = remedy.stop
    json_fields = {
        "remedy": [] if is_applied else [fix.line for fix in remedy.fixes],
        "undo": undo_line,
        "applied": is_applied,
        "told": sentences,
        "left": stop and {"n": stop.n, "reason": stop.reason},
    }
    return Reply(lines, json_fields)


def format_remedy_reason(overturning: Ruled | Corrected) -> str:
    ruling_number = overturning.n if isinstance(overturning, Ruled) else overturning.ruling
    return f"ruling {ruling_number}" if ruling_number else f"correction {overturning.n}"


def describe_remedy_limits(record: Record, remedy: Remedy) -> list[Message]:
    """Return the lines that say what `remedy` leaves unchanged, and why."""
    lines: list[Message] = list(_describe_replay_stop(record, remedy))
    adjust = CommandLine("adjust", "adjustment")
    if remedy.changes_sheets and not remedy.fixes:
        show_before = CommandLine(f"show --at {max(1, remedy.subject.before.n)}")
        lines.append(
            join_sentences(
                t"No sheet needs an {adjust}: the difference has worn off since, or is of a kind "
                t"that {CommandLine('adjust', 'an adjustment')} cannot make.",
                Hint(t"To check, compare {show_before} with {CommandLine('show')}."),
            )
        )
    elif remedy.faces and not (remedy.changes_sheets or remedy.fixes or remedy.is_in_play):
        lines.append(t"No sheet needs an {adjust} by the rules. {UNKNOWN_EFFECT_NOTICE}")
    return lines


def _describe_replay_stop(record: Record, remedy: Remedy) -> Iterator[str]:
    if remedy.result and (stop := remedy.stop):
        cause = "With those faces" if remedy.faces else f"Without #{remedy.subject.event.n}"
        cause = "Since an earlier correction" if remedy.result.is_stop_in_baseline else cause
        yield (
            f"{cause}, {_format_command_reference(record, stop.n)} no longer fits. {stop.reason} "
            f"So only what happened up to #{remedy.result.last_event_n} is put right, and later "
            "play stands as it was."
        )
    elif remedy.unreplayed_from and remedy.changes_sheets:
        yield f"Play from #{remedy.unreplayed_from} on is not replayed: every blow in it stands."


def _format_command_reference(record: Record, n: int) -> str:
    """Return `round 3 (#88)`, or `#88` outside a round."""
    round_number = get_view(record).build_turn_status(record.get_state_at(n).game).round
    return f"round {round_number} (#{n})" if round_number else f"#{n}"


def _describe_next_steps(
    record: Record, remedy: Remedy, overturning: Ruled | Corrected, undo_line: str | None
) -> Iterator[str]:
    apply_line = f"`correct {overturning.n}`"
    goal = "leave everyone as those faces would have" if remedy.faces else "cancel its effects"
    if remedy.is_in_play and not remedy.faces:
        yield f"That is still being played out. Finish it, and then give {apply_line}."
    elif remedy.is_in_play:
        yield f"That roll is still being played out. To go on with those faces, give {apply_line}."
    elif remedy.missing_roll:
        yield (f"{remedy.missing_roll} {apply_line} makes that roll, and puts everything right.")
    else:
        yield from TERMINAL.render_lines(describe_remedy_limits(record, remedy))
        if remedy.fixes:
            yield f"To {goal}, keeping all that came since, give {apply_line}, which does this:"
            yield from (f"  {fix.line}" for fix in remedy.fixes)
        elif not (remedy.changes_sheets or remedy.faces):
            yield f"No sheet needs an `adjust` to {goal}."
    if undo_line:
        yield from (
            "To strike it with all that came since, and play on from there:",
            f"  {undo_line}",
        )


def _format_undo_command(record: Record, subject: Step, reason: str) -> str | None:
    """Return the `undo` command line that strikes `subject`, or None if no undo can."""
    if (
        subject.struck
        or subject.event.survives_undo
        or subject.command_event is None
        or subject.command_event.survives_undo
    ):
        return None
    head, settled = record.get_head(), record.state.record.settled
    if not max(settled, head - limits.MAX_UNDO_EVENTS) < subject.command_event.n:
        return None
    return f'undo --from {subject.event.n} --reason "{reason}"'
