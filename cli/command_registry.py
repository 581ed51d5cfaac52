"""The registry of commands: those of the CLI alone, and those that the application declares."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

from rollbook.application.commands.common_options import build_common_options
from rollbook.application.commands.declaration import Declaration, Group
from rollbook.application.commands.reply import Reply
from rollbook.application.games import load_game_definition
from rollbook.application.parsing.catalogue import (
    COMMON_DECLARATIONS,
    REPLACEABLE_ACTIONS,
    check_not_in_other_game,
    find_cross_game_query,
)
from rollbook.cli.declared_command import DeclaredCommand, print_reply
from rollbook.domain.core import names
from rollbook.domain.core.errors import LedgerError
from rollbook.domain.system_registry import SYSTEM_NAMES
from rollbook.ledger.record import Record
lazy from rollbook.cli.commands import (
    audit,
    copies,
    demo,
    discord,
    export,
    fairness,
    imports,
    init,
    lists,
    log,
    play,
    recap,
    reindex,
    remedy,
    replay,
    run,
    serve,
    show,
    start,
    verify,
    witness,
)

type CommandEntry = Declaration | Callable[[], click.Command]

COMMON_COMMANDS: Mapping[str, CommandEntry] = {
    "start": lambda: start.start_room,
    "init": lambda: init.init_campaign,
    "demo": lambda: demo.run_demo,
    "play": lambda: play.open_console,
    "serve": lambda: serve.serve_campaign,
    "discord": lambda: discord.run_discord_bot,
    "witness": lambda: witness.witness_rolls,
    "run": lambda: run.run_script_file,
    **COMMON_DECLARATIONS,
    "session list": lambda: lists.list_sessions,
    "character import": lambda: imports.import_characters,
    "fight list": lambda: lists.list_fights,
    "passage list": lambda: lists.list_passages,
    "show": lambda: show.show_state,
    "log": lambda: log.show_log,
    "audit": lambda: audit.audit_event,
    "remedy": lambda: remedy.show_remedy,
    "verify": lambda: verify.verify_campaign,
    "fairness": lambda: fairness.report_fairness,
    "replay": lambda: replay.replay_fight,
    "recap": lambda: recap.write_recap,
    "export": lambda: export.export_campaign,
    "import": lambda: imports.import_rolls,
    "restore": lambda: copies.restore_campaign,
    "backup": lambda: copies.back_up_campaign,
    "salvage": lambda: copies.salvage_campaign,
    "reindex": lambda: reindex.reindex_ledger,
    "campaigns": lambda: lists.list_campaigns,
}
"""The commands of every game, in the order that help lists them.

Each lambda defers the lazy import of its module until that command is needed.
"""


def load_command(entry: CommandEntry) -> click.Command:
    if isinstance(entry, Group):
        return CommandGroup(entry.name, entry.help, entry.build_listing)
    return entry() if callable(entry) else DeclaredCommand(entry)


class CommandGroup(click.Group):
    """The root command or a subgroup, with the common commands and those of the campaign's game."""

    def __init__(
        self, name: str, summary: str, build_listing: Callable[[Record], Reply] | None = None
    ) -> None:
        is_root = name == "rollbook"
        super().__init__(
            name,
            help=summary,
            params=[*build_common_options(hidden=not is_root)],
            invoke_without_command=build_listing is not None,
        )
        self._build_listing = build_listing
        self.context_settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        self._prefix = "" if is_root else f"{name} "
        self._common_commands = self._select_children(COMMON_COMMANDS)

    def invoke(self, ctx: click.Context) -> None:
        super().invoke(ctx)
        if self._build_listing and ctx.invoked_subcommand is None:
            print_reply(ctx.obj, self._build_listing(ctx.obj.record))

    def list_commands(self, ctx: click.Context) -> list[str]:
        game_command_names = (
            name
            for system in _get_candidate_systems(ctx)
            for name in self._get_game_commands(system)
        )
        return list(dict.fromkeys([*self._common_commands, *game_command_names]))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        entry = self._common_commands.get(cmd_name)
        if entry is None:
            entry = next(
                iter(self._find_commands_by_system(cmd_name, _get_candidate_systems(ctx)).values()),
                None,
            )
        elif (
            self._prefix + cmd_name in REPLACEABLE_ACTIONS
            and len(systems := _get_candidate_systems(ctx)) == 1
        ):
            entry = self._find_commands_by_system(cmd_name, systems).get(systems[0], entry)
        return None if entry is None else load_command(entry)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, remaining_args = args[0].lower(), args[1:]
        if self._prefix + name in REPLACEABLE_ACTIONS:
            _preparse_common_options(ctx, remaining_args)
        elif name not in self._common_commands:
            _preparse_common_options(ctx, remaining_args)
            if query := find_cross_game_query(
                self._prefix + name, remaining_args, _get_candidate_systems(ctx)
            ):
                return name, load_command(query), remaining_args
            if {"-h", "--help"} & set(remaining_args):
                self._print_help_for_each_game(ctx, name)
        if (command := self.get_command(ctx, name)) is None and not ctx.resilient_parsing:
            check_not_in_other_game(self._prefix + name, _get_candidate_systems(ctx)[0])
            nearest_name = names.find_similar_name(name, self.list_commands(ctx))
            hint = f" Did you mean `{nearest_name}`?" if nearest_name and name != "help" else ""
            raise click.UsageError(f"There is no command {name[:60]!r}.{hint}", ctx)
        return name, command, remaining_args

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = {"Commands": self._common_commands}
        for system in _get_candidate_systems(ctx):
            title = f"In {system}" if self._common_commands else "Commands"
            sections[title] = self._get_game_commands(system) or sections.get(title, {})
        for title, entries in sections.items():
            rows = [
                (name, load_command(entry).get_short_help_str(120))
                for name, entry in entries.items()
            ]
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def _select_children(self, entries: Mapping[str, CommandEntry]) -> dict[str, CommandEntry]:
        """Return the `entries` that are direct children of this group, keyed by their last word."""
        return {
            name.removeprefix(self._prefix): entry
            for name, entry in entries.items()
            if name.startswith(self._prefix) and " " not in name.removeprefix(self._prefix)
        }

    def _get_game_commands(self, system: str) -> dict[str, CommandEntry]:
        return self._select_children(load_game_definition(system).declarations)

    def _find_commands_by_system(self, name: str, systems: Iterable[str]) -> dict[str, Declaration]:
        """Return the command called `name` in each of `systems` that has one, keyed by system."""
        entries_by_system = {
            system: load_game_definition(system).declarations.get(self._prefix + name)
            for system in systems
        }
        return {system: entry for system, entry in entries_by_system.items() if entry}

    def _print_help_for_each_game(self, ctx: click.Context, name: str) -> None:
        """Print every game's help for `name` and exit, if no campaign determines which is meant."""
        commands_by_system = self._find_commands_by_system(name, _get_candidate_systems(ctx))
        if len(commands_by_system) > 1:
            for system, entry in commands_by_system.items():
                help_text = click.Context(load_command(entry), ctx, name).get_help()
                click.echo(f"In {system}:\n\n{help_text}\n")
            ctx.exit()


def _get_candidate_systems(context: click.Context) -> tuple[str, ...]:
    """Return the campaign's game system, or all systems if no campaign can be opened."""
    try:
        return (context.obj.record.system.name,)
    except LedgerError:
        return SYSTEM_NAMES


def _preparse_common_options(context: click.Context, args: list[str]) -> None:
    """Parse the common options early, because `--ledger` determines which game's command runs."""
    settings: dict[str, Any] = {"ignore_unknown_options": True, "allow_extra_args": True}
    parser = click.Command(
        None, settings, params=build_common_options(hidden=True), add_help_option=False
    )
    parser.make_context(None, list(args), context, resilient_parsing=True)


rollbook = CommandGroup(
    "rollbook",
    "A ledger for tabletop campaigns: audit a roll, replay a fight, recap a session.\n\n"
    "Try `rollbook demo`, or begin with `rollbook init NAME --system bgrade`.",
)
click.version_option(package_name="rollbook", message="rollbook %(version)s")(rollbook)
