"""A real `rollbook serve` process on a free loopback port, and HTTP clients for its seats."""

import json
import os
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress

import httpx

from tests.support.forked_program import ForkedProgram

TIMEOUT_SECONDS = 60


class RoomServer:
    """A server for the ledger in ROLLBOOK_LEDGER, or else the one in the working directory.

    The process is a `ForkedProgram` with `patches`. If `program` is given, the process is instead
    a new interpreter, and `program` is the start of its command line.
    """

    def __init__(self, *options, port=0, program=None, patches=()):
        self._program, self._patches = program, patches
        self.options, self.port, self.links = options, port, {}
        self._exit_stack = ExitStack()

    def __enter__(self):
        self._log = self._exit_stack.enter_context(tempfile.TemporaryFile("w+"))
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        self._exit_stack.close()

    def start(self):
        """Start the process. After a restart, `links` keeps the links of the first start."""
        self.startup_info = self._launch("serve", "--json", "--port", str(self.port), *self.options)
        assert "links" in self.startup_info, (self.startup_info, self.log)
        self.port = self.port or httpx.URL(self.startup_info["url"]).port
        self.url = f"http://127.0.0.1:{self.port}"
        self.links = {
            entry["name"]: entry["link"] for entry in self.startup_info["links"]
        } | self.links

    def _launch(self, *args):
        """Start a process with `args`, and return the JSON that it prints when it is ready."""
        if self._program:
            self._process = subprocess.Popen(
                [*self._program, *args], stdout=subprocess.PIPE, stderr=self._log, text=True
            )
        else:
            self._process = ForkedProgram(args, stderr_file=self._log, patches=self._patches)
        return json.loads(self._process.stdout.readline() or "{}")

    def stop(self, signal_number=signal.SIGTERM):
        self._process.send_signal(signal_number)
        self._process.stdout.close()
        return self._process.wait(TIMEOUT_SECONDS)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def get_token(self, name):
        return self.links[name].partition("#")[2]

    def create_client(self, name=None, *, token=""):
        """Return a client for the seat `name`, or else one with `token`, which may be empty."""
        token = self.get_token(name) if name else token
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        # There is no TLS here, and loading certificates is slow.
        client = RoomClient(
            base_url=self.url,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            trust_env=False,
            verify=False,
        )
        return self._exit_stack.enter_context(client)


class SetupServer(RoomServer):
    """A `rollbook start` process. In an empty directory, the GM's link opens the setup page."""

    def start(self):
        startup_info = self._launch("start", "--json", "--no-browser", "--port", "0")
        assert "link" in startup_info, (startup_info, self.log)
        self.url, self.links = startup_info["url"], {"GM": startup_info["link"]}

    def wait_until_open(self, link):
        """Wait until the room replaces the setup page, and return a client for `link`."""
        gm = self.create_client(token=link.partition("#")[2])
        deadline = time.monotonic() + TIMEOUT_SECONDS
        while True:  # The setup server lacks this route, and may disconnect when it is replaced.
            with suppress(httpx.TransportError):
                if gm.get("/api/room").is_success:
                    return gm
            assert time.monotonic() < deadline


class RoomClient(httpx.Client):
    def request_with_retry(self, method, path, **kwargs):
        """Return the response to a request, retrying while it is rate limited (status 429)."""
        while (response := self.request(method, path, **kwargs)).status_code == 429:
            time.sleep(0.1)
        return response

    def get_status(self, method, path, **kwargs):
        """Return a request's status code, retrying on 429.

        The body is not read, because an event stream's body never ends.
        """
        while True:
            with self.stream(method, path, **kwargs) as response:
                if response.status_code != 429:
                    return response.status_code
            time.sleep(0.1)

    def get_json(self, path):
        response = self.request_with_retry("GET", path)
        assert response.status_code == 200, response.text
        return response.json()

    def post_command(self, command, **extra_fields):
        """Send `command` as the page does: with random `words` and the session's `commitment`."""
        session = self.get_json("/api/room")["table"]["session"]
        session_fields = (
            {"words": os.urandom(16).hex(), "commitment": session["commitment"]} if session else {}
        )
        return self.request_with_retry(
            "POST", "/api/commands", json={"command": command} | session_fields | extra_fields
        )

    def run_ok(self, command, **extra_fields):
        """Send a command that must succeed, and return the decoded response."""
        response = self.post_command(command, **extra_fields)
        assert response.status_code == 200, response.text
        return response.json()

    def create_invite_link(self, name):
        return self.request_with_retry("POST", "/api/links", json={"name": name}).json()["link"]

    def run_refused(self, command, **extra_fields):
        """Send a command that must fail, and return its error code."""
        response = self.post_command(command, **extra_fields)
        assert response.status_code >= 400, response.text
        return response.json()["error"]["code"]

    @contextmanager
    def open_stream(self, query="", **kwargs):
        with self.stream("GET", f"/api/stream{query}", **kwargs) as response:
            assert response.status_code == 200
            yield StreamReader(response)


class StreamReader:
    """An iterator over the messages of an event stream. `messages` has all those read so far."""

    def __init__(self, response):
        self._lines, self.messages = response.iter_lines(), []

    def __iter__(self):
        deadline = time.monotonic() + TIMEOUT_SECONDS
        for line in self._lines:
            assert time.monotonic() < deadline, self.messages
            if line.startswith("data: "):
                self.messages.append(json.loads(line.removeprefix("data: ")))
                yield self.messages[-1]

    def read_until(self, n):
        """Read messages until one reaches event `n`, and return all the messages' events."""
        events = []
        for message in self:
            events += message.get("events", [])
            if message.get("n", 0) >= n:
                return events
        raise AssertionError(f"the stream ended before #{n}")

    def read_present_seats(self):
        """Read messages until one lists the seats that are present, and return that list."""
        return next(message["present"] for message in self if "present" in message)
