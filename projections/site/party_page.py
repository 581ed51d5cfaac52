"""The site's page of the party's records and totals, with a chart for each measure."""

from collections.abc import Callable, Iterator, Sequence
from heapq import nlargest
from typing import NamedTuple

from rollbook.projections.recap.document import (
    Block,
    Document,
    Heading,
    Item,
    ItemList,
    Paragraph,
    Row,
    Table,
    UserText,
    build_section,
)
from rollbook.projections.recap.phrases import fill_template, format_damage_amounts, spell_count
from rollbook.projections.site.cast import Cast
from rollbook.projections.site.digest import EveningDigest, Measures, RecordCandidate

_COLUMN_WIDTH = 0.8
"""The fraction of its slot that a column fills."""
_MAX_BARS = 12
_MIN_COLUMN_COUNT = 2
_AMOUNT_GETTERS: dict[str, Callable[[Measures], dict[str, int]]] = {
    "Damage dealt": lambda measures: measures.dealt,
    "Damage taken": lambda measures: measures.taken,
    "Healing given": lambda measures: measures.healing_given,
    "Healing received": lambda measures: measures.healing_received,
}


class Columns(NamedTuple):
    """A column for each evening. In the SVG paths, y runs from 0 (top) to 100."""

    caption: str
    column_count: int
    positive_path: str
    negative_path: str
    baseline: int
    first_label: str
    last_label: str


class BarChart(Table, frozen=True):
    """A table that HTML draws as a bar for each row, above `columns`."""

    columns: Columns | None
    is_signed: bool


class _Measure(NamedTuple):
    """One chart's quantity. Only luck `is_signed`."""

    title: str
    get_value: Callable[[Measures], float]
    is_signed: bool = False

    def format_value(self, value: float) -> str:
        return f"{value:+z.1f}" if self.is_signed else f"{value:,}"


def build_party_page(
    home_link: UserText, cast: Cast, evenings: Sequence[EveningDigest]
) -> Document:
    """Build the page for the player characters of `cast`. `evenings` are in chronological order."""
    heroes = {entry.sheet.id: entry.link for entry in cast if not entry.sheet.npc}
    parts_by_hero: dict[int, list[Measures]] = {hero_id: [] for hero_id in heroes}
    by_evening = []
    for evening in evenings:
        parts = []
        for hero_id, entry in evening.entries.items():
            if hero_id in heroes:
                parts.append(entry.measures)
                parts_by_hero[hero_id].append(entry.measures)
        by_evening.append((evening.short_link, Measures.combine(parts)))
    by_hero = [
        (heroes[hero_id], Measures.combine(parts)) for hero_id, parts in parts_by_hero.items()
    ]
    total = Measures.combine([measures for _, measures in by_evening])
    heading = Heading(1, ("The party",), (home_link,))
    if total == Measures():
        return heading, Paragraph(("Nobody has been hurt or has tried their luck yet.",))
    is_imported = any(evening.is_imported for evening in evenings)
    felled_text = (spell_count(len(total.felled), "opponent"),) if total.felled else ()
    note = "For imported evenings, these figures are what the log shows, which may be less."
    return (
        heading,
        *build_section(
            "In all",
            ItemList(tuple(total.iter_items(felled_text, is_imported=is_imported))),
            Paragraph((note,) if is_imported else ()),
        ),
        *build_section("Records", ItemList(tuple(_iter_records(evenings)), featured=True)),
        *(
            block
            for measure in _iter_measures(total)
            for block in _build_chart_section(measure, by_hero, by_evening)
        ),
        *build_section("By session", _build_evening_table(by_evening, total)),
    )


def _iter_records(evenings: Sequence[EveningDigest]) -> Iterator[Item]:
    """Yield the holder of each record. The earliest wins a tie."""
    holders: dict[str, tuple[RecordCandidate, EveningDigest]] = {}
    for evening in evenings:
        for candidate in evening.records:
            label = candidate.item.label[0].text
            if label not in holders or candidate.rank > holders[label][0].rank:
                holders[label] = candidate, evening
    for candidate, evening in holders.values():
        item = candidate.item.to_item()
        yield Item(item.label, fill_template("{} {}.", item.text, evening.short_link))


def _iter_measures(total: Measures) -> Iterator[_Measure]:
    """Yield the measures to chart. Different units, like wounds and shock, stay apart."""

    def build_getter(title: str, unit: str) -> Callable[[Measures], float]:
        return lambda measures: _AMOUNT_GETTERS[title](measures).get(unit, 0)

    for title, get_amounts in _AMOUNT_GETTERS.items():
        for unit in sorted(get_amounts(total), reverse=True):
            suffix = "" if unit == "damage" else f": {unit}"
            yield _Measure(title + suffix, build_getter(title, unit))
    yield _Measure("Falls", lambda measures: measures.fall_count)
    yield _Measure("Foes felled", lambda measures: len(measures.felled))
    yield _Measure("Luck: successes above those expected", lambda measures: measures.luck, True)
    yield _Measure("Luck: average d20 above 10.5", lambda measures: measures.d20_luck, True)


type _LabelledMeasures = Sequence[tuple[UserText, Measures]]


def _build_chart_section(
    measure: _Measure, by_hero: _LabelledMeasures, by_evening: _LabelledMeasures
) -> Iterator[Block]:
    values = [(name, value) for name, measures in by_hero if (value := measure.get_value(measures))]
    values = nlargest(_MAX_BARS, values, key=lambda pair: abs(pair[1]))
    scale = max((abs(value) for _, value in values), default=0)
    rows = (
        Row((name,), (measure.format_value(value),), measure.format_value(value), value / scale)
        for name, value in sorted(values, key=lambda pair: -pair[1])
    )
    columns = _build_columns(measure, by_evening) if values else None
    chart = BarChart(("Character", "Total"), tuple(rows), columns, measure.is_signed)
    return build_section(measure.title, chart)


def _build_columns(measure: _Measure, by_evening: _LabelledMeasures) -> Columns | None:
    values = [measure.get_value(measures) for _, measures in by_evening]
    if len(values) < _MIN_COLUMN_COUNT or not (scale := max(map(abs, values))):
        return None
    baseline, margin = (50 if measure.is_signed else 100), (1 - _COLUMN_WIDTH) / 2

    def build_path(sign: int) -> str:
        return "".join(
            f"M{index + margin:.1f} {baseline}v{-baseline * value / scale:.1f}"
            f"h{_COLUMN_WIDTH}V{baseline}z"
            for index, value in enumerate(values)
            if value * sign > 0
        )

    peak_name = by_evening[values.index(max(values))][0].text
    return Columns(
        f"The party by session. Highest: {measure.format_value(max(values))}, in {peak_name}.",
        len(values),
        build_path(1),
        build_path(-1),
        baseline,
        by_evening[0][0].text,
        by_evening[-1][0].text,
    )


def _build_evening_table(by_evening: _LabelledMeasures, total: Measures) -> Table:
    """Build a row for each evening, with the columns in which `total` has a value."""
    titles = [title for title, cell in _format_cells(total).items() if cell]
    rows = []
    for name, measures in by_evening:
        cells = _format_cells(measures)
        if description := "; ".join(f"{title} {cells[title]}" for title in titles if cells[title]):
            rows.append(Row((name,), tuple(cells[title] or "–" for title in titles), description))
    return Table(("Session", *titles), tuple(rows))


def _format_cells(measures: Measures) -> dict[str, str]:
    return {
        "Dealt": _format_amounts(measures.dealt),
        "Taken": _format_amounts(measures.taken),
        "Healed": _format_amounts(measures.healing_received),
        "Falls": str(measures.fall_count or ""),
        "Felled": str(len(measures.felled) or ""),
        "Luck": f"{measures.luck:+z.1f}" if measures.attempt_count else "",
        "d20": f"{measures.d20_luck:+z.1f}" if measures.d20_luck else "",
    }


def _format_amounts(amounts: dict[str, int]) -> str:
    """Format `amounts`, without the unit `damage`, which the column's title implies."""
    return (
        f"{amounts['damage']:,}"
        if [*amounts] == ["damage"]
        else format_damage_amounts(amounts, ", ")
    )
