"""Name resolution: an exact match wins, then a prefix of the name, then of a later word in it.

Accents are ignored only if nothing matches with them, so ignoring them never changes an existing
match.
"""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
lazy from difflib import get_close_matches

from msgspec.structs import replace

from rollbook.domain.core.errors import HiddenCharacterError, Refused
from rollbook.domain.core.limits import quote_input, strip_invisible
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.core.state import AnyGameState, Character, GameState

_NUMBERED_NAME = re.compile(r"(.*?[^0-9])([0-9]{1,9})")
_NUMBER_RANGE = re.compile(r"(.*?[^0-9])([0-9]{1,9})-([0-9]{1,9})")
_COMBINING_ACCENT = re.compile(r"[\u0300-\u036f]")
_STROKED_LETTERS = str.maketrans("øłđħ", "oldh")
"""Unicode does not decompose these into a letter and an accent."""
_MAX_FORMER_NAMES = 200


@lru_cache(maxsize=4096)
def make_character_key(name: str) -> str:
    """Return the normalized form of a character's name: `Cultist 3` becomes `cultist3`."""
    return re.sub(r" (?=[0-9]+(-[0-9]+)?$)", "", " ".join(_fold_name(name).split()))


@lru_cache(maxsize=4096)
def make_key(name: str) -> str:
    """Return the normalized name of a skill, item, spell or key: `First Aid` is `first-aid`."""
    return "-".join(re.sub(r"[-_]", " ", _fold_name(name)).split())


def resolve_name(
    query: str,
    names: Iterable[str],
    noun: str,
    normalize: Callable[[str], str] = make_key,
    *,
    by_any_word: bool = False,
) -> str:
    """Return the one of `names` that `query` equals or is a unique prefix of, or raise `Refused`.

    With `by_any_word`, `query` may be a prefix of a later word: `Brown` matches Father Brown.
    `noun` says what kind of name it is, for the error message.
    """
    names_by_key = {normalize(name): name for name in names}
    query_key = normalize(query)
    if query_key in names_by_key:
        return names_by_key[query_key]
    list_matches = _list_matching_keys if by_any_word else _list_keys_with_prefix
    matches = list_matches(query_key, names_by_key) or _list_unaccented_matches(
        query_key, names_by_key, list_matches
    )
    if len(matches) == 1:
        return names_by_key[matches[0]]
    if matches:
        raise _build_ambiguous_name_refusal(query, [names_by_key[key] for key in matches])
    raise build_unknown_name_refusal(query, names_by_key.values(), noun)


def resolve_exact_name(query: str, names: Iterable[str], noun: str) -> str:
    """Return the one of `names` that `query` matches in full, as keys in sheets and files must."""
    names_by_key = {make_key(name): name for name in names}
    if make_key(query) not in names_by_key:
        raise build_unknown_name_refusal(query, names_by_key.values(), noun)
    return names_by_key[make_key(query)]


def build_unknown_name_refusal(query: str, names: Iterable[str], noun: str) -> Refused:
    """Return the refusal for `query`, which suggests the most similar of `names` or lists them."""
    names = list(names)
    if suggestion := find_similar_name(query, names):
        hint = f"Did you mean {suggestion}?"
    else:
        hint = f"Choose from {format_list(names, 'or')}." if names else "There are none yet."
    return Refused(f"There is no {noun} {quote_input(query)}. {hint}", code="unknown-name")


def find_similar_name(query: str, names: Iterable[str], min_similarity: float = 0.6) -> str | None:
    names_by_key = {make_key(name): name for name in names}
    matches = get_close_matches(make_key(query[:200]), names_by_key, n=1, cutoff=min_similarity)
    return names_by_key[matches[0]] if matches else None


def resolve_character[C: Character](game: GameState[C], query: str) -> C:
    """Return the one character that `query` names, or raise `Refused`.

    A hidden character's name raises `HiddenCharacterError`. A player's `game` has no hidden
    characters.
    """
    sheets_by_name = _index_characters_by_name(game, query)
    if len(split_name_list(query, sheets_by_name)) > 1:
        raise Refused(f"{quote_input(query)} is a list, and this takes one character. Name one.")
    (sheet,) = _filter_matches(
        game, query, _resolve_preferring_visible(game, query, sheets_by_name, _resolve_single_name)
    )
    return sheet


def resolve_characters[C: Character](game: GameState[C], queries: Iterable[str]) -> list[C]:
    """Return the characters that `queries` name, without duplicates, or raise `Refused`.

    A query is a name, a group (`Cultist`), part of a group (`Cultist1-3`), or a comma-separated
    list of these. A group includes its hidden members only if all of them are hidden. Groups may
    overlap, but a repeated name is refused, since it could mean either "twice" or another
    character.
    """
    sheets_by_id: dict[int, C] = {}
    seen_groups: set[tuple[int, ...]] = set()
    for sheets in _iter_groups(game, queries):
        if (ids := tuple(sheet.id for sheet in sheets)) in seen_groups:
            repeated = format_list([sheet.name for sheet in sheets])
            raise Refused(
                f"{repeated} {'is' if len(ids) == 1 else 'are'} named twice. "
                "Name each character once, and repeat the command to do it again."
            )
        seen_groups.add(ids)
        sheets_by_id |= {sheet.id: sheet for sheet in sheets}
    return list(sheets_by_id.values())


def resolve_target_ids[C: Character](game: GameState[C], queries: Iterable[str]) -> tuple[int, ...]:
    """Return the ids that `queries` name, in order. A character appears once for each mention."""
    return tuple(sheet.id for sheets in _iter_groups(game, queries) for sheet in sheets)


def _iter_groups[C: Character](game: GameState[C], queries: Iterable[str]) -> Iterator[list[C]]:
    """Yield the list of characters for each name in `queries`."""
    for query in queries:
        sheets_by_name = _index_characters_by_name(game, query)
        for name in split_name_list(query, sheets_by_name):
            yield _filter_matches(
                game,
                name,
                _resolve_preferring_visible(game, name, sheets_by_name, resolve_group_names),
            )


def resolve_group_names(query: str, names: Iterable[str]) -> list[str]:
    """Return the character `names` that `query` selects: one name, a group, or part of a group."""
    names_by_key = {make_character_key(name): name for name in names}
    query_key = make_character_key(query)
    if query_key in names_by_key:
        return [names_by_key[query_key]]
    if range_match := _NUMBER_RANGE.fullmatch(query_key):
        first, last = sorted((int(range_match[2]), int(range_match[3])))
        return _resolve_group_range(range_match[1], range(first, last + 1), names_by_key.values())
    if members := [name for key, name in names_by_key.items() if _find_group_key(key) == query_key]:
        return members
    matches = _list_matching_keys(query_key, names_by_key) or _list_unaccented_matches(
        query_key, names_by_key, _list_matching_keys
    )
    group_keys = {_find_group_key(key) for key in matches}
    if len(group_keys) == 1 and all(group_keys):
        return [names_by_key[key] for key in matches]
    return _resolve_single_name(query, names_by_key.values())


def split_name_list(query: str, names: Iterable[str]) -> list[str]:
    """Split `query` at its commas, unless it is a prefix of one of `names`, commas included."""
    key = make_character_key(query)
    if "," not in key or any(make_character_key(name).startswith(key) for name in names):
        return [query]
    return [name for name in query.split(",") if name.strip()] or [query]


def record_former_name[G: AnyGameState](game: G, character_id: int) -> G:
    """Return `game` with the character's current name added to `former_names`.

    This prevents the old name from later resolving as a prefix of another character's name.
    """
    key = make_character_key(game.characters[character_id].name)
    key = _find_group_key(key) or key
    others = [(name, owner_id) for name, owner_id in game.former_names.items() if name != key]
    return replace(game, former_names=dict([*others[-_MAX_FORMER_NAMES:], (key, character_id)]))


def find_character_by_name[C: Character](game: GameState[C], name: str) -> C | None:
    """Return the character whose full name has the same normalized key as `name`, or None."""
    key = make_character_key(name)
    return next(
        (sheet for sheet in game.characters.values() if make_character_key(sheet.name) == key), None
    )


def format_list(items: Sequence[str], conjunction: str = "and", max_items: int = 12) -> str:
    """Format `items` like `a, b and c`. A list longer than `max_items` ends with `N more`."""
    if len(items) > max_items:
        items = [*items[: max_items - 1], f"{len(items) - max_items + 1} more"]
    return (
        f"{', '.join(items[:-1])} {conjunction} {items[-1]}" if len(items) > 1 else "".join(items)
    )


def _resolve_single_name(query: str, names: Iterable[str]) -> list[str]:
    return [resolve_name(query, names, "character", make_character_key, by_any_word=True)]


def _resolve_group_range(group_query: str, numbers: range, names: Collection[str]) -> list[str]:
    members = [
        name for number in numbers for name in _resolve_single_name(f"{group_query}{number}", names)
    ]
    groups = {
        _find_group_key(make_character_key(name)): name.rstrip("0123456789 ") for name in members
    }
    if len(groups) > 1:
        raise _build_ambiguous_name_refusal(group_query, list(groups.values()))
    return members


def _build_ambiguous_name_refusal(query: str, names: Sequence[str]) -> Refused:
    return Refused(
        f"{quote_input(query)} could be {format_list(names, 'or')}. Type more of it.",
        code="ambiguous-name",
    )


def _resolve_preferring_visible[C: Character](
    game: GameState[C],
    query: str,
    sheets_by_name: Mapping[str, C],
    resolve: Callable[[str, Iterable[str]], list[str]],
) -> list[C]:
    """Return the characters that `resolve` selects. If `query` is ambiguous, ignore hidden ones."""
    try:
        return [sheets_by_name[name] for name in resolve(query, sheets_by_name)]
    except Refused as overall_refusal:
        if overall_refusal.code != "ambiguous-name":
            raise
        visible_names = [
            name for name, sheet in sheets_by_name.items() if sheet.id not in game.hidden
        ]
        try:
            return [sheets_by_name[name] for name in resolve(query, visible_names)]
        except Refused as visible_refusal:
            has_no_visible_match = visible_refusal.code == "unknown-name"
            raise (overall_refusal if has_no_visible_match else visible_refusal) from None


def _index_characters_by_name[C: Character](game: GameState[C], query: str) -> dict[str, C]:
    """Map names to sheets.

    A visible character takes precedence over a hidden one of the same name.
    """
    sheets_by_name = {sheet.name: sheet for sheet in game.hidden.values()}
    sheets_by_name |= {
        sheet.name: sheet
        for character_id, sheet in game.characters.items()
        if character_id not in game.hidden
    }
    if not sheets_by_name:
        raise Refused(
            f"There is no character {quote_input(query)}.",
            Hint(
                t"Add one with {CommandLine('character add NAME')}.",
                form="No character has been added yet.",
            ),
            code="unknown-name",
        )
    return sheets_by_name


def _filter_matches[C: Character](game: GameState[C], query: str, matches: Sequence[C]) -> list[C]:
    """Return the `matches` that are in `game.characters`, or raise `HiddenCharacterError`.

    Raise `Refused` if `query` is the former name of a different character.
    """
    key, first = make_character_key(query), matches[0]
    number_match = _NUMBER_RANGE.fullmatch(key) or _NUMBERED_NAME.fullmatch(key)
    name, match_key = number_match[1] if number_match else key, make_character_key(first.name)
    is_own_name = (
        name in (match_key, _find_group_key(match_key))
        or game.former_names.get(name, first.id) == first.id
    )
    if not is_own_name and key != match_key:
        renamed = game.characters.get(game.former_names[name])
        status = f"is now called {renamed.name}" if renamed else "has retired"
        raise Refused(
            f"{quote_input(query)} {status}. If you mean {first.name}, type more of that name.",
            code="unknown-name",
        )
    if visible_sheets := [sheet for sheet in matches if sheet.id in game.characters]:
        return visible_sheets
    raise HiddenCharacterError(first.name, tuple(sheet.id for sheet in matches))


def _list_matching_keys(query_key: str, keys: Collection[str]) -> list[str]:
    """Return the `keys` that `query_key` matches, using the first of these tests that matches any.

    1. `query_key` is a prefix of the key, or a whole later word of the key.
    2. `query_key` is a prefix of a later word of the key.
    3. `query_key` abbreviates the part of the key before its number.
    """
    whole_word = re.compile(rf"[ -]{re.escape(query_key)}(?![^\W\d])")
    later_word_matches = [
        key
        for key in keys
        if any(_has_prefix(suffix, query_key) for suffix in _list_word_suffixes(key))
    ]
    whole_word_matches = {key for key in later_word_matches if whole_word.search(key)}
    best_matches = [key for key in keys if _has_prefix(key, query_key) or key in whole_word_matches]
    return best_matches or later_word_matches or _list_abbreviation_matches(query_key, keys)


def _list_keys_with_prefix(query_key: str, keys: Collection[str]) -> list[str]:
    return [key for key in keys if _has_prefix(key, query_key)]


def _list_unaccented_matches(
    query_key: str, keys: Collection[str], list_matches: Callable[[str, Collection[str]], list[str]]
) -> list[str]:
    """Ignoring accents, return the `keys` that equal `query_key`, or else match it."""
    query, unaccented = _strip_accents(query_key), {key: _strip_accents(key) for key in keys}
    candidates = set(unaccented.values())
    matches = {query} if query in candidates else set(list_matches(query, candidates))
    return [key for key in keys if unaccented[key] in matches]


def fold_for_search(text: str) -> str:
    """Return `text` without the case and the accents that a search ignores: `Zoë` is `zoe`."""
    return text.lower() if text.isascii() else _strip_accents(_fold_name(text))


def _strip_accents(key: str) -> str:
    return _COMBINING_ACCENT.sub("", unicodedata.normalize("NFD", key)).translate(_STROKED_LETTERS)


def _list_abbreviation_matches(query_key: str, keys: Collection[str]) -> list[str]:
    """Return the numbered `keys` that `query_key` abbreviates: `cult2` matches `cultist2`."""
    if not (match := _NUMBERED_NAME.fullmatch(query_key)):
        return []
    prefix, number = match.groups()
    group_keys = dict.fromkeys(filter(None, map(_find_group_key, keys)))
    groups = [prefix] if prefix in group_keys else _list_matching_keys(prefix, group_keys)
    return [group + number for group in groups if group + number in keys]


def _list_word_suffixes(key: str) -> list[str]:
    """Return each suffix of `key` that starts a word: `giant cave rat` has `cave rat` and `rat`."""
    return [key[separator.end() :] for separator in re.finditer("[ -]", key)]


def _has_prefix(key: str, prefix: str) -> bool:
    """Return whether `key` starts with `prefix` without splitting a number.

    For example, `rat1` does not count as a prefix of `rat10`.
    """
    if not prefix or not key.startswith(prefix):
        return False
    return not (prefix[-1].isdecimal() and key[len(prefix) :][:1].isdecimal())


def _find_group_key(key: str) -> str | None:
    """Return the key of a numbered character's group: `cultist` for `cultist3`."""
    match = _NUMBERED_NAME.fullmatch(key)
    return match[1] if match else None


def _fold_name(name: str) -> str:
    """Normalize case and Unicode form, and remove invisible characters pasted from a chat."""
    visible_name = name if name.isascii() else strip_invisible(name)
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible_name).casefold())
    return folded.replace("’", "'")
