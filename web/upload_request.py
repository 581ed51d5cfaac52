"""Receiving a request whose body is a file to import."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.requests import Request

from rollbook.application.imports.uploads import Upload
from rollbook.domain.core.errors import Refused
from rollbook.web.context import parse_whole_number
from rollbook.web.middleware import MAX_UPLOAD_BYTES, build_too_large_error

_UPLOAD_TIMEOUT_SECONDS = 120


@asynccontextmanager
async def receive_upload(request: Request, author: str) -> AsyncIterator[Upload]:
    """Save the body of `request` in a temporary file, which is deleted when the block ends.

    The query has the file's `name`, the form's values, and `trial=1` for a dry run.
    """
    query = request.query_params
    file_name = re.sub(r"[^\w .()-]", "_", query.get("name", ""))[-60:].strip(". ") or "file"
    is_dry_run = bool(parse_whole_number(query.get("trial", "0"), "trial"))
    with TemporaryDirectory() as temporary_directory:
        await _save_body(request, path := Path(temporary_directory, file_name))
        yield Upload(path, {key: query.getlist(key) for key in query}, author, is_dry_run)


async def _save_body(request: Request, path: Path) -> None:
    try:
        async with asyncio.timeout(_UPLOAD_TIMEOUT_SECONDS):
            with path.open("wb") as file:
                async for chunk in request.stream():
                    if file.tell() + len(chunk) > MAX_UPLOAD_BYTES:
                        raise build_too_large_error(MAX_UPLOAD_BYTES)
                    file.write(chunk)
    except TimeoutError:
        raise Refused("The file took too long to arrive. Try again.", code="too-slow") from None
