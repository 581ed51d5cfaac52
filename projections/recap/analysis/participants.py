"""A session's participants and their totals: damage dealt and taken, times downed, and luck."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

from msgspec import Struct, field

from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.items import ItemGiven, ItemTaken
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.rules.story import Noted, Posted
from rollbook.domain.step import Step
from rollbook.projections.log import get_involved_ids
from rollbook.projections.recap.analysis.corrections import CorrectedResults
from rollbook.projections.recap.analysis.results import Attempt
from rollbook.projections.recap.document import Block, Paragraph, Row, Table, Text, UserText
from rollbook.projections.recap.phrases import (
    build_name_span,
    build_sentence,
    capitalise_text,
    fill_template,
    format_damage_amounts,
    format_name_spans,
    format_repetitions,
    format_series,
    join_texts,
)
from rollbook.projections.text.english import format_count


class Totals(Struct):
    """A character's totals.

    `attempt_count` includes only attempts with a known probability of success, and
    `expected_successes` is the sum of those probabilities.
    """

    damage_dealt: Counter[str] = field(default_factory=Counter)
    damage_taken: Counter[str] = field(default_factory=Counter)
    downed_count: int = 0
    attempt_count: int = 0
    success_count: int = 0
    expected_successes: Fraction = Fraction(0)

    @property
    def luck(self) -> Fraction:
        return self.success_count - self.expected_successes

    def add(self, other: Totals) -> None:
        self.damage_dealt += other.damage_dealt
        self.damage_taken += other.damage_taken
        self.downed_count += other.downed_count
        self.attempt_count += other.attempt_count
        self.success_count += other.success_count
        self.expected_successes += other.expected_successes

    def describe_damage(self) -> str:
        dealt = format_damage_amounts(self.damage_dealt) or "nothing"
        taken = format_damage_amounts(self.damage_taken) or "nothing"
        downed = f"; fell {format_repetitions(self.downed_count)}" if self.downed_count else ""
        return f"dealt {dealt}; took {taken}{downed}"

    def describe_luck(self) -> str:
        successes_text = format_count(self.success_count, "success", "successes")
        attempts_text = format_count(self.attempt_count, "try", "tries")
        return (
            f"{successes_text} in {attempts_text}, against {float(self.expected_successes):.1f} "
            "expected"
        )


class Participant(Struct):
    """A character who is involved in a session, under their latest `name`.

    `is_present` is true only if the character acts, speaks, fights or takes damage.
    """

    name: UserText
    player: str
    npc: bool
    is_present: bool = False
    totals: Totals = field(default_factory=Totals)
    fights: list[UserText] = []
    items_gained: Counter[str] = field(default_factory=Counter)
    items_lost: Counter[str] = field(default_factory=Counter)


class Participants:
    def __init__(self) -> None:
        self.by_id: dict[int, Participant] = {}

    def __iter__(self) -> Iterator[Participant]:
        """Iterate over the player characters and then the NPCs, each in order of creation."""
        ordered_ids = sorted(
            self.by_id, key=lambda character_id: (self.by_id[character_id].npc, character_id)
        )
        return (self.by_id[character_id] for character_id in ordered_ids)

    def get_totals(self, name: UserText) -> Totals:
        return self._get_or_create_participant(name).totals

    def _get_or_create_participant(self, name: UserText) -> Participant:
        character_id = name.page.number if name.page else 0
        return self.by_id.setdefault(character_id, Participant(name, "", npc=True))

    def add_characters(
        self, step: Step, character_ids: Iterable[int], *, is_in_session: bool
    ) -> None:
        for character_id in character_ids:
            sheet = step.after.game.characters.get(character_id) or step.before.game.characters.get(
                character_id
            )
            if sheet is None:
                continue
            name = build_name_span(sheet)
            participant = self.by_id.setdefault(character_id, Participant(name, "", sheet.npc))
            participant.name, participant.player, participant.npc = name, sheet.player, sheet.npc
            participant.is_present |= is_in_session and _is_present_in_step(step, character_id)

    def find_group_names(self) -> set[str]:
        """Return the names of the groups of nameless NPCs with more than one member present."""
        member_counts = Counter(
            participant.name.group_name for participant in self if participant.is_present
        )
        return {
            group_name for group_name, count in member_counts.items() if group_name and count > 1
        }

    def iter_rows(self) -> Iterator[tuple[Text, Totals, bool]]:
        """Yield `(name, totals, is_npc)` for each row. A group of nameless NPCs shares one row."""
        groups: dict[str | UserText, list[Participant]] = {}
        for participant in self:
            if participant.is_present or participant.totals != Totals():
                groups.setdefault(participant.name.group_name or participant.name, []).append(
                    participant
                )
        for members in groups.values():
            totals = Totals()
            for member in members:
                totals.add(member.totals)
            yield (
                capitalise_text(format_name_spans(member.name for member in members)),
                totals,
                members[0].npc,
            )

    def add_results(
        self, steps: Sequence[Step], results: CorrectedResults, *, is_in_session: bool
    ) -> None:
        for step in steps:
            if not isinstance(step.event, Noted):
                self.add_characters(step, get_involved_ids(step), is_in_session=is_in_session)
        self.add_item_transfers(steps)
        for hit in results.hits:
            if hit.is_preparation:
                continue
            self._get_or_create_participant(hit.target).is_present |= is_in_session
            self.get_totals(hit.target).damage_taken.update(hit.damage)
            if hit.fells_target:
                self.get_totals(hit.target).downed_count += 1
            if hit.attacker and hit.attacker != hit.target:
                self.get_totals(hit.attacker).damage_dealt.update(hit.damage)
        for attempt in results.attempts:
            self._add_attempt(attempt)

    def add_item_transfers(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if not isinstance(event := step.event, ItemGiven | ItemTaken):
                continue
            self.add_characters(step, event.character_ids_involved, is_in_session=False)
            if isinstance(event, ItemTaken):
                self.by_id[event.character_id].items_lost[event.item] += event.count
                continue
            self.by_id[event.character_id].items_gained[event.item] += event.count
            if event.source is not None:
                self.by_id[event.source].items_lost[event.item] += event.count

    def _add_attempt(self, attempt: Attempt) -> None:
        if attempt.chance is not None:
            totals = self.get_totals(attempt.actor)
            totals.attempt_count += 1
            if attempt.success:
                totals.success_count += 1
            totals.expected_successes += attempt.chance


def _is_present_in_step(step: Step, character_id: int) -> bool:
    event = step.event
    if step.before.game.is_in_fight(character_id) or step.after.game.is_in_fight(character_id):
        return True
    if isinstance(event, ItemGiven):
        return event.source == character_id
    if isinstance(event, Rolled):
        return not event.origin
    return isinstance(event, Posted | CharacterRevealed)


def describe_attendance(participants: Participants) -> Iterator[Block]:
    present = [participant for participant in participants if participant.is_present]
    player_characters = [
        fill_template("{} ({})", participant.name, UserText(participant.player))
        if participant.player
        else (participant.name,)
        for participant in present
        if not participant.npc
    ]
    npc_names = format_name_spans(
        [participant.name for participant in present if participant.npc], max_items=12
    )
    sentences: list[Text] = []
    if player_characters:
        sentences.append(
            build_sentence(
                fill_template("at the table: {}", format_series(player_characters, max_items=20))
            )
        )
    if npc_names:
        sentences.append(build_sentence(fill_template("the GM plays {}", npc_names)))
    if sentences:
        yield Paragraph(join_texts(sentences))


def build_damage_table(participants: Participants) -> Table:
    """Build a table with a row for everyone present, or with no rows if nobody was hurt."""
    rows = []
    if any(
        participant.totals.damage_taken or participant.totals.downed_count
        for participant in participants
    ):
        for name, totals, _ in participants.iter_rows():
            cells = (
                format_damage_amounts(totals.damage_dealt, ", ") or "–",
                format_damage_amounts(totals.damage_taken, ", ") or "–",
            )
            rows.append(Row(name, (*cells, str(totals.downed_count)), totals.describe_damage()))
    return Table(("Character", "Dealt", "Taken", "Falls"), tuple(rows))


def build_luck_table(participants: Participants) -> Table:
    """Build a table with a row for each player character and one for all NPCs."""
    hero_rows, npc_totals = list[tuple[Text, Totals]](), Totals()
    for name, totals, npc in participants.iter_rows():
        if npc:
            npc_totals.add(totals)
        elif totals.attempt_count:
            hero_rows.append((name, totals))
    hero_rows.sort(key=lambda row: -row[1].luck)
    rows = (
        [*hero_rows, (("The GM's characters",), npc_totals)]
        if npc_totals.attempt_count
        else hero_rows
    )
    scale = max([Fraction(2), *(abs(totals.luck) for _, totals in rows)])
    column_titles = ("Character", "Tries", "Successes", "Expected", "Luck")
    return Table(
        column_titles, tuple(_build_luck_row(name, totals, scale) for name, totals in rows)
    )


def _build_luck_row(name: Text, totals: Totals, scale: Fraction) -> Row:
    expected = round(float(totals.expected_successes), 1)
    margin = totals.success_count - expected  # From the rounded value, so the cells add up.
    cells = (
        f"{totals.attempt_count:,}",
        f"{totals.success_count:,}",
        f"{expected:.1f}",
        f"{margin:+z.1f}",
    )
    return Row(name, cells, totals.describe_luck(), margin / float(scale))
