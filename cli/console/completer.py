"""The adapter from Rollbook's completion to prompt_toolkit's `Completer`."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing

import click
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from rollbook.application.parsing.command_line import split_line
from rollbook.cli.completion import list_completions
from rollbook.cli.invocation import Invocation
from rollbook.domain.core.errors import RollbookError
from rollbook.projections.text.english import quote_name, sanitize_text

_LAST_WORD_PATTERN = re.compile(r'(?P<done>(?:(?:[^\s"]|"[^"]*")*+\s)*+)(?P<begun>.*)', re.DOTALL)


class LineCompleter(Completer):
    def __init__(self, program: click.Command, create_invocation: Callable[[], Invocation]) -> None:
        self._program, self._create_invocation = program, create_invocation

    def get_completions(
        self, document: Document, complete_event: CompleteEvent
    ) -> Iterator[Completion]:
        match = _LAST_WORD_PATTERN.fullmatch(document.text_before_cursor)
        assert match, "the pattern matches any text"
        try:
            with closing(self._create_invocation()) as invocation:
                args, prefix = split_line(match["done"]), match["begun"].replace('"', "")
                completions = list_completions(self._program, invocation, args, prefix)
        except RollbookError:
            return
        for word in completions:
            inserted_text = quote_name(word) + ("" if word.endswith(("=", ":", "+")) else " ")
            yield Completion(inserted_text, -len(match["begun"]), display=sanitize_text(word))
