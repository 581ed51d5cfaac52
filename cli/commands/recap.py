"""`recap`: write the story of a session."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import click

from rollbook.application.commands.parameters import PATH, build_choice_type
from rollbook.application.queries.recaps import RecapBuilder
from rollbook.cli.invocation import Invocation
from rollbook.cli.options import declare_command, gm_option, output_option
from rollbook.cli.output import terminal
from rollbook.cli.output.files import write_output_file
from rollbook.cli.output.progress import show_progress_bar
from rollbook.cli.output.site_directory import read_published_page, write_site
from rollbook.cli.posting import post_messages, post_option, resolve_webhook_url
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage
from rollbook.projections.recap.document import Document
from rollbook.projections.recap.formats.discord import render_messages
from rollbook.projections.text.english import format_count
lazy from rollbook.application.publishing.messages import ChatMessage, build_recap_messages
lazy from rollbook.application.queries.site import Site

_FORMAT_BY_SUFFIX = {".html": "html", ".htm": "html", ".txt": "text", ".bbcode": "bbcode"}


@declare_command("recap")
@click.argument("which", metavar="[SESSION]", required=False)
@click.option(
    "--format",
    "form",
    type=build_choice_type("markdown", "html", "discord", "bbcode", "text"),
    help="Default: as the ending of FILE suggests, else markdown.",
)
@click.option(
    "--sitting",
    type=int,
    metavar="N",
    help="A sitting of imported rolls; 0 for the undated.",
)
@click.option(
    "--site", type=PATH, metavar="FOLDER", help="Write the whole chronicle as linked pages."
)
@click.option("--brief", is_flag=True, help="“Previously on”, in at most 1,000 characters.")
@click.option("--full", is_flag=True, help="With every post, and every moment of any weight.")
@post_option
@gm_option
@output_option
def write_recap(
    invocation: Invocation,
    which: str | None,
    form: str | None,
    sitting: int | None,
    site: str | None,
    brief: bool,
    full: bool,
    post: str | None,
    gm: bool,
    path: str | None,
) -> None:
    """Tell the story of a session, the latest by default, or of several, as in 3-5.

    \b
    Example: rollbook recap --format discord
    Example: rollbook recap --brief
    Example: rollbook recap 3-5 -o winter.html
    Example: rollbook recap --site chronicle
    Example: rollbook recap --site notes --format markdown
    """
    path = None if path == "-" else path
    if which is not None and sitting is not None:
        raise BadUsage("Sessions and sittings are numbered separately. Give SESSION or --sitting.")
    if brief and full:
        raise BadUsage("--brief summarises in a few lines. Leave out --full.")
    url = None
    if post is not None:
        other_options = {
            "--format": form not in (None, "discord"),
            "--site": site is not None,
            "-o": path,
        }
        url = resolve_webhook_url(invocation, post, gm=gm, other_options=other_options)
    if site is not None:
        if which or sitting is not None or path or brief or full:
            raise BadUsage("--site writes everything. Give it nothing else but --format and --gm.")
        if form not in (None, "html", "markdown"):
            raise BadUsage(f"--site writes html or markdown, not {form}.")
        _write_site(invocation, site, gm=gm, markdown=form == "markdown")
        return
    session_numbers = None if which is None else _parse_session_range(which)
    form = form or _FORMAT_BY_SUFFIX.get(Path(path or "").suffix.lower(), "markdown")
    recaps = RecapBuilder(invocation.record, gm=gm, full=full)
    document, title, metadata = (
        recaps.build_brief_recap(session_numbers, sitting)
        if brief
        else recaps.build_selected_recap(session_numbers, sitting)
    )
    if url:
        messages = (
            list(map(ChatMessage, render_messages(document)))
            if brief
            else build_recap_messages(invocation.record, recaps, document, title)
        )
        post_messages(
            invocation, url, messages, "the brief" if brief else f"the recap of {title}", metadata
        )
        return
    text = recaps.render_document(document, title, form)
    if path:
        write_output_file(path, [text.encode()], invocation.record, gm=gm)
    elif not invocation.json:
        terminal.emit_bytes([text.encode()])
    if path or invocation.json:
        invocation.print_result(
            lambda: metadata | _build_result_json(document, form, text, path),
            lambda: [f"Wrote the recap of {title} to {path}"],
        )


def _parse_session_range(text: str) -> range:
    match = re.fullmatch(r"([0-9]{1,9})(?: *(?:-|–|\.\.) *([0-9]{1,9}))?", text.strip())
    if not match:
        raise BadUsage(
            f"{limits.quote_input(text)} is not a session. Write one like 3, or some as 3-5."
        )
    first, last = sorted((int(match[1]), int(match[2] or match[1])))
    return range(first, last + 1)


def _build_result_json(
    document: Document, output_format: str, text: str, path: str | None
) -> dict[str, Any]:
    result: dict[str, Any] = {"format": output_format} | (
        {"file": path} if path else {"text": text}
    )
    return result | ({"messages": render_messages(document)} if output_format == "discord" else {})


def _write_site(invocation: Invocation, site: str, *, gm: bool, markdown: bool) -> None:
    if not site.strip():
        raise BadUsage("--site needs the name of a folder, as in `--site chronicle`.")
    output_directory = terminal.parse_path(site)
    with show_progress_bar("Writing", invocation.record.get_head()) as set_progress:
        read_published = partial(read_published_page, output_directory)
        chronicle = Site(invocation.record, read_published, gm=gm, markdown=markdown)
        page_count = write_site(
            output_directory,
            chronicle.iter_files(set_progress),
            invocation.record.get_hash(1),
            secret=gm,
        )
    index_path = str(output_directory / chronicle.index_file_name)
    invocation.print_result(
        lambda: {"site": str(output_directory), "index": index_path, "pages": page_count},
        lambda: [f"Wrote {format_count(page_count, 'page')}. Open {index_path}"],
    )
