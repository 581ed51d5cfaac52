"""The room's controls as buttons: a user's panel, a sheet and an audit, and what a click does."""

from collections.abc import Sequence
from itertools import batched

import click
from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands.forms import Control
from rollbook.application.commands.parameters import CHARACTER
from rollbook.application.commands.users import User
from rollbook.application.controls.available import (
    build_buttons,
    list_event_controls,
    list_sheet_controls,
)
from rollbook.application.games import get_view
from rollbook.application.queries import table
from rollbook.application.queries.table_state import format_moment
from rollbook.bot.board import format_fight
from rollbook.bot.commands import forms
from rollbook.bot.commands.context import Context, bot_command
from rollbook.bot.custom_ids import (
    ControlSource,
    CustomId,
    Verb,
    compute_control_digest,
    get_campaign_tag,
)
from rollbook.bot.transport.messages import (
    BUTTONS_PER_ROW,
    MAX_OPTIONS,
    Embed,
    Json,
    Message,
    build_button,
    build_notice,
    build_report,
    build_rows,
    build_select,
    build_select_option,
    clip_text,
)
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadUsage, Refused, Stale
from rollbook.domain.core.hidden_characters import get_visible_state
from rollbook.domain.core.message import FormRenderer
from rollbook.ledger.record import Record
from rollbook.ledger.stores.seats import Seat
from rollbook.projections import board

_MAX_BUTTONS = 2 * BUTTONS_PER_ROW
_MAX_SELECTS = 2


class FormDraft(Struct):
    """A user's unfinished form. `refused` are the answers of an attempt that was refused."""

    digest: str
    answers: forms.Answers = {}
    refused: forms.Answers = {}


@bot_command("play")
async def show_panel(context: Context, character_id: int = 0) -> None:
    """Show your buttons: claim or make a character, and act."""
    await context.responder.send(await context.query(_build_panel, character_id))


@bot_command("show")
@click.option("--name", type=CHARACTER, help="Show this character's sheet.")
async def show_state(context: Context, name: str = "") -> None:
    """Show the table, or a character's sheet, to you alone."""
    await context.responder.send(await context.query(_build_state_report, name))


@bot_command("audit")
@click.option("--event", type=int, required=True, help="The number on a card.")
async def show_audit(context: Context, event: int) -> None:
    """Explain an event: its dice, its causes and its rules."""
    event_number = limits.parse_integer(event, "An event's number", 1)
    await context.responder.send(await context.query(_build_audit, event_number))


async def handle_component(context: Context, drafts: dict[Seat, FormDraft]) -> None:
    """Handle a click, a selection or a modal. `drafts` are those of the channel's users."""
    data = context.interaction.data
    custom_id = CustomId.parse(data.values[0] if data.values else data.custom_id)
    if custom_id is None or custom_id.campaign != context.channel.campaign_tag:
        raise Stale("This button is not for this channel's campaign.")
    if custom_id.verb == "panel":
        await show_panel.run(context, custom_id.number)
    elif custom_id.verb == "audit":
        await show_audit.run(context, custom_id.number)
    else:
        await _advance_form(context, custom_id, drafts)


async def _advance_form(
    context: Context, custom_id: CustomId, drafts: dict[Seat, FormDraft]
) -> None:
    control, key = await context.query(_get_control, custom_id), context.user.seat
    if (draft := drafts.get(key)) is None or draft.digest != custom_id.digest:
        draft = drafts[key] = FormDraft(custom_id.digest)
    if custom_id.verb == "use":
        draft.answers = {}
    inputs = [label.component for label in context.interaction.data.components]
    answers = draft.answers = {**draft.answers, **forms.read_answers(control, inputs)}
    unanswered = [control.fields[index] for index in forms.list_unanswered_fields(control, answers)]
    alternatives = forms.list_unanswered_alternatives(control, answers)
    has_unasked_alternative = any(field in alternatives for field in unanswered)
    is_finished = not has_unasked_alternative and (
        all(field.folded for field in unanswered)
        if custom_id.verb == "submit"
        else not unanswered or (custom_id.verb == "finish" and bool(answers))
    )

    def build_id(verb: Verb) -> str:
        return str(replace(custom_id, verb=verb))

    if is_finished:
        draft.answers, draft.refused = {}, answers
        if alternatives:
            labels = ", ".join(field.label for field in alternatives)
            raise BadUsage(f"{control.label} needs an answer to at least one of these: {labels}.")
        await _submit_form(context, control, answers, custom_id.moment)
        draft.refused = {}
    elif custom_id.verb == "submit":
        buttons = [build_button("Continue", build_id("continue"), is_primary=True)]
        if forms.can_finish(control, answers):
            buttons.append(build_button("Send as it is", build_id("finish")))
        text = f"{control.label}. Still to answer: {', '.join(field.label for field in unanswered)}"
        await context.responder.send(build_notice(text, build_rows(buttons)))
    else:
        title = clip_text(control.label, forms.MAX_TITLE_LENGTH)
        modal_inputs = forms.build_modal_inputs(control, answers, draft.refused)
        await context.responder.open_modal(title, build_id("submit"), modal_inputs)


async def _submit_form(
    context: Context, control: Control, answers: forms.Answers, moment: str
) -> None:
    renderer = FormRenderer({field.key: field.label for field in control.fields})
    try:
        await context.submit(forms.build_submission(control, answers, moment), renderer)
    except (Refused, BadUsage) as error:
        raise Refused(renderer.render(error.content)) from None


def _get_control(record: Record, user: User, custom_id: CustomId) -> Control:
    """Return the control that `custom_id` identifies, if `user` has it now."""
    number, is_gm = custom_id.number, user.seat.is_gm
    if custom_id.source == "event":
        (step,) = record.list_steps([number], for_players=not is_gm)
        controls = list_event_controls(record, user, step)
    elif custom_id.source == "sheet":
        controls = table.get_character(record, user, number)["controls"]
    else:
        buttons = build_buttons(record, user, number)
        controls = [*buttons.controls, *buttons.running]
    for control in controls:
        if compute_control_digest(control) == custom_id.digest:
            return control
    raise Stale("This button is out of date, or is not for you. /play shows what you can do now.")


def _build_panel(record: Record, user: User, character_id: int) -> Message:
    buttons = build_buttons(record, user, character_id, fighters_first=True)
    controls = [*buttons.controls, *buttons.running]
    is_awaited = any(own.awaited and own.id == buttons.character for own in buttons.characters)
    turn_controls = [control for control in buttons.controls if control.prompt and is_awaited]
    rows = _build_control_rows(record, controls, "panel", buttons.character or 0, turn_controls)
    if len(buttons.characters) > 1:
        campaign = get_campaign_tag(record)
        options = [
            build_select_option(
                character.name,
                str(CustomId("panel", campaign, character.id)),
                is_selected=character.id == buttons.character,
            )
            for character in sorted(
                buttons.characters,
                key=lambda character: (character.id != buttons.character, not character.awaited),
            )
        ]
        rows += build_rows([build_select("characters", options)])
    own_names = [own.name for own in buttons.characters if own.id == buttons.character]
    notes = [control.prompt for control in controls]
    notes += (f"{item.label}: {item.unavailable}" for item in controls if item.unavailable)
    heading = f"{user.seat.name}, as {own_names[0]}" if own_names else user.seat.name
    notice = build_notice("\n".join([heading, *dict.fromkeys(filter(None, notes))]), rows)
    fight = format_fight(get_view(record), get_visible_state(record.state, gm=user.seat.is_gm).game)
    return replace(notice, embed=Embed(fight) if fight else None)


def _build_state_report(record: Record, user: User, name: str) -> Message:
    view, state = get_view(record), get_visible_state(record.state, gm=user.seat.is_gm)
    if not name:
        return build_report(board.format_board(view, state), "table.txt", has_columns=True)
    sheet = names.resolve_character(state.game, name)
    rows = _build_control_rows(record, list_sheet_controls(record, user, sheet), "sheet", sheet.id)
    lines = board.format_sheet(view, state.game, sheet)
    return build_report(lines, "sheet.txt", rows, has_columns=True)


def _build_audit(record: Record, user: User, event_number: int) -> Message:
    audit = table.get_audit(record, user, event_number)
    rows = _build_control_rows(record, audit["controls"], "event", event_number)
    return build_report(audit["lines"], f"audit-{event_number}.txt", rows)


def _build_control_rows(
    record: Record,
    controls: Sequence[Control],
    source: ControlSource,
    number: int,
    turn_controls: Sequence[Control] = (),
) -> list[Json]:
    """Return at most four rows: buttons for what play awaits and what is common, then selects.

    As in the room, only the `turn_controls` become stale in a later round.
    """

    def build_id(control: Control) -> str:
        moment = format_moment(record.system.name, record.state) if control in turn_controls else ""
        campaign, digest = get_campaign_tag(record), compute_control_digest(control)
        return str(CustomId("use", campaign, number, source=source, digest=digest, moment=moment))

    controls_by_id = {
        build_id(control): control
        for control in sorted(controls, key=lambda item: (not item.prompt, bool(item.section)))
        if not control.unavailable
    }
    items = list(controls_by_id.items())
    rows = build_rows(
        build_button(control.label, custom_id, is_primary=bool(control.prompt))
        for custom_id, control in items[:_MAX_BUTTONS]
    )
    options = (
        build_select_option(control.label, custom_id, control.hint or control.section)
        for custom_id, control in items[_MAX_BUTTONS:][: _MAX_SELECTS * MAX_OPTIONS]
    )
    for index, batch in enumerate(batched(options, MAX_OPTIONS, strict=False)):
        rows += build_rows([build_select(f"more-{index}", batch, placeholder="More…")])
    return rows
