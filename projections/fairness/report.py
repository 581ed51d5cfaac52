"""Building the report's verdicts.

A group of dice is biased if any of its subgroups fails a test.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.event import DiceSource
from rollbook.domain.core.names import make_character_key
from rollbook.projections.fairness.finding import Finding, Verdict, evaluate_samples
from rollbook.projections.fairness.roster import GM
from rollbook.projections.fairness.sample import pool_tallies
from rollbook.projections.fairness.tally import Tally

_SOURCES: tuple[DiceSource, ...] = ("ledger", "table", "imported")
_VERDICT_PRECEDENCE: tuple[Verdict, ...] = ("biased", "no-evidence", "too-few")
_COLLAPSE_THRESHOLD = 8

TallyGroup = tuple[Tally, ...]


class BiasFinding(Struct, frozen=True):
    """A group of dice that fails a test, and has no subgroup that fails one.

    If `roller_name` is None, the group is everyone's dice, or, if `is_unattributed`, the dice with
    no named roller. `source` is set only if the same roller has dice of this type from other
    sources too.
    """

    roller_name: str | None
    is_unattributed: bool
    source: DiceSource | None
    finding: Finding


class Entry(Struct, frozen=True):
    """The findings for one type of die, pooled and by source.

    `roller_name` is None for the entry that pools everyone's dice.
    """

    roller_name: str | None
    finding: Finding
    findings_by_source: dict[DiceSource, Finding]
    biases: tuple[BiasFinding, ...]


class Person(Struct, frozen=True):
    """A character or a player, with one entry for each type of die, the main die first."""

    name: str
    characters: tuple[str, ...]
    entries: tuple[Entry, ...]

    @property
    def verdict(self) -> Verdict:
        return _combine_verdicts(self.entries)

    @property
    def dice_count(self) -> int:
        return sum(entry.finding.sample.count for entry in self.entries)

    @property
    def biases(self) -> list[BiasFinding]:
        return [bias for entry in self.entries for bias in entry.biases]


class Report(Struct, frozen=True):
    """The result of testing a record's dice.

    `pooled_entries` has an entry of everyone's dice for each type of die, the main die first.
    `people` is sorted with biased verdicts first, then by descending dice count. `test_count` is
    the number of tests in Holm's correction. `characters_sharing_player` names the characters whose
    player has also rolled as another character.
    """

    pooled_entries: tuple[Entry, ...]
    people: tuple[Person, ...]
    test_count: int
    by_player: bool = False
    characters_sharing_player: frozenset[str] = frozenset()

    @property
    def entries(self) -> tuple[Entry, ...]:
        return (
            *self.pooled_entries,
            *(entry for person in self.people for entry in person.entries),
        )

    @property
    def verdict(self) -> Verdict:
        return _combine_verdicts(self.entries)

    @property
    def primary_entries(self) -> tuple[Entry, ...]:
        """The `pooled_entries`, or the people's entries in a report that is filtered by person."""
        return self.pooled_entries or self.entries

    @property
    def biases(self) -> list[BiasFinding]:
        return [bias for entry in self.primary_entries for bias in entry.biases]

    @property
    def collapsed_people(self) -> list[Person]:
        """The people with a `too-few` verdict, if there are too many to list one per row."""
        people = [person for person in self.people if person.verdict == "too-few"]
        people.sort(key=lambda person: make_character_key(person.name))
        return people if len(people) > _COLLAPSE_THRESHOLD else []

    @property
    def listed_people(self) -> list[Person]:
        """The people who are not in `collapsed_people`."""
        collapsed_names = {person.name for person in self.collapsed_people}
        return [person for person in self.people if person.name not in collapsed_names]

    def filter_by_people(self, names: Collection[str]) -> Report:
        """Return the report for the people in `names` only. Their verdicts are not recomputed."""
        return replace(
            self,
            pooled_entries=(),
            people=tuple(person for person in self.people if person.name in names),
        )


class _EntryTallies(NamedTuple):
    """The tallies from which one `Entry` is built."""

    roller_name: str | None
    is_unattributed: bool
    group: TallyGroup

    @property
    def groups_by_source(self) -> dict[DiceSource, TallyGroup]:
        groups = _group_tallies(self.group, lambda tally: tally.source)
        return {source: groups[source] for source in _SOURCES if source in groups}


def build_report(tallies: Iterable[Tally], *, by_player: bool = False) -> Report:
    die_groups = sorted(
        _group_tallies(tallies, lambda tally: (tally.sides, tally.fate)).values(),
        key=_get_die_sort_key,
    )
    rows = [row for die_group in die_groups for row in _build_rows(die_group, by_player=by_player)]
    # Equal groups, such as the only roller's dice and everyone's dice, are tested as one sample.
    groups = dict.fromkeys(
        group for row in rows for group in (row.group, *row.groups_by_source.values())
    )
    findings, test_count = evaluate_samples({group: pool_tallies(group) for group in groups})
    biases = _find_biases(rows, findings)
    pooled_rows = (row for row in rows if not row.roller_name and not row.is_unattributed)
    people = [
        _build_person(name, person_rows, findings, biases)
        for name, person_rows in _group_by_person(rows).items()
    ]
    people.sort(
        key=lambda person: (
            person.verdict != "biased",
            -person.dice_count,
            make_character_key(person.name),
        )
    )
    entries = tuple(_build_entry(row, findings, biases) for row in pooled_rows)
    return Report(
        entries, tuple(people), test_count, by_player, _find_characters_sharing_player(die_groups)
    )


def _find_characters_sharing_player(die_groups: Iterable[TallyGroup]) -> frozenset[str]:
    characters_by_player: dict[str, set[str]] = {}
    for tally in (tally for die_group in die_groups for tally in die_group):
        if tally.character_name and tally.player and tally.player != GM:
            characters_by_player.setdefault(tally.player, set()).add(tally.character_name)
    return frozenset(
        character_name
        for character_names in characters_by_player.values()
        if len(character_names) > 1
        for character_name in character_names
    )


def _get_die_sort_key(die_group: TallyGroup) -> tuple[bool, int, int, bool]:
    """Return a sort key that puts the main die first.

    The key is based on the roll count times the dice count, so that a few rolls of many dice do not
    outrank a frequently rolled die.
    """
    roll_count = sum(tally.roll_count for tally in die_group)
    dice_count = sum(tally.count for tally in die_group)
    return die_group[0].sides == 1, -roll_count * dice_count, -die_group[0].sides, die_group[0].fate


def _build_rows(die_group: TallyGroup, *, by_player: bool) -> list[_EntryTallies]:
    groups_by_roller = _group_tallies(
        die_group, lambda tally: tally.get_person_name(by_player=by_player)
    )
    rows = [_EntryTallies(None, False, die_group)]
    for roller_name, group in groups_by_roller.items():
        if roller_name or len(groups_by_roller) > 1:
            rows.append(_EntryTallies(roller_name, roller_name is None, group))
    return rows


def _find_biases(
    rows: Sequence[_EntryTallies], findings: Mapping[TallyGroup, Finding]
) -> dict[TallyGroup, BiasFinding]:
    """Return a finding for each group that fails a test and has no subgroup that fails one.

    If several `rows` have the same group, the last row is the most specific, and is used.
    """
    failed_groups: dict[TallyGroup, BiasFinding] = {}
    for row in rows:
        parts: list[tuple[DiceSource | None, TallyGroup]] = [(None, row.group)]
        if len(groups_by_source := row.groups_by_source) > 1:
            parts += groups_by_source.items()
        for source, group in parts:
            if findings[group].bias_kind:
                failed_groups[group] = BiasFinding(
                    row.roller_name, row.is_unattributed, source, findings[group]
                )
    members = {group: set(group) for group in failed_groups}
    return {
        group: bias
        for group, bias in failed_groups.items()
        if not any(other < members[group] for other in members.values())
    }


def _build_person(
    name: str,
    rows: Sequence[_EntryTallies],
    findings: Mapping[TallyGroup, Finding],
    biases: Mapping[TallyGroup, BiasFinding],
) -> Person:
    characters = {
        tally.character_name for row in rows for tally in row.group if tally.character_name
    }
    entries = tuple(_build_entry(row, findings, biases) for row in rows)
    return Person(name, tuple(sorted(characters, key=make_character_key)), entries)


def _build_entry(
    row: _EntryTallies,
    findings: Mapping[TallyGroup, Finding],
    biases: Mapping[TallyGroup, BiasFinding],
) -> Entry:
    def find_biases_in(group: TallyGroup) -> tuple[BiasFinding, ...]:
        members = set(group)
        return tuple(
            bias for biased_group, bias in biases.items() if members.issuperset(biased_group)
        )

    def get_finding(group: TallyGroup) -> Finding:
        return (
            replace(findings[group], verdict="biased") if find_biases_in(group) else findings[group]
        )

    findings_by_source = {
        source: get_finding(group) for source, group in row.groups_by_source.items()
    }
    return Entry(
        row.roller_name, get_finding(row.group), findings_by_source, find_biases_in(row.group)
    )


def _combine_verdicts(entries: Iterable[Entry]) -> Verdict:
    verdicts = (entry.finding.verdict for entry in entries)
    return min(verdicts, key=_VERDICT_PRECEDENCE.index, default="too-few")


def _group_by_person(rows: Iterable[_EntryTallies]) -> dict[str, list[_EntryTallies]]:
    rows_by_person: dict[str, list[_EntryTallies]] = {}
    for row in rows:
        if row.roller_name:
            rows_by_person.setdefault(row.roller_name, []).append(row)
    return rows_by_person


def _group_tallies[K: Hashable](
    tallies: Iterable[Tally], key: Callable[[Tally], K]
) -> dict[K, TallyGroup]:
    groups: dict[K, list[Tally]] = {}
    for tally in tallies:
        groups.setdefault(key(tally), []).append(tally)
    return {group_key: tuple(group) for group_key, group in groups.items()}
