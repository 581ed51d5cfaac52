"""Permission checks. The GM may do anything, and a player what an action's `player_keys` allow.

`authorize_request` runs before the write and needs no state. `authorize_command` runs inside the
write.
"""

from msgspec.structs import replace

from rollbook.application.commands.declaration import Action
from rollbook.application.commands.requests import Request
from rollbook.application.commands.users import User, is_player_of
from rollbook.domain.core.errors import BadUsage, NoSessionError, Refused, Stale
from rollbook.domain.core.event import Command, RollingCommand
from rollbook.domain.core.hidden_characters import include_hidden
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.state import AnyGameState, AnyState, Character
from rollbook.ledger.stores.seats import Seat

_FORBIDDEN_KEY_MESSAGES = {
    "dice": "Players cannot type dice. Roll here, or tell the GM what yours show.",
    "secret": "Only the GM rolls in secret.",
    "words": "Send own words as `words`, beside the command and with the `commitment`.",
}


class ForbiddenError(Refused):
    """The seat lacks permission for the request."""

    code = "forbidden"


def can_use_action(seat: Seat, action: Action) -> bool:
    return seat.is_gm or (seat.role == "player" and action.player_keys is not None)


def can_set_parameter(seat: Seat, action: Action, key: str) -> bool:
    """Return whether `seat` may set `key`. Any seat that may use `action` may set `for`."""
    return seat.is_gm or (
        can_use_action(seat, action) and key in ("for", *(action.player_keys or ()))
    )


def check_can_submit(user: User) -> None:
    if user.seat.role == "spectator":
        raise ForbiddenError("Spectators only watch.")


def authorize_request(user: User, request: Request) -> None:
    """Raise `ForbiddenError` unless `user` may use the action of `request`, and set its keys."""
    seat = user.seat
    if not can_use_action(seat, request.action):
        raise ForbiddenError(t"Only the GM may give {CommandLine(request.action.name)}.")
    for key in request.given_keys:
        if not can_set_parameter(seat, request.action, key):
            raise ForbiddenError(
                _FORBIDDEN_KEY_MESSAGES.get(key, f"Only the GM may set `{key}` here.")
            )


def authorize_command(user: User, action: Action, game: AnyGameState, command: Command) -> Command:
    """Raise unless `user` plays every actor of `command`, then apply the action's `room_hook`.

    Call it inside the write that stores the command, so that a character's player cannot change
    after the check.
    """
    if user.is_owner:
        return command
    for character_id in command.actor_ids:
        sheet = game.characters.get(character_id)
        if sheet and not is_player_of(user.seat, sheet):
            raise ForbiddenError(f"{sheet.name} is not {user.seat.name}'s character.")
    if isinstance(command, RollingCommand) and command.ask:
        raise BadUsage(
            "The room cannot ask for dice.",
            Hint(t"Give their faces with {Flag('--dice')}.", form="Give their faces."),
        )
    return action.room_hook(include_hidden(game), user, command) if action.room_hook else command


def check_opponent(seat: Seat, opponent: Character) -> None:
    """Refuse a contest without typed faces if `seat` cannot roll ledger dice for `opponent`.

    The rule would detect the missing physical dice only after the first roll, and perhaps only
    after a good one. Its refusal would then leak information about dice that are not recorded.
    """
    if not (seat.is_gm or opponent.npc):
        raise ForbiddenError(
            f"{opponent.name}'s dice must be rolled by their own player. Roll one check each, and "
            "compare the results."
        )
    if opponent.table_dice:
        raise Refused(
            f"{opponent.name} rolls physical dice.",
            Hint(
                t"The GM must type both sides with {Flag('--dice')}.",
                form="The GM must type both sides.",
            ),
        )


def add_player_words(state: AnyState, request: Request, command: Command) -> Command:
    """Return a player's `command` with the `words` of `request`, if it draws ledger dice.

    The words protect the player only if the seed was fixed before they were chosen, so the
    request's `commitment` must be that of the open session. An action that has no `--words` rolls
    only on behalf of other characters, and uses words if they were sent but does not require them.
    """
    action = request.action
    if not isinstance(command, RollingCommand):
        return command
    if action.uses_words and not action.uses_words(state.game, command):
        return command
    if "words" not in action.params_by_key:
        if not request.words:
            return command
    elif (
        command.actor_id is not None
        and (sheet := state.game.get_character(command.actor_id)).table_dice
    ):
        raise Refused(f"{sheet.name} rolls physical dice. Tell the GM what they show.")
    if state.record.session is None:
        raise NoSessionError
    if not (request.words and request.commitment):
        raise BadUsage(
            "A player's roll requires fresh `words`, and the `commitment` of the session that "
            "they saw."
        )
    if request.commitment != state.record.session.commitment:
        raise Stale("The session is not the one that you saw. Look again, then roll.")
    return replace(command, words=request.words)
