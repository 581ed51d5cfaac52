"""Structured text for errors, warnings and reports, and the renderers that turn it into strings.

A message is a string, or a t-string whose spans mark the commands and flags that it names:

    t"Drop {Flag('--dice')}, or use {CommandLine('adjust')}."

Each entry point has a renderer, which decides how to write those spans. A renderer never inspects
a string, so users' text passes through it unchanged.
"""

from collections.abc import Iterable, Iterator, Mapping
lazy from string.templatelib import Template, convert

from msgspec import Struct

type Message = str | Template | Span


class Span(Struct, frozen=True):
    """A part of a message whose text depends on the renderer."""


class CommandLine(Span, frozen=True):
    """A command to type, such as `fight end`. A form shows `label` instead."""

    line: str
    label: str = ""


class HelpCommand(Span, frozen=True):
    """The command that shows the help for `command_name`, or that lists all commands."""

    command_name: str = ""


class Flag(Span, frozen=True):
    """An option, such as `--bonus`. A form shows `label`, or else the label of its own field."""

    name: str
    label: str = ""


class Hint(Span, frozen=True):
    """Advice on what to do next.

    A form shows `form` instead of `text`. Without `form`, it shows `text` only if every command and
    flag in `text` has a label.
    """

    text: Message
    form: Message | None = None


class Joined(Span, frozen=True):
    """Messages with `separator` between them. A part that renders as empty is skipped."""

    parts: tuple[Message, ...]
    separator: str


def join_sentences(*sentences: Message) -> Message:
    return Joined(sentences, " ")


def join_lines(*lines: Message) -> Message:
    return Joined(lines, "\n")


class Renderer:
    """Renders messages for a terminal. A subclass overrides how each kind of span is written."""

    def render(self, message: Message) -> str:
        match message:
            case str():
                return message
            case CommandLine():
                return self.render_command(message)
            case HelpCommand():
                return self.render_help_command(message)
            case Flag():
                return self.render_flag(message)
            case Hint():
                return self.render_hint(message)
            case Joined(parts, separator):
                return separator.join(self.render_lines(parts))
        assert isinstance(message, Template)
        return "".join(map(self.render, _iter_template_parts(message)))

    def render_lines(self, messages: Iterable[Message]) -> list[str]:
        """Render each of `messages`, and skip those that are empty."""
        return [line for line in map(self.render, messages) if line]

    def render_command(self, command: CommandLine) -> str:
        return f"`{command.line}`"

    def render_help_command(self, command: HelpCommand) -> str:
        line = " ".join(filter(None, ["rollbook", command.command_name, "--help"]))
        return self.render_command(CommandLine(line))

    def render_flag(self, flag: Flag) -> str:
        return flag.name

    def render_hint(self, hint: Hint) -> str:
        return self.render(hint.text)


class CommandBoxRenderer(Renderer):
    """Renders messages for the room's command box, where help is a command and not a flag."""

    def render_help_command(self, command: HelpCommand) -> str:
        return self.render_command(CommandLine(f"help {command.command_name}".rstrip()))


class FormRenderer(Renderer):
    """Renders messages for a user who has only buttons and fields, and cannot type a command.

    `labels` maps the key of each field, which is its flag without the dashes, to its label.
    """

    def __init__(self, labels: Mapping[str, str] = frozendict()) -> None:
        self._labels = labels

    def render_command(self, command: CommandLine) -> str:
        return command.label or f"“{command.line}”"

    def render_help_command(self, command: HelpCommand) -> str:
        return "the help"

    def render_flag(self, flag: Flag) -> str:
        key = flag.name.removeprefix("--")
        return flag.label or f"“{self._labels.get(key) or key.replace('-', ' ').capitalize()}”"

    def render_hint(self, hint: Hint) -> str:
        if hint.form is not None:
            return self.render(hint.form)
        return self.render(hint.text) if self._has_labels_for(hint.text) else ""

    def _has_labels_for(self, message: Message) -> bool:
        match message:
            case CommandLine():
                return bool(message.label)
            case HelpCommand():
                return False
            case Flag():
                return bool(message.label) or message.name.removeprefix("--") in self._labels
            case Joined():
                return all(map(self._has_labels_for, message.parts))
            case Template():
                return all(map(self._has_labels_for, _iter_template_parts(message)))
        return True


TERMINAL, COMMAND_BOX, FORM = Renderer(), CommandBoxRenderer(), FormRenderer()


def _iter_template_parts(template: Template) -> Iterator[Message]:
    """Yield the parts of `template`, formatting each plain value as an f-string would."""
    for part in template:
        if isinstance(part, str):
            yield part
        elif isinstance(part.value, Template | Span):
            yield part.value
        else:
            yield format(convert(part.value, part.conversion), part.format_spec)
