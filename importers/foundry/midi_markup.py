"""Parsing the lists of hits and saves on a Midi-QOL card, in the layouts of versions 9 to 14."""

import re
from collections.abc import Iterator, Sequence

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from rollbook.domain.imported.observations import ObservedOutcome
from rollbook.importers.files.html import get_classes

_HITS_SELECTOR = ".midi-qol-single-hit-card"
_ROW_SELECTOR = ".midi-qol-flex-container, .midi-qol.target"
_GM_NAME_SELECTOR = ".midi-qol-target-npc-GM, .midi-qol-gmTokenName"
_PLAYER_NAME_SELECTOR = ".midi-qol-target-npc-Player, .midi-qol-playerTokenName"
_OUTCOMES_BY_ICON: dict[str, ObservedOutcome] = {
    "fa-check-double": "critical-success",
    "fa-check": "success",
    "fa-times": "failure",
    "fa-xmark": "failure",
}
_OUTCOMES_BY_WORD: dict[str, ObservedOutcome] = {
    **dict.fromkeys(("hits", "succeeds", "saves"), "success"),
    **dict.fromkeys(("misses", "fails"), "failure"),
    "critically": "critical-success",
    "badly": "critical-failure",
}
_INTEGER = re.compile(r"-?[0-9]{1,6}")


class TargetRow(Struct, frozen=True):
    """One target's result. `number` is its armor class in a list of hits, or its save's total.

    `public_name` is empty if the players saw a placeholder in place of `name`.
    """

    token_id: str
    name: str
    public_name: str
    outcome: ObservedOutcome
    number: int | None


class MidiMarkup(Struct, frozen=True):
    """What a card displays. `save_heading` follows the saves' DC, and names their ability."""

    attack_total: int | None = None
    hit_rows: Sequence[TargetRow] = ()
    save_rows: Sequence[TargetRow] = ()
    save_difficulty: int | None = None
    save_heading: str = ""


def parse_midi_markup(page: LexborHTMLParser, html: str) -> MidiMarkup:
    """Parse `page`. Its source `html` is searched first, because that is faster than a selector."""
    if "midi-" not in html:
        return MidiMarkup()
    attack_total = _find_integer(page.css_first(".midi-qol-attack-roll h4"))
    if "midi-qol-save-total" not in html:
        return MidiMarkup(attack_total, _list_hit_rows(page))
    return MidiMarkup(
        attack_total, _list_hit_rows(page), _list_save_rows(page), *_parse_save_heading(page)
    )


def _list_hit_rows(page: LexborHTMLParser) -> list[TargetRow]:
    rows = page.css_first(_HITS_SELECTOR)
    return (
        list(_parse_rows(rows.css(_ROW_SELECTOR), ".midi-qol-ac, .fa-shield-halved + span"))
        if rows
        else []
    )


def _list_save_rows(page: LexborHTMLParser) -> list[TargetRow]:
    rows = [row for row in page.css(_ROW_SELECTOR) if row.css_first(".midi-qol-save-total")]
    return list(_parse_rows(rows, ".midi-qol-save-total"))


def _parse_save_heading(page: LexborHTMLParser) -> tuple[int | None, str]:
    """Return the DC of the saves on `page`, and the text after it, which names the ability."""
    label = page.css_first(".midi-qol-saveDC")
    if label is None:
        return None, ""
    return _find_integer(label), label.next.text() if label.next else ""


def _find_integer(node: LexborNode | None) -> int | None:
    match = _INTEGER.search(node.text(separator=" ")) if node else None
    return int(match[0]) if match else None


def _parse_rows(rows: list[LexborNode], number_selector: str) -> Iterator[TargetRow]:
    for row in {row.mem_id: row for row in rows}.values():
        if not (target := row.css_first(".midi-qol-target-name[id]")):
            continue
        name_node = row.css_first(_GM_NAME_SELECTOR) or row.css_first(".title") or target
        name = _get_text(name_node)
        player_name = _get_text(row.css_first(_PLAYER_NAME_SELECTOR))
        yield TargetRow(
            token_id=target.id or "",
            name=name,
            public_name=name if name == player_name else "",
            outcome=_parse_outcome(row),
            number=_find_integer(row.css_first(number_selector)),
        )


def _get_text(node: LexborNode | None) -> str:
    return node.text().strip() if node else ""


def _parse_outcome(row: LexborNode) -> ObservedOutcome:
    """Return the outcome from the icon in `row`. Before version 11, there is a word instead."""
    for icon in row.css("i"):
        for class_name in get_classes(icon):
            if class_name in _OUTCOMES_BY_ICON:
                return _OUTCOMES_BY_ICON[class_name]
    cells = (cell for cell in row.iter() if not cell.css_first(".midi-qol-target-name"))
    words = (word for cell in cells for word in cell.text(separator=" ").lower().split())
    return next((_OUTCOMES_BY_WORD[word] for word in words if word in _OUTCOMES_BY_WORD), "")
