"""One event with its causes and consequences, and what other faces would have changed."""

from rollbook.application.commands.parameters import parse_replacement_faces
from rollbook.application.corrections.suppositions import CorrectionHistory
from rollbook.application.games import get_view
from rollbook.application.queries.imported_audit import build_imported_causality
from rollbook.domain.assembly.state import ObservedGame
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Event, Withheld
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.levers import Lever
from rollbook.domain.step import Step
from rollbook.ledger.lookups import causality
from rollbook.ledger.lookups.levers import list_levers
from rollbook.ledger.lookups.spans import get_fight_span
from rollbook.ledger.record import Record
from rollbook.projections import imported
from rollbook.projections.audit.causality import Causality
from rollbook.projections.view import AnyView
from rollbook.projections.what_if.outcome import simulate_what_if
from rollbook.projections.what_if.simulation import WhatIfResult
from rollbook.projections.what_if.verdicts import Faces


def build_causality(record: Record, n: int, *, players: bool = False) -> Causality:
    (subject,) = record.iter_steps(record.require_event_number(n), n, for_players=players)
    event = subject.event
    if isinstance(event, Withheld):
        return Causality(subject, (), ())
    if is_imported(event):
        return build_imported_causality(record, subject, players=players)
    cause_numbers = causality.list_causes(record, event)
    consequence_numbers = causality.list_consequences(record, event)
    attempt_numbers = (
        causality.list_other_attempts(record, event) if isinstance(event, Rolled) else []
    )
    steps = record.list_steps(
        [*cause_numbers, *consequence_numbers, *attempt_numbers], for_players=players
    )
    visible_steps = {step.event.n: step for step in steps if not isinstance(step.event, Withheld)}
    cause_steps, consequence_steps, attempt_steps = (
        [visible_steps[n] for n in numbers if n in visible_steps]
        for numbers in (cause_numbers, consequence_numbers, attempt_numbers)
    )
    levers = list_levers(
        record,
        [
            *cause_steps,
            subject,
            *(step for step in consequence_steps if step.command_event == subject.command_event),
        ],
    )
    return Causality(
        subject,
        cause_steps,
        consequence_steps,
        attempt_steps,
        _select_visible_levers(record, levers, players=players),
    )


def get_audit_view(record: Record, causality: Causality) -> AnyView:
    """Return the view that describes the steps of `causality`."""
    is_assembled = isinstance(causality.subject.before.game, ObservedGame)
    return imported.VIEW if is_assembled else get_view(record)


def _select_visible_levers(
    record: Record, levers: list[tuple[int, Lever]], *, players: bool
) -> list[tuple[Lever, Step]]:
    """Pair `levers` with their steps.

    For a secret command, keep only its rolls or, if the command is withheld, its first event.
    """
    steps = {step.event.n: step for step in record.list_steps(dict(levers), for_players=players)}

    def is_visible(n: int, lever: Lever) -> bool:
        event = steps[n].event
        if isinstance(event, Withheld):
            return (n - 1, lever) not in levers
        return lever != "secret_rolls" or (isinstance(event, Rolled) and bool(event.dice))

    return [(lever, steps[n]) for n, lever in levers if is_visible(n, lever)]


def run_what_if(
    record: Record, subject: Step, faces: Faces, *, players: bool = False
) -> WhatIfResult:
    """Replay the record with `faces` in place of those of `subject`.

    The replay runs to the end of the roll's fight or, outside a fight, of the last command that
    used the roll.
    """
    if players:
        _check_no_concealed_target(record, subject)
    history = CorrectionHistory(record, subject, faces)
    origin = history.origin
    fight, undo = origin.after.game.fight, origin.struck
    if undo:
        last = undo.last
    elif fight:
        last = get_fight_span(record, fight.number).last
    else:
        last_use = max(_list_roll_uses(record, origin.event))
        last = last_use + sum(1 for _ in record.iter_rest_of_command(last_use))
    for first in history.list_starts():
        steps = record.iter_steps(first, last, for_players=players)
        result = simulate_what_if(
            record.system, steps, history.build_roll_override(first, last), faces
        )
        if not result.stop or result.stop.n > origin.event.n:
            break
    return result


def _check_no_concealed_target(record: Record, subject: Step) -> None:
    """Refuse a roll against a concealed character, since other faces would reveal numbers."""
    view = get_view(record)
    for step in record.list_steps(_list_roll_uses(record, subject.event), for_players=True):
        if any(map(step.before.game.is_concealed, view.list_target_ids(step))):
            raise Refused("Other faces would reveal a foe's numbers, so only the GM can try them.")


def _list_roll_uses(record: Record, roll: Event) -> list[int]:
    """Return the numbers of `roll` and its consequences.

    Disputes, rulings and corrections are omitted.
    """
    effects = map(record.get_event, causality.list_consequences(record, roll))
    return [
        roll.n,
        *(
            event.n
            for event in effects
            if not event.survives_undo and event.referenced_event is None
        ),
    ]


def parse_what_if_faces(chain: Causality, typed: str) -> tuple[int, ...]:
    """Parse the faces of a what-if. Surplus faces are for the rolls that follow the subject."""
    roll = chain.subject.event
    if isinstance(roll, Withheld):
        raise Refused(f"#{roll.n} is withheld, so --what-if cannot tell what it was.")
    if not isinstance(roll, Rolled) or roll.source == "imported":
        rolls = [
            f"#{n}" for n, step in chain.steps_by_number.items() if isinstance(step.event, Rolled)
        ]
        raise Refused(
            f"--what-if takes a roll made in this campaign, which #{roll.n} is not."
            + (f" Try {format_list(rolls, 'or')}." if rolls and not roll.survives_undo else "")
        )
    for step in chain.effects if chain.subject.struck else ():
        if isinstance(step.event, Rolled) and step.event.kept and not step.struck:
            kept_number = step.event.n
            raise Refused(
                f"#{roll.n} was undone, and its dice kept as #{kept_number}. Try #{kept_number}."
            )
    return parse_replacement_faces(roll, typed)
