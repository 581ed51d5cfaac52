"""The actions that edit a recap: `passage drop`, `pin`, `add` and `reset`.

They read the recap to resolve a key, so they are a layer above the other actions. They see only the
players' recap, so no edit can cite or reveal a secret.
"""

import re

import click

from rollbook.application.commands.declaration import Group, action
from rollbook.domain.core import limits
from rollbook.domain.core.errors import BadUsage, Refused
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.rules.recap_edits import EditRecap, RecapEdited
from rollbook.ledger.draft import Draft
lazy from rollbook.application.queries.recap_edits import RecapEdits
lazy from rollbook.application.queries.recaps import RecapBuilder
lazy from rollbook.projections.recap.edits import find_passage_index
lazy from rollbook.projections.recap.passage import Passage, PassageKey

_LIST_HINT = Hint(
    t"{CommandLine('passage list --all')} gives the keys.", form="Open the editor again."
)

passage_group = Group("passage", "List the passages of a recap, or drop, pin or add one.")


@action("passage drop")
@click.argument("key")
def drop_passage(draft: Draft, key: str) -> EditRecap:
    """Leave a passage out of the recap. KEY is from `passage list`, or is an event's number.

    \b
    Example: rollbook passage drop 51
    """
    stored_key, passage = _resolve_passage(draft, key)
    if passage.edit == "drop":
        raise Refused(f"Passage {stored_key} is already dropped.")
    return EditRecap("drop", *stored_key)


@action("passage pin")
@click.argument("key")
def pin_passage(draft: Draft, key: str) -> EditRecap:
    """Put a passage that was left out into the recap and the brief.

    \b
    Example: rollbook passage pin 51
    """
    stored_key, passage = _resolve_passage(draft, key)
    if passage.edit == "pin":
        raise Refused(f"Passage {stored_key} is already pinned.")
    return EditRecap("pin", *stored_key)


@action("passage add")
@click.argument("text", nargs=-1, required=True)
@click.option("--after", metavar="KEY", help="Default: the last passage of the latest recap.")
def add_sentence(draft: Draft, text: tuple[str, ...], after: str | None) -> EditRecap:
    """Add a sentence to the recap, marked as the GM's words.

    \b
    Example: rollbook passage add "Nobody slept that night." --after 51
    """
    if after is None:
        summary = RecapBuilder(draft, gm=False).summarise_selected(None, None)
        if not (passages := summary.passages):
            raise Refused("The latest recap has no passage for the sentence to follow.")
        key = summary.get_passage_key(max(passages, key=lambda passage: passage.position))
    elif edit := _find_edit(draft, after):
        key = PassageKey(edit.category, edit.event)
    else:
        key, _ = _resolve_passage(draft, after)
    return EditRecap("add", *key, " ".join(text))


@action("passage reset")
@click.argument("key")
def reset_passage(draft: Draft, key: str) -> EditRecap:
    """Take back a drop or a pin, or remove an added sentence.

    \b
    Example: rollbook passage reset 51
    """
    if (edit := _find_edit(draft, key)) and edit.kind == "add":
        if not RecapEdits(draft).has_sentence(edit):
            raise Refused(f"The sentence {edit.n} has already been removed.")
        return EditRecap("reset", edit.category, edit.event, sentence=edit.n)
    stored_key, passage = _resolve_passage(draft, key)
    if not passage.edit:
        raise Refused(f"Passage {stored_key} is neither dropped nor pinned.")
    return EditRecap("reset", *stored_key)


def _parse_key(text: str) -> PassageKey:
    match = re.fullmatch(r"(?:([a-z-]+)-|#)?([0-9]{1,12})", text.strip().lower())
    if not match:
        raise BadUsage(
            f"{limits.quote_input(text)} is not a passage's key, like 51 or outcome-40.", _LIST_HINT
        )
    return PassageKey(match[1] or "event", int(match[2]))


def _find_edit(draft: Draft, key_text: str) -> RecapEdited | None:
    """Return the edit whose event number is `key_text`, as an added sentence's key is."""
    event = draft.get_event(_parse_key(key_text).n)
    return event if isinstance(event, RecapEdited) else None


def _resolve_passage(draft: Draft, key_text: str) -> tuple[PassageKey, Passage]:
    """Return the key and the passage that `key_text` names, itself or by an edit's number."""
    key = _parse_key(key_text)
    if edit := _find_edit(draft, key_text):
        if edit.kind == "add":
            raise Refused(
                f"{edit.n} is an added sentence.",
                Hint(t"Remove it with {CommandLine(f'passage reset {edit.n}')}."),
            )
        key = PassageKey(edit.category, edit.event)
    event = draft.get_event(key.n)
    if event.privacy != "P":
        raise Refused(
            f"#{event.n} is secret, so the players' recap never tells it.",
            Hint(t"Say it in your own words with {CommandLine('passage add')}."),
            code="secret",
        )
    if summary := RecapBuilder(draft, gm=False).summarise_around(event):
        passages, position = summary.passages, summary.get_position(key.n)
        index = find_passage_index(passages, key._replace(n=position))
        cited = (passage for passage in passages if position == passage.cited_event != 0)
        if passage := next(cited, None) if index is None else passages[index]:
            return summary.get_passage_key(passage), passage
    raise Refused(f"No recap has a passage {key}.", _LIST_HINT, code="not-found")
