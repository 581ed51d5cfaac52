"""Collecting one message's rolls without duplicates: stored, inline, or only rendered in HTML."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from urllib.parse import unquote

from msgspec import Struct
from msgspec.structs import replace
from selectolax.lexbor import LexborHTMLParser

from rollbook.importers import keys
from rollbook.importers.files.html import parse_html
from rollbook.importers.foundry.drawn_dice import (
    RenderedRoll,
    find_displayed_total,
    iter_rendered_rolls,
)
from rollbook.importers.foundry.markup import (
    GM_ONLY_SELECTOR,
    extract_purpose,
    get_card_title,
    get_public_text,
)
from rollbook.importers.foundry.midi_markup import MidiMarkup, parse_midi_markup
from rollbook.importers.foundry.percentile import convert_to_percentile
from rollbook.importers.foundry.stored_dice import parse_stored_roll
from rollbook.importers.parsed_rolls import InvalidRecordError, SourceRoll
from rollbook.importers.totals import flatten_dice, has_dice_notation, strip_labels

_ONE_ROLL_ENGINE = re.compile(r"""one-roll-engine|class=["']ore-""")
_ROLL_RESULT_SELECTOR = ".dice-tooltip, .dice-total"


class CardRoll(Struct):
    """A roll of a message.

    `key` is unique within the message. See `RenderedRoll` for `roller_name` and `part`.

    `may_be_copy` is set for a kind of roll that can also have a message of its own.
    """

    roll: SourceRoll
    key: str
    roller_name: str = ""
    may_be_copy: bool = False
    part: str = ""


class CardSource(Struct):
    """The parts of a message that can hold rolls."""

    stored_records: Sequence[object]
    content: str
    flavor: str


class Card(Struct):
    """A parsed chat card. `errors` are for the rolls that cannot be parsed."""

    title: str
    rolls: list[CardRoll]
    errors: list[InvalidRecordError]
    midi_markup: MidiMarkup


def parse_card(source: CardSource) -> Card:
    page = parse_html(source.content) if "<" in source.content else None
    parser = _CardParser(source, page)
    midi_markup = parse_midi_markup(page, source.content) if page else MidiMarkup()
    return Card(parser.title, parser.rolls, parser.errors, midi_markup)


class _CardParser:
    """Parses a card in its constructor, which sets `title`, `rolls` and `errors`."""

    def __init__(self, source: CardSource, page: LexborHTMLParser | None) -> None:
        stored_records = source.stored_records
        self.rolls: list[CardRoll] = []
        self.errors: list[InvalidRecordError] = []
        self._key_generator = keys.KeyGenerator()
        self._page = page
        self._purpose = extract_purpose(source.flavor)
        self.title = get_card_title(self._page) if self._page else ""
        if self._page and _ONE_ROLL_ENGINE.search(source.content):
            self._purpose = self._purpose or get_public_text(
                self._page.css_first(".ore-flavor-text")
            )
            self._add_stored_rolls((record, False) for record in stored_records[:1])
            set_dice_reason = "expert and hard dice of the One-Roll Engine are set, not rolled"
            self.errors += [InvalidRecordError(set_dice_reason) for _ in stored_records[1:]]
        elif stored_records:
            self._add_stored_rolls((record, False) for record in stored_records)
            self._merge_inline_rolls()
            self._merge_rendered_rolls()
        else:
            self._add_stored_rolls(self._iter_inline_records())
            self._merge_rendered_rolls()
        for card_roll in self.rolls:
            card_roll.roll = replace(card_roll.roll, label=card_roll.roll.label or self.title)

    def _add_stored_rolls(self, records: Iterable[tuple[object, bool]]) -> None:
        """Add the rolls in `records`.

        Each key is the record's position, counting records without dice too.
        """
        for position, (record, is_secret) in enumerate(records, 1):
            if roll := self._parse_record(record, is_secret=is_secret):
                self.rolls.append(CardRoll(roll, str(position)))

    def _merge_inline_rolls(self) -> None:
        stored_dice = self._count_dice()
        for record, is_secret in self._iter_inline_records():
            if not (roll := self._parse_record(record, is_secret=is_secret)):
                continue
            if not _consume_dice(roll, stored_dice):
                self.rolls.append(CardRoll(roll, self._generate_key("inline", roll)))
            elif is_secret:
                self._mark_matching_rolls_secret(roll)

    def _merge_rendered_rolls(self) -> None:
        """Add the rendered rolls that are not already in `rolls`.

        A card may render a stored roll twice, as Lancer's does for a critical hit. A discarded roll
        is never a rendering of the stored one, even if it has the same face.
        """
        if self._page is None:
            return
        results = list(iter_rendered_rolls(self._page))
        if self.rolls and not results:
            return
        stored_dice, unmatched_rolls = self._count_dice(), self.rolls.copy()
        stored_roll_dice = [flatten_dice(card_roll.roll.dice) for card_roll in self.rolls]
        if not stored_dice:
            self.errors += [result for result in results if isinstance(result, InvalidRecordError)]
        rendered_rolls = [result for result in results if isinstance(result, RenderedRoll)]
        if _is_bonus_update(rendered_rolls):
            self._keep_only_roll(rendered_rolls[1].roll)
            return
        for rendered in _restore_stored_faces(rendered_rolls, self.rolls):
            if rendered.roll.secret:
                self._mark_matching_rolls_secret(rendered.roll)
            matching_roll = next(
                (
                    candidate
                    for candidate in unmatched_rolls
                    if flatten_dice(candidate.roll.dice) == flatten_dice(rendered.roll.dice)
                ),
                None,
            )
            is_repeated = (
                not (rendered.roller_name or rendered.part)
                and flatten_dice(rendered.roll.dice) in stored_roll_dice
            )
            if rendered.is_discarded or not (
                _consume_dice(rendered.roll, stored_dice) or matching_roll or is_repeated
            ):
                roll = replace(rendered.roll, label=self._format_label(rendered.part))
                may_be_copy = bool(rendered.is_discarded or rendered.roller_name)
                index = 0 if rendered.is_discarded else len(self.rolls)
                self.rolls.insert(
                    index,
                    CardRoll(
                        roll,
                        self._generate_key("drawn", roll),
                        rendered.roller_name,
                        may_be_copy,
                        rendered.part,
                    ),
                )
            elif matching_roll:
                unmatched_rolls.remove(matching_roll)
                matching_roll.part = rendered.part
                matching_roll.roller_name = rendered.roller_name
                matching_roll.may_be_copy = bool(rendered.roller_name)
                matching_roll.roll = replace(
                    matching_roll.roll,
                    label=matching_roll.roll.label or self._format_label(rendered.part),
                )
        if not (self.rolls or self.errors) and _has_dice_roll(self._page):
            self.errors.append(InvalidRecordError("a card that shows a roll, but not its dice"))

    def _keep_only_roll(self, rendered_roll: SourceRoll) -> None:
        """Replace `rolls` with `rendered_roll`, or with its last stored copy.

        The message may store that roll once, twice or not at all, and may also store its earlier
        version.
        """
        matching_rolls = [
            card_roll
            for card_roll in self.rolls
            if flatten_dice(card_roll.roll.dice) == flatten_dice(rendered_roll.dice)
        ]
        roll = replace(rendered_roll, label=self._purpose)
        self.rolls = matching_rolls[-1:] or [CardRoll(roll, self._generate_key("drawn", roll))]
        self.rolls[0].may_be_copy = True
        if rendered_roll.secret:
            self._mark_matching_rolls_secret(rendered_roll)

    def _mark_matching_rolls_secret(self, secret_roll: SourceRoll) -> None:
        """Mark as secret each roll that contains all the dice of the GM-only `secret_roll`."""
        secret_dice = Counter(flatten_dice(secret_roll.dice))
        for card_roll in self.rolls:
            if secret_dice <= Counter(flatten_dice(card_roll.roll.dice)):
                card_roll.roll = replace(card_roll.roll, secret=True)

    def _parse_record(self, record: object, *, is_secret: bool) -> SourceRoll | None:
        try:
            roll = parse_stored_roll(record)
        except InvalidRecordError as error:
            self.errors.append(error)
            return None
        if any(term.tens for term in roll.dice):
            roll = convert_to_percentile(
                roll, find_displayed_total(self._page) if self._page else None
            )
        label = self._purpose or extract_purpose(roll.label)
        return replace(roll, label=label, secret=is_secret) if roll.dice else None

    def _iter_inline_records(self) -> Iterator[tuple[str, bool]]:
        """Yield each inline roll's record, and whether it is hidden from the players."""
        if self._page is None or not (links := self._page.css(".inline-roll[data-roll]")):
            return
        secret_node_ids = {
            link.mem_id
            for element in self._page.css(GM_ONLY_SELECTOR)
            for link in element.css("a, span")
        }
        for link in links:
            yield (
                _unescape_record(link.attributes["data-roll"] or ""),
                link.mem_id in secret_node_ids,
            )

    def _format_label(self, part: str) -> str:
        card_label = self._purpose or self.title
        return f"{card_label} ({part.lower()})" if card_label and part else card_label or part

    def _generate_key(self, kind: str, roll: SourceRoll) -> str:
        """Return a key based on the faces of `roll`.

        The roll's index is not used, because it can change as an attack adds rolls to the card.
        """
        return self._key_generator.generate_key(kind, keys.format_faces(roll.dice))

    def _count_dice(self) -> Counter[tuple[int, int]]:
        return Counter(die for card_roll in self.rolls for die in flatten_dice(card_roll.roll.dice))


def _consume_dice(roll: SourceRoll, stored_dice: Counter[tuple[int, int]]) -> bool:
    """Return whether `stored_dice` has all the dice of `roll`, and if so remove them from it."""
    dice = Counter(flatten_dice(roll.dice))
    if is_stored := dice <= stored_dice:
        stored_dice -= dice
    return is_stored


def _restore_stored_faces(
    rendered_rolls: Sequence[RenderedRoll], stored_rolls: Sequence[CardRoll]
) -> Iterator[RenderedRoll]:
    """Yield `rendered_rolls`, restoring the stored faces of any that displays altered ones.

    A module may display a 1 as a 4 when a rule raises it. Such a rendering has the formula and the
    dice of a stored roll that is rendered nowhere else. The faces are not compared, because
    discarding only the higher ones would bias the rest.
    """
    rendered_dice = [flatten_dice(rendered.roll.dice) for rendered in rendered_rolls]
    stored_dice = [flatten_dice(card_roll.roll.dice) for card_roll in stored_rolls]
    unrendered_rolls = [
        card_roll.roll
        for card_roll in stored_rolls
        if flatten_dice(card_roll.roll.dice) not in rendered_dice
    ]
    for rendered, dice in zip(rendered_rolls, rendered_dice, strict=True):
        if not (rendered.is_discarded or rendered.roller_name or dice in stored_dice):
            signature = _get_signature(rendered.roll)
            if original := next(
                (roll for roll in unrendered_rolls if _get_signature(roll) == signature), None
            ):
                unrendered_rolls.remove(original)
                rendered = replace(rendered, roll=replace(rendered.roll, dice=original.dice))
        yield rendered


def _get_signature(roll: SourceRoll) -> tuple[str, list[int]]:
    """Return the normalized formula, and the sides of each die."""
    formula = "".join(strip_labels(roll.formula).split())
    return formula, [sides for sides, _ in flatten_dice(roll.dice)]


def _is_bonus_update(rendered_rolls: Sequence[RenderedRoll]) -> bool:
    """Return whether `rendered_rolls` are one Midi-QOL roll, before and after a bonus."""
    if len(rendered_rolls) != 2 or any(
        rendered.part or rendered.roller_name for rendered in rendered_rolls
    ):
        return False
    old, new = (rendered.roll for rendered in rendered_rolls)
    extends_formula = bool(old.formula) and new.formula.startswith(f"{old.formula} + ")
    return extends_formula and new.dice[: len(old.dice)] == old.dice


def _has_dice_roll(page: LexborHTMLParser) -> bool:
    """Return whether `page` displays a dice roll.

    A total counts as a roll, unless its formula clearly has no dice.
    """
    formulas = [node.text() for node in page.css(".dice-formula")]
    if formulas and all(re.search("[0-9]", formula) for formula in formulas):
        return any(map(has_dice_notation, formulas))
    return any(map(has_dice_notation, formulas)) or bool(page.css_first(_ROLL_RESULT_SELECTOR))


def _unescape_record(record: str) -> str:
    """Decode a percent-encoded `record`.

    Older Foundry versions use JavaScript's `escape()`, as in `%E9` and `%u0142`. Newer ones use
    UTF-8.
    """
    try:
        text = unquote(record, errors="strict")
    except UnicodeError:
        text = unquote(record, encoding="latin-1")
    return re.sub("%u([0-9A-Fa-f]{4})", r"\\u\1", text)
