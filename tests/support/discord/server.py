"""A fake of Discord's REST API and gateway, on a loopback port."""

import base64
import itertools
import json
import time
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.support.discord import limits
from tests.support.discord.gateway import MESSAGE_CONTENT, Gateway
from tests.support.discord.limits import EPHEMERAL, LimitError, require

BOT_ID, GUILD_ID, OWNER_ID = 900_000_000_000_000_001, 900_000_000_000_000_002, 1
TOKEN = f"{base64.b64encode(str(BOT_ID).encode()).decode()}.fake.not-a-real-token"
MESSAGE, DEFERRED, COMPLETIONS, MODAL = 4, 5, 8, 9

_EPOCH_SECONDS = 1_420_070_400
_RESPONSE_TYPES = {
    2: {MESSAGE, DEFERRED, MODAL},
    3: {MESSAGE, DEFERRED, MODAL},
    4: {COMPLETIONS},
    5: {MESSAGE, DEFERRED},
}


def build_account(account_id, name, *, is_bot=False):
    fields = {"discriminator": "0", "avatar": None, "global_name": None, "bot": is_bot}
    return {"id": str(account_id), "username": name, **fields}


BOT_ACCOUNT = build_account(BOT_ID, "Rollbook", is_bot=True)


@dataclass
class Delivery:
    """A message, modal or list of completions. `recipient_id` is None if everyone sees it."""

    channel_id: int
    recipient_id: int | None
    body: dict
    files: dict = field(default_factory=dict)
    is_edit: bool = False

    @property
    def text(self):
        embeds = self.body.get("embeds") or []
        parts = [self.body.get("content"), *(embed["description"] for embed in embeds)]
        return "\n".join(filter(None, parts))

    @property
    def buttons(self):
        """The component and the selected value, if any, of each button or option by label."""
        buttons = {}
        for row in self.body.get("components", ()):
            for component in row.get("components", ()):
                for option in component.get("options", [component]):
                    buttons.setdefault(option["label"], (component, option.get("value")))
        return buttons


@dataclass
class Exchange:
    """An interaction, and what the bot sent for it. `latency` is that of the acknowledgement."""

    payload: dict
    started_at: float = field(default_factory=time.monotonic)
    deliveries: list[Delivery] = field(default_factory=list)
    response_type: int = 0
    is_deferred_ephemerally: bool = False
    latency: float | None = None

    @property
    def text(self):
        return "\n".join(delivery.text for delivery in self.deliveries)


@dataclass
class Failure:
    """Answers the next `count` requests whose `METHOD /path` contains `route`.

    With `is_applied`, the request takes effect although its response is an error.
    """

    route: str
    status: int
    count: int = 1
    is_applied: bool = False
    retry_after: float = 0.05


class FakeDiscord:
    """`deliveries` has all that the bot sent, and `violations` why any of it was rejected."""

    def __init__(self, *, has_rate_limits=False):
        self.gateway = Gateway(TOKEN, BOT_ACCOUNT)
        self.deliveries, self.violations = [], []
        self.guild_ids = defaultdict(lambda: GUILD_ID)  # By channel id.
        self._commands_by_guild = defaultdict(list)  # The key of the global commands is 0.
        self.failures, self.reactions = [], []
        self.messages, self.exchanges = defaultdict(dict), {}
        self.response_timeout, self.nonce_lifetime = 3, 120
        self.on_delivery = lambda delivery: None
        self._has_rate_limits, self._request_times = has_rate_limits, defaultdict(list)
        self._nonces, self._increments = {}, itertools.count()

    async def start(self, port=0, extra_routes=()):
        app = web.Application(middlewares=[self._guard_request], client_max_size=2**25)
        message_path, webhook_path = "/channels/{channel}/messages", "/webhooks/{app}/{token}"
        routes = [
            ("GET", "/gateway/bot", self._get_gateway),
            ("GET", "/oauth2/applications/@me", self._get_application),
            ("PUT", "/applications/{app}/commands", self._put_commands),
            ("PUT", "/applications/{app}/guilds/{guild}/commands", self._put_commands),
            ("GET", "/channels/{channel}", self._get_channel),
            ("GET", message_path, self._list_messages),
            ("POST", message_path, self._create_message),
            ("PATCH", message_path + "/{message}", self._edit_message),
            ("PUT", message_path + "/{message}/reactions/{emoji}/@me", self._add_reaction),
            ("POST", "/interactions/{id}/{token}/callback", self._respond),
            ("PATCH", webhook_path + "/messages/@original", self._edit_response),
            ("POST", webhook_path, self._follow_up),
        ]
        app.add_routes(web.route(method, f"/api/v10{path}", run) for method, path, run in routes)
        app.add_routes([web.get("/gateway", self.gateway.handle_connection), *extra_routes])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", port).start()
        address = f"127.0.0.1:{self._runner.addresses[0][1]}"
        self.url, self.gateway.url = f"http://{address}/api/v10", f"ws://{address}/gateway"

    async def stop(self):
        await self._runner.cleanup()

    def list_commands(self, channel_id):
        """Return the slash commands that a channel offers: the global ones, and its server's."""
        return self._commands_by_guild[0] + self._commands_by_guild[self.guild_ids[channel_id]]

    def generate_id(self, timestamp=None):
        milliseconds = int(((timestamp or time.time()) - _EPOCH_SECONDS) * 1_000)
        return milliseconds << 22 | next(self._increments) % 2**22

    def add_message(self, channel_id, author, fields, timestamp=None):
        """Store a message that everyone sees, and tell the gateway."""
        timestamp = timestamp or time.time()
        message = self._build_message(channel_id, author, fields, timestamp)
        self.messages[channel_id][int(message["id"])] = message
        self.dispatch_message("MESSAGE_CREATE", message)
        return message

    def dispatch_message(self, name, message):
        self.gateway.dispatch(name, message | {"guild_id": str(GUILD_ID)})

    def _build_message(self, channel_id, author, fields, timestamp):
        return {
            "id": str(self.generate_id(timestamp)),
            "channel_id": str(channel_id),
            "author": author,
            "content": fields.get("content", ""),
            "timestamp": datetime.fromtimestamp(timestamp, UTC).isoformat(),
            "edited_timestamp": None,
            **dict.fromkeys(("tts", "pinned", "mention_everyone"), False),
            **{key: [] for key in ("attachments", "mention_roles")},
            **{key: fields.get(key, []) for key in ("embeds", "mentions")},
            "components": [
                row | {"id": 1, "components": [item | {"id": 2} for item in row["components"]]}
                for row in fields.get("components", ())
            ],
            "type": 0,
            "flags": fields.get("flags", 0),
        }

    @web.middleware
    async def _guard_request(self, request, handler):
        if not request.path.startswith("/api/"):
            return await handler(request)
        needs_token = "token" not in request.match_info
        if needs_token and request.headers.get("Authorization") != f"Bot {TOKEN}":
            return _build_error(401, 0, "401: Unauthorized")
        if failure := self._take_failure(f"{request.method} {request.path}"):
            if failure.is_applied:
                await handler(request)
            if failure.status == 429:
                return _build_rate_limit_error(failure.retry_after)
            return _build_error(failure.status, 50013 * (failure.status == 403), "Failure")
        is_limited = needs_token and self._has_rate_limits
        if is_limited and (response := self._apply_rate_limits(request)) is not None:
            return response
        try:
            return await handler(request)
        except (LimitError, web.HTTPNotFound, web.HTTPMethodNotAllowed) as error:
            self.violations.append(f"{request.method} {request.path}: {error}")
            return _build_error(400, 50035, "Invalid Form Body")

    def _take_failure(self, route):
        for failure in self.failures:
            if failure.count and failure.route in route:
                failure.count -= 1
                return failure
        return None

    def _apply_rate_limits(self, request):
        """Return an error past 50 requests a second in all, or 5 in 5 seconds on one route."""
        now, buckets = time.monotonic(), [("global", 50, 1), ((request.method, request.path), 5, 5)]
        for key, limit, period in buckets:
            times = self._request_times[key]
            if len(times) >= limit and now - times[-limit] < period:
                return _build_rate_limit_error(times[-limit] + period - now, key == "global")
        for key, _, _ in buckets:
            self._request_times[key].append(now)
        return None

    async def _get_gateway(self, request):
        limit = {"total": 1_000, "remaining": 999, "reset_after": 1_000, "max_concurrency": 1}
        body = {"url": self.gateway.url, "shards": 1, "session_start_limit": limit}
        return web.json_response(body)

    async def _get_application(self, request):
        counts = ("flags", "approximate_guild_count", "approximate_user_install_count")
        return web.json_response(
            {"id": str(BOT_ID), "name": "Rollbook", "description": "", "verify_key": "00"}
            | {"owner": build_account(OWNER_ID, "Gina"), "icon": None}
            | dict.fromkeys(("bot_public", "bot_require_code_grant"), False)
            | dict.fromkeys(counts, 0)
        )

    async def _put_commands(self, request):
        commands = await request.json()
        limits.check_commands(commands)
        self._commands_by_guild[int(request.match_info.get("guild", 0))] = commands
        stored = {"application_id": str(BOT_ID), "version": "1", "default_member_permissions": None}
        return web.json_response([stored | {"id": "1"} | command for command in commands])

    async def _get_channel(self, request):
        channel_id = int(request.match_info["channel"])
        return web.json_response(
            {"id": str(channel_id), "guild_id": str(self.guild_ids[channel_id]), "type": 0}
            | {"name": "game", "position": 0, "permission_overwrites": [], "topic": None}
        )

    async def _list_messages(self, request):
        limit, before = int(request.query.get("limit", 50)), int(request.query.get("before", 2**63))
        require(1 <= limit <= 100, "limit must be from 1 to 100")
        stored = sorted(self.messages[int(request.match_info["channel"])].items(), reverse=True)
        page = [message for message_id, message in stored if message_id < before][:limit]
        if not self.gateway.intents & MESSAGE_CONTENT:
            empty = {"content": "", "embeds": [], "components": []}
            page = [item if item["author"] == BOT_ACCOUNT else item | empty for item in page]
        return web.json_response(page)

    async def _create_message(self, request):
        body, files = await _read_body(request)
        require(not body.get("flags", 0) & EPHEMERAL, "only a response can be ephemeral")
        earlier, sent_at = self._nonces.get(body.get("nonce"), (None, 0))
        if earlier and body.get("enforce_nonce") and time.time() - sent_at < self.nonce_lifetime:
            return web.json_response(earlier)
        message = self._deliver(int(request.match_info["channel"]), body, files)
        self._nonces[body.get("nonce")] = message, time.time()
        return web.json_response(message)

    async def _edit_message(self, request):
        channel_id, (body, files) = int(request.match_info["channel"]), await _read_body(request)
        if not (message := self.messages[channel_id].get(int(request.match_info["message"]))):
            return _build_error(404, 10008, "Unknown Message")
        require(message["author"] == BOT_ACCOUNT, "a bot edits only its own messages")
        limits.check_message(body, files)
        edited = self._build_message(channel_id, BOT_ACCOUNT, body, time.time())
        message |= {key: edited[key] for key in ("embeds", "components")}
        self._record_delivery(Delivery(channel_id, None, body, files, is_edit=True))
        return web.json_response(message)

    async def _add_reaction(self, request):
        self.reactions.append((int(request.match_info["message"]), request.match_info["emoji"]))
        return web.Response(status=204)

    async def _respond(self, request):
        exchange, (body, files) = (
            self.exchanges[request.match_info["token"]],
            await _read_body(request),
        )
        if exchange.response_type:
            return _build_error(400, 40060, "Interaction has already been acknowledged.")
        if (latency := time.monotonic() - exchange.started_at) > self.response_timeout:
            return _build_error(404, 10062, "Unknown interaction")
        payload, data = exchange.payload, body["data"]
        require(body["type"] in _RESPONSE_TYPES[payload["type"]], "wrong type of response")
        if body["type"] == MESSAGE:
            self._deliver(int(payload["channel_id"]), data, files, exchange)
        elif body["type"] == DEFERRED:
            exchange.is_deferred_ephemerally = bool(data.get("flags", 0) & EPHEMERAL)
        else:
            if body["type"] == MODAL:
                limits.check_modal(data)
            else:
                limits.check_choices(data["choices"])
            user_id = int(payload["member"]["user"]["id"])
            self._record_delivery(Delivery(int(payload["channel_id"]), user_id, data), exchange)
        exchange.response_type, exchange.latency = body["type"], latency
        return web.json_response({"interaction": {"id": payload["id"], "type": payload["type"]}})

    async def _edit_response(self, request):
        return await self._send_webhook_message(request, is_original=True)

    async def _follow_up(self, request):
        return await self._send_webhook_message(request, is_original=False)

    async def _send_webhook_message(self, request, *, is_original):
        """The first message after a deferral fills it in, and has the deferral's visibility."""
        exchange, (body, files) = (
            self.exchanges[request.match_info["token"]],
            await _read_body(request),
        )
        if not exchange.response_type:
            return _build_error(404, 10015, "Unknown Webhook")
        if exchange.response_type == DEFERRED and not exchange.deliveries:
            body["flags"] = EPHEMERAL * exchange.is_deferred_ephemerally
        else:
            require(not is_original, "the fake edits only a deferred response")
        channel_id = int(exchange.payload["channel_id"])
        return web.json_response(self._deliver(channel_id, body, files, exchange))

    def _deliver(self, channel_id, body, files, exchange=None):
        limits.check_message(body, files)
        if body.get("flags", 0) & EPHEMERAL:
            recipient_id = int(exchange.payload["member"]["user"]["id"])
            message = self._build_message(channel_id, BOT_ACCOUNT, body, time.time())
        else:
            recipient_id, message = None, self.add_message(channel_id, BOT_ACCOUNT, body)
            if exchange:  # Discord shows everyone the command that a public response answers.
                body = body | {"command": exchange.payload["data"].get("options")}
        self._record_delivery(Delivery(channel_id, recipient_id, body, files), exchange)
        return message

    def _record_delivery(self, delivery, exchange=None):
        self.deliveries.append(delivery)
        if exchange:
            exchange.deliveries.append(delivery)
        self.on_delivery(delivery)


async def _read_body(request):
    """Return the JSON body of `request`, and its files by name."""
    if request.content_type == "application/json":
        return await request.json(), {}
    body, files = None, {}
    async for part in await request.multipart():
        if part.name == "payload_json":
            body = json.loads(await part.read())
        else:
            files[part.filename] = bytes(await part.read())
    return body, files


def _build_error(status, code, message):
    return web.json_response({"code": code, "message": message}, status=status)


def _build_rate_limit_error(delay, is_global=False):
    body = {"message": "You are being rate limited.", "retry_after": delay, "global": is_global}
    headers = {"X-RateLimit-Scope": "global" if is_global else "user"}
    return web.json_response(body, status=429, headers=headers)
