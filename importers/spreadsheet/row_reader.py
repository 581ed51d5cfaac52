"""Reading the rolls in the rows of a table whose column roles are known."""

import re
from collections.abc import Container
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import Flag, Hint, join_sentences
from rollbook.domain.dice import DiceSpec
from rollbook.importers.annotated_dice import parse_annotated_roll
from rollbook.importers.booleans import parse_boolean
from rollbook.importers.files.cleaning import (
    is_missing_value,
    is_summary_label,
    normalize_line,
    parse_integer,
)
from rollbook.importers.files.csv_table import Row, Table, normalize_heading
from rollbook.importers.parsed_rolls import (
    NO_DIE_REASON,
    DateOrder,
    InvalidRecordError,
    ParsedFile,
    SourceRoll,
)
from rollbook.importers.spreadsheet import dates
from rollbook.importers.spreadsheet.columns import Columns, format_column_name, parse_die_heading
from rollbook.importers.spreadsheet.faces import (
    FaceOutOfRangeError,
    is_annotated_roll,
    parse_dice,
    parse_dice_specs,
    parse_faces,
)
from rollbook.importers.spreadsheet.secret_rows import is_secret_in_legacy_keys
from rollbook.importers.totals import MAX_FORMULA_LENGTH

_D20 = (DiceSpec(0, 20),)
_ASSUMED_D20_NOTE = join_sentences(
    "The natural rolls were read as those of a d20.",
    Hint(t"If they are not, give {Flag('--sides')}."),
)
_NON_D20_PURPOSE = re.compile(
    r"damage|healing|hit (dic?e|points)|percentile|\bd(4|6|8|10|12|100)\b", re.I
)


class RowEntry(Struct, frozen=True):
    """One roll read from a row.

    `die_name` is the name of a physical die. If `is_skipped`, the row was reported as skipped. If
    `has_invalid_time`, a column of times of day contains some other value, and `rolled_at` is not
    the roll's date. `is_secret_in_legacy_keys` is whether earlier releases read the row as secret,
    which determines its legacy import key.
    """

    roll: SourceRoll
    roller_name: str
    player: str
    rolled_at: datetime | None
    die_name: str = ""
    is_annotated: bool = False
    is_skipped: bool = False
    has_invalid_time: bool = False
    is_secret_in_legacy_keys: bool = False


class RowReader:
    def __init__(
        self, table: Table, columns: Columns, parsed: ParsedFile, secret_lines: Container[int]
    ) -> None:
        self.table, self.columns, self.parsed = table, columns, parsed
        self.secret_lines = secret_lines
        self.assumes_d20 = False
        self.default_dice = {index: self._resolve_default_die(index) for index in columns.natural}
        self.column_count = len(table.header) or max(
            index + 1
            for index in (*columns.natural, columns.date, columns.time, columns.character)
            if index is not None
        )
        self.has_times_of_day = self._detect_times_of_day()
        self.date_order = self._resolve_date_order()
        self.out_of_range_faces: list[tuple[int, int, FaceOutOfRangeError]] = []
        self.invalid_total_lines: list[int] = []

    def read_entries(self) -> list[RowEntry]:
        entries = []
        for row in self.parsed.options.track_progress(self.table.rows):
            filled_indexes = [index for index in self.columns.natural if row.get_cell(index)]
            for index in filled_indexes or self.columns.natural[:1]:
                try:
                    entries.append(self._read_entry(row, index))
                except InvalidRecordError as error:
                    self.parsed.skip_record(row.line, error)
                    if isinstance(error, FaceOutOfRangeError):
                        self.out_of_range_faces.append((row.line, index, error))
        self._check_not_totals(sum(not entry.is_skipped for entry in entries))
        if self.invalid_total_lines:
            lines = names.format_list(
                [str(line) for line in self.invalid_total_lines], max_items=10
            )
            unit = "lines" if len(self.invalid_total_lines) > 1 else "line"
            self.parsed.notes.append(f"A total that cannot be read was left out on {unit} {lines}.")
        return entries

    def _read_entry(self, row: Row, column_index: int) -> RowEntry:
        columns = self.columns
        if any(row.cells[self.column_count :]) and (
            self.table.header or not columns.is_user_selected
        ):
            raise InvalidRecordError("more cells than there are columns", row.text)
        first_filled_index = next(index for index, cell in enumerate(row.cells) if cell)
        if first_filled_index != columns.purpose and is_summary_label(
            row.cells[first_filled_index], first_filled_index == columns.character
        ):
            raise InvalidRecordError("a summary, not a roll", row.text)
        cell, total = row.get_cell(column_index), self._read_total(row)
        roll = (
            _parse_annotated_cell(cell, total)
            if is_annotated_roll(cell)
            else self._read_roll(row, column_index, total)
        )
        is_secret = row.line in self.secret_lines
        roll = replace(
            roll, label=normalize_line(_get_cell_text(row, columns.purpose)), secret=is_secret
        )
        player = _get_cell_text(row, columns.player)
        roller_name = self.parsed.resolve_roller_name(
            _get_cell_text(row, columns.character) or player
        )
        time_text = self._get_time_text(row)
        rolled_at = self._parse_time(time_text)
        if die_error := self._find_die_mismatch(row):
            self.parsed.skip_record(row.line, die_error)
        elif roll.total is None and len(columns.natural) == 1 and self._has_total(row):
            self.invalid_total_lines.append(row.line)
        die_name = self.table.header[column_index] if columns.are_physical_dice else ""
        has_invalid_time = bool(time_text) and self.has_times_of_day
        return RowEntry(
            roll,
            roller_name,
            player,
            rolled_at,
            die_name,
            is_annotated=is_annotated_roll(cell),
            is_skipped=bool(die_error),
            has_invalid_time=has_invalid_time,
            is_secret_in_legacy_keys=is_secret_in_legacy_keys(row, columns),
        )

    def _read_roll(self, row: Row, column_index: int, total: int | None) -> SourceRoll:
        die_cell = row.get_cell(self.columns.die)
        dice_specs = self._resolve_dice_specs(die_cell, column_index)
        try:
            dice = parse_dice(row.get_cell(column_index), dice_specs)
        except FaceOutOfRangeError as error:
            raise self._find_die_mismatch(row) or error from None
        can_infer_modifier = len(dice[0].faces) == 1 or dice_specs[0].count
        modifier = (
            total - sum(term.value for term in dice)
            if total is not None and can_infer_modifier
            else 0
        )
        formula = (
            normalize_line(die_cell, MAX_FORMULA_LENGTH)
            if re.match("[0-9]+d[0-9]", die_cell)
            else ""
        )
        return SourceRoll(dice, total, modifier, formula=formula)

    def _read_total(self, row: Row) -> int | None:
        cell = row.get_cell(self.columns.total) if len(self.columns.natural) == 1 else ""
        total = parse_integer(cell)
        return total if total is not None and abs(total) <= limits.MAX_INTEGER else None

    def _has_total(self, row: Row) -> bool:
        """Return whether `row` has a total.

        A value such as `Nat20` means that no total was computed.
        """
        cell = _get_cell_text(row, self.columns.total)
        return bool(cell) and not cell.lower().startswith("nat")

    def _find_die_mismatch(self, row: Row) -> InvalidRecordError | None:
        """Return an error if `row` names no die and is evidently not a roll of the default die."""
        if parse_dice_specs(row.get_cell(self.columns.die)) or is_annotated_roll(
            row.get_cell(self.columns.natural[0])
        ):
            return None
        if self.columns.flag is not None and not parse_boolean(row.get_cell(self.columns.flag)):
            die = parse_die_heading(self.table.header[self.columns.flag])
            return InvalidRecordError(f"not marked as a {die}, and no other die is named")
        purpose = row.get_cell(self.columns.purpose)
        if self.assumes_d20 and _NON_D20_PURPOSE.search(purpose):
            return InvalidRecordError("not a roll of a d20, and no other die is named", purpose)
        return None

    def _resolve_dice_specs(self, cell: str, column_index: int) -> tuple[DiceSpec, ...]:
        """Return the dice that `cell` names, or the column's default for a cell such as `red`."""
        if dice_specs := parse_dice_specs(cell):
            return dice_specs
        if re.search(r"[0-9]|\bdf\b|fate|fudge|coin", cell.lower()):
            raise InvalidRecordError("not a die with numbered faces", cell)
        if not self.default_dice[column_index]:
            raise InvalidRecordError(NO_DIE_REASON, cell)
        return self.default_dice[column_index]

    def _get_time_text(self, row: Row) -> str:
        date, time = _get_cell_text(row, self.columns.date), _get_cell_text(row, self.columns.time)
        if date and dates.is_clock_time(time) and ":" not in date:
            return f"{date} {time}"
        time_text = date or (time if self.columns.date is None else "")
        return "" if dates.is_clock_time(time_text) else time_text

    def _parse_time(self, time_text: str) -> datetime | None:
        try:
            return dates.parse_time(time_text, self.date_order) if time_text else None
        except InvalidRecordError:
            if self.has_times_of_day:
                return None
            raise

    def _detect_times_of_day(self) -> bool:
        cells = [
            cell for row in self.table.rows if (cell := _get_cell_text(row, self.columns.time))
        ]
        is_mostly_clock_times = 10 * sum(map(dates.is_clock_time, cells)) > 9 * len(cells)
        return self.columns.date is None and is_mostly_clock_times

    def _resolve_date_order(self) -> DateOrder:
        if self.columns.date is None and self.columns.time is None:
            return "dmy"
        cells = [
            (row.line, time_text)
            for row in self.table.rows
            if (time_text := self._get_time_text(row))
        ]
        if self.has_times_of_day or not cells:
            self.parsed.notes.append("No row has a date, so these rolls fall into no sitting.")
        return self.parsed.options.date_order or dates.infer_date_order(cells, self.parsed.file)

    def _resolve_default_die(self, column_index: int) -> tuple[DiceSpec, ...]:
        """Return the die of the rows that name none, for the column at `column_index`."""
        heading = self.table.header[column_index] if column_index < len(self.table.header) else ""
        if dice_specs := parse_dice_specs(parse_die_heading(heading)):
            return dice_specs
        if self.columns.flag is not None:
            return parse_dice_specs(parse_die_heading(self.table.header[self.columns.flag]))
        if sides := self.parsed.options.sides:
            return (DiceSpec(0, sides),)
        if self.columns.are_physical_dice and (dice_specs := parse_dice_specs(heading)):
            return dice_specs
        rows = self.table.rows
        if any(
            parse_dice_specs(row.get_cell(self.columns.die))
            or is_annotated_roll(row.get_cell(column_index))
            for row in rows
        ):
            return ()
        if normalize_heading(heading).startswith("nat") and self._is_likely_d20(column_index):
            self.assumes_d20 = True
            self.parsed.notes.append(_ASSUMED_D20_NOTE)
            return _D20
        raise BadFile(
            f"{self.parsed.file} does not say which die was rolled, and that cannot be inferred "
            "from its largest face.",
            Hint(t"Say which with {Flag('--sides')}: 20 for a d20."),
            code="needs-sides",
        )

    def _is_likely_d20(self, column_index: int) -> bool:
        """Return whether the faces in column `column_index` suggest a d20.

        A face from 13 to 20 rules out a d12. At most a tenth may exceed 20, to rule out a d100.
        """
        faces = [
            face for row in self.table.rows for face in parse_faces(row.get_cell(column_index))
        ]
        d20_faces = [face for face in faces if face <= 20]
        return max(d20_faces, default=0) > 12 and 10 * len(d20_faces) >= 9 * len(faces)

    def _check_not_totals(self, imported_count: int) -> None:
        """Raise `BadFile` if the out-of-range faces suggest that the column contains totals.

        Skipping only those rows would import the smaller totals as if they were faces.
        """
        has_many_out_of_range = (
            len(self.out_of_range_faces) >= 5 and 10 * len(self.out_of_range_faces) > imported_count
        )
        if (
            self.out_of_range_faces
            and not self.columns.is_user_selected
            and (has_many_out_of_range or self.columns.may_be_totals)
        ):
            line, column_index, error = self.out_of_range_faces[0]
            name = format_column_name(self.table, column_index)
            count_suffix = (
                f", like {len(self.out_of_range_faces) - 1:,} more"
                if len(self.out_of_range_faces) > 1
                else ""
            )
            raise BadFile(
                t"{self.parsed.file}, line {line}: {error.excerpt} is "
                t"{error.reason}{count_suffix}.",
                Hint(
                    t"Either these are totals, which cannot show whether a die is fair, or the "
                    t"die or {Flag('--sides')} is wrong. If they are faces with typing errors, "
                    t"{Flag('--column')} natural={name} imports the valid faces and skips the rest."
                ),
                code="ambiguous-column",
            )


def _parse_annotated_cell(cell: str, total: int | None) -> SourceRoll:
    """Parse a `cell` such as `2d6 (3, 5) + 1`. A trailing ` = 9` takes precedence over `total`."""
    expression, _, result = cell[:2000].partition(" = ")
    cell_total = parse_integer(result.strip("`* "))
    return parse_annotated_roll(expression, total if cell_total is None else cell_total)


def _get_cell_text(row: Row, column: int | None) -> str:
    cell = row.get_cell(column)
    return "" if not cell or is_missing_value(cell) else cell
