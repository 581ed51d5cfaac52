"""English phrases for recaps: sentences built from spans, names, amounts and times."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from datetime import datetime
from itertools import groupby

from rollbook.domain.assembly.state import ObservedCharacter
from rollbook.domain.core.clock import (
    MINUTES_PER_DAY,
    MINUTES_PER_HOUR,
    format_clock_time,
    format_time_of_day,
)
from rollbook.domain.core.names import format_list
from rollbook.domain.core.state import Character
from rollbook.domain.imported.participant import UNKNOWN_NAME
from rollbook.domain.step import Step
from rollbook.projections.recap.document import (
    Citation,
    Page,
    Role,
    Span,
    Text,
    UserText,
    to_plain_text,
)
from rollbook.projections.text.dice import format_faces
from rollbook.projections.text.english import format_count, format_local_time
from rollbook.projections.text.spans import CharacterName, format_text
from rollbook.projections.text.spans import Text as GameText
from rollbook.projections.view import format_damage

MIN_PARTY_SIZE = 4
"""This many heroes together are called "the party"."""

_NUMBERED_NAME_PATTERN = re.compile(r"(.+) [0-9]{1,9}")
_ACTION_QUALIFIER_PATTERN = re.compile(r" ?\([^()]*\)| - .*|(?:^|,? )\+\d\b")
_QUOTED_STOP_PATTERN = re.compile(r"[.!?…]”$")
_PREPOSITION_PATTERN = re.compile(
    r"(?:to|for|with|by|from|through|across|into|past|over|under|against|at|on) ", re.IGNORECASE
)
_PLURAL_PATTERN = re.compile(r"[^su]s$")
_PLURAL_RULES = (
    (r"(?:(?<=l)|(?<=ie)|(?<=war))f$", "ves"),
    (r"(?<![Hh]u)(?<![Ss]ha)([Mm])an$", r"\1en"),
    (r"(?<=[^aeiou])y$", "ies"),
    (r"(?:(?<=[sxz])|(?<=[cs]h))$", "es"),
    (r"$", "s"),
)
"""Pairs of a pattern for a noun's ending and its plural replacement. The first match applies."""
_NUMBER_WORDS = (
    "no",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
)
# Hard-coded, because strftime's names depend on the locale.
_WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)


def fill_template(template: str, *parts: Span | Text) -> Text:
    """Replace each `{}` in `template` with the next of `parts`.

    `template` must never contain text from a user.
    """
    prefix, *literals = template.split("{}")
    spans: list[Span] = [prefix]
    for part, literal in zip(parts, literals, strict=True):
        spans += [*part, literal] if isinstance(part, tuple) else [part, literal]
    return tuple(span for span in spans if span != "")


def join_texts(texts: Iterable[Text], separator: str = " ") -> Text:
    return tuple(span for text in texts if text for span in (separator, *text))[1:]


def format_series(texts: Sequence[Text], max_items: int = 8, separator: str = ", ") -> Text:
    """Join `texts` as `a, b and c`. Beyond `max_items`, the last item is a count: `5 others`."""
    if len(texts) > max_items:
        texts = [*texts[: max_items - 1], (f"{len(texts) - max_items + 1:,} others",)]
    conjunction = "; and " if separator == "; " and len(texts) > 2 else " and "
    return join_texts([join_texts(texts[:-1], separator), *texts[-1:]], conjunction)


def build_sentence(clause: Text, n: int = 0, purpose: str = "", degree: str = "") -> Text:
    """Capitalise `clause`, add `degree`, `purpose` and event `n` in parentheses, and a full stop.

    If `clause` begins with a name, the name's case is preserved.
    """
    notes = ((UserText(degree),) if degree else (), quote_user_text(purpose) if purpose else ())
    parenthetical = join_texts([*notes, (Citation(n),) if n else ()], ", ")
    has_stop = not parenthetical and _QUOTED_STOP_PATTERN.search(to_plain_text(clause[-2:]))
    return (
        *capitalise_text(clause),
        *(fill_template(" ({})", parenthetical) if parenthetical else ()),
        *(() if has_stop else (".",)),
    )


def capitalise_text(text: Text) -> Text:
    first, *rest = text
    return (first[:1].upper() + first[1:] if isinstance(first, str) else first, *rest)


def format_action_name(action: str) -> UserText:
    """Shorten an inventory entry such as `Crossbow, heavy, +1 (Fire Bolts)` to `Heavy Crossbow`."""
    name = _ACTION_QUALIFIER_PATTERN.sub("", action).strip() or action
    noun, _, adjective = name.partition(", ")
    return UserText(f"{adjective.capitalize()} {noun}" if adjective.isalpha() else name)


def format_source(actor: UserText, action: str) -> Text:
    """Format `Morgana's Magic Missile`, or only `actor` if `action` is empty."""
    template = (
        "{}' {}" if " of " in actor.text and _PLURAL_PATTERN.search(actor.text) else "{}'s {}"
    )
    return fill_template(template, actor, format_action_name(action)) if action else (actor,)


def format_attack_source(actor: UserText, action: str) -> Text:
    """Like `format_source`, but always singular: `Ghoul's Claws attack`."""
    is_plural = _PLURAL_PATTERN.search(format_action_name(action).text)
    return (*format_source(actor, action), *([" attack"] if is_plural else []))


def format_purpose(purpose: str) -> Text:
    """Format `purpose` as ` for “the lock”` or ` “to pick the lock”`, or empty if it is empty."""
    if not purpose:
        return ()
    has_preposition = _PREPOSITION_PATTERN.match(purpose)
    return fill_template(" {}" if has_preposition else " for {}", quote_user_text(purpose))


def quote_user_text(text: str) -> Text:
    return fill_template("“{}”", UserText(text))


def format_author(name: str) -> Text:
    return ("the GM",) if name == "GM" else (UserText(name),)


def get_name_span(step: Step, character_id: int) -> UserText:
    """Return the name of `character_id` at `step`, as a span that links to the character's page."""
    sheet = step.before.game.characters.get(character_id) or step.after.game.characters.get(
        character_id
    )
    return (
        build_name_span(sheet)
        if sheet
        else UserText(step.get_character_name(character_id), Page("character", character_id))
    )


def build_name_span(sheet: Character) -> UserText:
    role: Role = "nameless" if _NUMBERED_NAME_PATTERN.fullmatch(sheet.name) else "named"
    page = Page("character", sheet.id)
    if isinstance(sheet, ObservedCharacter) and re.fullmatch(rf"{UNKNOWN_NAME}( \d+)?", sheet.name):
        return UserText(sheet.name.replace(UNKNOWN_NAME, "Unnamed Creature"), page, role)
    return UserText(sheet.name, page, role if sheet.npc else "hero")


def format_name_spans(
    characters: Iterable[UserText], max_items: int = 8, *, has_counts: bool = True
) -> Text:
    """Format `characters` as a series, counting nameless NPCs: `Ghoul and three Cultists`."""
    groups: dict[str | UserText, list[UserText]] = {}
    for character in characters:
        groups.setdefault(character.group_name or character, []).append(character)
    names = [_format_group(members, has_count=has_counts) for members in groups.values()]
    has_comma = any(", " in members[0].text for members in groups.values())
    return format_series(names, max_items, separator="; " if has_comma else ", ")


def anonymise_group_members(
    text: Text, group_names: Container[str], repeated_group: str = ""
) -> Text:
    """Replace `Cultist 2` with `a Cultist`, if `text` mentions that group only once.

    Only `group_names` are affected. A member of `repeated_group` becomes `another Cultist`.
    """
    mention_counts = Counter(
        span.group_name for span in text if isinstance(span, UserText) and span.group_name
    )
    spans: list[Span] = []
    for span in text:
        if (
            isinstance(span, UserText)
            and span.group_name in group_names
            and mention_counts[span.group_name] == 1
        ):
            article = get_article(span.group_name)
            if _is_collective_noun(span.group_name):
                article = "another of the " if span.group_name == repeated_group else "one of the "
            elif span.group_name == repeated_group:
                article = "another "
            spans += [article, UserText(span.group_name)]
        else:
            spans.append(span)
    return tuple(spans)


def format_subject_and_verb(
    characters: Sequence[UserText], singular_verb: str, plural_verb: str
) -> Text:
    """Format `characters` with the verb that agrees: `Leslie flees`, `Leslie and Russell flee`."""
    return fill_template(
        "{} {}",
        format_name_spans(characters),
        singular_verb if len(characters) == 1 else plural_verb,
    )


def convert_game_text(step: Step, text: GameText) -> Text:
    """Convert a game's `text` about `step`. Names become links, and all the rest is escaped."""
    converted: list[Span] = []
    for is_name, run in groupby(text, lambda span: isinstance(span, CharacterName)):
        spans = tuple(run)
        names = [get_name_span(step, span.id) for span in spans if isinstance(span, CharacterName)]
        converted += names if is_name else [UserText(format_text(spans))]
    return tuple(converted)


def spell_number(count: int) -> str:
    return _NUMBER_WORDS[count] if count < len(_NUMBER_WORDS) else f"{count:,}"


def spell_count(count: int, noun: str, plural: str = "") -> str:
    """Format `count` with its noun, in words up to ten: `three rounds`, `12 rounds`."""
    if count >= len(_NUMBER_WORDS):
        return format_count(count, noun, plural)
    return f"{_NUMBER_WORDS[count]} {noun if count == 1 else plural or noun + 's'}"


def format_repetitions(count: int) -> str:
    """Format `count` as `once`, `twice`, `three times` and so on."""
    return {1: "once", 2: "twice"}.get(count) or spell_count(count, "time")


def format_damage_amounts(damage: Mapping[str, int], separator: str = " and ") -> str:
    """Format `damage`, which maps units to amounts, as in `2 wounds and 1 shock`."""
    units = sorted(damage, reverse=True)
    return separator.join(format_damage(damage[unit], unit) for unit in units)


def format_face_list(faces: Sequence[int], *, fate: bool) -> str:
    """Format `faces` for prose, as in `9, 4 and 1`."""
    return format_list([format_faces([face], fate=fate) for face in faces])


def spell_duration(minutes: int) -> str:
    """Format `minutes` as in `two days and 30 minutes`."""
    days, remainder = divmod(minutes, MINUTES_PER_DAY)
    components = zip(
        (days, *divmod(remainder, MINUTES_PER_HOUR)), ("day", "hour", "minute"), strict=True
    )
    phrases = [spell_count(count, unit) for count, unit in components if count]
    return format_list(phrases)


def format_long_date(timestamp: datetime) -> str:
    return (
        f"{_WEEKDAY_NAMES[timestamp.weekday()]} {timestamp.day} "
        f"{_MONTH_NAMES[timestamp.month - 1]} {timestamp.year}"
    )


def format_time_range(start: datetime, end: datetime) -> str:
    """Format `start` and `end` as in `19:05 to 22:40`, in the time zone of `start`."""
    end = end.astimezone(start.tzinfo) if start.tzinfo and end.tzinfo else end
    if format_local_time(start) == format_local_time(end):
        return f"{start:%H:%M}"
    is_within_24_hours = (end.replace(tzinfo=None) - start.replace(tzinfo=None)).days == 0
    return (
        f"{start:%H:%M} to {'' if is_within_24_hours else format_long_date(end) + ', '}{end:%H:%M}"
    )


def format_game_time_range(start: int, end: int) -> str:
    if start == end:
        return f"game clock {format_clock_time(start)}"
    is_same_day = start // MINUTES_PER_DAY == end // MINUTES_PER_DAY
    end_text = format_time_of_day(end) if is_same_day else format_clock_time(end)
    return f"game clock {format_clock_time(start)} to {end_text}"


def get_article(noun: str) -> str:
    return "an " if noun.startswith(tuple("AEIOUaeiou")) else "a "


def pluralise_noun(noun: str) -> str:
    """Return the plural of an English `noun` phrase: `Dire Wolves`, `potions of healing`."""
    head, *rest = re.split(r"(?= of | \()", noun, maxsplit=1)
    if _PLURAL_PATTERN.search(head):
        return noun
    ending, plural = next(pair for pair in _PLURAL_RULES if re.search(pair[0], head))
    return "".join([re.sub(ending, plural, head), *rest])


def _is_collective_noun(noun: str) -> bool:
    """Return whether `noun` has no plural form, like `Drowned` and `Undead`."""
    return noun.endswith(("ed", "ead", "folk"))


def _format_group(members: Sequence[UserText], *, has_count: bool) -> Text:
    if len(members) == 1:
        return (members[0],)
    noun, count = members[0].group_name, len(members)
    if not has_count:
        return (UserText(pluralise_noun(noun) if noun.isascii() else noun),)
    if _is_collective_noun(noun):
        return f"{spell_number(count)} of the ", UserText(noun)
    if not noun.isascii():
        return (UserText(f"{noun} ×{count}"),)
    return f"{spell_number(count)} ", UserText(pluralise_noun(noun))
