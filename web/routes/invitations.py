"""The routes that issue and revoke links, and that open the room to the local network."""

from threading import Lock
from typing import Any

import segno
from msgspec import Struct
from starlette.concurrency import run_in_threadpool

from rollbook.application.commands import seating
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import NEWCOMERS, build_roster, get_seat_by_name
from rollbook.ledger.stores.seats import Seat
from rollbook.web import network
from rollbook.web.context import RequestContext

Json = dict[str, Any]

_JOIN_LOCK = Lock()


class _Invitation(Struct, frozen=True, forbid_unknown_fields=True):
    """A request for a link. If `new` is set, `name` must be that of a player who has no link."""

    name: str
    new: bool = False


class _NetworkRequest(Struct, frozen=True, forbid_unknown_fields=True):
    address: str


class _SeatAnswer(Struct, frozen=True, forbid_unknown_fields=True):
    approve: bool


async def list_links(context: RequestContext) -> Json:
    lan_access = context.room.lan_access
    await lan_access.refresh()
    return {
        "seats": await run_in_threadpool(_list_seats, context),
        "origin": lan_access.address.origin,
        "reach": lan_access.address.reach,
        "addresses": await run_in_threadpool(network.list_lan_addresses),
        "lost_origin": lan_access.lost_origin,
        "can_close": lan_access.is_open,
    }


def _list_seats(context: RequestContext) -> list[Json]:
    linked_seats = _get_linked_seats(context)
    return [
        {"role": seat.role, "name": seat.name, "linked": seat in linked_seats}
        for seat in _build_roster(context)
    ]


def create_link(context: RequestContext) -> Json:
    """Issue an additional link for a seat. An unknown name creates a new player."""
    invitation = context.decode_body(_Invitation)
    if invitation.new:
        seat = _get_unlinked_seat(
            context, invitation.name, "Use another name, or give them a new link."
        )
    elif invitation.name == NEWCOMERS.name:
        seat = NEWCOMERS
    else:
        seat = get_seat_by_name(invitation.name, _build_roster(context, invitation.name))
    return _issue_link(context, seat)


def join_table(context: RequestContext) -> Json:
    """Give a player's seat, under the name in the body, to a holder of the table's shared link."""
    _require_table_link(context)
    with _JOIN_LOCK:
        seating.check_table_not_full(context.room.seats)
        advice = "If that is you, ask the GM to let you back in. If not, use another name."
        return _issue_link(
            context, _get_unlinked_seat(context, context.decode_body(_Invitation).name, advice)
        )


async def request_seat(context: RequestContext) -> Json:
    """Ask the GM for the seat of the player named in the body, who may already have a link."""
    _require_table_link(context)
    seat = await run_in_threadpool(_get_player_seat, context, context.decode_body(_Invitation).name)
    request = context.room.seat_requests.add_request(seat)
    return {"id": request.id, "name": seat.name, "code": request.code}


async def get_seat_request(context: RequestContext) -> Json:
    _require_table_link(context)
    request = context.room.seat_requests.get_request(context.request.path_params["id"])
    return {"status": request.status, "link": request.link}


async def answer_seat_request(context: RequestContext) -> Json:
    room, is_approved = context.room, context.decode_body(_SeatAnswer).approve
    request = room.seat_requests.get_request(context.request.path_params["id"])
    if request.status == "waiting":
        token = await run_in_threadpool(room.seats.issue_token, request.seat) if is_approved else ""
        room.seat_requests.answer_request(
            request, room.address.build_link(token) if token else None
        )
    return {"status": request.status}


def revoke_links(context: RequestContext) -> Json:
    """Revoke a seat's links, except the caller's own, so that a GM cannot lock themselves out."""
    seat = get_seat_by_name(context.get_text_parameter("name"), _build_roster(context))
    context.room.seats.revoke_tokens(seat, except_digest=context.caller.token_digest)
    return {"revoked": [seat]}


async def open_to_network(context: RequestContext) -> Json:
    await context.room.lan_access.open(context.decode_body(_NetworkRequest).address)
    return {"origin": context.room.address.origin}


async def close_to_network(context: RequestContext) -> Json:
    await context.room.lan_access.close()
    return {"origin": context.room.address.origin}


def _require_table_link(context: RequestContext) -> None:
    if context.seat != NEWCOMERS:
        raise ForbiddenError("Only the link for the whole table lets someone take a seat.")


def _get_player_seat(context: RequestContext, name: str) -> Seat:
    room = context.room
    return seating.get_player_seat(room.ledger.state.game, room.seats, room.gm_name, name)


def _get_unlinked_seat(context: RequestContext, name: str, advice: str) -> Seat:
    room = context.room
    return seating.get_unlinked_seat(room.ledger.state.game, room.seats, room.gm_name, name, advice)


def _issue_link(context: RequestContext, seat: Seat) -> Json:
    link = context.room.address.build_link(context.room.seats.issue_token(seat))
    qr_rows = ["".join(map(str, row)) for row in segno.make_qr(link).matrix]
    return {"role": seat.role, "name": seat.name, "link": link, "qr": qr_rows}


def _get_linked_seats(context: RequestContext) -> set[Seat]:
    return set(context.room.seats.get_seats_by_digest().values())


def _build_roster(context: RequestContext, *invited_names: str) -> list[Seat]:
    return build_roster(
        context.ledger.state.game, context.room.seats, context.room.gm_name, invited_names
    )
