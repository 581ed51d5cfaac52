"""The values from which a reader can recompute the faces of a ledger roll."""

from collections.abc import Iterator, Sequence
from string.templatelib import Template

from msgspec import Struct

from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.sessions import SessionEnded
from rollbook.domain.step import Step, compute_call_seed, get_key_and_counter
from rollbook.projections.text.spans import Digest, Text, build_text


class SessionDerivation(Struct, frozen=True):
    """The inputs of a roll that was derived from the session's seed.

    `seed` is None until the session ends. `words` are the words that a player gave for this roll,
    and `mixed` is whether any words were mixed into the session's dice.
    """

    commitment: str
    committed_at: int
    seed: str | None
    words: str | None
    mixed: bool
    key: str
    count: int


class WitnessedDerivation(Struct, frozen=True):
    """The inputs of a roll whose seed came from the witnesses who answered the event `call`."""

    call: int
    witnesses: Sequence[str]
    seed: str
    key: str
    count: int


def build_derivation(step: Step) -> SessionDerivation | WitnessedDerivation | None:
    """Return the values from which a ledger roll's faces can be recomputed, or None."""
    roll, session = step.event, step.before.record.session
    if not isinstance(roll, Rolled) or roll.source != "ledger" or session is None:
        return None
    original_roll = roll.kept or roll
    key, count = get_key_and_counter(session, original_roll)
    if original_roll.call:
        call = step.before.record.call
        if roll.kept or not (call and (seed := compute_call_seed(call, step.command_event))):
            return None
        return WitnessedDerivation(call.n, call.seats, seed.hex(), key, count)
    return SessionDerivation(
        commitment=session.commitment,
        committed_at=session.n,
        seed=step.closing.seed if isinstance(step.closing, SessionEnded) else None,
        words=original_roll.words or None,
        mixed=session.mix != session.commitment,
        key=key,
        count=count,
    )


def describe_derivation(step: Step) -> list[Text]:
    """Return lines that say who could foresee the roll of `step`, and that list its inputs."""
    match derivation := build_derivation(step):
        case WitnessedDerivation():
            return [build_text(line) for line in _iter_witnessed_lines(derivation)]
        case SessionDerivation():
            return [build_text(line) for line in _iter_session_lines(step, derivation)]
    return []


def _iter_witnessed_lines(derivation: WitnessedDerivation) -> Iterator[Template]:
    yield t"By the record's word, its witnesses were {format_list(derivation.witnesses)}."
    yield t"If your own device ticked it, nobody could foresee or choose these dice."
    yield t"seed       {Digest(derivation.seed)} ({derivation.call:event})"
    yield t"key:count  {derivation.key}:{derivation.count}"


def _iter_session_lines(step: Step, derivation: SessionDerivation) -> Iterator[Template]:
    if derivation.words:
        yield t'Own words: "{derivation.words}". If a player chose them, nobody chose the dice.'
        yield t"The same holds for an id that Discord chose. The record cannot prove either,"
        yield t"because a GM could try words on a copy of the ledger."
    elif derivation.mixed:
        yield t"Words were mixed in. If a player chose them, the seed was not picked for luck."
        yield t"It has no own words, so the ledger's holder could foresee it."
    else:
        yield t"No player's words went into it, so the ledger's holder could foresee it."
    yield t"commitment {Digest(derivation.commitment)} ({derivation.committed_at:event})"
    if derivation.seed and step.closing:
        yield t"seed       {Digest(derivation.seed)} ({step.closing.n:event})"
    yield t"key:count  {Digest(derivation.key)}:{derivation.count}"
