"""The GM's routes for uploading a file and downloading a backup."""

from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.responses import FileResponse, Response

from rollbook.application.imports import uploads
from rollbook.domain.core.message import FORM
from rollbook.importers.files.text_file import AmbiguousEncodingError
from rollbook.ledger.maintenance.transfer import back_up_ledger
from rollbook.web.context import RequestContext
from rollbook.web.errors import build_error_response
from rollbook.web.upload_request import receive_upload


def list_upload_forms(context: RequestContext) -> dict[str, Any]:
    return {"controls": uploads.list_upload_forms(context.ledger)}


async def upload_file(context: RequestContext) -> dict[str, Any] | Response:
    """Import the file in the request body. The query string has `name` and the form's values."""
    kind = context.request.path_params["kind"]
    async with receive_upload(context.request, context.seat.name) as upload:
        try:
            lines = await run_in_threadpool(uploads.import_upload, context.ledger, kind, upload)
        except AmbiguousEncodingError as error:
            return build_error_response(error, FORM)
    await run_in_threadpool(context.service.notify_subscribers)
    return {"lines": lines}


def download_backup(context: RequestContext) -> Response:
    temporary_directory = Path(mkdtemp())
    try:
        back_up_ledger(context.ledger, path := temporary_directory / "backup.rollbook")
    except BaseException:
        rmtree(temporary_directory)
        raise
    return FileResponse(
        path,
        media_type="application/octet-stream",
        filename=path.name,
        background=BackgroundTask(rmtree, temporary_directory),
    )
