"""`session start`, `mix` and `end`."""

import click

from rollbook.application.commands.declaration import Group, action
from rollbook.application.commands.reply import Reply
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.sessions import EndSession, Mix, StartSession
from rollbook.ledger.draft import Draft
from rollbook.ledger.record import Record
from rollbook.projections.text.english import format_count

session_group = Group("session", "Open and close sessions, whose dice can be proven.")


@action("session start")
@click.argument("title", nargs=-1)
def start_session(draft: Draft, title: tuple[str, ...]) -> StartSession:
    """Open a session, and commit to the secret seed of its dice.

    \b
    Example: rollbook session start "The cellar"
    """
    return draft.build_start_session(" ".join(title))


@action("session mix", player_keys=["words"])
@click.argument("words", nargs=-1, required=True)
def mix_words(draft: Draft, words: tuple[str, ...]) -> Mix:
    """Mix a player's words into the dice, before the session's first roll.

    This keeps the GM from choosing a lucky seed.

    \b
    Example: rollbook session mix "red herring" --as Ann
    """
    return Mix(" ".join(words))


def _report_hidden_rolls(record: Record, events: range) -> Reply:
    """Report the ledger rolls of hidden characters, which the session's public count omits."""
    ended_session = record.get_state_at(events[0]).record.session
    assert ended_session is not None
    rows = record.source.iter_rows(ended_session.n, events[0])
    gm_only_events = (record.decode_row(row) for row in rows if row.privacy == "G")
    count = sum(isinstance(event, Rolled) and event.source == "ledger" for event in gm_only_events)
    count_text = format_count(count, "ledger roll")
    line = f"Hidden characters made {count_text}, which the players cannot see   (GM only)"
    return Reply([line] if count else [], {"hidden_rolls": count})


@action("session end", build_advice=_report_hidden_rolls)
def end_session(draft: Draft) -> EndSession:
    """Close the session and reveal its seed, so that anyone can check its dice.

    The dice of its secret rolls become public, but not what they were for. Undo can no longer
    reach into it.

    \b
    Example: rollbook session end
    """
    return draft.build_end_session()
