"""The causes and effects of an imported event, which come from its fight or its sitting."""

from msgspec.structs import replace

from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.core.event import Withheld
from rollbook.domain.imported.revisions import is_imported
from rollbook.domain.step import Step
from rollbook.ledger.lookups.imported import apply_merges_to_step, load_import_revisions
from rollbook.ledger.record import Record
from rollbook.projections.audit.causality import Causality, build_causality


def build_imported_causality(record: Record, stored_step: Step, *, players: bool) -> Causality:
    """Return the causality of `stored_step`, with its import and the later events that cite it.

    If its import is withdrawn, the withdrawal is its one lever.
    """
    n, revisions = stored_step.event.n, load_import_revisions(record)
    causality = (
        _find_linked_causality(record, n, gm=not players)
        # The GM's history omits a public observation that has a secret version.
        or (None if players else _find_linked_causality(record, n, gm=False))
        or Causality(
            apply_merges_to_step(revisions, stored_step),
            (),
            (),
            is_reverted=ImportedHistory(record, gm=not players).is_reverted(stored_step.event),
        )
    )
    cited_numbers = [n, *(step.event.n for step in causality.effects)]
    citing_numbers = (entry.n for entry in record.query_index("follows", *cited_numbers))
    citing_steps = [
        step
        for step in record.list_steps(citing_numbers, for_players=players)
        if not isinstance(step.event, Withheld)
    ]
    withdrawal = revisions.find_withdrawal(n)
    withdrawal_steps = record.list_steps([withdrawal.n] if withdrawal else [])
    return replace(
        causality,
        causes=[*record.list_steps([stored_step.command_number]), *causality.causes],
        effects=[*causality.effects, *citing_steps],
        levers=[("withdrawn_imports", step) for step in withdrawal_steps],
    )


def _find_linked_causality(record: Record, n: int, *, gm: bool) -> Causality | None:
    """Return the causality of event `n` within its fight or sitting.

    Return None if the event is in neither, or is converted to another type there.
    """
    steps = {step.event.n: step for step in ImportedHistory(record, gm=gm).list_steps_around(n)}
    return build_causality(steps[n], steps) if n in steps and is_imported(steps[n].event) else None
