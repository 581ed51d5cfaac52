"""`run`: record a script atomically."""

import click

from rollbook.application.commands.parameters import PATH, encoding_option
from rollbook.application.service import CampaignService
from rollbook.cli.action_runner import print_command_result
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command
from rollbook.importers.files.text_file import DecodingOptions, format_path, read_text


@declare_command("run")
@click.argument("file", type=PATH)
@encoding_option
def run_script_file(invocation: Invocation, file: str, encoding: str | None) -> None:
    """Record a script of commands, whole or not at all. `-` reads standard input.

    Each line is a recording command without `rollbook`. Only double quotes group words, and a
    line that begins with # is a comment. If a script is refused after it drew ledger dice, a public
    event records that it did.

    \b
    Example: rollbook run examples/d100.txt
    """
    service = CampaignService(invocation.writable_ledger)
    text = read_text(file, DecodingOptions(encoding, invocation.report_warning))
    result = service.execute_script(invocation.user, text, format_path(file), invocation.id)
    print_command_result(invocation, result)
