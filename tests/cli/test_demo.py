from pathlib import Path

from rollbook.application.imports.demo_world import write_demo_world
from tests.support.terminal import ROOT


def test_the_demo_shows_the_three_uses_and_can_be_run_twice(rb):
    output = rb.run_ok("demo")
    for expected_text in (
        "Round 1",
        "Dice: proven",
        "Sound: ",
        "Osric's Cure Wounds",
        "What to try next",
        "bgrade-replay.html",
    ):
        assert expected_text in output
    first_run_files = {path: path.read_bytes() for path in Path("rollbook-demo").rglob("*.*")}
    campaigns = rb.run_json("demo")["campaigns"]
    assert [campaign["system"] for campaign in campaigns] == ["bgrade", "d100", "freeform"]
    assert all(path.read_bytes() == content for path, content in first_run_files.items())
    for campaign in campaigns:
        report = rb.run_json("verify", campaign["export"], "--receipt", campaign["receipt"])
        assert (report["ok"], report["sealed"], "typed" in report["notable"]) == (True, 0, False)
        assert Path(campaign["replay"]).read_text("utf-8").lower().startswith("<!doctype html>")


def test_the_example_world_is_the_one_that_the_demo_imports(tmp_path):
    def read_files(directory):
        return {path.name: path.read_text("utf-8") for path in directory.rglob("*.*")}

    write_demo_world(tmp_path)
    assert read_files(ROOT / "examples/drowned-bell") == read_files(tmp_path)
