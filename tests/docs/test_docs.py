"""The docs' commands run, their links resolve, and the command reference is up to date."""

import re
import shlex
import shutil

import click
import pytest
from cogapp import Cog

from rollbook.cli.invocation import Invocation
from tests.support.command_reference import list_all_commands
from tests.support.terminal import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def list_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def list_example_commands(page):
    """Return `(command line, expected output)` for each command in the console blocks of `page`."""
    return re.findall(
        r"^\$ rollbook (.*)\n((?:(?!\$).*\n)*)", "".join(list_code_blocks(page, "console")), re.M
    )


def mask_dates_and_hashes(text):
    return re.sub(r"\d{4}-\d\d-\d\d( \d\d:\d\d)?|\b[0-9a-f]{32}\b", "~", text)


@pytest.mark.parametrize(
    "page", list(filter(list_example_commands, PAGES)), ids=lambda page: page.name
)
def test_the_commands_of_a_page_run_in_order_and_print_what_it_shows(rb, page):
    shutil.copytree(ROOT / "examples", "examples")
    for line, expected_output in list_example_commands(page):
        result = rb("", *shlex.split(line, comments=True))
        assert result.status == 0, f"{line}\n{result.err}"
        output_lines = mask_dates_and_hashes(result.out).splitlines()
        assert [
            expected
            for expected in mask_dates_and_hashes(expected_output).splitlines()
            if expected not in output_lines
        ] == [], line


def test_the_python_example_runs(rb, capsys):
    (example,) = list_code_blocks(ROOT / "docs" / "python.md", "python")
    exec(example, {})
    assert "Leslie takes 77 damage" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    text = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    paths = [page.relative_to(ROOT).as_posix() for page in PAGES[1:]]
    assert [path for path in paths if path not in readme] == []


def test_the_command_reference_matches_the_help_output():
    assert Cog().main(["cog", "--check", str(ROOT / "docs" / "commands.md")]) == 0, "make docs"


@pytest.mark.parametrize(
    ("name", "command"),
    [entry[1:] for entry in list_all_commands()],
    ids=lambda entry: str(entry)[:30],
)
def test_every_help_has_an_example_that_parses(name, command):
    examples = re.findall(rf"rollbook {name}\b(.*)", command.help.partition("Example")[2])
    assert examples
    for example in examples:
        parent = click.Context(click.Group(), obj=Invocation())
        command.make_context(name, shlex.split(example), parent)
