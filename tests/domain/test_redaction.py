"""Redacted notation has none of its author's text, and rolls as the original does."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rollbook.domain.dice import parse_formula
from rollbook.domain.rules.redaction import redact_notation


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("d20+5", "d20+5"),
        ("d20 # the 2nd butler [lies]", "d20"),
        ("d20 the butler lies", "d20"),
        ("d20+1 the butler adv lies # dis", "d20+1 adv"),
        ("1d8[poison #2] + 2[from the butler]", "1d8[?] + 2[?]"),
        ("[[1d6[poison]]]+1", "[[1d6[?]]]+1"),
        ("d20+@str to [lift] it", "d20+@str"),
    ],
)
def test_redaction_removes_comments_and_masks_labels(typed, expected):
    assert redact_notation(typed, parse_formula) == expected


def roll_highest_faces(notation):
    result = parse_formula(notation).roll(lambda sides, extra: sides)
    return result.total, len(result.list_dice())


@given(
    term=st.sampled_from(["2d6", "4d6kh3", "(1d4+1)", "{1d6,1d8}kh1", "[[2d4]]", "3"]),
    label=st.sampled_from(["", "[Zanzibar]", " [Zanzibar #1][Zanzibar]"]),
    comment=st.lists(st.sampled_from(["Zanzibar", "adv", "dis", "#", "to [Zanzibar]"]), max_size=4),
)
def test_redaction_changes_no_dice(term, label, comment):
    typed = " ".join([f"d20{label} + {term}{label}", *comment])
    redacted = redact_notation(typed, parse_formula)
    assert "Zanzibar" not in redacted
    assert roll_highest_faces(redacted) == roll_highest_faces(typed)
