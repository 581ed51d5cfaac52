"""The queries that any seat may run. Every user but a GM gets the players' view.

Each takes the record and the user first, as `CampaignService.query` passes them.
"""

from typing import Any

from rollbook.application.commands.parameters import format_typed_faces
from rollbook.application.commands.users import User
from rollbook.application.controls.available import list_event_controls, list_sheet_controls
from rollbook.application.games import get_view
from rollbook.application.queries.audit import build_causality, get_audit_view
from rollbook.application.queries.feed import build_entries
from rollbook.application.queries.sheets import build_note_rows, build_sheet_json
from rollbook.application.queries.table_state import build_table_json
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.corrections import Ruled
from rollbook.ledger.index import hash_key
from rollbook.ledger.record import Record
from rollbook.projections import board
from rollbook.projections.audit.causality import Causality
from rollbook.projections.audit.json_report import build_audit_json
from rollbook.projections.audit.render import build_outline, format_audit
from rollbook.projections.audit.report import build_audit
from rollbook.projections.feed.line import build_feed_line

Json = dict[str, Any]

PAGE_SIZE = 500

_MAX_DISPUTES_SEARCHED = 200


def get_overview(record: Record, user: User) -> Json:
    """Return the table, with the number and the receipt of the last event."""
    state = get_visible_state(record.state, gm=user.seat.is_gm)
    return {
        "seat": user.seat,
        "campaign_id": state.record.campaign,
        "n": state.n,
        "settled": state.record.settled,
        "session_count": state.record.sessions,
        "receipt": str(record.get_receipt(state.n)),
        "table": build_table_json(record.system, state),
    }


def list_feed_entries(record: Record, user: User, after: int, limit: int = PAGE_SIZE) -> list[Json]:
    """Return the entries that follow the event `after`, up to `limit` or `PAGE_SIZE` of them."""
    last, for_players = min(record.get_head(), after + min(limit, PAGE_SIZE)), not user.seat.is_gm
    steps = list(record.iter_steps(after + 1, last, for_players=for_players))
    return build_entries(record, steps, for_players=for_players)


def find_latest_ruling(record: Record, user: User) -> Json | None:
    """Return the feed entry of the latest ruling that settles a dispute of `user`, if any."""
    disputes = record.query_index("dispute", hash_key(user.seat.name))[-_MAX_DISPUTES_SEARCHED:]
    for entry in reversed(record.query_index("follows", *(dispute.n for dispute in disputes))):
        if isinstance(record.get_event(entry.n), Ruled):
            return list_feed_entries(record, user, entry.n - 1, 1)[0]
    return None


def get_board(record: Record, user: User) -> Json:
    state = get_visible_state(record.state, gm=user.seat.is_gm)
    return board.build_board_json(get_view(record), state)


def get_character(record: Record, user: User, character_id: int) -> Json:
    is_gm = user.seat.is_gm
    state = get_visible_state(record.state, gm=is_gm)
    if (sheet := state.game.characters.get(character_id)) is None:
        raise Refused("No character in play has this id.", code="not-found")
    details = board.list_sheet_details(get_view(record), state.game, sheet)
    notes = build_note_rows(record, state, sheet) if is_gm else []
    return build_sheet_json(record, state, sheet, gm=is_gm) | {
        "details": [*details, *notes],
        "controls": list_sheet_controls(record, user, sheet),
    }


def get_audit(record: Record, user: User, event_number: int) -> Json:
    causality = build_causality(record, event_number, players=not user.seat.is_gm)
    view = get_audit_view(record, causality)
    audit, subject = build_audit(view, view.odds, causality), causality.subject
    return build_audit_json(view, view.odds, causality) | {
        "lines": format_audit(audit),
        "outline": build_outline(audit),
        "wording": "" if subject.is_withdrawn else subject.apply_amendment().event.amendable_text,
        "controls": list_event_controls(record, user, subject),
        "rolls": _list_what_if_rolls(record, causality),
    }


def _list_what_if_rolls(record: Record, causality: Causality) -> list[Json]:
    """Return the rolls that allow a what-if: the audited roll, or else those in `causality`."""
    view, subject = get_view(record), causality.subject
    steps = [subject] if isinstance(subject.event, Rolled) else causality.steps_by_number.values()
    return [
        {
            "n": roll.n,
            "text": build_feed_line(view, step).text,
            "faces": format_typed_faces(roll, roll.faces),
        }
        for step in steps
        if isinstance(roll := step.event, Rolled) and roll.dice and roll.source != "imported"
    ]
