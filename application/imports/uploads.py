"""The GM's file uploads in the browser: characters, old rolls and fights, and definitions.

Each kind has a form, as an action does, and supports a dry run that stores nothing.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import cast, get_args

from msgspec import Struct

from rollbook.application.commands.declaration import Action
from rollbook.application.commands.forms import Control
from rollbook.application.commands.parameters import parse_pairs
from rollbook.application.commands.requests import build_form_request
from rollbook.application.commands.users import User
from rollbook.application.games import get_game_definition
from rollbook.application.imports.first_import import FirstImport, create_campaign_from_log
from rollbook.application.imports.recording import record_rolls
from rollbook.application.imports.sheet_recording import (
    iter_unmapped_lines,
    record_sheets,
    record_templates,
)
from rollbook.application.imports.upload_forms import (
    CHARACTERS_FORM,
    CREATURES_FORM,
    DEFINITIONS_FORM,
    NEW_CAMPAIGN_FORM,
    ROLLS_FORM,
)
from rollbook.application.parsing.catalogue import build_catalogue
from rollbook.application.service import CampaignService
from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadFile, BadUsage, Refused
from rollbook.domain.core.message import FormRenderer, Message, join_lines
from rollbook.importers.files import text_file
from rollbook.importers.formats import read_rolls
from rollbook.importers.foundry.leveldb import is_leveldb_file
from rollbook.importers.parsed_rolls import DateOrder, ImportOptions, ParsedFile, Visibility
from rollbook.importers.report import RecordedRolls, iter_report_lines
from rollbook.importers.sheets.reader import read_character_file
from rollbook.ledger.draft import Author
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location


class Upload(Struct, frozen=True):
    """An uploaded file that has been saved at `path`, and the `values` of its form."""

    path: Path
    values: Mapping[str, Sequence[str]]
    author: str
    is_dry_run: bool

    def get_value(self, key: str) -> str:
        return next(iter(self.values.get(key, ())), "")


class _UploadReport:
    """Renders an upload's report or error, with the warnings that `decoding` has collected.

    The text refers to the file by its base name, and to an option by its label in `form`.
    """

    def __init__(self, form: Control, upload: Upload) -> None:
        self._renderer = FormRenderer({field.key: field.label for field in form.fields})
        self._warnings: list[Message] = []
        encoding = upload.get_value("encoding") or None
        self.decoding = text_file.DecodingOptions(encoding, self._warnings.append)

    def render_lines(self, lines: Sequence[Message]) -> list[str]:
        return self._renderer.render_lines([*lines, *self._warnings])

    @contextmanager
    def convert_errors(self) -> Iterator[None]:
        try:
            with text_file.hide_directories():
                yield
        except text_file.AmbiguousEncodingError:
            raise  # Its type is kept, since the room offers its encodings as choices.
        except (BadFile, BadUsage, Refused) as error:
            message = self._renderer.render(join_lines(error.content, *self._warnings))
            raise BadFile(message, code=error.code) from None


_Importer = Callable[[Ledger, Upload, text_file.DecodingOptions], list[Message]]


def list_upload_forms(ledger: Ledger) -> list[Control]:
    return [form for form, _ in _build_importers(ledger).values()]


def import_upload(ledger: Ledger, kind: str, upload: Upload) -> list[str]:
    """Import `upload` with the form for `kind`, and return the report's lines."""
    importers = _build_importers(ledger)
    form, importer = importers[names.resolve_exact_name(kind, importers, "kind of file")]
    report = _UploadReport(form, upload)
    with report.convert_errors():
        return report.render_lines(importer(ledger, upload, report.decoding))


def create_campaign_from_upload(
    location: Location, upload: Upload
) -> tuple[FirstImport, list[str]]:
    """Create a campaign at `location` from the log in `upload`. Also return the report's lines."""
    report = _UploadReport(NEW_CAMPAIGN_FORM, upload)
    with report.convert_errors():
        parsed = _parse_rolls(upload, report.decoding)
        created = create_campaign_from_log(
            location, upload.path, parsed, Author(upload.author), dry_run=upload.is_dry_run
        )
        lines = _list_report_lines(upload, parsed, created.recorded)
        return created, report.render_lines([f"Campaign: {created.name}", *lines])


def _build_importers(ledger: Ledger) -> dict[str, tuple[Control, _Importer]]:
    sheet_format = get_game_definition(ledger).get_sheet_format()
    accepts_creatures = sheet_format and sheet_format.accepts_creatures
    importers: list[tuple[Control, _Importer]] = [
        (CREATURES_FORM if accepts_creatures else CHARACTERS_FORM, _import_characters),
        (ROLLS_FORM, _import_rolls),
    ]
    if "define" in build_catalogue(ledger.system.name):
        importers.append((DEFINITIONS_FORM, _import_definitions))
    return {control.action: (control, importer) for control, importer in importers}


def _import_characters(
    ledger: Ledger, upload: Upload, decoding: text_file.DecodingOptions
) -> list[Message]:
    columns = parse_pairs(upload.values.get("column", ()))
    ignored = upload.get_value("ignore").split(",")
    game_format = get_game_definition(ledger).get_sheet_format()
    sheets = read_character_file(str(upload.path), decoding, game_format, columns, ignored)
    hidden = bool(upload.get_value("hidden"))
    as_templates = bool(upload.get_value("templates"))
    recorded = (record_templates if as_templates else record_sheets)(
        ledger, sheets.sheets, Author(upload.author), dry_run=upload.is_dry_run, hidden=hidden
    )
    titles = ("Would add", "Would change") if upload.is_dry_run else ("Added", "Changed")
    if as_templates:
        titles = (f"{titles[0]} as templates", titles[1])
    sections = zip(
        (*titles, "Unchanged"), (recorded.added, recorded.changed, recorded.unchanged), strict=True
    )
    lines = [
        f"{title}: {names.format_list(character_names)}"
        for title, character_names in sections
        if character_names
    ]
    if recorded.hidden:
        lines.append(f"Hidden from the players: {names.format_list(recorded.hidden)}")
    return [
        *lines,
        *recorded.list_change_lines(),
        *sheets.notes,
        *recorded.warnings,
        *iter_unmapped_lines(sheets.sheets),
    ]


def _import_rolls(
    ledger: Ledger, upload: Upload, decoding: text_file.DecodingOptions
) -> list[Message]:
    parsed = _parse_rolls(upload, decoding)
    recorded = record_rolls(ledger, parsed, Author(upload.author), upload.is_dry_run)
    lines = _list_report_lines(upload, parsed, recorded)
    if upload.is_dry_run:
        return lines
    return [*lines, "Under Past are the replays and recaps, and whether the dice are cursed."]


def _list_report_lines(
    upload: Upload, parsed: ParsedFile, recorded: RecordedRolls
) -> list[Message]:
    verb = "Would import" if upload.is_dry_run else "Imported"
    return list(iter_report_lines(parsed, recorded, verb))


def _parse_rolls(upload: Upload, decoding: text_file.DecodingOptions) -> ParsedFile:
    # A browser sends the file without the rest of its world, which a path would lead to.
    if upload.path.name == "world.json" or is_leveldb_file(upload.path.name):
        raise BadFile(
            f"{upload.path.name} is only one part of a Foundry world. Choose the world's folder, "
            "which has world.json in it, or a zip of that folder."
        )
    sides, roller_name, date_order = map(upload.get_value, ("sides", "by", "date-order"))
    if visibility := upload.get_value("visibility"):
        visibility = names.resolve_exact_name(visibility, get_args(Visibility), "visibility")
    options = ImportOptions(
        limits.parse_integer(sides, "The sides of the die", 1, limits.MAX_SIDES) if sides else None,
        roller_name and limits.normalize_name(roller_name),
        parse_pairs(upload.values.get("column", ())),
        cast(DateOrder, names.resolve_exact_name(date_order, get_args(DateOrder), "order"))
        if date_order
        else None,
        decoding=decoding,
        sheet=upload.get_value("sheet"),
        visibility=cast(Visibility, visibility) if visibility else None,
        publish_damage=bool(upload.get_value("publish-damage")),
    )
    return read_rolls(str(upload.path), options)


def _import_definitions(
    ledger: Ledger, upload: Upload, decoding: text_file.DecodingOptions
) -> list[Message]:
    define = build_catalogue(ledger.system.name)["define"]
    assert isinstance(define, Action)
    values = {"file": str(upload.path)} | (
        {"encoding": encoding} if (encoding := decoding.encoding) else {}
    )
    service, owner = CampaignService(ledger), User.for_owner(upload.author)
    request = build_form_request(define, values, upload.author)
    lines = list(service.preview(owner, request).lines)
    if not upload.is_dry_run:
        lines += service.execute(owner, request).warnings
    return lines
