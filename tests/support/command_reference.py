"""Generates the body of docs/commands.md from the commands' help. `make docs` writes it there."""

import re

import click

from rollbook.application.commands.declaration import Group
from rollbook.application.games import load_game_definition
from rollbook.cli.command_registry import COMMON_COMMANDS, load_command
from rollbook.domain.system_registry import SYSTEM_NAMES, load_system


def render_reference():
    sections = {"Every campaign": dict(_list_common_commands())}
    sections |= {
        load_system(system).title: dict(_list_game_commands(system)) for system in SYSTEM_NAMES
    }
    lines = ["`rollbook COMMAND --help` explains each option and gives an example.", ""]
    for title, commands in sections.items():
        entries = [_render_command(name, command) for name, command in commands.items()]
        lines += [f"## {title}", "", *entries, ""]
    return "\n".join(lines)


def _render_command(name, command):
    """Return a list item with the synopsis of `command`, its summary and its options' defaults."""
    context = click.Context(command, help_option_names=[])
    options = [
        parameter
        for parameter in command.params
        if isinstance(parameter, click.Option) and not parameter.hidden
    ]
    arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
    synopsis = [name, *arguments, *(_render_option(option, context) for option in options)]
    summary = " ".join(command.help.partition("\n\n")[0].split())
    entry = f"- `{' '.join(synopsis)}`: {summary}"
    defaults = ", ".join(filter(None, map(_render_default, options)))
    return f"{entry} Defaults: {defaults}." if defaults else entry


def _render_option(option, context):
    usage = "|".join(option.opts + option.secondary_opts)
    if not option.is_flag:
        usage += " " + re.sub(r"^\[([^]]*)\]$", r"\1", option.make_metavar(context))
    return (usage if option.required else f"[{usage}]") + ("..." if option.multiple else "")


def _render_default(option):
    """Return the default that the help of `option` states, or else its declared default, or ""."""
    stated = re.search(r"Default: (.+?)\.(?: |$)", option.help or "")
    if option.is_flag:
        return f"`{stated[1]}`" if stated else ""
    if stated:
        return f"`{option.opts[-1]}` ({stated[1]})"
    if isinstance(option.default, str | int) and option.default != "":
        return f"`{option.opts[-1]}` (`{option.default}`)"
    return ""


def list_all_commands():
    """Return `(system, full name, command)` for every command. `system` is "" for a common one."""
    common = [("", name, command) for name, command in _list_common_commands()]
    return common + [
        (system, name, command)
        for system in SYSTEM_NAMES
        for name, command in _list_game_commands(system)
    ]


def _list_game_commands(system):
    return _list_commands(load_game_definition(system).declarations)


def _list_common_commands():
    return _list_commands(COMMON_COMMANDS)


def _list_commands(entries):
    """Return `(name, command)` pairs in `--help` order, with each group's commands adjacent."""
    first_words = [name.split()[0] for name in entries]
    names = sorted(entries, key=lambda name: first_words.index(name.split()[0]))
    return [
        (name, load_command(entries[name]))
        for name in names
        if not isinstance(entries[name], Group)
    ]
