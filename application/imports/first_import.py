"""Creating a campaign from a group's existing log, in one step."""

from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import Struct

from rollbook.application.imports.recording import record_rolls
from rollbook.domain.imported.observations import AttackObserved
from rollbook.importers.files.cleaning import normalize_name
from rollbook.importers.foundry.manifest import Manifest, read_manifest
from rollbook.importers.parsed_rolls import ParsedFile, ProgressTracker
from rollbook.importers.report import RecordedRolls
from rollbook.ledger.draft import Author
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.location import DEFAULT_LEDGER_PATH, Location, create_store

_D20_SYSTEMS = ("dnd5e", "dnd4e", "d35e", "pf1", "pf2e")
"""Foundry's ids for the editions of D&D and Pathfinder, in lower case."""

_GENERIC_FILE_STEMS = ("chatlog", "chat", "messages")
_DEFAULT_NAME = "Imported campaign"


class FirstImport(Struct, frozen=True):
    """The campaign `name` at `location`, with its freeform `preset` and what was imported."""

    location: Location
    name: str
    preset: str
    recorded: RecordedRolls


def create_campaign_from_log(
    location: Location,
    source_path: Path,
    parsed: ParsedFile,
    author: Author,
    *,
    dry_run: bool = False,
    track: ProgressTracker = iter,
) -> FirstImport:
    """Create a freeform campaign that holds `parsed`, which was read from `source_path`.

    Nothing exists at `location` after an error or a `dry_run`.
    """
    manifest = read_manifest(source_path) if parsed.format == "foundry" else Manifest()
    name = normalize_name(manifest.title) or _derive_name_from_path(source_path)
    preset = "d20" if _is_d20_game(manifest, parsed) else ""
    location = location.fill_default_campaign(name)

    def create_at(destination: Location) -> RecordedRolls:
        with create_store(destination) as store:
            ledger = Ledger(store)
            ledger.initialize_campaign(name, "freeform", (), author, preset)
            return record_rolls(ledger, parsed, author, dry_run, track)

    if dry_run:
        with TemporaryDirectory() as directory:
            recorded = create_at(Location(str(Path(directory, DEFAULT_LEDGER_PATH))))
    else:
        recorded = create_at(location)
    return FirstImport(location, name, preset, recorded)


def _derive_name_from_path(path: Path) -> str:
    """Return the stem of `path` or, for a file such as `chatlog.html`, its directory's name."""
    if path == Path("-"):
        return _DEFAULT_NAME
    path = path.resolve()
    name = path.name if path.is_dir() else path.stem
    if name.lower() in _GENERIC_FILE_STEMS:
        name = (path.parent.parent if path.parent.name == "data" else path.parent).name
    return normalize_name(name) or _DEFAULT_NAME


def _is_d20_game(manifest: Manifest, parsed: ParsedFile) -> bool:
    """Return whether the game is D&D or Pathfinder.

    A log that names no system counts as one of them if it has an attack that was rolled on a d20.
    """
    if manifest.system:
        return manifest.system.lower() in _D20_SYSTEMS
    attacks = (event for event in parsed.observations if isinstance(event, AttackObserved))
    attack_keys = {key for attack in attacks for key in attack.roll_keys}
    return any(
        roll.origin and roll.origin.key in attack_keys and 20 in roll.sides for roll in parsed.rolls
    )
