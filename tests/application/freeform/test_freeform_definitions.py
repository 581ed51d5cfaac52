"""Game definition files, and the presets."""

from pathlib import Path

import pytest

from tests.support.terminal import ROOT, filter_by_type

EXAMPLE_TOML = (ROOT / "examples" / "freeform-game.toml").read_text("utf-8")


def define_game(rb, text, encoding="utf-8"):
    """Write `text` to `game.toml`, and return the result of running `define` on it."""
    Path("game.toml").write_bytes(text.encode(encoding))
    return rb("define game.toml")


def test_a_game_is_played_from_the_record_once_its_file_is_gone(d20_campaign):
    define_game(d20_campaign, EXAMPLE_TOML)
    Path("game.toml").unlink()
    d20_campaign.run_script(
        "character add Ada vitality=12 panic=5 weld=2 torch=1d6\n"
        "character add Bot vitality=4 evasion=11"
    )
    (checked,) = filter_by_type(d20_campaign.run_script("roll weld --by Ada --dice 4,6"), "checked")
    assert checked["band"] == "costly"
    assert filter_by_type(
        d20_campaign.run_script("attack Ada Bot --hit weld --damage torch --dice 4,5,4"),
        "went-down",
    )


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (EXAMPLE_TOML, "utf-8-sig"),
        (EXAMPLE_TOML.replace("\n", "\r\n"), "utf-16"),
        (EXAMPLE_TOML.replace("[meter", "[Meter"), "utf-8"),
    ],
    ids=["bom", "utf-16", "capitals"],
)
def test_encoding_line_endings_and_case_do_not_change_the_definition(d20_campaign, text, encoding):
    define_game(d20_campaign, EXAMPLE_TOML)
    expected_definition = d20_campaign.run_json("define")
    d20_campaign.run_ok("undo")
    assert define_game(d20_campaign, text, encoding).status == 0
    assert d20_campaign.run_json("define") == expected_definition


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("name = ", "line 1"),
        ("[metre.hp]", "meter"),
        ("[meter.hp]\ndown = true", "In [meter.hp]"),
        ('[check]\nroll = "2d6"', "@stat"),
        ('[check]\nroll = "2d"', "In [check]"),
        ("[band.hit]\nfrom = 9\nto = 7", "Swap"),
        ('[band.hit]\ndamage = "triple"', "double-dice"),
        ("".join(f"[band.b{n}]\n" for n in range(51)), "at most 50"),
    ],
    ids=range(8),
)
def test_a_mistake_is_named_and_nothing_is_stored(d20_campaign, text, expected_message):
    before = d20_campaign.run_ok("export")
    assert expected_message in define_game(d20_campaign, text).err
    assert d20_campaign.run_ok("export") == before


def test_a_stat_becomes_a_meter_when_the_game_names_it(d20_campaign):
    d20_campaign.run_script("character set Mira sanity=55")
    d20_campaign.run_ok("define percentile")
    assert d20_campaign.run_json("show Mira")["meters"]["sanity"] == {"value": 55, "max": 55}


def test_undo_leaves_the_preset_of_init(rb):
    rb.run_ok("init Keep --preset d20")
    assert "nothing to undo" in rb.run_refused("undo")


@pytest.mark.parametrize(
    ("options", "expected_message"),
    [("--preset d12", "Did you mean d20"), ("--system d100 --preset d20", "no presets")],
)
def test_a_bad_preset_leaves_no_ledger(rb, options, expected_message):
    assert expected_message in rb.run_refused(f"init Keep {options}")
    assert list(Path().iterdir()) == []


def test_a_definition_without_hit_points_leaves_downed_characters_down(d20_campaign):
    d20_campaign.run_ok("hurt Ogre 99")
    define_game(d20_campaign, EXAMPLE_TOML)
    assert d20_campaign.run_json("show Ogre")["status"] == "down"
