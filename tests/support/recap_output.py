"""Commands and output parsers that the recap and replay tests share."""

import re
from pathlib import Path

from tests.support.terminal import filter_by_type

MISS_COMMAND = "attack Leslie Russell --with primary --dice 61,67"
HIT_COMMAND = "attack Russell Leslie --with primary --dice 90,75,20"  # The rulebook's 77 damage.
FORMATS = ("markdown", "html", "discord", "bbcode", "text")


def contains_in_order(text, *fragments):
    return re.search(".*".join(map(re.escape, fragments)), text, re.DOTALL)


def list_headings(recap):
    return re.findall(r"^#+ .*", recap, re.MULTILINE)


def find_table_row(recap, heading, name):
    """Return the cells after `name` in the table under `heading` of a Markdown recap, or None."""
    lines = recap.partition(f"## {heading}")[2].partition("\n## ")[0].splitlines()
    rows = ([cell.strip() for cell in line.strip("|").split("|")] for line in lines)
    return next((cells[1:] for cells in rows if cells[0] == name), None)


def get_event_number(events, event_type, index=0):
    """Return the event number of the `index`-th event of type `event_type` in `events`."""
    return filter_by_type(events, event_type)[index]["n"]


def render_all_outputs(rb, flags=""):
    """Return session 1's recap and fight 1's replay in every format, and every page of the site.

    The result maps a command or a file name to its text.
    """
    commands = [f"recap 1 --format {output_format}" for output_format in FORMATS]
    commands += ["replay 1 --struck", "replay 1 --json", "replay 1 --format html"]
    texts = {command: rb.run_ok(f"{command} {flags}") for command in commands}
    texts["steps"] = rb.run_ok(f"replay 1 --step {flags}", stdin="\n" * 30)
    site_directory = Path("gm-site" if "--gm" in flags else "site")
    rb.run_ok(f"recap {flags} --site", site_directory)
    return texts | {path.name: path.read_text("utf-8") for path in site_directory.iterdir()}
