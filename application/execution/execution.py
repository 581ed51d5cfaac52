"""Applying one request to a draft: resolving it into a command, and deciding that command."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext

from msgspec import Struct
from msgspec.structs import replace

from rollbook.application.commands import permissions
from rollbook.application.commands.requests import Request
from rollbook.application.commands.users import User
from rollbook.application.games import get_game_definition
from rollbook.domain.core.errors import HiddenCharacterError, MissingFacesError, Refused, Stale
from rollbook.domain.core.event import Command, RollingCommand
from rollbook.domain.core.message import Message
from rollbook.domain.rules.reveals import build_reveal_command
from rollbook.ledger.draft import Author, Draft
lazy from rollbook.application.queries.table_state import format_moment

_NEVER_STALE_ACTIONS = {"post", "note", "scene", "amend", "star", "dispute"}
"""The actions that mean the same in any session, fight or round, and so ignore `moment`."""


class Outcome(Struct, frozen=True):
    """What a request added to a draft.

    If `repeated`, an earlier request with the same id added `events`.
    """

    events: range
    warnings: Sequence[Message] = ()
    repeated: bool = False
    ends_session: bool = False


class DicePrompt:
    """Collects the faces of physical dice for one request, by calling `read_faces` as needed.

    It prompts if the command asks for it or, with `is_default`, for any roll of a player's
    character. `command` is the command that the faces are for. It is resolved only once, so that it
    cannot come to answer another event while the user types. No lock is held during a prompt.
    """

    def __init__(
        self, read_faces: Callable[[MissingFacesError], Sequence[int]], *, is_default: bool
    ) -> None:
        self._read_faces, self._is_default = read_faces, is_default
        self.command: RollingCommand | None = None

    def bind_command(self, request: Request, command: Command) -> Command:
        """Return `command`, changed to take its faces from this prompt if it should."""
        if not isinstance(command, RollingCommand) or command.has_faces or command.words:
            return command
        if command.ask or (self._is_default and "dice" in request.action.params_by_key):
            self.command = replace(command, ask=True)
        return self.command or command

    def add_faces(self, error: MissingFacesError) -> None:
        assert self.command
        self.command = replace(self.command, dice=(*self.command.dice, *self._read_faces(error)))


def resolve_command(draft: Draft, user: User, request: Request) -> Command:
    """Look up the names of `request` among those that `user` can see, and authorize the result."""
    action = request.action
    is_bound_to_moment = request.moment and action.name not in _NEVER_STALE_ACTIONS
    if is_bound_to_moment and request.moment != format_moment(draft.system.name, draft.state):
        raise Stale("The game has changed since you chose this. Look again, then choose.")
    visible_draft = draft if user.seat.is_gm else draft.get_visible_draft(is_gm=False)
    command = request.build_command(visible_draft)
    command = permissions.authorize_command(user, action, visible_draft.game, command)
    if action.author_hook:
        command = action.author_hook(draft, request.get_author_for(user), command)
    return get_game_definition(draft).expand_template(draft.game, command)


def resolve_with_reveals(
    draft: Draft, request: Request, author: Author, resolve: Callable[[Draft], Command]
) -> tuple[Command, Author]:
    """Reveal any hidden characters that `request` brings into play, then `resolve` it."""
    while True:
        try:
            return resolve(draft), author
        except HiddenCharacterError as error:
            if request.action.if_hidden != "reveal":
                raise
            reveal = build_reveal_command(draft.game, error.character_ids)
            author = author.derive_continuation(draft.execute(reveal, author)[0].n)


class Execution:
    """The execution of one authorized request, across retries.

    If another writer commits first, the request is resolved and decided again on a fresh draft. A
    command that answers an event stays bound to the event that it first answered, so that a
    duplicate `defend` is not applied to the next attack.
    """

    def __init__(self, user: User, request: Request, dice_prompt: DicePrompt | None = None) -> None:
        self._user, self._request, self._dice_prompt = user, request, dice_prompt
        self.author = request.get_author_for(user)
        self._bound_event_number: int | None = None

    def apply_to(self, draft: Draft) -> Outcome:
        is_retry = self._bound_event_number is not None
        try:
            return self._apply_to(draft)
        except Refused as refusal:
            if is_retry and not isinstance(refusal, Stale):
                raise Stale(t"Someone else acted first. {refusal.content}") from None
            raise

    def _apply_to(self, draft: Draft) -> Outcome:
        request = self._request
        if earlier_events := draft.find_earlier_result(self.author):
            return Outcome(earlier_events, repeated=True)
        first_event_number, warning_count = draft.get_head() + 1, len(draft.warnings)
        action = request.action
        needs_savepoint = action.next_commands or (
            action.if_hidden == "reveal" and draft.game.hidden
        )
        with draft.begin_savepoint() if needs_savepoint else nullcontext():
            command, author = resolve_with_reveals(
                draft, request, self.author, self._resolve_command
            )
            self._bind_answered_event(command)
            events = draft.execute(command, author)
            for next_command in (
                action.next_commands(draft, events, request.values) if action.next_commands else ()
            ):
                draft.execute(next_command, author.derive_continuation(events[0].n))
        return Outcome(
            range(first_event_number, draft.get_head() + 1),
            draft.warnings[warning_count:],
            ends_session=draft.state.record.settled >= first_event_number,
        )

    def _resolve_command(self, draft: Draft) -> Command:
        user, request, prompt = self._user, self._request, self._dice_prompt
        if prompt and prompt.command:
            return prompt.command
        command = resolve_command(draft, user, request)
        if not user.seat.is_gm:
            return permissions.add_player_words(draft.state, request, command)
        return prompt.bind_command(request, command) if prompt else command

    def _bind_answered_event(self, command: Command) -> None:
        """Remember the event that `command` answers. Raise `Stale` if another was expected."""
        if command.answers is not None:
            expected_event_number = (
                self._request.answers
                if self._bound_event_number is None
                else self._bound_event_number
            )
            if expected_event_number not in (None, command.answers):
                raise Stale(
                    f"Someone else has acted since #{expected_event_number}. Look again, then "
                    "retry."
                )
            self._bound_event_number = command.answers
