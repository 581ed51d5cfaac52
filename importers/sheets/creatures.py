"""Reading other programs' creatures: Foundry's actors, and the monsters of a bestiary."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import BadFile
from rollbook.importers.files.cleaning import normalize_line
from rollbook.importers.json_records import parse_json
from rollbook.importers.sheets.bestiary.monsters import is_monster, read_monster
from rollbook.importers.sheets.file_sheet import FileSheet, ParsedSheets
from rollbook.importers.sheets.foundry.dnd5e.actor import get_system
from rollbook.importers.sheets.foundry.dnd5e.sheet import read_dnd5e_actor
from rollbook.importers.sheets.foundry.pf2e import read_pf2e_actor
from rollbook.importers.sheets.json_node import JsonNode, UnmappedError
from rollbook.importers.sheets.stat_block import StatBlock
from rollbook.importers.sheets.stat_block_traits import list_traits

_MAX_NAME_LENGTH = limits.MAX_NAME_LENGTH - len(" (9999)")
_MAX_NOTE_LENGTH = 160
_OBSERVER_LEVELS = (2, 3)
"""The levels of ownership at which Foundry shows a user an actor's sheet."""


def extract_creatures(document: object, file: str) -> list[object]:
    """Return the creatures in `document`: one, a list, or a page of Open5e's `results`."""
    records = JsonNode(document).get("results").value or document
    records = records if isinstance(records, list) else [records]
    return [_unwrap_fixture(JsonNode(record), file) for record in records]


def parse_creatures(
    documents: Sequence[object], file: str, player_ids: Sequence[str] | None = None
) -> ParsedSheets:
    """Convert each creature of `documents` to a sheet. `player_ids` is given for a whole world."""
    parsed, sheets_by_key, skipped_names = ParsedSheets(), dict[str, FileSheet](), []
    for position, document in enumerate(map(JsonNode, documents), 1):
        name = normalize_line(str(document.get("name").value or ""), _MAX_NAME_LENGTH)
        try:
            block = _read_creature(document) if name else None
        except UnmappedError as error:
            raise BadFile(f"{file}, entry {position}: {error}. Export it again.") from None
        if block is None:
            skipped_names.append(name or f"entry {position}")
            continue
        traits = list_traits(block)
        unmapped = (normalize_line(note, _MAX_NOTE_LENGTH) for note in block.unmapped)
        sheet = FileSheet(
            name,
            traits,
            f"{file}, {limits.quote_input(name)}",
            starts_hidden=player_ids is not None and _is_gm_only(document, block, player_ids),
            unmapped=tuple(dict.fromkeys(filter(None, unmapped))),
        )
        for key, candidate in _iter_renamings(sheet):
            if key not in sheets_by_key and candidate.name != name:
                parsed.notes.append(f"Another {name} has other values, and is {candidate.name}.")
            if sheets_by_key.setdefault(key, candidate).traits == traits:
                break
    if not sheets_by_key:
        raise BadFile(
            f"{file} holds no character that can be read. Give Foundry actors of dnd5e or pf2e, "
            "or monsters with their statistics from Open5e or 5e-database."
        )
    if skipped_names:
        parsed.notes.append(f"Left out, as no creature: {names.format_list(skipped_names)}.")
    parsed.sheets += sheets_by_key.values()
    return parsed


def _unwrap_fixture(record: JsonNode, file: str) -> object:
    """Convert a record from the data files in Open5e's repository to what its API returns."""
    if record.get("model").value == "api_v2.creature":
        raise BadFile(f"{file} lacks its creatures' actions. Save them from Open5e's API instead.")
    if record.get("model").value != "api.monster":
        return record.value
    return {
        key.removesuffix("_json"): parse_json(node.value, file)
        if key.endswith("_json") and node and isinstance(node.value, str)
        else node.value
        for key, node in record.get("fields").entries.items()
    }


def _read_creature(document: JsonNode) -> StatBlock | None:
    if is_monster(document):
        return read_monster(document)
    system = get_system(document)
    if document.get("type").value not in ("character", "npc"):
        return None
    if document.get("_stats.systemId").value not in (None, "dnd5e", "pf2e"):
        return None
    if system.get("details.level.value").value is not None:
        return read_pf2e_actor(document)
    return read_dnd5e_actor(document) if system.get("abilities.str.value") else None


def _is_gm_only(actor: JsonNode, block: StatBlock, player_ids: Sequence[str]) -> bool:
    """Return whether no player of the world may see the sheet of `actor`."""
    levels = actor.get("ownership", "permission").entries
    user_levels = (levels.get(user_id, JsonNode()).value for user_id in ("default", *player_ids))
    is_shared = any(level in _OBSERVER_LEVELS for level in user_levels)
    return not is_shared and (block.is_npc or bool(player_ids))


def _iter_renamings(sheet: FileSheet) -> Iterator[tuple[str, FileSheet]]:
    """Yield `sheet`, and then copies named `NAME (2)` and so on, each with its name's key."""
    for number in range(1, limits.MAX_CHARACTERS):
        name = sheet.name if number == 1 else f"{sheet.name} ({number})"
        yield (
            names.make_character_key(names.make_key(name).replace("-", " ")),
            replace(sheet, name=name),
        )
    raise BadFile(f"{sheet.location}: too many creatures have this name.", code="limit")
