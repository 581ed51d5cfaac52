"""The click command for an action or a query that the application declares."""

import click

from rollbook.application.commands.declaration import Action, Query
from rollbook.application.commands.reply import Reply
from rollbook.application.commands.requests import build_request
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import TerminalCommand
lazy from rollbook.cli.action_runner import execute_with_dice_prompts, print_command_result


class DeclaredCommand(TerminalCommand):
    def __init__(self, declared: Action | Query) -> None:
        super().__init__(declared.name.split()[-1], params=declared.params, help=declared.help)
        self.declared = declared

    def invoke(self, ctx: click.Context) -> None:
        invocation: Invocation = ctx.obj
        declared = self.declared
        if isinstance(declared, Query):
            print_reply(invocation, declared.answer(lambda: invocation.record, **ctx.params))
        elif declared.build_listing and ctx.params[declared.params[0].name] in (None, ()):
            print_reply(invocation, declared.build_listing(invocation.record))
        else:
            request = build_request(declared, ctx, invocation.author, invocation.id)
            print_command_result(invocation, execute_with_dice_prompts(invocation, request))


def print_reply(invocation: Invocation, reply: Reply) -> None:
    invocation.print_result(lambda: reply.json_fields, lambda: reply.lines)
