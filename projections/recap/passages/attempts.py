"""Passages for checks, spells that deal no damage, and free rolls."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import FREE_PURPOSE, Rolled
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.odds.game_odds import format_percent
from rollbook.projections.recap.analysis.results import Attempt
from rollbook.projections.recap.document import Page, Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.phrases import (
    fill_template,
    format_purpose,
    format_subject_and_verb,
    join_texts,
    quote_user_text,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.text.dice import format_notation
from rollbook.projections.view import AnyView


def iter_attempt_passages(attempts: Iterable[Attempt], *, is_in_fight: bool) -> Iterator[Passage]:
    """Yield passages for `attempts`.

    Consecutive attempts by different characters for the same purpose share one passage.
    """
    for _, run in groupby(
        attempts, lambda attempt: (not attempt.is_secret and attempt.purpose) or attempt.n
    ):
        group = list(run)
        passages = [_build_attempt_passage(attempt, is_in_fight=is_in_fight) for attempt in group]
        if len(group) == 1 or len({attempt.actor for attempt in group}) < len(group):
            yield from passages
            continue
        result_clauses = [
            format_subject_and_verb(actors, *verbs)
            for success, verbs in ((True, ("succeeds", "succeed")), (False, ("fails", "fail")))
            if (actors := [attempt.actor for attempt in group if attempt.success == success])
        ]
        purpose = group[0].purpose
        subject = (
            fill_template("at {}", quote_user_text(purpose))
            if _starts_with_gerund(purpose)
            else fill_template("in the rolls{}", format_purpose(purpose))
        )
        clause = fill_template("{}, {}", subject, join_texts(result_clauses, ", but "))
        score = max(passage.score for passage in passages)
        event_numbers = tuple(attempt.n for attempt in group)
        yield Passage(event_numbers[0], clause, "trial", score, event_numbers, group[0].roll_event)


def _build_attempt_passage(attempt: Attempt, *, is_in_fight: bool) -> Passage:
    clause, *alternatives = _list_attempt_wordings(attempt)
    passage = Passage(
        attempt.n,
        clause,
        "success" if attempt.success else "failure",
        scores.score_attempt(attempt, is_in_fight=is_in_fight),
        (attempt.n,),
        attempt.roll_event,
        attempt.purpose if attempt.is_attack and not attempt.is_secret else "",
        degree=""
        if attempt.degree in ("success", "regular success", "failure", "tie")
        else attempt.degree,
        alternative_wordings=tuple(alternatives),
        thread_key=_compute_retry_key(attempt),
        actor=attempt.actor if attempt.success else None,
    )
    if attempt.chance is None or attempt.surprise < scores.SURPRISE_THRESHOLD:
        return passage
    odds_template = "with a chance of only {}" if attempt.success else "despite a chance of {}"
    return passage.wrap_in_template(
        "{}, {}", fill_template(odds_template, format_percent(attempt.chance))
    )


def _compute_retry_key(attempt: Attempt) -> tuple[UserText, Text | str] | None:
    """Return a thread key that `attempt` shares with its retries, or None.

    The key is the actor, with the spell and its target or else the first two words of the purpose.
    """
    if attempt.is_attack:
        return None
    is_aimed_casting = attempt.is_casting and attempt.qualifier
    task = attempt.action if is_aimed_casting else " ".join(attempt.purpose.lower().split()[:2])
    return (attempt.actor, task) if task else None


def _list_attempt_wordings(attempt: Attempt) -> list[Text]:
    """Return the possible clauses for `attempt`. A check with a purpose omits its target number."""
    actor, purpose = attempt.actor, attempt.purpose
    result = "succeeds" if attempt.success else "fails"
    if attempt.kind == "contest" and not attempt.is_secret:
        verb = "wins" if attempt.success else "draws" if attempt.degree == "tie" else "loses"
        return [fill_template("{} {} a {}{}", actor, verb, attempt.action, format_purpose(purpose))]
    if attempt.is_attack and not attempt.is_secret:
        result = "lands, but does no harm" if attempt.has_effects else "lands"
        return [
            fill_template(
                "{}'s {} {}", actor, attempt.action, result if attempt.success else "misses"
            )
        ]
    if attempt.is_secret or attempt.kind != "check" or attempt.target or not purpose:
        return [fill_template("{} {}", attempt.noun_phrase, result)]
    check_wording = fill_template(
        "{}'s {}{} {}", actor, attempt.name, format_purpose(purpose), result
    )
    if not purpose.lower().startswith("to "):
        gerund_wording = fill_template("{} {} at {}", actor, result, quote_user_text(purpose))
        return [gerund_wording, check_wording] if _starts_with_gerund(purpose) else [check_wording]
    if attempt.success:
        return [fill_template("{} manages {}", actor, quote_user_text(purpose)), check_wording]
    return [fill_template("{} tries {}, and fails", actor, quote_user_text(purpose)), check_wording]


def _starts_with_gerund(purpose: str) -> bool:
    return purpose.split()[0].endswith("ing")


def list_rolls_without_outcome(view: AnyView, steps: Sequence[Step]) -> list[Rolled]:
    """Return the free rolls in `steps`, and the rolls with a total that caused no other event."""
    cause_events = {step.event.cause for step in steps}
    return [
        roll
        for step in steps
        if isinstance(roll := step.event, Rolled) and not roll.origin
        if roll.purpose == FREE_PURPOSE or (roll.total is not None and roll.n not in cause_events)
        if has_description(view, step)
    ]


def build_roll_passage(roll: Rolled) -> Passage:
    """Build the passage for `roll`. Only a purpose or a label indicates that it was important."""
    has_purpose_or_label = roll.intent or (roll.label and roll.purpose == FREE_PURPOSE)
    score = scores.MANDATORY_SCORE if roll.blind else 36 if has_purpose_or_label else 5
    return Passage(roll.n, build_roll_clause(roll), "roll", score, (roll.n,), roll.n)


def build_roll_clause(roll: Rolled) -> Text:
    """Describe `roll`, as in `Leslie rolls 17 on 1d20+2 for “lockpicking”`.

    If the roll has no total, the clause lists its faces.
    """
    result_text = (
        format_list([str(face) for face in roll.faces]) if roll.total is None else str(roll.total)
    )
    purpose = format_purpose(roll.intent or roll.label)
    verb = "secretly rolls" if roll.blind else "rolls"
    if "(" in format_notation(roll) or (roll.origin and purpose):  # These are hard to read.
        return fill_template(
            "{} {} {}{}", get_roller_span(roll) or "the table", verb, result_text, purpose
        )
    return fill_template(
        "{} {} {} on {}{}",
        get_roller_span(roll) or "the table",
        verb,
        result_text,
        UserText(format_notation(roll)),
        purpose,
    )


def get_roller_span(roll: Rolled) -> UserText | None:
    if not roll.roller_name:
        return None
    return UserText(roll.roller_name, Page("character", roll.character) if roll.character else None)
