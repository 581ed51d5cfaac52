"""The routes for the GM and the players: available controls, help, odds and commands."""

from typing import Any

from anyio import to_thread
from starlette.responses import Response

from rollbook.application.controls.available import Buttons, build_buttons
from rollbook.application.parsing.command_box import Help, build_help
from rollbook.application.parsing.submissions import Submission
from rollbook.application.queries.feed import build_entries
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import COMMAND_BOX, FORM, Renderer
from rollbook.web.context import RequestContext
from rollbook.web.errors import build_error_response

Json = dict[str, Any]


def get_controls(context: RequestContext) -> Buttons:
    character_id = context.get_int_parameter("character")
    fighters_first = bool(context.get_int_parameter("fighters"))
    return context.query(build_buttons, character_id, fighters_first=fighters_first)


def get_command_help(context: RequestContext) -> Help:
    return context.query(build_help, context.get_text_parameter("line"))


def preview_odds(context: RequestContext) -> Json | Response:
    submission = context.decode_body(Submission)
    renderer = _choose_renderer(submission)
    try:
        preview = context.service.preview(context.user, submission)
    except (Refused, BadUsage) as refusal:
        return build_error_response(refusal, renderer)
    return {
        "success": preview.success,
        "percent": preview.percent,
        "lines": renderer.render_lines(preview.lines),
    } | ({} if preview.answers is None else {"answers": preview.answers})


async def submit_command(context: RequestContext) -> Json | Response:
    context.room.authenticator.enforce_command_limit(context.seat)
    return await to_thread.run_sync(_execute_body, context, limiter=context.room.command_limiter)


def _execute_body(context: RequestContext) -> Json | Response:
    submission = context.decode_body(Submission)
    renderer = _choose_renderer(submission)
    try:
        result = context.service.execute(context.user, submission)
    except (Refused, BadUsage) as refusal:
        return build_error_response(refusal, renderer)
    session = result.steps[-1].after.record.session
    return {
        "events": build_entries(context.ledger, result.steps, for_players=not context.seat.is_gm),
        "receipt": result.receipt,
        "commitment": session and session.commitment,
        "repeated": result.repeated,
        "warnings": renderer.render_lines([*result.warnings, *result.reply.lines]),
    }


def _choose_renderer(submission: Submission) -> Renderer:
    return FORM if submission.action else COMMAND_BOX
