"""A template's literals, names, event numbers and users' text each become their own span."""

import pytest

from rollbook.domain.core.names import format_list
from rollbook.projections.text.spans import (
    CharacterName,
    EventNumber,
    UserText,
    build_text,
    format_text,
    join_as_list,
)


def test_an_interpolated_string_is_user_text_even_if_it_looks_like_an_event_number():
    reason = "#9 was {cocked}"
    assert build_text(t"disputes {7:event}: {reason}") == (
        "disputes ",
        EventNumber(7),
        ": ",
        UserText("#9 was {cocked}"),
    )


def test_nested_templates_and_spans_keep_their_types():
    verb, qualifier = t"hits", (" on ", CharacterName(4, "Bob"))
    assert build_text(t"{CharacterName(3, 'Ann')} {verb}{qualifier}{''}") == (
        CharacterName(3, "Ann"),
        " ",
        "hits",
        " on ",
        CharacterName(4, "Bob"),
    )


def test_a_number_is_formatted_as_in_an_f_string():
    assert format_text(build_text(t"{1200:,} and {2:+}d")) == "1,200 and +2d"


@pytest.mark.parametrize("item_count", [0, 1, 2, 3, 12, 13, 40])
def test_a_list_of_phrases_reads_like_a_list_of_strings(item_count):
    names = [f"Rat {index}" for index in range(item_count)]
    assert format_text(build_text(join_as_list(names))) == format_list(names)
