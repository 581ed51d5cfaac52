"""Patches that make a test's room faster.

Every `ForkedProgram` has `DEFAULT_PATCHES`. Pass the others to `RoomServer` in `patches`.
"""

import asyncio
import os
import pickle
from types import SimpleNamespace

import uvicorn.server
from anyio import to_process, to_thread
from starlette.responses import Response
from starlette.staticfiles import StaticFiles

from rollbook.application.subscriptions import broadcaster
from rollbook.projections.pages.bundle import bundle_script
from rollbook.web.rate_limit import RateLimiter


def disable_rate_limits():
    """Accept every request, so that a test which sends hundreds need not wait between them."""
    RateLimiter.consume_tokens = lambda self, caller, cost=1: None


def bundle_room_script():
    """Serve room.js and the modules that it imports as one file.

    A request for each module doubles the CPU time of a page load. Tests that start a server without
    this patch load the modules separately, as users do.
    """
    get_file_response = StaticFiles.get_response

    async def get_response(self, path, scope):
        if path == "room.js":
            return Response(bundle_script("../web/static/room.js"))
        return await get_file_response(self, path, scope)

    StaticFiles.get_response = get_response


def run_queries_in_thread():
    """Run the room's slow queries in a thread, and not in a worker that is a new interpreter.

    Arguments and results are still pickled. A `RoomServer` with a `program` uses the real worker.
    """

    def copy_by_pickling(value):
        return pickle.loads(pickle.dumps(value))

    async def run_sync(function, *args, cancellable, limiter):
        function, args = copy_by_pickling((function, args))
        try:
            result = await to_thread.run_sync(
                function, *args, abandon_on_cancel=cancellable, limiter=limiter
            )
        except Exception as error:
            raise copy_by_pickling(error) from error
        return copy_by_pickling(result)

    to_process.run_sync = run_sync
    os.nice = lambda increment: 0


def shorten_poll_intervals():
    """Poll more often for a request to stop, which otherwise takes 0.6 s to take effect."""
    broadcaster._POLL_INTERVAL_SECONDS /= 10
    uvicorn.server.asyncio = SimpleNamespace(
        vars(asyncio) | {"sleep": lambda seconds: asyncio.sleep(seconds / 4)}
    )


DEFAULT_PATCHES = (run_queries_in_thread, shorten_poll_intervals)
