"""The faces of physical dice, as people type them."""

import re
from collections.abc import Sequence

from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused

FATE_SIDES = -3
"""The sentinel `sides` of a Fate die. Its face is typed as -1, 0 or 1, and recorded as a d3's."""

_FATE_VALUE_BY_SYMBOL = {"-": -1, "0": 0, "+": 1}
_FATE_SYMBOL_BY_FACE = {1: "-", 2: "0", 3: "+"}
_TENS_AND_UNITS = re.compile(r"(?<![0-9])([0-9]0) *[+/] *(10|[0-9])(?![0-9])")


def get_recorded_sides(sides: int) -> int:
    return 3 if sides == FATE_SIDES else sides


def get_face_value(face: int, sides: int) -> int:
    """Return the value of the recorded `face`, which is also how a user types it."""
    return face - 2 if sides == FATE_SIDES else face


def get_recorded_face(value: int, sides: int) -> int:
    """Return the face to record for a die that shows `value`."""
    return value + 2 if sides == FATE_SIDES else value


def format_face(face: int, *, fate: bool) -> str:
    """Format the recorded `face` as it appears on the die."""
    return _FATE_SYMBOL_BY_FACE.get(face, "?") if fate else str(face)


def parse_faces(text: str, *, pool: bool = False) -> tuple[int, ...]:
    """Parse faces separated by commas or spaces. A `pool` of d10s needs no separators.

    `00` is 100. A `0` is returned as 0, and becomes 10 when it is matched to a d10.
    """
    tokens = _split_tokens(text)
    if not tokens or not all(re.fullmatch(r"[0-9]+", token) for token in tokens):
        raise Refused(
            f"{limits.quote_input(text)} is not a list of faces. Write them like 3,5,5.",
            code="wrong-dice",
        )
    if pool:
        is_only_token = len(tokens) == 1 and tokens != ["10"]
        tokens = [
            face for token in tokens for face in _split_digits(token, is_only_token=is_only_token)
        ]
    return tuple(
        100 if token == "00" else limits.parse_integer(token, "A face") for token in tokens
    )


def parse_faces_for_dice(
    text: str, sides: Sequence[int], *, allow_extra: bool = False
) -> tuple[int, ...]:
    """Parse the faces of dice with `sides`. With `allow_extra`, more faces may follow theirs.

    If all are d10s, each takes one digit and needs no comma. Fate dice are `+`, `-` and `0`. A d100
    may be given as its tens and units: `70+3`, or `70,3` if the 3 cannot be another die's face.
    """
    if 100 in sides:
        text = merge_percentile_notation(text)
    if FATE_SIDES in sides:
        return tuple(face for token in _split_tokens(text) for face in _parse_fate_token(token))
    faces = parse_faces(text, pool=len(sides) > 1 and set(sides) == {10})
    return faces if allow_extra else _merge_percentile_faces(faces, sides)


def merge_percentile_notation(text: str) -> str:
    """Return `text` with each d100 of the form `70+3` rewritten as `73`."""
    return _TENS_AND_UNITS.sub(
        lambda match: str(compute_percentile(int(match[1]), int(match[2]))), text
    )


def compute_percentile(tens: int, units: int) -> int:
    """Combine a tens die and a units die: 70 and 3 are 73, and 00 and 0 are 100."""
    return tens % 100 + units % 10 or 100


def _split_tokens(text: str) -> list[str]:
    return re.findall(r"[^,;\s]+", limits.validate_text(text, "The list of faces"))


def _split_digits(digits: str, *, is_only_token: bool) -> list[str]:
    """Split `355` into one face per digit. Two digits are one face, unless `is_only_token`."""
    return list(digits) if is_only_token or len(digits) > 2 else [digits]


def _parse_fate_token(token: str) -> tuple[int, ...]:
    token = token.replace("−", "-")
    if token in ("+1", "-1"):
        return (int(token),)
    if set(token) <= _FATE_VALUE_BY_SYMBOL.keys():
        return tuple(_FATE_VALUE_BY_SYMBOL[symbol] for symbol in token)
    return parse_faces(token)


def _merge_percentile_faces(faces: tuple[int, ...], sides: Sequence[int]) -> tuple[int, ...]:
    """Merge the two faces of each d100, if every d100 has two.

    Otherwise return `faces` unchanged.
    """
    if len(faces) != len(sides) + sides.count(100):
        return faces
    remaining, merged = iter(faces), []
    for die_sides in sides:
        face = next(remaining)
        if die_sides == 100:
            units = next(remaining)
            if face % 10 or face > 100 or units > 10:
                return faces
            face = compute_percentile(face, units)
        merged.append(face)
    return tuple(merged)
