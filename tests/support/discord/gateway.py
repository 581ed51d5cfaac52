"""The fake's gateway: one session, which can be dropped, resumed or invalidated."""

import asyncio
import json
from compression import zstd

from aiohttp import WSMsgType, web

DISPATCH, HEARTBEAT, IDENTIFY, RESUME, INVALID_SESSION, HELLO, HEARTBEAT_ACK = 0, 1, 2, 6, 9, 10, 11
GUILD_MESSAGES, MESSAGE_CONTENT = 1 << 9, 1 << 15


class Gateway:
    """Events are kept while the connection is down, and replayed if the session is resumed."""

    def __init__(self, token, bot_account):
        self._token, self._bot_account = token, bot_account
        self.allows_message_content = True
        self.intents, self.resume_count, self.url = 0, 0, ""
        self._session_number, self._events = 0, []
        self._socket = self._outbox = None

    @property
    def is_connected(self):
        return self._outbox is not None

    def dispatch(self, name, data):
        if name.startswith("MESSAGE_") and not self.intents & GUILD_MESSAGES:
            return
        event = json.dumps({"op": DISPATCH, "t": name, "s": len(self._events) + 1, "d": data})
        self._events.append(event)
        if self._outbox is not None:
            self._outbox.put_nowait(event)

    def repeat_event(self, index):
        self._outbox.put_nowait(self._events[index])

    async def drop_connection(self, *, can_resume=True):
        self._outbox = None
        self._session_number += not can_resume
        if self._socket:
            await self._socket.close(code=4000)

    async def handle_connection(self, request):
        socket = self._socket = web.WebSocketResponse(timeout=0.1)
        await socket.prepare(request)
        outbox = asyncio.Queue()
        outbox.put_nowait(json.dumps({"op": HELLO, "d": {"heartbeat_interval": 41_250}}))
        writer = asyncio.create_task(_write_frames(socket, outbox))
        try:
            async for frame in socket:
                is_data = frame.type in (WSMsgType.TEXT, WSMsgType.BINARY)
                if is_data and (close_code := self._handle_frame(json.loads(frame.data), outbox)):
                    await socket.close(code=close_code)
        finally:
            writer.cancel()
            if self._outbox is outbox:
                self._outbox = None
        return socket

    def _handle_frame(self, frame, outbox):
        """Answer `frame`, and return a close code if the connection must end."""
        data = frame["d"]
        if frame["op"] == HEARTBEAT:
            outbox.put_nowait(json.dumps({"op": HEARTBEAT_ACK}))
        elif data.get("token") != self._token:
            return 4004
        elif frame["op"] == IDENTIFY:
            if data["intents"] & MESSAGE_CONTENT and not self.allows_message_content:
                return 4014
            self._session_number += 1
            self.intents, self._events, self._outbox = data["intents"], [], outbox
            self.dispatch("READY", self._build_ready_event())
        elif frame["op"] == RESUME and data["session_id"] == str(self._session_number):
            for event in self._events[data["seq"] :]:
                outbox.put_nowait(event)
            self._outbox = outbox
            self.resume_count += 1
            self.dispatch("RESUMED", {})
        else:
            outbox.put_nowait(json.dumps({"op": INVALID_SESSION, "d": False}))
        return None

    def _build_ready_event(self):
        return {
            "v": 10,
            "user": self._bot_account | {"mfa_enabled": False, "flags": 0},
            "guilds": [],
            "session_id": str(self._session_number),
            "resume_gateway_url": self.url,
            "application": {"id": self._bot_account["id"], "flags": 0},
        }


async def _write_frames(socket, outbox):
    compressor = zstd.ZstdCompressor()
    while not socket.closed:
        text = await outbox.get()
        await socket.send_bytes(compressor.compress(text.encode(), compressor.FLUSH_BLOCK))
