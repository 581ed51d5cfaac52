"""`thread open`, `thread close`, and the listing of threads."""

import click
import msgspec

from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.reply import Reply
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.rules.threads import CloseThread, OpenThread, validate_title
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
lazy from rollbook.application.threads import find_latest_thread, list_open_threads, list_threads
lazy from rollbook.projections.threads import Thread


def _build_listing(record: Record) -> Reply:
    threads = list_threads(record, gm=True)
    lines = [
        _format_thread(thread) for thread in sorted(threads, key=lambda thread: thread.closed or 0)
    ]
    return Reply(
        lines or ["There are no threads. Open one with `thread open TITLE`."],
        {"threads": msgspec.to_builtins(threads)},
    )


def _format_thread(thread: Thread) -> str:
    status = f"closed at #{thread.closed}" if thread.closed else "open"
    outcome = f": {thread.outcome}" if thread.outcome else ""
    return f"#{thread.n} {thread.title} ({status}{', GM only' if thread.secret else ''}){outcome}"


thread_group = Group(
    "thread", "List quests and open questions, or open or close one.", _build_listing
)


@action("thread open")
@click.argument("title", nargs=-1, required=True)
@click.option("--secret", is_flag=True, help="For the GM alone, even once it is closed.")
def open_thread(draft: Draft, title: tuple[str, ...], secret: bool) -> OpenThread:
    """Open a quest or a question, which recaps list until it is closed.

    \b
    Example: rollbook thread open "Find the missing children"
    """
    valid_title = validate_title(" ".join(title))
    if (thread := find_latest_thread(draft, valid_title)) and not thread.closed:
        raise Refused(
            f"The thread {limits.quote_input(thread.title)} is already open, since #{thread.n}."
        )
    return OpenThread(valid_title, hidden=secret)


@action("thread close")
@click.argument("title", nargs=-1, required=True)
@click.option("--outcome", default="", metavar="TEXT", help="How it ended.")
def close_thread(draft: Draft, title: tuple[str, ...], outcome: str) -> CloseThread:
    """Close a thread. TITLE may be any words of its title that fit no other open thread.

    \b
    Example: rollbook thread close children --outcome "All three are home."
    """
    thread = _resolve_open_thread(draft, validate_title(" ".join(title)))
    return CloseThread(thread.n, thread.title, outcome, hidden=thread.secret)


def _resolve_open_thread(record: Record, query: str) -> Thread:
    if thread := find_latest_thread(record, query):
        if thread.closed:
            raise Refused(
                f"The thread {limits.quote_input(thread.title)} was closed at #{thread.closed}."
            )
        return thread
    threads_by_title = {thread.title: thread for thread in list_open_threads(record, gm=True)}
    return threads_by_title[
        names.resolve_name(query, threads_by_title, "open thread", by_any_word=True)
    ]
