"""Passages for items that are given, taken or transferred. A gift to a group is one passage."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.rules.items import ItemGiven, ItemTaken
from rollbook.domain.step import Step
from rollbook.projections.recap.analysis.results import is_player_character
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.passage import Passage
from rollbook.projections.recap.phrases import (
    fill_template,
    format_name_spans,
    format_repetitions,
    format_series,
    format_subject_and_verb,
    get_name_span,
    pluralise_noun,
)
from rollbook.projections.recap.selection import scores
from rollbook.projections.view import AnyView

_UNCOUNTABLE_PATTERN = re.compile(
    r"(?:\b(?:gold|silver|copper|platinum|[cegpsx]p|ammo|ammunition|food|water|dice|feet|experience|renown"
    r"|cash|money|loot|treasure|gear|equipment|fuel|petrol|oil|grain|flour|meat|bread|rice|salt|wood"
    r"|iron|steel|dust|powder|blood|morphine|opium|dynamite|luck|inspiration|sanity|yen)|[^a-z])$",
    re.IGNORECASE,
)
_MONEY_PATTERN = re.compile(
    r"\b(?:gold|platinum|[gp]p|cash|money|(?:coin|crown|dollar|pound|euro|credit)s)\b",
    re.IGNORECASE,
)
_TREASURE_PATTERN = re.compile(
    r"\b(?:key(?:card)?|map|letter|book|tome|journal|diary|record|file|scroll|crown|ring|amulet"
    r"|torc|necklace|locket|gem|jewel|diamond|ruby|relic|idol|orb|wand|staff|\w*sword|blade|dagger"
    r"|axe|sickle|spear|\w*bow|gun|rifle|pistol|armou?r|shield|silver|golden|magic|enchanted|cursed)"
    r"s?\b|\+\d",
    re.IGNORECASE,
)
_MIN_VALUABLE_SUM = 100
_VALUABLE_BONUS = 26
_DETERMINER_PATTERN = re.compile(r"(an?|the|some|his|her|their|its)\s|[A-Z]\S*['’]s?\s")


class _TransferParties(Struct, frozen=True):
    """Who gains or loses an item, from whom, and why.

    Consecutive commands with equal parties share one passage. `is_looted` is true if the characters
    who lose the item are dead or down.
    """

    characters: tuple[UserText, ...]
    is_taken: bool
    source: UserText | None
    purpose: str
    involves_hero: bool
    is_looted: bool


class _Transfer(Struct, frozen=True):
    """Everything that one command gave or took."""

    parties: _TransferParties
    item_name: str
    item: Text
    events: tuple[int, ...]
    is_unique: bool
    is_valuable: bool


def list_loot_passages(view: AnyView, steps: Sequence[Step]) -> list[Passage]:
    event_steps = (step for step in steps if not isinstance(step.event, CommandRecorded))
    commands = groupby(event_steps, lambda step: step.command_event and step.command_event.n)
    transfers = (_build_transfer(view, list(command_steps)) for _, command_steps in commands)
    runs = groupby(transfers, lambda transfer: transfer.parties if transfer else None)
    return [
        _build_transfer_passage(parties, list(filter(None, run)))
        for parties, run in runs
        if parties
    ]


def _format_item_amount(item: str, count: int, *, is_entire_stock: bool) -> Text:
    """Format `count` of `item`, as in `30 crowns`, `the silver locket` or `Excalibur`.

    `is_entire_stock` means that `count` is the owner's whole stock of `item`.
    """
    if count > 1:
        is_countable = item.isascii() and not _UNCOUNTABLE_PATTERN.search(item)
        return (UserText(f"{count:,} {pluralise_noun(item) if is_countable else item}"),)
    if not is_entire_stock:
        return fill_template("one of the {}" if item.endswith("s") else "one {}", UserText(item))
    is_proper_name = not (item[:1].islower() or item.rpartition(" ")[2].islower())
    needs_article = not is_proper_name and item.isascii() and not _DETERMINER_PATTERN.match(item)
    return fill_template("{}{}", "the " if needs_article else "", UserText(item))


def _build_transfer(view: AnyView, command_steps: Sequence[Step]) -> _Transfer | None:
    events = [step.event for step in command_steps if isinstance(step.event, ItemGiven | ItemTaken)]
    if not events:
        return None
    step, first_event = command_steps[0], events[0]
    source_id = first_event.source if isinstance(first_event, ItemGiven) else None
    loser_ids = (
        [event.character_id for event in events]
        if isinstance(first_event, ItemTaken)
        else [source_id]
    )
    sheets = [step.before.game.characters.get(character_id) for character_id in loser_ids]
    parties = _TransferParties(
        characters=tuple(get_name_span(step, event.character_id) for event in events),
        is_taken=isinstance(first_event, ItemTaken),
        source=None if source_id is None else get_name_span(step, source_id),
        purpose=first_event.intent,
        involves_hero=any(
            is_player_character(step, character_id)
            for event in events
            for character_id in event.character_ids_involved
        ),
        is_looted=all(sheet and view.system.is_down(sheet) for sheet in sheets),
    )
    is_entire_stock = len(events) == 1 and first_event.total == (
        0 if parties.is_taken else first_event.count
    )
    is_entire_stock &= (
        source_id is None or first_event.item not in step.after.game.characters[source_id].items
    )
    item = _format_item_amount(first_event.item, first_event.count, is_entire_stock=is_entire_stock)
    return _Transfer(
        parties,
        first_event.item,
        item,
        tuple(event.n for event in events),
        is_entire_stock and first_event.count == 1,
        _is_valuable(first_event.item, first_event.count),
    )


def _is_valuable(item: str, count: int) -> bool:
    """Estimate worth from the name `item` and its `count`, because the ledger has no prices."""
    if count > 1:
        return count >= _MIN_VALUABLE_SUM and bool(_MONEY_PATTERN.search(item))
    return item[:1].isupper() or bool(_TREASURE_PATTERN.search(item))


def _build_transfer_passage(parties: _TransferParties, transfers: Sequence[_Transfer]) -> Passage:
    characters = parties.characters
    items = format_series(list(_iter_item_phrases(transfers)), max_items=20)
    if parties.source and parties.is_looted:
        clause = fill_template(
            "{} {} from {}",
            format_subject_and_verb(characters, "takes", "each take"),
            items,
            parties.source,
        )
    elif parties.is_looted:
        clause = fill_template(
            "{} {}", format_subject_and_verb(characters, "no longer has", "no longer have"), items
        )
    elif parties.source:
        suffix = " each" if len(characters) > 1 else ""
        clause = fill_template(
            "{} gives {} {}{}", parties.source, format_name_spans(characters), items, suffix
        )
    elif parties.is_taken:
        clause = fill_template(
            "{} {}", format_subject_and_verb(characters, "parts with", "each part with"), items
        )
    else:
        clause = fill_template(
            "{} {}", format_subject_and_verb(characters, "gets", "each get"), items
        )
    events = tuple(n for transfer in transfers for n in transfer.events)
    nouns = tuple(transfer.item_name.lower().split()[-1] for transfer in transfers)
    score = scores.score_transfer(
        involves_hero=parties.involves_hero,
        is_lost=parties.is_taken or bool(parties.source and parties.source.role == "hero"),
        is_unique=any(transfer.is_unique for transfer in transfers),
        has_purpose=bool(parties.purpose),
    )
    if parties.involves_hero and any(transfer.is_valuable for transfer in transfers):
        score += _VALUABLE_BONUS
    passage = Passage(
        events[0], clause, "item", score, events, purpose=parties.purpose, item_nouns=nouns
    )
    unique_item = next((transfer.item for transfer in transfers if transfer.is_unique), None)
    return replace(passage, thread_key=unique_item)


def _iter_item_phrases(transfers: Sequence[_Transfer]) -> Iterator[Text]:
    """Yield a phrase for each item, merging consecutive equal ones: `30 crowns twice`."""
    for item, run in groupby(transfer.item for transfer in transfers):
        count = len(list(run))
        yield item if count == 1 else fill_template("{} {}", item, format_repetitions(count))
