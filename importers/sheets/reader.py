"""Reading a file of characters, in whichever format it has."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from rollbook.domain.core import names
from rollbook.domain.core.errors import BadFile, Refused
from rollbook.domain.core.limits import quote_input
from rollbook.domain.rules.characters import TraitPairs
from rollbook.importers.files.csv_table import normalize_heading
from rollbook.importers.files.text_file import (
    MAX_SHEET_BYTES,
    DecodingOptions,
    format_path,
    read_text,
)
from rollbook.importers.files.toml import parse_toml
from rollbook.importers.files.workbook import Worksheet, is_workbook, read_worksheets
from rollbook.importers.foundry.world_actors import parse_nedb_documents, read_world_actors
from rollbook.importers.json_records import parse_json
from rollbook.importers.sheets.csv_sheets import parse_csv_sheets
from rollbook.importers.sheets.file_sheet import IGNORE_HINT, FileSheet, ParsedSheets, SheetFormat
from rollbook.importers.sheets.toml_sheets import iter_toml_sheets
from rollbook.importers.visibility import extract_hidden_flag, is_secret_label
lazy from rollbook.importers.sheets.creatures import extract_creatures, parse_creatures

_NAME_WITH_SUFFIX = re.compile(r"(.{1,200}?) ?[(\[]([^(\[]*)[)\]]")
_JSON_START = re.compile(r"""\s*(\[\s*)?\{\s*["}]""")
_TOML_START = re.compile(r"""(\s*#.*\n)*\s*(\[.*\]\s*(#.*)?\n|[\w"' .-]+=(?![,;\t|]))""")


def read_character_file(
    path: str,
    decoding: DecodingOptions,
    game_format: SheetFormat | None,
    columns: TraitPairs = (),
    ignore: Sequence[str] = (),
) -> ParsedSheets:
    """Read the characters in a text file, a workbook's first worksheet, or a Foundry world."""
    if is_workbook(path):
        worksheets = read_worksheets(path)
    elif world := read_world_actors(path, decoding):
        _require_creature_support(game_format, format_path(path))
        parsed = parse_creatures(world.actors, format_path(path), world.player_ids)
        return ParsedSheets([_drop_keys(sheet, ignore) for sheet in parsed.sheets], parsed.notes)
    else:
        worksheets = {"": Worksheet(read_text(path, decoding, max_bytes=MAX_SHEET_BYTES))}
    first_worksheet = next(iter(worksheets.values()), Worksheet(""))
    parsed = parse_sheets(first_worksheet.text, format_path(path), game_format, columns, ignore)
    if first_worksheet.is_secret:
        parsed.sheets = [replace(sheet, hidden=True) for sheet in parsed.sheets]
    if ignored_names := [quote_input(name) for name in worksheets][1:]:
        parsed.notes.append(
            f"Only the workbook's first sheet was read, and not {names.format_list(ignored_names)}."
        )
    return parsed


def parse_sheets(
    text: str,
    file: str,
    game_format: SheetFormat | None,
    columns: TraitPairs = (),
    ignore: Sequence[str] = (),
) -> ParsedSheets:
    if not text.strip():
        raise BadFile(f"{file} is empty. Give a table or a row for each character.")
    if file.lower().endswith((".json", ".db")) or _JSON_START.match(text):
        _require_creature_support(game_format, file)
        if file.lower().endswith(".db"):
            parsed = parse_creatures(parse_nedb_documents(text, file), file, player_ids=())
        else:
            parsed = parse_creatures(extract_creatures(parse_json(text, file), file), file)
        return ParsedSheets([_drop_keys(sheet, ignore) for sheet in parsed.sheets], parsed.notes)
    if file.lower().endswith(".toml") or _TOML_START.match(text[:20_000] + "\n"):
        parsed = ParsedSheets(list(iter_toml_sheets(parse_toml(text, file), file)))
    elif not game_format or not (parsed := game_format.parse_text(text, file)).sheets:
        parsed = parse_csv_sheets(text, file, columns, ignore)
    if not parsed.sheets:
        raise BadFile(f"{file} holds no characters. Give a table or a row for each.")
    sheets_by_name: dict[str, FileSheet] = {}
    for file_sheet in parsed.sheets:
        sheet = _extract_visibility(_drop_keys(file_sheet, ignore))
        if (duplicate := sheets_by_name.get(names.make_character_key(sheet.name))) is not None:
            raise BadFile(
                f"{sheet.location}: {quote_input(sheet.name)} is also at {duplicate.location}. "
                "Rename one of them."
            )
        sheets_by_name[names.make_character_key(sheet.name)] = (
            game_format.normalize_sheet(sheet, parsed.notes) if game_format else sheet
        )
    return ParsedSheets(list(sheets_by_name.values()), parsed.notes)


def _require_creature_support(game_format: SheetFormat | None, file: str) -> None:
    if not (game_format and game_format.accepts_creatures):
        raise BadFile(
            f"{file} is JSON or a Foundry world, whose characters only a freeform campaign takes. "
            "Give TOML or a spreadsheet."
        )


def _drop_keys(sheet: FileSheet, keys: Sequence[str]) -> FileSheet:
    """Return `sheet` without `keys`. A key such as `action.bite` stands for all of its fields."""
    dropped_keys = set(map(normalize_heading, keys)) - {""}
    traits = tuple(
        (key, value)
        for key, value in sheet.traits
        if dropped_keys.isdisjoint(map(normalize_heading, (key, key.rpartition(".")[0])))
    )
    return replace(sheet, traits=traits)


def _extract_visibility(sheet: FileSheet) -> FileSheet:
    """Move a key such as `hidden`, or a suffix of the name such as `(GM only)`, into `hidden`."""
    try:
        traits, hidden = extract_hidden_flag(sheet.traits)
    except Refused as error:
        raise BadFile(
            t"{sheet.location}: {error.content}",
            IGNORE_HINT,
            code=error.code,
        ) from None
    match = _NAME_WITH_SUFFIX.fullmatch(sheet.name)
    if match and is_secret_label(match[2]):
        return replace(sheet, name=match[1], traits=traits, hidden=True)
    return replace(sheet, traits=traits, hidden=sheet.hidden or hidden)
