import pytest

from rollbook.application.d100.bios import BIO_FORMAT
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import TERMINAL
from rollbook.importers.sheets.reader import parse_sheets

LESLIE_BIO = """Leslie (Pyrokinesis)
Primary Power Rating: 18
Secondary Power Rating: 0 (none yet)
Action Value: 15
Reaction Value: 16
Resistance Value: 13

Health: 200 (out cold at -10)
"""
BASE_STATS = {"action": "15", "reaction": "16", "resistance": "13"}
LESLIE_STATS = {"primary": "18", "secondary": "0", **BASE_STATS, "primary-power": "Pyrokinesis"}


def parse_bios(text):
    """Return the traits of each sheet in `text`, by character name."""
    return {
        sheet.name: dict(sheet.traits) for sheet in parse_sheets(text, "bio", BIO_FORMAT).sheets
    }


@pytest.mark.parametrize(
    "text",
    [
        LESLIE_BIO,
        LESLIE_BIO.replace("\n", "\n\n"),
        LESLIE_BIO.replace(": ", " :\t").replace("Value", "VALUE"),
        LESLIE_BIO.replace("Leslie (Pyrokinesis)", "**Name: Leslie [Pyrokinesis]**\nAge: 24"),
        f"Action Value: what you roll to act.\nHer stats follow:\n\n{LESLIE_BIO}\nThat is all.",
        "Name,Primary Power Rating,Secondary Power,Action Value,Reaction,Resistance,"
        "Health,Primary Power\nLeslie,18,0,15,16,13,200,Pyrokinesis\n",
    ],
)
def test_a_bio_is_read_as_it_is_pasted(text):
    assert parse_bios(text) == {"Leslie": LESLIE_STATS}


def test_a_file_holds_several_bios_and_a_power_may_be_blank_or_missing():
    unpowered_stats = "Action Value: 15\nReaction Value: 16\nResistance Value: 13\n"
    text = (
        f"Sam\n{unpowered_stats}\nSome prose.\n{LESLIE_BIO}Kim (human)\nPrimary Power Rating:\n"
        f"{unpowered_stats}"
    )
    assert parse_bios(text) == {"Sam": BASE_STATS, "Leslie": LESLIE_STATS, "Kim": BASE_STATS}


def test_two_powers_share_the_brackets():
    traits = parse_bios(LESLIE_BIO.replace("Pyrokinesis", "Fire / Flight").replace(": 0", ": 7"))[
        "Leslie"
    ]
    assert (traits["primary-power"], traits["secondary-power"]) == ("Fire", "Flight")


def test_health_below_the_maximum_produces_a_note():
    parsed = parse_sheets(LESLIE_BIO.replace("200", "123"), "bio", BIO_FORMAT)
    (note,) = TERMINAL.render_lines(parsed.notes)
    assert "123" in note
    assert "adjust" in note


def test_stats_need_a_name():
    with pytest.raises(BadFile, match=r"line 1.*no name"):
        parse_bios(LESLIE_BIO.partition("\n")[2])
