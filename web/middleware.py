"""Checks of each request's Host, origin and size, and security headers for each response."""

import asyncio
import re
from collections.abc import Collection
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rollbook.domain.core.errors import Refused
from rollbook.web.errors import build_error_response
from rollbook.web.links import LOOPBACK_HOSTS

MAX_BODY_BYTES = 64 * 2**10
MAX_UPLOAD_BYTES = 64 * 2**20
UPLOAD_PATH_PREFIX = "/api/files/"
"""A request body under this path is a file upload, and is read only after authentication."""

PAGE_PATH_PATTERN = re.compile(r"/((fights|recaps|sittings)/[^/]+|fairness)")

_BODY_TIMEOUT_SECONDS = 10
_SECURITY_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class SecurityMiddleware:
    """Rejects foreign-host, cross-site and oversized requests, and adds security headers.

    `allowed_hosts` are accepted in the Host header, as are loopback names and the server socket's
    own address. `origin` is the origin of the room's links, which may differ from the Host header
    behind a proxy.
    """

    def __init__(self, app: ASGIApp, allowed_hosts: Collection[str], origin: str) -> None:
        self._app = app
        self._allowed_hosts = {*LOOPBACK_HOSTS, *allowed_hosts}
        self._origin = origin

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _SECURITY_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        try:
            self._validate_request(scope, Headers(scope=scope))
        except Refused as refusal:
            await build_error_response(refusal)(scope, receive, send_with_headers)
        else:
            await self._app(scope, receive, send_with_headers)

    def _validate_request(self, scope: Scope, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        if _parse_host_name(host) not in {*self._allowed_hosts, *(scope.get("server") or ())[:1]}:
            raise Refused(
                "The room does not accept this host name. Use the link that the GM gave, or "
                "start it with `serve --url` and this address.",
                code="foreign-host",
            )
        allowed_origins = (None, self._origin, f"http://{host}", f"https://{host}")
        is_from_other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        path = scope["path"]
        is_entry_page = path == "/" or (
            scope["method"] == "GET" and PAGE_PATH_PATTERN.fullmatch(path)
        )
        if headers.get("origin") not in allowed_origins or (
            is_from_other_site and not is_entry_page
        ):
            raise Refused("The room takes no requests from other sites.", code="cross-site")
        content_length = headers.get("content-length", "")
        max_bytes = MAX_UPLOAD_BYTES if path.startswith(UPLOAD_PATH_PREFIX) else MAX_BODY_BYTES
        if content_length.isdecimal() and int(content_length) > max_bytes:
            raise build_too_large_error(max_bytes)


async def read_body(request: Request) -> bytes:
    """Return the body of `request`, within the size limit and the timeout.

    The size is checked after each chunk, because Content-Length may be absent.
    """
    body = bytearray()
    try:
        async with asyncio.timeout(_BODY_TIMEOUT_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_BODY_BYTES:
                    raise build_too_large_error(MAX_BODY_BYTES)
    except TimeoutError:
        raise Refused("The request took too long to arrive. Try again.", code="too-slow") from None
    return bytes(body)


def build_too_large_error(max_bytes: int) -> Refused:
    if max_bytes == MAX_UPLOAD_BYTES:
        return Refused(f"A file here has at most {max_bytes >> 20} MB. Split it.", code="too-large")
    return Refused(f"A request has at most {max_bytes >> 10} KB. Shorten it.", code="too-large")


def _parse_host_name(host: str) -> str | None:
    """Return the name in the Host header `host`, without its port, or None if it is malformed."""
    try:
        return None if set(host) & set("@/?#") else urlsplit(f"//{host}").hostname
    except ValueError:
        return None
