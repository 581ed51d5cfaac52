"""Reading the TOML file of a game's `define` action."""

from collections.abc import Callable, Mapping

from rollbook.domain.core.errors import BadFile, Refused
from rollbook.domain.core.message import Message, join_lines
from rollbook.ledger.draft import Draft
lazy from rollbook.importers.files.text_file import DecodingOptions, format_path
lazy from rollbook.importers.files.toml import read_toml


def read_definitions_file[T](
    draft: Draft, file: str, encoding: str | None, parse: Callable[[Mapping[str, object]], T]
) -> T:
    # A draft's warnings are shown only if it is stored, so an error has to carry them itself.
    warnings: list[Message] = []
    try:
        definitions = parse(read_toml(file, DecodingOptions(encoding, warnings.append)))
    except Refused as refusal:
        raise BadFile(join_lines(t"{format_path(file)}: {refusal.content}", *warnings)) from None
    except BadFile as error:
        if not warnings:
            raise
        raise BadFile(join_lines(error.content, *warnings), code=error.code) from None
    draft.warnings.extend(warnings)
    return definitions
