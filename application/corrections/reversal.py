"""Building the commands that correct the sheets while keeping all later events.

An effect that has since expired is neither reverted nor applied now. For example, shock that a rest
has cleared is gone, and shock received after the rest came from another hit.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from rollbook.domain.core import character_map
from rollbook.domain.core.clock import format_duration
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command
from rollbook.domain.core.state import AnyGameState, Character, ConditionSource
from rollbook.domain.rules.characters import (
    Adjust,
    Change,
    apply_edits,
    get_all_adjustable_values,
    list_changes,
)
from rollbook.domain.rules.conditions import (
    AddCondition,
    ConditionAdded,
    ConditionEnded,
    EndCondition,
)
from rollbook.domain.rules.items import Give, Take, get_item_count
from rollbook.domain.step import Step
from rollbook.domain.system import AnyGameSystem, Edit
from rollbook.ledger.record import Record
from rollbook.projections.text.english import quote_name


class Divergence(NamedTuple):
    """The game state after event `n`: the `wrong` one that occurred, and the `right` one."""

    n: int
    wrong: AnyGameState
    right: AnyGameState


class Fix(NamedTuple):
    """One command of a remedy, and its equivalent command line."""

    command: Command
    line: str


def iter_fixes(
    record: Record, divergences: Sequence[Divergence], reason: str, because: int
) -> Iterator[Fix]:
    """Yield the fixes for every character that `divergences` affect.

    `divergences` must be ordered latest first.
    """
    game = record.state.game
    first = min((divergence.n for divergence in divergences), default=record.get_head())
    steps = [
        step for step in record.iter_steps(first + 1, record.get_head()) if _is_public_play(step)
    ]
    later_sheets = _collect_sheet_history(steps)
    for character_id in game.characters:
        own_divergences = [
            divergence for divergence in divergences if _has_diverged(divergence, character_id)
        ]
        if own_divergences:
            builder = _FixBuilder(
                record.system,
                game,
                character_id,
                own_divergences,
                later_sheets[character_id],
                steps,
            )
            yield from builder.iter_adjustment_fixes(reason, because)
            yield from builder.iter_condition_fixes()
            yield from builder.iter_item_fixes()


def _is_public_play(step: Step) -> bool:
    return not (step.struck or step.event.survives_undo or step.event.hidden)


def _has_diverged(divergence: Divergence, character_id: int) -> bool:
    wrong = divergence.wrong.characters.get(character_id)
    right = divergence.right.characters.get(character_id)
    return wrong is not None and right is not None and wrong != right


def _format_command_line(name: str, options: str, arguments: str) -> str:
    parts = (name, options, arguments) if arguments.startswith("--") else (name, arguments, options)
    return " ".join(filter(None, parts))


def _format_arguments(*names: str) -> str:
    """Quote `names` as arguments, after `--` if any of them would be parsed as an option."""
    quoted = " ".join(map(quote_name, names))
    return f"-- {quoted}" if any(name.startswith("-") for name in names) else quoted


def _collect_sheet_history(steps: Sequence[Step]) -> dict[int, list[tuple[int, Character]]]:
    """Map each character's id to the number and resulting sheet of every step that changed it."""
    history = defaultdict(list)
    for step in steps:
        before, after = step.before.game.characters, step.after.game.characters
        for character_id in character_map.list_changed_ids(before, after):
            history[character_id].append((step.event.n, after[character_id]))
    return history


class _FixBuilder(NamedTuple):
    """Builds the fixes for one character from their divergences and the history since."""

    system: AnyGameSystem
    game: AnyGameState
    character_id: int
    divergences: Sequence[Divergence]
    later_sheets: Sequence[tuple[int, Character]]
    later_steps: Sequence[Step]

    @property
    def sheet(self) -> Character:
        sheet: Character = self.game.characters[self.character_id]
        return sheet

    def iter_adjustment_fixes(self, reason: str, because: int) -> Iterator[Fix]:
        if edits := self._compute_edits():
            edits_text = " ".join(f"{edit.key}{edit.op}{quote_name(edit.value)}" for edit in edits)
            options = f"--reason {quote_name(reason)} --because {because}"
            line = _format_command_line(
                "adjust", options, f"{_format_arguments(self.sheet.name)} {edits_text}"
            )
            yield Fix(Adjust(self.character_id, tuple(edits), reason, because), line)

    def iter_condition_fixes(self) -> Iterator[Fix]:
        to_end: set[str] = set()
        to_add: dict[str, Divergence] = {}
        for divergence in self.divergences:
            wrong, right = (
                set(game.characters[self.character_id].conditions) for game in divergence[1:]
            )
            later_conditions = [
                set(sheet.conditions) for sheet in self._list_sheets_since(divergence)
            ]
            to_end |= (wrong - right).intersection(*later_conditions)
            to_add |= dict.fromkeys((right - wrong).difference(*later_conditions), divergence)
        for condition in sorted(to_end - to_add.keys()):
            yield self._build_end_condition_fix(condition)
        for condition in sorted(to_add.keys() - to_end):
            yield from self._iter_add_condition_fixes(condition, to_add[condition])
        yield from self._iter_duration_fixes()

    def iter_item_fixes(self) -> Iterator[Fix]:
        """Yield the fixes for items.

        Items that were since spent or given away are not taken back.
        """
        owed: Counter[str] = Counter()
        for divergence in self.divergences:
            owed.update(divergence.right.characters[self.character_id].items)
            owed.subtract(divergence.wrong.characters[self.character_id].items)
        for item, due in owed.items():
            if count := due if due > 0 else min(-due, get_item_count(self.sheet, item)):
                verb, command_class = ("give", Give) if due > 0 else ("take", Take)
                line = _format_command_line(
                    verb, f"--count {count}", _format_arguments(self.sheet.name, item)
                )
                yield Fix(command_class((self.character_id,), item, count), line)

    def _iter_duration_fixes(self) -> Iterator[Fix]:
        """Correct the duration of each condition that both states have.

        Skip a condition that has since been applied again, or ended other than by expiry.
        """
        divergence = self.divergences[0]
        wrong, right = (game.characters[self.character_id] for game in divergence[1:])
        shared_conditions = {*wrong.conditions} & {*right.conditions}
        for condition in sorted(shared_conditions - self._collect_changed_conditions(divergence)):
            if _list_durations(wrong, condition) != _list_durations(right, condition):
                if condition in self.sheet.conditions:
                    yield self._build_end_condition_fix(condition)
                yield from self._iter_add_condition_fixes(condition, divergence)

    def _collect_changed_conditions(self, divergence: Divergence) -> set[str]:
        """Return the conditions that were added or ended since `divergence`, except by expiry."""
        return {
            event.condition
            for event in (step.event for step in self._iter_steps_since(divergence))
            if isinstance(event, ConditionAdded | ConditionEnded)
            and event.character_id == self.character_id
            and event.referenced_event is None
        }

    def _build_end_condition_fix(self, condition: str) -> Fix:
        line = _format_command_line(
            "condition end", "", _format_arguments(self.sheet.name, condition)
        )
        return Fix(EndCondition((self.character_id,), condition), line)

    def _iter_add_condition_fixes(self, condition: str, divergence: Divergence) -> Iterator[Fix]:
        for source in divergence.right.characters[self.character_id].list_sources(condition):
            yield from self._add_source(source, divergence)

    def _add_source(self, source: ConditionSource, divergence: Divergence) -> Iterator[Fix]:
        """Yield the fix that adds `source` for its remaining duration, unless it has expired."""
        condition = source.condition
        command = AddCondition(
            (self.character_id,), condition, modifiers=source.modifiers, effect=source.effect
        )
        options = ""
        ends = source.effect.ends if source.effect else None
        if ends and any(
            step.event.begins_turn and ends.character_id in step.event.character_ids_involved
            for step in self._iter_steps_since(divergence)
        ):
            return
        if source.until is not None:
            if (minutes := source.until - self.game.clock) <= 0:
                return
            command = replace(command, minutes=minutes)
            options = f"--lasts {format_duration(minutes)}"
        elif source.rounds:
            rounds = source.rounds - self._count_rounds_since(divergence)
            if rounds <= 0 or not (self.game.fight and self.game.fights == divergence.right.fights):
                return
            command, options = replace(command, rounds=rounds), f"--rounds {rounds}"
        yield Fix(
            command,
            _format_command_line(
                "condition add", options, _format_arguments(self.sheet.name, condition)
            ),
        )

    def _compute_edits(self) -> list[Edit]:
        changes: dict[str, list[tuple[Divergence, Change]]] = defaultdict(list)
        for divergence in self.divergences:
            cleared_keys = self._collect_cleared_keys(divergence)
            for change in self._iter_changes(divergence):
                if change.key not in cleared_keys:
                    changes[change.key].append((divergence, change))
        numeric_edits: list[Edit] = []
        value_edits: list[Edit] = []
        for key, key_changes in changes.items():
            sheets_since = self._list_sheets_since(key_changes[0][0])
            _, latest = key_changes[0]
            _, earliest = key_changes[-1]
            if _is_number(latest.old) and _is_number(earliest.new):
                numeric_edits += self._build_clamped_edits(
                    key,
                    sum(int(change.new) - int(change.old) for _, change in key_changes),
                    sheets_since,
                )
            else:
                values = {
                    get_all_adjustable_values(self.system, sheet).get(key, "")
                    for sheet in sheets_since
                }
                value_edits += _build_value_edits(key, latest.old, earliest.new, values)
        return numeric_edits + [
            edit for edit in value_edits if self._try_edits(self.sheet, *numeric_edits, edit)
        ]

    def _collect_cleared_keys(self, divergence: Divergence) -> set[str]:
        return {
            key
            for step in self._iter_steps_since(divergence)
            for key in self.system.list_values_reset_by(
                step.before.game, step.event, self.character_id
            )
        }

    def _count_rounds_since(self, divergence: Divergence) -> int:
        steps = self._iter_steps_since(divergence)
        return sum(isinstance(step.event, self.system.round_events) for step in steps)

    def _iter_steps_since(self, divergence: Divergence) -> Iterator[Step]:
        return (step for step in self.later_steps if step.event.n > divergence.n)

    def _list_sheets_since(self, divergence: Divergence) -> list[Character]:
        return [
            divergence.wrong.characters[self.character_id],
            *(sheet for n, sheet in self.later_sheets if n > divergence.n),
        ]

    def _iter_changes(self, divergence: Divergence) -> Iterator[Change]:
        """Yield the changed values.

        A value with named levels, like a wound, is yielded as a difference in levels.
        """
        wrong = divergence.wrong.characters[self.character_id]
        right = get_all_adjustable_values(
            self.system, divergence.right.characters[self.character_id]
        )
        for change in list_changes(get_all_adjustable_values(self.system, wrong), right):
            for delta in () if _is_number(change.old) else (-1, 1, -2, 2, -3, 3, -4, 4):
                edited_sheet = self._try_edits(wrong, _build_delta_edit(change.key, delta))
                if (
                    edited_sheet
                    and get_all_adjustable_values(self.system, edited_sheet).get(change.key)
                    == change.new
                ):
                    wrong = edited_sheet
                    yield Change(change.key, "0", str(delta))
                    break
        yield from list_changes(get_all_adjustable_values(self.system, wrong), right)

    def _build_clamped_edits(
        self, key: str, delta: int, sheets_since: Sequence[Character]
    ) -> list[Edit]:
        """Change `key` by as much of `delta` as stays in range on every sheet in `sheets_since`."""
        direction = 1 if delta > 0 else -1

        def get_edited_value(sheet: Character, distance: int) -> str | None:
            edited_sheet = (
                self._try_edits(sheet, _build_delta_edit(key, distance)) if distance else sheet
            )
            return (
                self.system.get_adjustable_values(edited_sheet).get(key) if edited_sheet else None
            )

        def is_out_of_range(distance: int) -> bool:
            return any(
                get_edited_value(sheet, distance)
                in (None, get_edited_value(sheet, distance - direction))
                for sheet in sheets_since
            )

        max_distance = bisect_left(
            range(direction, delta + direction, direction), True, key=is_out_of_range
        )
        return [_build_delta_edit(key, max_distance * direction)] if max_distance else []

    def _try_edits(self, sheet: Character, *edits: Edit) -> Character | None:
        """Return `sheet` with `edits` applied, or None if they are invalid."""
        if not get_all_adjustable_values(self.system, sheet).keys() >= {edit.key for edit in edits}:
            return None
        try:
            return apply_edits(self.system, self.game, sheet, edits)
        except Refused:
            return None


def _list_durations(sheet: Character, condition: str) -> list[tuple[int, int]]:
    return sorted((source.rounds, source.until or 0) for source in sheet.list_sources(condition))


def _build_value_edits(
    key: str, wrong: str, right: str, values_since: Collection[str]
) -> list[Edit]:
    """Restore a non-numeric value, or each item of a list, unless it has changed since."""
    if len(values_since) == 1:
        return [Edit(key, "=", right)] if wrong != right else []
    wrong_items, right_items, *later_items = (
        set(value.split(",")) - {"none"} for value in (wrong, right, *values_since)
    )
    to_remove = (wrong_items - right_items).intersection(*later_items)
    to_add = (right_items - wrong_items).difference(*later_items)
    edits = (
        Edit(key, "-=", ",".join(sorted(to_remove))),
        Edit(key, "+=", ",".join(sorted(to_add))),
    )
    return [edit for edit in edits if edit.value]


def _build_delta_edit(key: str, delta: int) -> Edit:
    return Edit(key, "+=" if delta > 0 else "-=", str(abs(delta)))


def _is_number(value: str) -> bool:
    return value.lstrip("-").isdecimal()
