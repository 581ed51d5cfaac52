"""Copies saved next to a ledger that was moved, replaced or deleted while it was open."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.message import Hint


class LedgerMovedError(LedgerError):
    """The ledger file was moved, replaced or deleted while it was open.

    If all the ledger's events were saved, `rescued_path` is the file that holds them, and the error
    message names that file.
    """

    code = "moved"

    def __init__(self, cause: str, hint: Hint, rescued_path: Path | None = None) -> None:
        super().__init__(cause, hint)
        self.rescued_path = rescued_path


class RescuedFile(NamedTuple):
    """A rescued file. `n` and `hash_prefix` identify its last event, and come from its name."""

    n: int
    hash_prefix: str
    path: Path


def build_rescue_path(ledger_path: Path, n: int, chain_hash: str) -> Path:
    return ledger_path.with_name(f"{ledger_path.stem}-rescued-{n}-{chain_hash[:6]}.rollbook")


def list_rescued_files(ledger_path: Path) -> list[RescuedFile]:
    """Return the files rescued from `ledger_path`, in descending order of event count."""
    rescued_files, name_prefix = [], f"{ledger_path.stem}-rescued-"
    with suppress(OSError):
        for path in (
            sibling
            for sibling in ledger_path.parent.iterdir()
            if sibling.name.startswith(name_prefix)
        ):
            if match := re.fullmatch(
                r"([1-9]\d*)-(\w{6})\.rollbook", path.name[len(name_prefix) :]
            ):
                rescued_files.append(RescuedFile(int(match[1]), match[2], path))
    return sorted(rescued_files, reverse=True)
