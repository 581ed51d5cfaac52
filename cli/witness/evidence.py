"""The files that `witness` stores on a player's computer: receipts and a copy of the record."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from hashlib import sha256
from pathlib import Path

from rollbook.cli.output import terminal
from rollbook.cli.output.history import hash_file
from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.text_file import DecodingOptions, read_text
from rollbook.ledger.atomic_file import create_temporary_sibling
from rollbook.ledger.chain import ANSWERED_LABEL, Receipt, find_receipts
from rollbook.ledger.export_file import (
    ExportFile,
    encode_export_line,
    find_first_lost_event,
    is_export_file,
)
from rollbook.ledger.record import Record
from rollbook.ledger.verify import verify_record
from rollbook.ledger.verify.report import Report
from rollbook.ledger.witness.replica import ReplicaRecord

RECEIPTS_FILE, RECORD_FILE, DISPUTED_FILE = "receipts.txt", "record.jsonl", "disputed.jsonl"


class EvidenceStore:
    """The directory of one campaign's receipts and record.

    A link stays bound to the directory of the first campaign that it opened. If the GM substitutes
    another ledger, the stored receipts therefore fail to match.
    """

    def __init__(self, parent_directory: Path, link: str, campaign_id: str) -> None:
        marker_name = f".link-{sha256(link.rpartition('#')[2].encode()).hexdigest()[:16]}"
        new_directory = (
            parent_directory / f"rollbook-witness-{sha256(campaign_id.encode()).hexdigest()[:8]}"
        )
        existing_marker = next(parent_directory.glob(f"rollbook-witness-*/{marker_name}"), None)
        self._directory = existing_marker.parent if existing_marker else new_directory
        self._failed_report: Report | None = None
        with self._translate_write_errors():
            self._directory.mkdir(parents=True, exist_ok=True)
            (self._directory / marker_name).touch()
            (self._directory / RECEIPTS_FILE).touch()

    def read_answered_receipts(self) -> list[Receipt]:
        return self._read_receipts(ANSWERED_LABEL)

    def save_answered_receipt(self, receipt: Receipt) -> None:
        self._append_receipt_line(f"{ANSWERED_LABEL} {receipt}")

    @contextmanager
    def fetch_record(self, download: Callable[[Path], None]) -> Iterator[ReplicaRecord]:
        """Fetch the record with `download`, check it against every stored receipt, and yield it.

        The record is saved when the block ends. An invalid record never replaces a valid one.
        """
        with create_temporary_sibling(self._directory / RECORD_FILE, 0o666) as temporary_path:
            download(temporary_path)
            with ReplicaRecord(ExportFile(temporary_path), self._read_receipts()) as record:
                try:
                    yield record
                finally:
                    self._save_record(record)

    def get_final_report(self) -> Report:
        """Return the report of the failed verification, if any, or else verify the saved record."""
        if self._failed_report:
            return self._failed_report
        with Record(ExportFile(self._directory / RECORD_FILE)) as record:
            return verify_record(
                record, self._read_receipts(), answered_receipts=self.read_answered_receipts()
            )

    def describe_location(self) -> str:
        return (
            f"Your receipts and {DISPUTED_FILE if self._failed_report else RECORD_FILE} are in "
            f"{self._directory}."
        )

    def _save_record(self, record: ReplicaRecord) -> None:
        self._failed_report = None if record.report.ok else record.report
        path = self._directory / (DISPUTED_FILE if self._failed_report else RECORD_FILE)
        with terminal.open_atomic_replacement(
            path, before_replace=partial(_archive_if_diverged, path)
        ) as file:
            rows = record.source.iter_rows(1, record.get_head())
            file.writelines(encode_export_line(row, withhold=False) for row in rows)
        if record.report.ok:
            self._append_receipt_line(f"receipt {record.report.receipt}")

    def _read_receipts(self, mark: str = "") -> list[Receipt]:
        text = read_text(str(self._directory / RECEIPTS_FILE), DecodingOptions("utf-8"))
        return find_receipts(text, mark)

    def _append_receipt_line(self, line: str) -> None:
        with (
            self._translate_write_errors(),
            (self._directory / RECEIPTS_FILE).open("a", encoding="utf-8") as file,
        ):
            file.write(f"{line}\n")

    @contextmanager
    def _translate_write_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise BadFile(
                f"{self._directory} cannot be written: {error.strerror}. Choose another with "
                "--folder."
            ) from None


def _archive_if_diverged(path: Path, new_path: Path) -> None:
    """Rename the file at `path`, which may be evidence, unless `new_path` has all its events."""
    if is_export_file(path) and is_export_file(new_path):
        with closing(ExportFile(path)) as old_export, closing(ExportFile(new_path)) as new_export:
            if find_first_lost_event(old_export, new_export) is None:
                return
    path.replace(path.with_stem(f"{path.stem}-{hash_file(path)[:12]}"))
