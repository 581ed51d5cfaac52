"""Any script line is either recorded or refused with a Rollbook error,
and the ledger stays valid.
"""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rollbook.application.parsing.command_line import split_line
from rollbook.domain.core.errors import BadUsage
from rollbook.projections.text.english import quote_name

fuzz_settings = settings(max_examples=int(os.environ.get("ROLLBOOK_FUZZ", 150)))

VALID_LINES = [
    *("roll 2d6+1 --by Ann --for door --dice 3,5", "note text --secret", "time 1h30m", "rule"),
    *("character add Cat --count 2 --npc", "character set Ann player=P", "character rename Ann A"),
    *("fight start Brawl Ann vs Bob", "fight join Ann --with Bob", "fight leave Bob --flee"),
    *("rest --all --kind night", "undo --from 4 --reason slip", "session mix red herring"),
    *("adjust Ann dead=no --reason slip --because 3", "dispute 5 why", "ruling 5 overturn so"),
    *("attack Ann Bob --dice 61,67", "check Ann action --against Bob:action", "hurt Bob 3"),
    *("declare Ann attack Bob --bonus 1", "round --dice Ann=55", "pick Ann 2x5", "heal Bob"),
]
REPLACEMENT_WORDS = st.sampled_from(
    [
        *'"“”#-=\\',
        '""',
        "--",
        "-1",
        "0",
        "9" * 5000,
        "²",
        "\x1b",
        "a=b",
        "--help",
        "--version",
        "-h",
        "--json",
        "--as",
        "--id",
        "--ledger",
        "--words",
        "--dice",
        "ask",
        "import",
        "run",
        "session",
    ]
) | st.text(max_size=3)


@st.composite
def generate_mistyped_line(draw):
    words = draw(st.sampled_from(VALID_LINES)).split()
    for _ in range(draw(st.integers(0, 2))):
        index = draw(st.integers(0, len(words)))
        words[index : index + draw(st.integers(0, 1))] = [draw(REPLACEMENT_WORDS)]
    return " ".join(words)


@pytest.mark.parametrize(
    ("system", "traits"), [("d100", "action=9 reaction=9 resistance=9"), ("bgrade", "brawl=2")]
)
def test_any_line_is_recorded_or_refused(rb, system, traits):
    rb.run_ok(f"init Fuzz --system {system}")
    rb.run_script(f"character add Ann {traits}\ncharacter add Bob {traits}")

    @fuzz_settings
    @given(generate_mistyped_line())
    def check_line(line):
        result = rb("run -", stdin=line)
        assert "receipt" in result.out if result.status == 0 else result.err.startswith("Error: ")

    check_line()
    assert rb.run_json("verify")["ok"]


@fuzz_settings
@given(st.lists(st.text("ab \"“”„#'\\", min_size=1), min_size=1, max_size=4))
def test_words_that_are_quoted_split_back_into_themselves(words):
    assert split_line(" ".join(map(quote_name, words))) == words


@fuzz_settings
@given(st.text('a "', max_size=12))
def test_a_line_is_refused_exactly_when_a_quote_is_unclosed(line):
    if line.count('"') % 2:
        with pytest.raises(BadUsage, match="never closed"):
            split_line(line)
    else:
        assert "".join(split_line(line)).count("a") == line.count("a")
