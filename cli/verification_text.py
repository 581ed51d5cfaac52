"""The report of `verify`, as text that a player can understand."""

from collections.abc import Iterator, Sequence

from rollbook.cli.output.terminal import StrongLine
from rollbook.ledger.verify.report import DeviceSummary, Report, ReportTopic
from rollbook.projections.board import align_columns
from rollbook.projections.text.english import format_count, format_event_numbers

_NOTABLE_TOPIC_WORDING: dict[ReportTopic, tuple[str, str, str]] = {
    "unproven": ("roll", "", "unproven: the session's seed was lost"),
    "sealed": ("roll", "", "sealed: not provable until the session ends"),
    "withheld": ("event", "", "withheld: only their place in the chain was checked"),
    "typed": ("roll", "", "typed: only as honest as the typist"),
    "imported": ("roll", "", "imported: taken as given"),
    "unwitnessed": ("roll", "", "unwitnessed: whoever holds the ledger could foresee them"),
    "own_words": ("roll", "", "with own words: each player should check that they are theirs"),
    "lapsed": ("call", "", "for witnesses broken off: a phone fell asleep, or a cheat tried again"),
    "secret_rolls": ("secret roll", "", ""),
    "rerolls": ("roll", "", "made again after an undo"),
    "kept": ("roll", "", "with dice kept from before an undo: checked again, but no new draw"),
    "bonuses": ("roll", "", "with a bonus given by hand"),
    "departures": ("command", "", "with a roll or a number that is not the sheet's"),
    "undos": ("undo", "", ""),
    "corrections": ("correction", "", ""),
    "amendments": ("amendment", "", "of what a roll or an action was for"),
    "restores": ("restore", "", "of the ledger: later play may have been dropped"),
    "refused_scripts": ("script", "", "refused after drawing dice that were still to come"),
    "withdrawn_imports": (
        "import",
        "",
        "withdrawn: left out of every view, but still in the chain",
    ),
    "adjustments": ("adjustment", "", ""),
    "kills": ("kill", "", "by the GM's word"),
    "sheet_changes": ("change to a sheet", "changes to sheets", ""),
    "rule_changes": ("change of rule", "changes of rule", ""),
    "definitions": ("change of definitions", "changes of definitions", "after play began"),
}
"""For each topic: its noun, its plural if that is irregular, and its explanation."""


def iter_report_lines(report: Report, *, is_ledger: bool = True) -> Iterator[str]:
    """Yield the lines of `report`.

    `is_ledger` selects the advice on failure: a ledger's owner can repair it, but the reader of an
    export cannot.
    """
    if not report.ok:
        yield from _iter_failure_lines(report, is_ledger=is_ledger)
        return
    if report.since:
        new_events_text = format_count(report.event_count - report.since, "new event")
        yield StrongLine(f"Sound since #{report.since}: {new_events_text}.")
    else:
        yield StrongLine(f"Sound: {format_count(report.event_count, 'event')}.")
    yield from align_columns([("", *row) for row in _iter_proof_rows(report)])
    if report.since:
        yield ""
        yield f"The dice and rules that could be checked at #{report.since} were not checked again."
        yield "That is safe only if a `verify` of your own said Sound, and gave that receipt."
    if report.device:
        yield from ("", "Your device:", *_iter_device_lines(report.device))
    if notable_lines := list(_iter_notable_lines(report)):
        yield from ("", "Worth a look:", *notable_lines)
    yield from ("", f"receipt {report.receipt}")


def _iter_failure_lines(report: Report, *, is_ledger: bool) -> Iterator[str]:
    first_problem_event = report.problems[0].n
    is_receipt_mismatch_only = (
        report.last_valid_n is None and report.first_unmatched_n == first_problem_event
    )
    position_text = (
        f"lies at or before #{first_problem_event}"
        if is_receipt_mismatch_only
        else f"begins at #{first_problem_event}"
    )
    yield StrongLine(f"NOT SOUND. The trouble {position_text}.")
    yield from (f"  #{problem.n} {problem.message}" for problem in report.problems[:10])
    if len(report.problems) > 10:
        yield "  And more, which may follow from these: --json lists up to 100."
    if not is_ledger:
        yield (
            "Keep this file and your receipts, and show the table what is said above. If the file "
            "may have been damaged on its way, ask the GM for a new export, and verify that too."
        )
    elif report.last_valid_n:
        yield (
            f"The last sound event is #{report.last_valid_n}. "
            "`salvage NEW-FILE` saves every whole command up to it."
        )


def _iter_proof_rows(report: Report) -> Iterator[tuple[str, str]]:
    proven_count, rerun_count = report.get_count("proven"), report.command_count
    yield "Chain", "every event matches its hash"
    if witnessed_count := report.get_count("witnessed"):
        attribution = (
            "your receipts show your part" if report.device else "who, is the record's word"
        )
        yield (
            "Witnesses",
            f"{format_count(witnessed_count, 'roll')} recomputed from their values ({attribution})",
        )
    yield "Dice", f"{format_count(proven_count, 'ledger roll')} recomputed from a revealed seed"
    yield "Rules", f"{format_count(rerun_count, 'command')} run again, giving the same events"
    if report.caches_checked:
        yield "Caches", "the snapshots and the index agree with the events"
    if report.matched_receipt_count:
        receipts_text = format_count(report.matched_receipt_count, "receipt")
        yield (
            "Receipts",
            f"{receipts_text} matched: nothing up to #{report.last_matched_n} has changed since",
        )
    else:
        yield "Receipts", "none given: a record rewritten from some point on could look like this"


def _iter_device_lines(contribution: DeviceSummary) -> Iterator[str]:
    witnessed_rolls_text = format_count(contribution.witnessed_roll_count, "roll")
    yield f"  It helped to make {witnessed_rolls_text}. Nobody could foresee or choose those."
    if contribution.lapsed_calls:
        broken_calls_text = format_count(len(contribution.lapsed_calls), "call")
        yield (
            f"  {broken_calls_text} that it answered came to no roll ("
            f"{_format_event_sample(contribution.lapsed_calls)})."
        )
    if contribution.unwitnessed_rolls:
        missed_rolls_text = format_count(len(contribution.unwitnessed_rolls), "roll")
        sample_text = _format_event_sample(contribution.unwitnessed_rolls)
        yield (
            f"  It had no part in {missed_rolls_text} of those sessions, counting any typed ("
            f"{sample_text})."
        )


def _iter_notable_lines(report: Report) -> Iterator[str]:
    for topic, (noun, plural, explanation) in _NOTABLE_TOPIC_WORDING.items():
        if count := report.get_count(topic):
            sample_text = _format_event_sample(report.tallies[topic].events)
            yield (
                f"  {format_count(count, noun, plural)} {explanation}".rstrip()
                + f" ({sample_text})"
            )


def _format_event_sample(event_numbers: Sequence[int]) -> str:
    return format_event_numbers(event_numbers[:6]) + (", ..." if len(event_numbers) > 6 else "")
