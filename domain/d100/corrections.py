"""The d100 hooks for correcting a roll."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.core.event import CitedRoll, Event, GameEvent
from rollbook.domain.d100.attacks import Defend
from rollbook.domain.d100.recovery import Healed
from rollbook.domain.d100.sheet import D100State
from rollbook.domain.decision import Decision


class AttackRestated(GameEvent, frozen=True, tag="attack-restated"):
    """The pending attack `attack_n` has a corrected `total`, and still waits for its defence."""

    attack_n: int = field(name="blow")
    total: int

    def apply(self, game: D100State) -> D100State:
        pending_attacks = (
            replace(attack, total=self.total) if attack.n == self.attack_n else attack
            for attack in game.pending_attacks
        )
        return replace(game, pending_attacks=tuple(pending_attacks))


def get_continuation_command(game: D100State, attack_n: int) -> Defend:
    """Return the default defence by the target of `attack_n`.

    The defence answers the oldest pending attack on that target.
    """
    target_id = next(attack.target for attack in game.pending_attacks if attack.n == attack_n)
    return Defend(target_id, game.get_pending_attack(target_id).n)


def list_cleared_keys(event: Event, character_id: int) -> tuple[str, ...]:
    """Return the keys of the character's adjustable values that `event` resets."""
    return (
        ("health",)
        if isinstance(event, Healed) and event.character_id == character_id and event.whole
        else ()
    )


def apply_corrected_roll(
    decision: Decision[D100State], roll: CitedRoll, faces: tuple[int, ...], cause: Event
) -> None:
    """Recompute from `faces` the total of the pending attack that `roll` made, if there is one.

    A pending attack's `n` is that of the event directly after its roll.
    """
    for attack in decision.game.pending_attacks:
        if attack.n == roll.n + 1:
            modifier = (roll.total or 0) - sum(roll.faces)
            decision.emit(AttackRestated(attack.n, sum(faces) + modifier), cause)


EVENTS = (AttackRestated,)
