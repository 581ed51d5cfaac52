"""A loopback TCP proxy in front of a test's own room, whose connections the test can break."""

import asyncio
import threading
from contextlib import suppress


class TcpProxy:
    """A proxy that can stall, close or mute the connections to `room`.

    Chromium's offline mode cannot replace it, because that leaves an open event stream running.
    """

    def __init__(self, room):
        self._room = room
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._is_flowing = asyncio.Event()
        self._writers, self._stream_writers, self._muted_writers = set(), set(), set()

    def __enter__(self):
        self._thread.start()
        self.resume()
        self._server = self._run_coroutine(asyncio.start_server(self._relay, "127.0.0.1", 0))
        self._port = self._server.sockets[0].getsockname()[1]
        return self

    def __exit__(self, *_):
        self._run_coroutine(self._close())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def get_link(self, name):
        return f"http://127.0.0.1:{self._port}/#{self._room.get_token(name)}"

    def stall(self):
        """Hold all bytes in both directions until `resume`, as a lost Wi-Fi signal does."""
        self._call_in_loop(self._is_flowing.clear)

    def resume(self):
        self._call_in_loop(self._is_flowing.set)

    def disconnect(self):
        """Close every open connection, and drop the bytes that it holds."""
        self._call_in_loop(self._abort_connections)

    def mute_streams(self):
        """Leave the open event streams connected, but deliver nothing more on them."""
        self._call_in_loop(lambda: self._muted_writers.update(self._stream_writers))

    def _run_coroutine(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def _call_in_loop(self, function):
        async def call():
            function()

        self._run_coroutine(call())

    def _abort_connections(self):
        for writer in self._writers:
            writer.transport.abort()

    async def _close(self):
        self._server.close()
        self._abort_connections()
        self._is_flowing.set()
        await asyncio.gather(*asyncio.all_tasks() - {asyncio.current_task()})

    async def _relay(self, client_reader, client_writer):
        self._writers.add(client_writer)
        room_reader, room_writer = await asyncio.open_connection("127.0.0.1", self._room.port)
        self._writers.add(room_writer)
        await asyncio.gather(
            self._copy(client_reader, room_writer), self._copy(room_reader, client_writer)
        )

    async def _copy(self, reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(1 << 16):
                await self._is_flowing.wait()
                if b"content-type: text/event-stream" in data:
                    self._stream_writers.add(writer)
                if not (writer in self._muted_writers or writer.is_closing()):
                    writer.write(data)
        writer.close()
