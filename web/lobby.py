"""The start page, which creates, opens or restores a campaign. The room then reuses its port."""

import secrets
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from itertools import count
from pathlib import Path

import uvicorn
from msgspec import Struct
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from rollbook.application.commands.users import User
from rollbook.application.execution import new_campaign
from rollbook.application.imports import uploads
from rollbook.application.imports.upload_forms import NEW_CAMPAIGN_FORM
from rollbook.application.maintenance import campaign_files
from rollbook.application.parsing.submissions import Submission
from rollbook.application.service import CampaignService
from rollbook.domain.core import names
from rollbook.domain.core.errors import BadFile, Refused, RollbookError
from rollbook.domain.core.message import FORM
from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.importers.files.text_file import AmbiguousEncodingError
from rollbook.importers.report import RecordedRolls
from rollbook.ledger.draft import Author
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, open_record, require_writable
from rollbook.ledger.stores.seats import Seat, SeatStore, generate_token
from rollbook.web.app import create_secured_app
from rollbook.web.context import decode_json_body
from rollbook.web.errors import build_error_response, build_json_response
from rollbook.web.links import RoomAddress
from rollbook.web.middleware import read_body
from rollbook.web.network import build_server_config
from rollbook.web.static_files import build_static_routes
from rollbook.web.upload_request import receive_upload

_DEMO_DIRECTORY = Path("rollbook-demo")
_DEMO_WELCOME_POST = Submission(
    'post --aside "This is a demo. Scroll up and press Audit on any card, or open Past for the '
    "recap and the replay. To make a campaign of your own, press Ctrl-C in the terminal and run "
    'rollbook start again."'
)


class _NewCampaignForm(Struct, frozen=True, forbid_unknown_fields=True):
    """The body of `POST /api/campaign`. If `demo` is set, only `system` is used."""

    system: str
    name: str = ""
    preset: str = ""
    ready_made: bool = False
    demo: bool = False


class _FileChoice(Struct, frozen=True, forbid_unknown_fields=True):
    path: str


class Lobby:
    """A temporary server on which the holder of `link` can create or open exactly one campaign.

    `link` then becomes the GM's link to that campaign's room.
    """

    def __init__(self, location: Location, address: RoomAddress, gm_name: str) -> None:
        self._ledger_path, self._gm_name = location.path, gm_name
        self._location = location
        if not location.is_missing_file:
            self._location = Location(str(campaign_files.find_unused_path(location.path)))
        self._token = generate_token()
        self._is_creating = False
        self._created_location: Location | None = None
        self.link = address.build_link(self._token)
        routes = [
            Route("/api/campaign", self._handle_create_request, methods=["POST"]),
            Route("/api/campaigns", self._list_campaigns),
            Route("/api/campaigns/open", self._handle_open_request, methods=["POST"]),
            Route("/api/files/backup", self._handle_restore_request, methods=["POST"]),
            Route("/api/files", self._list_upload_forms),
            Route("/api/files/campaign", self._handle_import_request, methods=["POST"]),
            *(Route(path, _refuse_room_request) for path in ("/api/room", "/api/export")),
        ]
        app = create_secured_app([*routes, *build_static_routes(home_page="start.html")], address)
        config = build_server_config(app)
        config.headers.append(("connection", "close"))  # Keep-alive would delay the room's start.
        self._server = uvicorn.Server(config)

    def serve_until_created(
        self, listener: socket.socket, on_ready: Callable[[], None]
    ) -> Location | None:
        """Serve the page, and return the new campaign's location, or None after Ctrl-C.

        `listener` stays open, so new connections queue on it until the room starts.
        """
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with suppress(KeyboardInterrupt):
            on_ready()
            self._server.run([listener.dup()])
            return self._created_location
        return None

    async def _handle_create_request(self, request: Request) -> Response:
        self._authenticate(request)
        try:
            with self._reserve_creation():
                form = decode_json_body(await read_body(request), _NewCampaignForm)
                link = await run_in_threadpool(self._create_campaign, form)
        except RollbookError as error:
            return _build_refusal_response(error)
        return build_json_response({"link": link})

    async def _list_campaigns(self, request: Request) -> Response:
        self._authenticate(request)
        return build_json_response({"campaigns": await run_in_threadpool(self._list_files)})

    async def _handle_open_request(self, request: Request) -> Response:
        self._authenticate(request)
        try:
            with self._reserve_creation():
                choice = decode_json_body(await read_body(request), _FileChoice)
                result = await run_in_threadpool(self._open_listed_file, choice.path)
        except RollbookError as error:
            return _build_refusal_response(error)
        return build_json_response(result)

    async def _handle_restore_request(self, request: Request) -> Response:
        self._authenticate(request)
        try:
            async with receive_upload(request, self._gm_name) as upload:
                with self._reserve_creation():
                    result = await run_in_threadpool(self._restore_backup, upload.path)
        except RollbookError as error:
            return _build_refusal_response(error)
        return build_json_response(result)

    async def _list_upload_forms(self, request: Request) -> Response:
        self._authenticate(request)
        return build_json_response({"controls": [NEW_CAMPAIGN_FORM]})

    async def _handle_import_request(self, request: Request) -> Response:
        self._authenticate(request)
        try:
            async with receive_upload(request, self._gm_name) as upload:
                with nullcontext() if upload.is_dry_run else self._reserve_creation():
                    result = await run_in_threadpool(self._import_campaign, upload)
        except RollbookError as error:
            return _build_refusal_response(error)
        return build_json_response(result)

    def _authenticate(self, request: Request) -> None:
        authorization = request.headers.get("authorization", "").encode()
        if not secrets.compare_digest(authorization, f"Bearer {self._token}".encode()):
            raise Refused("Open the link that the terminal shows now.", code="no-token")

    @contextmanager
    def _reserve_creation(self) -> Iterator[None]:
        """Let one request at a time create the campaign, and stop the server once it exists."""
        if self._is_creating:
            raise Refused("The campaign is already being made.", code="no-token")
        self._is_creating = True
        try:
            yield
        finally:
            if self._created_location:
                self._server.should_exit = True
            else:
                self._is_creating = False

    def _list_files(self) -> list[campaign_files.CampaignFile]:
        return [
            *campaign_files.list_campaign_files(self._ledger_path),
            *campaign_files.list_automatic_backups(self._ledger_path),
        ]

    def _open_listed_file(self, path: str) -> dict[str, object]:
        """Open the campaign at `path`, or restore it if it is a backup."""
        file = next((file for file in self._list_files() if file.path == path), None)
        if file is None:
            raise Refused("That file is gone or damaged. Reload this page.", code="not-found")
        if file.is_backup:
            return self._restore_backup(Path(path))
        location = Location(path)
        return {"link": self._finish_creation(require_writable(open_record(location)), location)}

    def _restore_backup(self, path: Path) -> dict[str, object]:
        target = Location(str(campaign_files.find_unused_path(self._ledger_path, "restored")))
        restored = campaign_files.restore_file(path, target, Author(self._gm_name))
        link = self._finish_creation(require_writable(open_record(target)), target)
        lines = [
            f"Verified and restored up to #{restored.receipt.n}, in the new file {target.path}. No "
            "other file was changed.",
            "The players can see that the campaign was restored. A phone that saw later events "
            "shows Not sound, until its player accepts your explanation under Dice.",
        ]
        if number := restored.ended_session_number:
            lines.append(f"Session {number} was ended, so that none of its dice come up again.")
        if not restored.link_count:
            lines.append("The players need new links, which are under Invite.")
        return {"lines": lines, "link": link}

    def _import_campaign(self, upload: uploads.Upload) -> dict[str, object]:
        """Create the campaign from `upload`, and return the response's fields."""
        created, lines = uploads.create_campaign_from_upload(self._location, upload)
        if upload.is_dry_run:
            return {"lines": lines}
        campaign = require_writable(open_record(created.location))
        link = self._finish_creation(campaign, created.location)
        return {"lines": lines, "link": link, "replay": _build_replay_path(created.recorded)}

    def _create_campaign(self, form: _NewCampaignForm) -> str:
        """Create the campaign that `form` describes, and return the GM's link to its room."""
        system = names.resolve_exact_name(form.system, SYSTEM_NAMES, "game")
        if form.demo:
            location = _choose_demo_location(system)
            campaign = new_campaign.create_demo_campaign(location, system)
            owner = User.for_owner(self._gm_name)
            CampaignService(campaign).execute(owner, _DEMO_WELCOME_POST)
        else:
            location = self._location.fill_default_campaign(form.name)
            campaign = new_campaign.create_campaign(
                location, form.name, system, form.preset, self._gm_name, ready_made=form.ready_made
            )
        return self._finish_creation(campaign, location)

    def _finish_creation(self, campaign: Ledger, location: Location) -> str:
        """Close the new `campaign` so that the room can open it, and return the GM's link."""
        with closing(campaign):
            SeatStore(campaign.store).register_token(Seat("gm", self._gm_name), self._token)
        self._created_location = location
        return self.link


async def _refuse_room_request(_: Request) -> Response:
    """Answer a page that was left open on the room, and is trying to reconnect."""
    raise Refused(
        "The GM is choosing a campaign. This page reconnects when one is open.", code="not-found"
    )


def _build_refusal_response(error: RollbookError) -> Response:
    """Return the response for `error`. The GM may read the message of a `LedgerError` too."""
    if not isinstance(error, AmbiguousEncodingError):
        error = Refused(FORM.render(error.content), code=error.code)
    return build_error_response(error, FORM)


def _build_replay_path(recorded: RecordedRolls) -> str | None:
    """Return the path of the last fight's replay, or None if `recorded` has no fight.

    If the import has hit points that only the GM may see, the path requests the GM's view.
    """
    if not recorded.fight_numbers:
        return None
    query = "?gm=1" if recorded.unpublished_count else ""
    return f"/fights/{recorded.fight_numbers[-1]}{query}"


def _choose_demo_location(system: str) -> Location:
    """Return an unused ledger location in the demo directory.

    The location is not the working directory's default ledger, so the next `start` still offers to
    create a campaign.
    """
    try:
        _DEMO_DIRECTORY.mkdir(exist_ok=True)
    except OSError as error:
        raise BadFile(f"The folder {_DEMO_DIRECTORY} cannot be made: {error.strerror}.") from None
    paths = (_DEMO_DIRECTORY / f"{system}-room-{n}.rollbook" for n in count(1))
    return Location(str(next(path for path in paths if not path.exists())))
