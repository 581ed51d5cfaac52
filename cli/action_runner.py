"""Running an action in the terminal: prompting for physical dice, and printing the result."""

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from rollbook.application.commands.requests import Request
from rollbook.application.execution.execution import DicePrompt
from rollbook.application.execution.results import CommandResult
from rollbook.cli.invocation import Invocation
from rollbook.cli.output import terminal
from rollbook.domain.core.errors import MissingFacesError, Refused
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.dice import parse_faces_for_dice
from rollbook.domain.dice.typed_dice import validate_faces
from rollbook.domain.rules.corrections import Undone
from rollbook.domain.rules.imports import Import
from rollbook.domain.step import Step
from rollbook.projections import board, log
from rollbook.projections.view import AnyView


def execute_with_dice_prompts(invocation: Invocation, request: Request) -> CommandResult:
    """Execute `request`, prompting for the faces of physical dice as they are needed."""
    prompt = DicePrompt(
        partial(_prompt_for_faces, invocation), is_default=invocation.prompts_for_dice
    )
    return invocation.service.execute(invocation.user, request, prompt)


def print_command_result(invocation: Invocation, result: CommandResult) -> None:
    """Print the recorded events, what the table now waits for, and the receipt."""
    for warning in result.warnings:
        invocation.report_warning(warning)
    invocation.printed_event_ranges.append(result.events)
    invocation.print_result(
        lambda: replace(result, warnings=invocation.warnings).build_json(),
        lambda: _iter_result_lines(invocation, result),
    )


def format_styled_step(view: AnyView, step: Step) -> str:
    """Return the log line of `step`, marked with its terminal style."""
    line = log.format_log_line(view, step)
    if step.struck:
        return terminal.StruckLine(line)
    return line if log.has_description(view, step) else terminal.FaintLine(line)


def _iter_result_lines(invocation: Invocation, result: CommandResult) -> Iterator[str]:
    view, steps = result.view, result.steps
    if result.repeated:
        yield "This id has been sent before. Nothing new was recorded:"
    yield from (format_styled_step(view, step) for step in steps if log.has_description(view, step))
    last_step = steps[-1]
    if isinstance(last_step.event, Undone):
        yield from _iter_struck_lines(invocation, last_step.event)
    if last_step.after.game != steps[0].before.game:
        yield from map(terminal.StrongLine, board.build_prompt(view, last_step.after.game))
    yield from result.reply.lines
    yield terminal.FaintLine(f"receipt {result.receipt}")


def _iter_struck_lines(invocation: Invocation, undo: Undone) -> Iterator[str]:
    """Yield lines for the events that `undo` struck, and for the imports that it skipped."""
    steps_in_range = list(invocation.record.iter_steps(undo.first, undo.last))
    listed_steps, overflow_line = log.take_described_steps(
        invocation.view, (step for step in steps_in_range if step.struck == undo)
    )
    for step in listed_steps:
        yield terminal.StruckLine(f"  {log.format_log_line(invocation.view, step, omit_undo=True)}")
    if overflow_line:
        yield f"  {overflow_line}"
    for event in (step.event for step in steps_in_range):
        if isinstance(event, CommandRecorded) and isinstance(event.command, Import):
            yield terminal.StrongLine(f"The import at #{event.n} stays: undo passes over imports.")


def _prompt_for_faces(invocation: Invocation, faces_needed: MissingFacesError) -> tuple[int, ...]:
    """Prompt until valid faces are entered. Raise `Refused` on an empty line."""
    while (
        input_line := invocation.read_line(f"Faces for {faces_needed.roll_description}: ")
    ).strip():
        try:
            faces = parse_faces_for_dice(input_line.strip(), faces_needed.sides)
            return validate_faces(faces, faces_needed.sides, lambda: faces_needed.roll_description)
        except Refused as refusal:
            terminal.print_to_stderr(refusal.message)
    raise Refused(
        f"No faces were given for {faces_needed.roll_description}, so nothing was recorded."
    )
