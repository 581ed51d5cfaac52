"""`reindex`: rebuild the ledger's caches."""

from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.cli.output.progress import show_progress_bar
from rollbook.cli.output.terminal import FaintLine
from rollbook.projections.text.english import format_count


@declare_command("reindex")
def reindex_ledger(invocation: Invocation) -> None:
    """Make the ledger's snapshots and index again from its events, which do not change.

    \b
    Example: rollbook reindex
    """
    campaign = invocation.writable_ledger
    with show_progress_bar("Rebuilding", head := campaign.get_head()) as set_progress:
        campaign.rebuild_caches(set_progress)
    summary = f"Rebuilt the snapshots and the index of {format_count(head, 'event')}."
    receipt = str(campaign.get_receipt(head))
    invocation.print_result(
        lambda: {"indexed": head, "receipt": receipt},
        lambda: [summary, FaintLine(f"receipt {receipt}")],
    )
