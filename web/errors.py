"""Conversion of errors to HTTP responses."""

from starlette.responses import Response

from rollbook.application.commands.json_text import encode_json
from rollbook.application.webhook_url import redact_webhook_tokens
from rollbook.domain.core.errors import BadUsage, LedgerError, RollbookError
from rollbook.domain.core.message import COMMAND_BOX, Renderer
from rollbook.importers.files.text_file import AmbiguousEncodingError

_STATUS_BY_ERROR_CODE = {
    "no-token": 401,
    "forbidden": 403,
    "cross-site": 403,
    "foreign-host": 403,
    "not-found": 404,
    "unknown-event": 404,
    "wrong-method": 405,
    "too-slow": 408,
    "too-large": 413,
    "too-many": 429,
    "fault": 500,
}


def build_json_response(data: object, status: int = 200) -> Response:
    return Response(encode_json(data), status, media_type="application/json")


def build_error_response(error: RollbookError, renderer: Renderer = COMMAND_BOX) -> Response:
    """Return the JSON response for `error`.

    A `LedgerError`'s own message is never sent: it contains a path, which only the GM's terminal
    may show.
    """
    status = _STATUS_BY_ERROR_CODE.get(error.code, 409)
    message = redact_webhook_tokens(renderer.render(error.content))
    if isinstance(error, BadUsage):
        status = 400
    elif isinstance(error, LedgerError):
        status = 503
        message = f"The ledger cannot be used just now ({error.code}). The GM's terminal says why."
        if error.code == "moved":
            message = (
                "The ledger's file has been moved or replaced, so nothing can be recorded. "
                "The GM's terminal says how to go on."
            )
    body: dict[str, object] = {"code": error.code, "message": message}
    if isinstance(error, AmbiguousEncodingError):
        body["options"] = [
            {"value": encoding, "label": f"{sample_text} ({encoding})"}
            for encoding, sample_text in error.examples_by_encoding.items()
        ]
    response = build_json_response({"error": body}, status)
    response.headers.update(
        {
            401: {"WWW-Authenticate": "Bearer"},
            408: {"Connection": "close"},
            429: {"Retry-After": "1"},
        }.get(status, {})
    )
    return response
