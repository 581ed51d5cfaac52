"""Any text entered as dice, faces or a duration gives a valid result or raises `Refused`."""

from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from rollbook.domain.core import limits
from rollbook.domain.core.clock import format_duration, parse_duration
from rollbook.domain.core.errors import Refused
from rollbook.domain.dice import parse_dice_sum, parse_faces

deterministic_settings = settings(derandomize=True, deadline=None, max_examples=300)


def build_text_strategy(*tokens):
    edge_cases = st.sampled_from(
        ["0", "1", "6", "20", "9" * 5000, " ", "-", "−", "²", "٣", "\x85", "İ"]
    )
    return st.lists(st.sampled_from(tokens) | edge_cases | st.text(max_size=2), max_size=8).map(
        "".join
    )


@deterministic_settings
@given(build_text_strategy("d", "D", "2d6", "d20", "+", "k", "kh", "kl", "%"))
def test_any_notation(text):
    with suppress(Refused):
        notation = parse_dice_sum(text)
        assert 1 <= sum(dice_spec.count for dice_spec in notation.dice_specs) <= limits.MAX_DICE
        for dice_spec in notation.dice_specs:
            assert 1 <= dice_spec.sides <= limits.MAX_SIDES
            assert dice_spec.keep is None or 1 <= dice_spec.keep <= dice_spec.count


@deterministic_settings
@given(build_text_strategy(",", ";", "00", "10"), st.booleans())
def test_any_faces(text, pool):
    with suppress(Refused):
        faces = parse_faces(text, pool=pool)
        assert 0 <= min(faces) <= max(faces) <= limits.MAX_INTEGER


@deterministic_settings
@given(build_text_strategy("m", "h", "d", "w", "1h", "30m", "hours", "."))
def test_any_duration(text):
    with suppress(Refused):
        assert 1 <= parse_duration(text) <= limits.MAX_INTEGER


@deterministic_settings
@given(st.integers(1, limits.MAX_INTEGER))
def test_a_duration_reads_back_as_it_is_written(minutes):
    assert parse_duration(format_duration(minutes)) == minutes
