"""The narrative actions: `post`, `scene`, `note`, `star` and `amend`."""

from typing import Any

import click
from msgspec.structs import replace

from rollbook.application.commands.argument_error import ArgumentError
from rollbook.application.commands.declaration import action
from rollbook.application.commands.parameters import (
    CHARACTER,
    EVENT,
    EVENT_OR_LAST,
    LAST_EVENT,
    get_optional_character_id,
)
from rollbook.application.commands.permissions import ForbiddenError
from rollbook.application.commands.users import get_player_name
from rollbook.domain.core import limits
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded, Event
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.names import make_character_key
from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import Character
from rollbook.domain.rules.redaction import FIRST_REDACTED_FORMAT, Annotate
from rollbook.domain.rules.story import (
    Amend,
    Amended,
    Note,
    Noted,
    Post,
    Posted,
    Star,
    Starred,
    StartScene,
)
from rollbook.ledger.draft import Author, Draft
lazy from rollbook.ledger.lookups.command_inputs import require_citable_event


def _restrict_player_post(draft: Draft, author: Author, command: Post) -> Post:
    """Attribute a player's post to their own character, or make it an aside if they have none.

    Only the GM may narrate.
    """
    if not _is_player(draft, author):
        return command
    own_sheets = _list_author_characters(draft, author)
    if (
        command.character_id is not None
        and (sheet := draft.game.get_character(command.character_id)) not in own_sheets
    ):
        raise ForbiddenError(f"{sheet.name} is not {author.name}'s character.")
    if command.character_id is not None or command.aside:
        return command
    if len(living_sheets := [sheet for sheet in own_sheets if not sheet.dead]) > 1:
        raise Refused(
            f"{author.name} plays several characters.",
            Hint(
                t"Name one with {Flag('--by')}, or give {Flag('--aside')}.",
                form="Choose one, or post aside.",
            ),
        )
    return (
        replace(command, character_id=living_sheets[0].id)
        if living_sheets
        else replace(command, aside=True)
    )


@action("post", player_keys=["text", "by", "aside"], author_hook=_restrict_player_post)
@click.argument("text", nargs=-1, required=True)
@click.option("--by", type=CHARACTER, metavar="NAME", help="The character whose post it is.")
@click.option("--aside", is_flag=True, help="Out of character. Recaps leave it out.")
def add_post(draft: Draft, text: tuple[str, ...], by: str | None, aside: bool) -> Post:
    """Write in character, or aside. Without --by, the GM narrates.

    \b
    Example: rollbook post "I know you are in there, Russell." --by Leslie
    """
    return Post(_join_words(text), get_optional_character_id(draft.game, by), aside)


@action("scene")
@click.argument("title", nargs=-1, required=True)
def start_scene(draft: Draft, title: tuple[str, ...]) -> StartScene:
    """Begin a scene, which heads a part of the recap.

    \b
    Example: rollbook scene "Under the chapel"
    """
    return StartScene(" ".join(title))


@action("note", if_hidden="conceal")
@click.argument("text", nargs=-1, required=True)
@click.option("--secret", is_flag=True, help="For the GM alone, for good.")
@click.option("--on", type=CHARACTER, metavar="NAME", help="A secret note, kept with this sheet.")
def add_note(draft: Draft, text: tuple[str, ...], secret: bool, on: str | None) -> Note:
    """Write a note, which takes its place in the recap, or a secret one.

    \b
    Example: rollbook note "The cellar door is already open."
    Example: rollbook note "He has the key." --on Russell
    """
    return Note(
        _join_words(text), secret or on is not None, get_optional_character_id(draft.game, on)
    )


def _check_not_already_starred(draft: Draft, author: Author, command: Star) -> Star:
    referring_steps = draft.list_steps(
        entry.n for entry in draft.query_index("follows", command.event)
    )
    for step in referring_steps:
        is_by_author = isinstance(step.event, Starred) and step.event.by == author.name
        if is_by_author and not (step.struck or step.is_withdrawn):
            raise Refused(f"{author.name} has already starred #{command.event}.")
    return command


@action("star", player_keys=["event"], author_hook=_check_not_already_starred)
@click.argument("event", type=EVENT)
def star_event(draft: Draft, event: int) -> Star:
    """Mark a moment, so that the recap tells it.

    \b
    Example: rollbook star 412 --as Ann
    """
    return Star(_require_not_struck(draft, require_citable_event(draft, event)).n)


def _resolve_amendment(draft: Draft, author: Author, command: Amend) -> Amend:
    """Resolve the event that `command` amends, and check that `author` may amend it.

    If the event's text is private to the GM, so is the amendment.
    """
    is_player = _is_player(draft, author)
    n = _find_last_text_event(draft, author) if command.event == LAST_EVENT else command.event
    target_event = require_citable_event(draft, n) if is_player else draft.get_event(n)
    event = _require_not_struck(draft, _find_amendable_event(draft, target_event))
    command_event = draft.find_command_event(event.n)
    if (
        is_player
        and command_event
        and make_character_key(command_event.author) != make_character_key(author.name)
    ):
        raise ForbiddenError(
            f"#{event.n} is {command_event.author}'s. Only they or the GM may amend it."
        )
    if command.text and isinstance(event, Starred):
        raise Refused("A star has no text. It can only be withdrawn.")
    if command.text and not isinstance(event, Posted | Noted):
        limits.validate_text(command.text, "The new text")
    return Amend(event.n, command.text, hidden=_has_private_text(draft, event, command_event))


def _has_private_text(
    draft: Draft, event: Event, command_event: CommandRecorded[Any] | None
) -> bool:
    """Return whether the text of `event` is withheld from the players.

    Older formats stored a secret roll's text in the roll, so the session's end revealed the text.
    """
    if event.privacy == "S" and event.n <= draft.state.record.settled:
        return command_event is not None and command_event.format >= FIRST_REDACTED_FORMAT
    return event.privacy != "P"


@action("amend", player_keys=["event", "text", "withdraw"], author_hook=_resolve_amendment)
@click.argument("event", type=EVENT_OR_LAST)
@click.argument("text", nargs=-1)
@click.option("--withdraw", is_flag=True, help="Leave it out of recaps and replays.")
def amend_event(draft: Draft, event: int, text: tuple[str, ...], withdraw: bool) -> Amend:
    """Reword or withdraw a post, a note, a scene's title, or what a roll is for.

    Its author may, and so may the GM. The old text stays in the log. EVENT may be `last`, for the
    last of these that you wrote yourself.

    \b
    Example: rollbook amend 412 "I know you are in there, Rupert."
    """
    if withdraw == bool("".join(text)):
        raise ArgumentError(t"Give the new TEXT or {Flag('--withdraw')}, one of the two.")
    return Amend(event, _join_words(text))


def _join_words(words: tuple[str, ...]) -> str:
    return " ".join(words).replace("\r\n", "\n")


def _list_author_characters(draft: Draft, author: Author) -> list[Character]:
    key = make_character_key(author.name)
    return [
        sheet
        for sheet in draft.game.characters.values()
        if make_character_key(get_player_name(sheet)) == key
    ]


def _is_player(draft: Draft, author: Author) -> bool:
    """Return whether `author` is a player.

    At a terminal, a player is anyone who plays a character and did not create the campaign.
    """
    if not author.is_gm:
        return True
    creation_event = draft.find_command_event(1) if _list_author_characters(draft, author) else None
    return creation_event is not None and creation_event.author != author.name


def _find_last_text_event(draft: Draft, author: Author) -> int:
    """Return the number of the newest unstruck event whose text `author` wrote.

    Only the last `limits.MAX_UNDO_EVENTS` events are searched.
    """
    head, author_key = draft.get_head(), make_character_key(author.name)
    text_event: Event | None = None
    annotation: Annotate | None = None
    for event in draft.iter_events_reversed(head, max(1, head - limits.MAX_UNDO_EVENTS)):
        if isinstance(event, CommandRecorded):
            is_by_author = (
                make_character_key(event.author) == author_key and not event.survives_undo
            )
            if text_event and is_by_author and not draft.is_struck(text_event):
                return text_event.n
            text_event = None
            annotation = event.command if isinstance(event.command, Annotate) else None
        elif author.is_gm or event.privacy == "P":
            original = annotation.restore_text(event) if annotation else event
            text_event = original if original.amendable_text else text_event
    raise Refused(
        f"{author.name} has written nothing lately that can be amended.",
        Hint(
            t"Give the event's number, which {CommandLine('log')} shows.",
            form="Give the event's number.",
        ),
        code="not-found",
    )


def _find_amendable_event(draft: Draft, target_event: Event) -> Event:
    """Return the event that holds the text of the command to which `target_event` belongs.

    A roll with no text qualifies too, since an amendment can add some.
    """
    if isinstance(target_event, Amended):
        return draft.get_event(target_event.event)
    if isinstance(target_event, CommandRecorded) and isinstance(target_event.command, Annotate):
        target_event = draft.get_event(target_event.command.event)
    command_event = draft.find_command_event(target_event.n)
    if command_event and not command_event.survives_undo:
        last_event_number = command_event.n + sum(
            1 for _ in draft.iter_rest_of_command(command_event.n)
        )
        events = [step.event for step in draft.iter_steps(command_event.n, last_event_number)]
        for event in (events[target_event.n - command_event.n], *events):
            if event.amendable_text or isinstance(event, Starred):
                return event
        if isinstance(target_event, Rolled):
            return target_event
    raise Refused(
        f"#{target_event.n} is not a post, note, scene or roll, so it has no text to amend."
    )


def _require_not_struck(draft: Draft, event: Event) -> Event:
    if draft.is_struck(event):
        raise Refused(f"#{event.n} has been undone. Choose an event that stands.")
    return event
