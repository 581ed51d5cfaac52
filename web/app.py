"""The room's ASGI application: every route, and the roles that may use it."""

from collections.abc import Awaitable, Callable, Collection
from functools import partial
from inspect import iscoroutinefunction
from urllib.parse import parse_qs

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import ASGIApp

from rollbook.application.commands.permissions import ForbiddenError
from rollbook.domain.core.errors import LedgerError, Refused, RollbookError
from rollbook.domain.core.message import COMMAND_BOX, FORM
from rollbook.ledger.stores.seats import Role
from rollbook.web.context import RequestContext, Room
from rollbook.web.errors import build_error_response, build_json_response
from rollbook.web.links import RoomAddress
from rollbook.web.middleware import (
    PAGE_PATH_PATTERN,
    UPLOAD_PATH_PREFIX,
    SecurityMiddleware,
    read_body,
)
from rollbook.web.rate_limit import get_client_address
from rollbook.web.routes import (
    commands,
    files,
    history,
    invitations,
    queries,
    stream,
    webhook,
    witness,
)
from rollbook.web.static_files import build_static_routes, render_access_error_page

Handler = Callable[[RequestContext], object]
Endpoint = Callable[[Request], Awaitable[Response]]
_ErrorHandler = Callable[[Request, Exception], Awaitable[Response]]

_ALL_ROLES: tuple[Role, ...] = ("gm", "player", "spectator")
_GM_AND_PLAYERS: tuple[Role, ...] = ("gm", "player")
_PLAYERS_ONLY: tuple[Role, ...] = ("player",)
_GM_ONLY: tuple[Role, ...] = ("gm",)
_FORBIDDEN_MESSAGES = {
    _GM_AND_PLAYERS: "Spectators only watch.",
    _PLAYERS_ONLY: "Only a player's device can witness.",
    _GM_ONLY: "Only the GM may do this.",
}

ROUTES: list[tuple[str, str, Handler, Collection[Role], float]] = [
    # Columns: method, path, handler, permitted roles, and cost against the caller's rate limit.
    ("GET", "/api/room", queries.get_room, _ALL_ROLES, 1),
    ("GET", "/api/events", queries.list_events, _ALL_ROLES, 2),
    ("GET", "/api/stream", stream.open_event_stream, _ALL_ROLES, 1),
    ("GET", "/api/board", queries.get_board, _ALL_ROLES, 1),
    ("GET", "/api/characters/{n}", queries.get_character, _ALL_ROLES, 1),
    ("GET", "/api/audit/{n}", queries.get_audit, _ALL_ROLES, 10),
    ("GET", "/api/ruling", queries.get_latest_ruling, _ALL_ROLES, 2),
    ("GET", "/api/receipts", queries.list_receipts, _ALL_ROLES, 2),
    ("GET", "/api/export", queries.download_export, _ALL_ROLES, 100),
    ("GET", "/api/past", history.list_fights_and_sessions, _ALL_ROLES, 20),
    ("GET", "/api/sittings", history.get_sittings, _ALL_ROLES, 20),
    ("GET", "/api/passages", history.list_passages, _GM_ONLY, 5),
    ("GET", "/api/search", history.search_events, _ALL_ROLES, 10),
    ("GET", "/api/what-if/{n}", history.get_what_if, _ALL_ROLES, 10),
    ("GET", "/api/help", commands.get_command_help, _GM_AND_PLAYERS, 1),
    ("GET", "/api/controls", commands.get_controls, _GM_AND_PLAYERS, 1),
    ("POST", "/api/odds", commands.preview_odds, _GM_AND_PLAYERS, 3),
    ("POST", "/api/commands", commands.submit_command, _GM_AND_PLAYERS, 1),
    ("POST", "/api/witness", witness.receive_heartbeat, _PLAYERS_ONLY, 1),
    ("GET", "/api/links", invitations.list_links, _GM_ONLY, 1),
    ("POST", "/api/links", invitations.create_link, _GM_ONLY, 5),
    ("DELETE", "/api/links", invitations.revoke_links, _GM_ONLY, 5),
    ("POST", "/api/join", invitations.join_table, _ALL_ROLES, 20),
    ("POST", "/api/seat-requests", invitations.request_seat, _ALL_ROLES, 100),
    ("GET", "/api/seat-requests/{id}", invitations.get_seat_request, _ALL_ROLES, 1),
    ("POST", "/api/seat-requests/{id}", invitations.answer_seat_request, _GM_ONLY, 5),
    ("POST", "/api/network", invitations.open_to_network, _GM_ONLY, 5),
    ("DELETE", "/api/network", invitations.close_to_network, _GM_ONLY, 5),
    ("GET", "/api/files", files.list_upload_forms, _GM_ONLY, 1),
    ("POST", "/api/files/{kind}", files.upload_file, _GM_ONLY, 20),
    ("GET", "/api/backup", files.download_backup, _GM_ONLY, 100),
    ("GET", "/api/webhook", webhook.get_webhook_status, _GM_ONLY, 1),
    ("POST", "/api/webhook", webhook.save_webhook, _GM_ONLY, 5),
    ("DELETE", "/api/webhook", webhook.delete_webhook, _GM_ONLY, 5),
    ("POST", "/api/webhook/posts", webhook.post_to_webhook, _GM_ONLY, 50),
    ("GET", "/fights/{n}", history.get_replay_page, _ALL_ROLES, 50),
    ("POST", "/fights/{n}", history.get_replay_page, _ALL_ROLES, 50),
    ("GET", "/recaps/{n}", history.get_recap, _ALL_ROLES, 50),
    ("POST", "/recaps/{n}", history.get_recap, _ALL_ROLES, 50),
    ("GET", "/sittings/{n}", history.get_sitting_page, _ALL_ROLES, 50),
    ("POST", "/sittings/{n}", history.get_sitting_page, _ALL_ROLES, 50),
    ("GET", "/fairness", history.get_fairness_page, _ALL_ROLES, 50),
    ("POST", "/fairness", history.get_fairness_page, _ALL_ROLES, 50),
]


def create_room_app(room: Room) -> ASGIApp:
    authenticated_routes = [
        Route(path, _build_endpoint(room, handler, roles, cost), methods=[method])
        for method, path, handler, roles, cost in ROUTES
    ]
    ledger_error_handler = partial(_handle_ledger_error, room)
    return create_secured_app(
        [*authenticated_routes, *build_static_routes()],
        room.address,
        on_ledger_error=ledger_error_handler,
    )


def create_secured_app(
    routes: list[Route], address: RoomAddress, on_ledger_error: _ErrorHandler | None = None
) -> ASGIApp:
    """Return an application for `routes`, with error handlers and `SecurityMiddleware`."""
    error_types = (RollbookError, HTTPException, ClientDisconnect, Exception)
    handlers = {
        LedgerError: on_ledger_error or _handle_error,
        **dict.fromkeys(error_types, _handle_error),
    }
    app = Starlette(routes=routes, exception_handlers=handlers)
    app.router.redirect_slashes = False
    return SecurityMiddleware(app, address.allowed_hosts, address.origin)


def _build_endpoint(room: Room, handler: Handler, roles: Collection[Role], cost: float) -> Endpoint:
    """Wrap `handler` in an endpoint that authenticates the caller and requires one of `roles`.

    A synchronous `handler` runs in a thread, because it blocks on the ledger.
    """

    async def handle_request(request: Request) -> Response:
        body = (
            b""
            if request.scope["path"].startswith(UPLOAD_PATH_PREFIX)
            else await read_body(request)
        )
        caller = await room.authenticator.authenticate_token(
            _extract_token(request, body), get_client_address(request), cost
        )
        if caller.seat.role not in roles:
            raise ForbiddenError(_FORBIDDEN_MESSAGES[tuple(roles)])
        context = RequestContext(
            room, caller, room.service.broadcaster.list_present_seats(), request, body
        )
        if iscoroutinefunction(handler):
            result = await handler(context)
        else:
            result = await run_in_threadpool(handler, context)
        return result if isinstance(result, Response) else build_json_response(result)

    return handle_request


def _extract_token(request: Request, body: bytes) -> str:
    """Return the token from the Authorization header, or "" if there is none.

    A browser cannot set that header when it opens a page, so a POST outside `/api/` sends the token
    as a form field in `body`.
    """
    if request.method == "POST" and not request.scope["path"].startswith("/api/"):
        return parse_qs(body.decode("latin-1")).get("token", [""])[0]
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def _handle_ledger_error(room: Room, _: Request, error: Exception) -> Response:
    """Report `error` on the GM's terminal, and return its error response."""
    assert isinstance(error, LedgerError)
    await run_in_threadpool(room.error_reporter.report, error)
    return build_error_response(error)


async def _handle_error(request: Request, error: Exception) -> Response:
    """Return the response for `error`: HTML if a browser requested a page, otherwise JSON."""
    if isinstance(error, RollbookError):
        path = request.scope["path"]
        response = build_error_response(error, FORM if path == "/api/network" else COMMAND_BOX)
        if PAGE_PATH_PATTERN.fullmatch(path) and "text/html" in request.headers.get("accept", ""):
            is_token_missing = request.method == "GET" and error.code == "no-token"
            return render_access_error_page(
                "" if is_token_missing else FORM.render(error.content), response.status_code
            )
        return response
    if isinstance(error, HTTPException) and error.status_code == 405:
        return build_error_response(
            Refused("This route takes another method.", code="wrong-method")
        )
    if isinstance(error, HTTPException):
        return build_error_response(Refused("The room has no such route.", code="not-found"))
    return build_error_response(
        Refused("The room failed. The GM's terminal says why.", code="fault")
    )
