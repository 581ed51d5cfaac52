"""The benchmark's campaigns, which are generated once and cached in a directory."""

import shutil
import sys
from collections.abc import Iterable
from itertools import batched
from pathlib import Path
from tempfile import mkdtemp

from benchmarks.play import SIMULATORS
from benchmarks.stock import write_stock_copy
from benchmarks.timing import EXECUTABLE, time_command
from rollbook.domain.rules.fights import EndFight
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import Location, create_store, open_record
from rollbook.ledger.record import Record

SEED, EVENTS_PER_SESSION = 1, 300
_LINES_PER_SCRIPT = 5_000


class Campaigns:
    """Creates ledgers in `cache_directory`. `session_count` is the size of a long campaign."""

    def __init__(
        self, cache_directory: Path, temporary_directory: Path, session_count: int
    ) -> None:
        self.cache_directory, self.session_count = cache_directory, session_count
        self._temporary_directory = temporary_directory

    def create_temporary_path(self, name: str) -> Path:
        return Path(mkdtemp(dir=self._temporary_directory), name)

    def copy_ledger(self, ledger_path: Path) -> Path:
        """Return a copy of a cached ledger, with this version's index and snapshots."""
        copy_path = shutil.copyfile(ledger_path, self.create_temporary_path("copy.rollbook"))
        time_command(copy_path, "reindex")
        return copy_path

    def ensure_played_ledger(self, game: str, session_count: int) -> Path:
        """Return a ledger with `session_count` sessions of seeded play."""
        path, simulator = (
            self.cache_directory / f"{game}-sessions-{session_count}.rollbook",
            SIMULATORS[game](SEED),
        )

        def play_session(draft: Draft) -> None:
            end = draft.get_head() + EVENTS_PER_SESSION
            while draft.get_head() < end:
                simulator.play_next_command(draft)
            if draft.game.fight:
                draft.execute(EndFight())
            draft.execute(draft.build_end_session())

        if not path.exists():
            print(f"Playing {path.name}", file=sys.stderr)
            with create_store(Location(str(path))) as store:
                ledger = Ledger(store, simulator.environment)
                ledger.initialize_campaign("Benchmark", game, (), Author())
                for _ in range(session_count):
                    ledger.write(play_session)
        return path

    def ensure_scripted_ledger(
        self, name: str, game: str, lines: Iterable[str], executable: Path = EXECUTABLE
    ) -> Path:
        """Return a ledger in which `executable` has run `lines`. Its dice are not seeded."""
        path = self.cache_directory / f"{game}-{name}.rollbook"
        if not path.exists():
            print(f"Playing {path.name}", file=sys.stderr)
            new_path, script_path = map(self.create_temporary_path, (path.name, "script.txt"))
            time_command(new_path, "init", "Benchmark", "--system", game, executable=executable)
            for batch in batched(lines, _LINES_PER_SCRIPT, strict=False):
                script_path.write_text("\n".join(batch), encoding="utf-8")
                time_command(new_path, "run", script_path, executable=executable)
            shutil.move(new_path, path)
        return path


def ensure_stock_copy(ledger_path: Path) -> Path:
    path = ledger_path.with_suffix(".stock")
    if not path.exists():
        with open_ledger_file(ledger_path) as record:
            write_stock_copy(record, path)
    return path


def open_ledger_file(ledger_path: Path) -> Record:
    return open_record(Location(str(ledger_path)))
