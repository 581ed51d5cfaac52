"""The characters who have pages in a site. The members of a group of nameless NPCs share one."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from rollbook.domain.core.state import AnyGameState, Character
from rollbook.projections.recap.document import Page, UserText, to_plain_text
from rollbook.projections.recap.phrases import build_name_span, capitalise_text, format_name_spans


class CastEntry(Struct, frozen=True):
    """The subject of one page. Each of `members` is a sheet with the latest state that has it."""

    page: Page
    members: list[tuple[Character, AnyGameState]]

    @property
    def sheet(self) -> Character:
        return self.members[0][0]

    @property
    def group_name(self) -> str:
        return build_name_span(self.sheet).group_name

    @property
    def is_group(self) -> bool:
        return len(self.members) > 1

    @property
    def link(self) -> UserText:
        """The character's name, or the group's name and size: `Three Cultists`."""
        names = format_name_spans(build_name_span(sheet) for sheet, _ in self.members)
        return UserText(to_plain_text(capitalise_text(names)), self.page)


class Cast:
    """`last_seen` maps each character's id to the latest state that has them, in order of meeting.

    A group's page has the number of the member who was met first, so that its address is stable.
    """

    def __init__(self, last_seen: Mapping[int, AnyGameState]) -> None:
        self._entries: dict[str | int, CastEntry] = {}
        self.entries_by_id: dict[int, CastEntry] = {}
        for character_id, game in last_seen.items():
            sheet = game.characters[character_id]
            key = build_name_span(sheet).group_name or character_id
            entry = self._entries.setdefault(key, CastEntry(Page("character", character_id), []))
            entry.members.append((sheet, game))
            self.entries_by_id[character_id] = entry

    def __iter__(self) -> Iterator[CastEntry]:
        return iter(sorted(self._entries.values(), key=lambda entry: entry.page.number))
