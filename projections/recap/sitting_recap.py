"""The recap of an imported sitting: its story as far as the log shows one, and its dice."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import pairwise

from msgspec.structs import replace

from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import Observation
from rollbook.domain.rules.recap_edits import RecapEdited
from rollbook.domain.rules.story import Posted, SceneStarted
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.evidence import LogEvidence
from rollbook.projections.recap.analysis.participants import Totals
from rollbook.projections.recap.document import (
    Block,
    Code,
    Document,
    Heading,
    Item,
    ItemList,
    Page,
    Paragraph,
    Row,
    Table,
    Text,
    UserText,
    build_section,
)
from rollbook.projections.recap.paragraphs import build_paragraphs
from rollbook.projections.recap.passages.attempts import build_roll_clause, get_roller_span
from rollbook.projections.recap.passages.disputes import DisputePassageBuilder
from rollbook.projections.recap.passages.free_rolls import FreeRollStatistics
from rollbook.projections.recap.passages.subjects import SubjectDescriber
from rollbook.projections.recap.phrases import (
    build_sentence,
    fill_template,
    format_damage_amounts,
    format_long_date,
    format_name_spans,
    format_repetitions,
    format_series,
    format_subject_and_verb,
    format_time_range,
    get_name_span,
    join_texts,
    quote_user_text,
    spell_count,
    spell_duration,
)
from rollbook.projections.recap.session_recap import iter_fight_highlights, iter_gm_notice
from rollbook.projections.recap.sitting_summary import SittingSummary
from rollbook.projections.recap.story import (
    describe_edits,
    list_story_blocks,
    select_story_passages,
)
from rollbook.projections.replay.analysis.stars import Stars
from rollbook.projections.sittings import SittingSpan

_LATER_HEADING = Heading(3, ("Later",))
_BUSIEST_WINDOW = timedelta(minutes=15)
_MIN_ROLLS_IN_FULL_SITTING = 40
_FORMATS_WITHOUT_ROLL_TIMES = ("fantasy-grounds",)
"""Import formats in which every roll has the timestamp of its session's start."""


def build_sitting_recap(
    campaign_name: str,
    sitting: SittingSpan,
    steps: Sequence[Step],
    stars: Stars,
    later_steps: Sequence[Step],
    edits: Sequence[RecapEdited],
    receipt: str,
    *,
    gm: bool,
    full: bool = False,
) -> Document:
    """Build the recap of `sitting`, whose `steps` are those that the reader may see.

    `later_steps` are the disputes and rulings about `steps`.
    """
    summary, rolls = SittingSummary(steps, stars, later_steps, gm=gm), list_rolls(steps)
    summary.apply_edits(edits)
    passages = select_story_passages(
        summary.list_candidate_passages(), summary.group_names, full=full
    )
    restore = summary.renumbering.restore_event_numbers
    story = tuple(map(restore, _drop_repeated_headings(list_story_blocks(summary, passages))))
    has_story = story and any(isinstance(step.event, Observation | Posted) for step in steps)
    subtitle = fill_template(
        "{} · {}", UserText(campaign_name, Page("index")), format_sitting_time(sitting)
    )
    subjects = SubjectDescriber(summary.view, [*steps, *later_steps])
    disputes = DisputePassageBuilder(summary.view, later_steps, {}, subjects).build_passages()
    highlights = restore(ItemList(tuple(iter_fight_highlights(summary))))
    assert isinstance(highlights, ItemList)
    return (
        Heading(1, (f"Sitting {sitting.number}",), subtitle),
        *iter_gm_notice(gm),
        *(
            (Paragraph(join_texts(_describe_cast_and_locations(steps))), *story)
            if has_story
            else (*_describe_dice_alone(sitting, rolls), *story)
        ),
        *build_section("After the sitting", *build_paragraphs(disputes)),
        *_build_dice_sections(
            rolls,
            receipt,
            highlights.items,
            build_damage_blocks(summary),
            describe_edits(summary.passages),
        ),
    )


def _drop_repeated_headings(blocks: Sequence[Block]) -> Iterator[Block]:
    """Omit a scene's heading if the last one shown is the same, as after an uneventful scene.

    After a fight in that scene it becomes "Later", so that its text is not read as the fight's.
    """
    scene_heading = last_heading = None
    for block, next_block in pairwise([*blocks, None]):
        if block == scene_heading:
            if last_heading in (scene_heading, _LATER_HEADING) or isinstance(next_block, Heading):
                continue
            block = _LATER_HEADING
        if isinstance(block, Heading):
            scene_heading, last_heading = block if block.level == 2 else scene_heading, block
        if block:
            yield block


def list_rolls(steps: Sequence[Step]) -> list[Rolled]:
    return [step.event for step in steps if isinstance(step.event, Rolled)]


def build_damage_blocks(summary: SittingSummary) -> Document:
    """Build the section on damage, which is empty if the log misses much of the party's."""
    is_tracked = LogEvidence(summary.steps).is_damage_tracked(by_party=True)
    if not (is_tracked and any(hit.damage for hit in summary.hits)):
        return ()
    note = "These totals are what the log shows. It may miss damage and falls."
    if any(hit.damage and not hit.attacker for hit in summary.hits):
        note += " Where it does not show who dealt damage, that counts only as taken."
    rows = (
        _build_damage_row(name, totals)
        for name, totals, _ in summary.participants.iter_rows()
        if totals.damage_dealt or totals.damage_taken or totals.downed_count
    )
    table = Table(("Character", "Dealt", "Taken", "Falls shown"), tuple(rows))
    return tuple(build_section("Damage", table, Paragraph((note,))))


def _build_damage_row(name: Text, totals: Totals) -> Row:
    """Build a row that states no zero, because a log may miss damage and falls."""
    dealt, taken = map(format_damage_amounts, (totals.damage_dealt, totals.damage_taken))
    fall_count = totals.downed_count
    phrases = (
        dealt and f"dealt {dealt}",
        taken and f"took {taken}",
        f"seen to fall {format_repetitions(fall_count)}" if fall_count else "",
    )
    cells = (dealt or "–", taken or "–", str(fall_count or "–"))
    return Row(name, cells, "; ".join(filter(None, phrases)))


def _describe_cast_and_locations(steps: Sequence[Step]) -> Iterator[Text]:
    heroes = {
        participant.character_id: get_name_span(step, participant.character_id)
        for step in steps
        if isinstance(step.event, Observation)
        if (participant := step.event.actor) and participant.role == "hero"
    }
    if heroes:
        names = format_name_spans(heroes.values(), max_items=20)
        yield build_sentence(fill_template("at the table: {}", names))
    scenes = (step.event for step in steps if isinstance(step.event, SceneStarted))
    if len(locations := list(dict.fromkeys((UserText(scene.text),) for scene in scenes))) > 1:
        yield build_sentence(fill_template("locations: {}", format_series(locations)))


def _describe_dice_alone(sitting: SittingSpan, rolls: Sequence[Rolled]) -> Document:
    """Describe a sitting whose log has no story, by who rolled and when."""
    origins = [roll.origin for roll in rolls if roll.origin]
    has_roll_times = all(origin.format not in _FORMATS_WITHOUT_ROLL_TIMES for origin in origins)
    duration = sitting.end - sitting.start if has_roll_times else timedelta()
    roll_times = [origin.at for origin in origins if origin.at and has_roll_times]
    return (
        Paragraph(join_texts(_describe_rollers(rolls, duration))),
        *build_section(
            "The evening", Paragraph(join_texts(_describe_main_events(rolls, roll_times)))
        ),
    )


def build_undated_recap(
    campaign_name: str, rolls: Sequence[Rolled], receipt: str, *, gm: bool
) -> Document:
    return (
        Heading(1, ("Rolls with no date",), (UserText(campaign_name, Page("index")),)),
        *iter_gm_notice(gm),
        Paragraph(join_texts(_describe_rollers(rolls, timedelta()))),
        *_build_dice_sections(rolls, receipt),
    )


def _build_dice_sections(
    rolls: Sequence[Rolled],
    receipt: str,
    highlights: Sequence[Item] = (),
    damage_section: Document = (),
    edits_note: Text = (),
) -> Document:
    free_rolls, averages = FreeRollStatistics(), FreeRollStatistics()
    for roll in rolls:
        free_rolls.add_roll(roll)
        has_no_sheet = (roll.character or 0) < 0
        averages.add_roll(
            replace(roll, character=None, roller_name="The GM") if has_no_sheet else roll,
            can_be_rarest=False,
        )
    files = dict.fromkeys((UserText(roll.origin.file),) for roll in rolls if roll.origin)
    source_clause = fill_template(
        "these rolls were imported from {}, and cannot be proven", format_series(list(files))
    )
    return (
        *build_section(
            "Highs and lows",
            ItemList((*highlights, *free_rolls.iter_rarest_roll_items()), featured=True),
        ),
        *damage_section,
        *build_section(
            "Luck",
            averages.build_table(min_dice=1 if len(rolls) < _MIN_ROLLS_IN_FULL_SITTING else 5),
        ),
        *build_section(
            "The record",
            Paragraph(join_texts([build_sentence(source_clause), edits_note])),
            Paragraph(fill_template("Receipt: {}", Code(receipt))),
        ),
    )


def format_sitting_time(sitting: SittingSpan) -> str:
    return f"{format_long_date(sitting.start)}, {format_time_range(sitting.start, sitting.end)}"


def count_rolls_by_roller(rolls: Sequence[Rolled]) -> Counter[UserText]:
    return Counter(roller_name for roll in rolls if (roller_name := get_roller_span(roll)))


def _describe_rollers(rolls: Sequence[Rolled], duration: timedelta) -> Iterator[Text]:
    roll_counts = count_rolls_by_roller(rolls)
    subject = (
        format_subject_and_verb(
            [roller_name for roller_name, _ in roll_counts.most_common()], "makes", "make"
        )
        if roll_counts
        else ("the table makes",)
    )
    duration_phrase = spell_duration(duration // timedelta(minutes=1))
    yield build_sentence(
        fill_template(
            "{} {}{}",
            subject,
            spell_count(len(rolls), "roll"),
            f" in {duration_phrase}" if duration_phrase else "",
        )
    )
    top_rollers = roll_counts.most_common(2)
    if len(top_rollers) == 2 and top_rollers[0][1] > top_rollers[1][1]:
        yield build_sentence(
            fill_template(
                "{} rolls most often, {}", top_rollers[0][0], format_repetitions(top_rollers[0][1])
            )
        )


def _describe_main_events(
    rolls: Sequence[Rolled], roll_times: Sequence[datetime]
) -> Iterator[Text]:
    """Describe the first roll, the busiest period, the most common labels and the last roll."""
    first, last = rolls[0], rolls[-1]
    yield build_sentence(fill_template("it begins when {}", build_roll_clause(first)), first.n)
    window_ends = [
        bisect_right(roll_times, timestamp + _BUSIEST_WINDOW) for timestamp in roll_times
    ]
    busiest_start = max(
        range(len(roll_times)), key=lambda index: window_ends[index] - index, default=0
    )
    if window_ends and 5 <= (count := window_ends[busiest_start] - busiest_start) < len(rolls):
        time_range = format_time_range(
            roll_times[busiest_start], roll_times[window_ends[busiest_start] - 1]
        )
        time_phrase = f"from {time_range}" if " to " in time_range else f"at {time_range}"
        yield build_sentence(
            (f"the dice fly fastest {time_phrase}, with {spell_count(count, 'roll')}",)
        )
    labels = Counter(roll.label for roll in rolls if roll.label).most_common(3)
    if common_labels := [
        fill_template("{} ({})", quote_user_text(label), format_repetitions(count))
        for label, count in labels
        if count > 1
    ]:
        yield build_sentence(
            fill_template("the table keeps coming back to {}", format_series(common_labels))
        )
    if last is not first:
        yield build_sentence(fill_template("at the very end, {}", build_roll_clause(last)), last.n)
