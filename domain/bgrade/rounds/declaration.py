"""The first step of a round: each character declares their actions."""

from msgspec import field
from msgspec.structs import replace

from rollbook.domain.bgrade.model.actions import Action, AttackAction, CheckAction, list_targets
from rollbook.domain.bgrade.model.sheet import Sheet
from rollbook.domain.bgrade.model.state import BGradeState, Plan
from rollbook.domain.bgrade.model.traits import WarningCallback
from rollbook.domain.bgrade.pools import build_round_pool, list_timed_actions
from rollbook.domain.bgrade.rounds.validation import Actions, validate_and_append_action
from rollbook.domain.core import names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CharacterGameEvent, Command, Part, RollingCommand
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import BONUS_IS_REPEATED
from rollbook.domain.decision import Decision
from rollbook.domain.rules.fights import require_fight
from rollbook.domain.system import Rules


class Declare(RollingCommand, frozen=True, tag="declare"):
    """Declare `action`. It replaces an earlier declaration, or is added to it if `also` is true.

    `words` are used when the round is rolled. In a group, characters who cannot act are skipped,
    and several targets are assigned round-robin. For an opposed check, `answer` is the rival's
    check, which is added to the rival's declared actions. With `draw`, an attack with a weapon that
    is not in hand is preceded by drawing it.
    """

    character_ids: tuple[int, ...] = field(name="who")
    action: Action
    also: bool = False
    answer: CheckAction | None = None
    draw: bool = False

    @property
    def actor_id(self) -> int | None:
        return self.character_ids[0] if len(self.character_ids) == 1 else None

    @property
    def actor_ids(self) -> tuple[int, ...]:
        return self.character_ids


class DeclareAgain(Command, frozen=True, tag="declare-again"):
    """Repeat the last round's attacks for `character_ids`, or for everyone if that is empty.

    With `retarget`, a target who is down or has left is replaced by another foe.
    """

    character_ids: tuple[int, ...] = field(default=(), name="who")
    retarget: bool = False


class Declared(CharacterGameEvent, frozen=True, tag="declared"):
    """All the character's `actions` for this round.

    `parts` are the pool's breakdown when declared.
    """

    actions: Actions
    parts: tuple[Part, ...] = ()
    hammer: bool = False
    also: bool = False
    words: str = ""
    session: int = 0

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return (
            self.character_id,
            *(target for action in self.actions for target in list_targets(action)),
        )

    def apply(self, game: BGradeState) -> BGradeState:
        plans = dict(game.round.plans)
        if not self.also:
            plans.pop(self.character_id, None)
        plans[self.character_id] = Plan(self.n, self.actions, self.words, self.session)
        return game.amend_round(plans=plans)


def declare_action(decision: Decision[BGradeState], command: Declare) -> None:
    check_can_declare(decision.game)
    if command.words and command.actor_id is None:
        raise Refused(
            "Own words apply to only one character's pool.",
            Hint(
                t"Declare for one, or drop {Flag('--words')}.",
                form="Declare for one character, or without words.",
            ),
        )
    able_ids = [
        character_id
        for character_id in command.character_ids
        if decision.game.is_fighting(character_id)
    ] or command.character_ids[:1]
    for index, character_id in enumerate(able_ids):
        sheet = require_combatant(decision.game, character_id)
        action = _assign_targets(decision.game, command.action, character_id, index, len(able_ids))
        actions = build_proposed_actions(
            decision.game, replace(command, action=action), character_id, decision.warn
        )
        _emit_declaration(decision, sheet, actions, command.words, also=command.also)
        if command.answer and isinstance(action, CheckAction) and action.rival is not None:
            rival = require_combatant(decision.game, action.rival)
            _declare_opposition(decision, rival, replace(command.answer, rival=character_id))


def _declare_opposition(
    decision: Decision[BGradeState], sheet: Sheet, opposing_check: CheckAction
) -> None:
    """Add `opposing_check` to the plan of `sheet`, replacing a check against the same rival."""
    plan = decision.game.round.plans.get(sheet.id)
    other_actions = tuple(
        action
        for action in (plan.actions if plan else ())
        if not (isinstance(action, CheckAction) and action.rival == opposing_check.rival)
    )
    actions = validate_and_append_action(
        decision.game, sheet, other_actions, opposing_check, decision.warn
    )
    _emit_declaration(decision, sheet, actions, "", also=True)


def _emit_declaration(
    decision: Decision[BGradeState], sheet: Sheet, actions: Actions, words: str, *, also: bool
) -> None:
    """Emit a declaration.

    With `also`, the earlier declaration's words and its index in the declaration order are kept.
    Faces that were entered for the earlier declaration are always discarded.
    """
    plan = decision.game.round.plans.get(sheet.id)
    declared = _build_declared_event(decision, sheet, actions)
    if words:
        if sheet.table_dice:
            raise Refused(f"{sheet.name} rolls physical dice, so words do nothing. Drop them.")
        declared = replace(declared, words=words, session=decision.require_session().number)
    elif plan and also:
        declared = replace(declared, words=plan.words, session=plan.session)
    if plan and plan.faces and declared.parts:
        decision.warn(
            f"The dice entered for {sheet.name} are set aside. Give the new pool's faces."
        )
    decision.emit(replace(declared, also=also and plan is not None))


def build_proposed_actions(
    game: BGradeState, command: Declare, character_id: int, warn: WarningCallback = lambda _: None
) -> Actions:
    """Return all the actions that the character would have after `command`."""
    plan = game.round.plans.get(character_id) if command.also else None
    earlier_actions = plan.actions if plan else ()
    return validate_and_append_action(
        game,
        game.get_character(character_id),
        earlier_actions,
        command.action,
        warn,
        should_draw=command.draw,
    )


def repeat_last_attacks(decision: Decision[BGradeState], command: DeclareAgain) -> None:
    """Repeat the last round's attacks, for characters who still can and have not declared yet.

    The GM's bonus dice were for that round's circumstances, and are not repeated. A warning names
    every character who is left with no declaration.
    """
    check_can_declare(decision.game)
    game = decision.game
    undeclared_ids = [
        character_id
        for character_id in game.list_undeclared()
        if not command.character_ids or character_id in command.character_ids
    ]
    attacker_ids = [
        character_id
        for character_id in game.round.previous_plans
        if character_id in undeclared_ids and _list_last_attacks(game, character_id)
    ]
    ids_without_target = []
    for character_id in attacker_ids:
        try:
            if actions := _build_repeated_attacks(
                decision, character_id, retarget=command.retarget
            ):
                decision.emit(
                    _build_declared_event(decision, game.characters[character_id], actions)
                )
            else:
                ids_without_target.append(character_id)
        except Refused as refusal:
            decision.warn(
                t"Nothing is declared for {_format_names(game, [character_id])}. {refusal.content}"
            )
    if ids_without_target:
        can_retarget = any(game.list_foes(character_id) for character_id in ids_without_target)
        decision.warn(
            f"Nothing is declared for {_format_names(game, ids_without_target)}, whose target "
            "has fallen or left.",
            Hint(t"{Flag('--retarget')} takes another foe.") if can_retarget else None,
        )
    if non_attacker_ids := [
        character_id for character_id in undeclared_ids if character_id not in attacker_ids
    ]:
        decision.warn(
            f"Nothing is declared for {_format_names(game, non_attacker_ids)}, who did not attack "
            "last round. A spell or a stunt is not repeated."
        )
    if not undeclared_ids:
        decision.warn("Nobody has an attack from last round that they can repeat.")


def _list_last_attacks(game: BGradeState, character_id: int) -> list[AttackAction]:
    return [
        action
        for action in game.round.previous_plans[character_id].actions
        if isinstance(action, AttackAction)
    ]


def _build_repeated_attacks(
    decision: Decision[BGradeState], character_id: int, *, retarget: bool
) -> Actions:
    game = decision.game
    actions: Actions = ()
    for attack in _list_last_attacks(game, character_id):
        if targets := _select_repeat_targets(game, character_id, attack, retarget=retarget):
            bonus = attack.bonus if decision.uses_old_rule(BONUS_IS_REPEATED) else 0
            repeated_attack = replace(attack, targets=targets, bonus=bonus)
            actions = validate_and_append_action(
                game, game.characters[character_id], actions, repeated_attack, decision.warn
            )
    return actions


def _format_names(game: BGradeState, character_ids: list[int]) -> str:
    return names.format_list([game.characters[character_id].name for character_id in character_ids])


def check_can_declare(game: BGradeState) -> None:
    """Raise `Refused` unless a fight is in progress and its round has not been rolled."""
    require_fight(game)
    if game.round.rolled_at:
        next_command = "choose" if game.round.choice else "resolve"
        raise Refused(
            f"Round {game.round.number} is already rolled.",
            Hint(
                t"Play it out with {CommandLine(f'{next_command}')}, or take the roll back with "
                t"{CommandLine('undo')}.",
                form="Play it out first, unless the GM undoes the roll.",
            ),
        )


def require_combatant(game: BGradeState, character_id: int) -> Sheet:
    """Return the character's sheet. Raise `Refused` unless they are in the fight and can act."""
    sheet = game.get_character(character_id)
    if not game.is_in_fight(character_id):
        raise Refused(
            f"{sheet.name} is not in the fight.",
            Hint(
                t"Bring them in with {CommandLine('fight join')}.",
                form="The GM must bring them in first.",
            ),
        )
    sheet.check_can_act(fighting=True)
    return sheet


def _build_declared_event(
    decision: Decision[BGradeState], sheet: Sheet, actions: Actions
) -> Declared:
    pool = build_round_pool(decision.game, sheet, actions)
    if pool is None:
        if len(list_timed_actions(decision.game, sheet, actions)) > 1:
            decision.warn(
                f"None of these actions is rolled, so {sheet.name} has time for only the first."
            )
        return Declared(sheet.id, actions)
    if pool.require_within_limit(sheet).size < 2:
        decision.warn(f"{sheet.name} has fewer than two dice, and cannot make a set.")
    return Declared(sheet.id, actions, pool.parts, pool.has_hammer)


def _assign_targets(
    game: BGradeState, action: Action, attacker_id: int, attacker_index: int, attacker_count: int
) -> Action:
    """Return `action` with only this attacker's targets, if it is an attack on several targets.

    Targets who are no longer fighting are removed. Unless the attack is a spray, each attacker of a
    group gets one target, round-robin.
    """
    if not isinstance(action, AttackAction) or len(action.targets) < 2:
        return action
    target_ids = [
        target_id
        for target_id in action.targets
        if target_id != attacker_id and game.is_fighting(target_id)
    ]
    if target_ids and attacker_count > 1 and action.mode != "spray":
        target_ids = [target_ids[attacker_index % len(target_ids)]]
    return replace(action, targets=tuple(target_ids) or action.targets[:1])


def _select_repeat_targets(
    game: BGradeState, attacker_id: int, attack: AttackAction, *, retarget: bool
) -> tuple[int, ...]:
    """Return the targets of `attack` who are still fighting.

    If there are none and `retarget` is true, return the foe with the fewest attacks declared
    against them.
    """
    targets = tuple(target_id for target_id in attack.targets if game.is_fighting(target_id))
    if targets or not retarget:
        return targets
    actions = (action for plan in game.round.plans.values() for action in plan.actions)
    attacked_ids = [
        target_id
        for action in actions
        if isinstance(action, AttackAction)
        for target_id in action.targets
    ]
    return tuple(sorted(game.list_foes(attacker_id), key=attacked_ids.count)[:1])


RULES: Rules = {Declare: declare_action, DeclareAgain: repeat_last_attacks}
EVENTS = (Declared,)
