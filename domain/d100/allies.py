"""Defending an ally: a character steps in, and becomes the target of an attack."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Event
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.domain.d100.rolls import roll_exertion_if_needed
from rollbook.domain.d100.sheet import D100State, RolledAttack, Sheet
from rollbook.domain.decision import Decision
from rollbook.domain.rules.fights import add_to_fight, require_fight


class SteppedIn(CharacterGameEvent, frozen=True, tag="stepped-in"):
    """The character tries to intercept the attack `attack_n`, which `by` made on `target`."""

    attack_n: int = field(name="blow")
    by: int
    target: int

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (self.character_id, self.by, self.target)

    def apply(self, game: D100State) -> D100State:
        pending_attacks = (
            replace(attack, tried=(*attack.tried, self.character_id))
            if attack.n == self.attack_n
            else attack
            for attack in game.pending_attacks
        )
        return replace(game, pending_attacks=tuple(pending_attacks))


def check_can_step_in(game: D100State, ally: Sheet, attacker_id: int, target: Sheet) -> None:
    if ally.id == target.id:
        raise Refused(
            f"{target.name} is the one under attack.",
            Hint("Name an ally, or leave the option out.", form="Choose an ally to step in."),
        )
    if ally.id == attacker_id:
        raise Refused(f"{ally.name} cannot stop their own attack. Choose someone else.")
    ally.check_can_roll("reaction")
    if _is_on_another_side(game, ally, attacker_id, target):
        raise Refused(
            f"{ally.name} is not on {target.name}'s side.",
            Hint(
                t"To change sides, use {CommandLine('fight leave')} first.",
                form="To change sides, they must leave the fight first.",
            ),
        )


def check_has_not_tried(ally: Sheet, rolled_attack: RolledAttack) -> None:
    if ally.id in rolled_attack.tried:
        raise Refused(
            f"{ally.name} has already failed to step in against this attack. "
            "Its target or another ally must answer it."
        )


def is_available_ally(game: D100State, ally: Sheet, rolled_attack: RolledAttack) -> bool:
    """Return whether `ally` can step in against `rolled_attack`, and is likely to.

    A character outside the fight counts only if they and the target are both players' characters or
    both the GM's.
    """
    target = game.get_character(rolled_attack.target)
    try:
        check_can_step_in(game, ally, rolled_attack.by, target)
        check_has_not_tried(ally, rolled_attack)
    except Refused:
        return False
    return game.is_in_fight(ally.id) or ally.npc == target.npc


def list_available_allies(game: D100State, rolled_attack: RolledAttack) -> list[Sheet]:
    return [
        sheet for sheet in game.characters.values() if is_available_ally(game, sheet, rolled_attack)
    ]


def join_target_side(decision: Decision[D100State], ally_id: int, target_id: int) -> None:
    if not decision.game.is_in_fight(ally_id):
        add_to_fight(decision, ally_id, require_fight(decision.game).sides[target_id])


def attempt_step_in(
    decision: Decision[D100State], ally: Sheet, rolled_attack: RolledAttack
) -> Event | None:
    """Have `ally` step in.

    Return the cause for their defence, or None if their exertion roll fails.
    """
    stepped_in = decision.emit(
        SteppedIn(ally.id, rolled_attack.n, rolled_attack.by, rolled_attack.target), rolled_attack.n
    )
    can_act, cause = roll_exertion_if_needed(decision, ally, stepped_in)
    return cause if can_act else None


def _is_on_another_side(game: D100State, ally: Sheet, attacker_id: int, target: Sheet) -> bool:
    """Return whether `ally` is in the fight on a different side from `target`.

    A target who is not in the fight yet will join it against the attacker.
    """
    sides = game.fight.sides if game.fight else {}
    if ally.id not in sides:
        return False
    if target.id in sides:
        return sides[ally.id] != sides[target.id]
    return sides[ally.id] == sides.get(attacker_id)


EVENTS = (SteppedIn,)
