"""The attempts and hits that a recap describes: actions, with names, odds and purposes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from rollbook.domain.core import character_map
from rollbook.domain.core.roll import Rolled
from rollbook.domain.imported.observations import DamageObserved, HealthObserved, Observation
from rollbook.domain.rules.campaign import RuleSet
from rollbook.domain.rules.characters import CharacterChanged
from rollbook.domain.rules.corrections import Undone
from rollbook.domain.rules.reveals import CharacterRevealed
from rollbook.domain.step import Step
from rollbook.projections.actions import grouping
from rollbook.projections.actions.grouping import group_actions
from rollbook.projections.actions.impacts import Impact, iter_impacts
from rollbook.projections.odds.game_odds import Odds, list_causes
from rollbook.projections.recap.analysis.purposes import PurposeIndex
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.house_rules import build_house_rule_clause
from rollbook.projections.recap.phrases import (
    convert_game_text,
    fill_template,
    format_purpose,
    get_name_span,
)
from rollbook.projections.text.description import AttemptKind
from rollbook.projections.view import AnyView, Card, Meter

_LOW_VIGOUR_THRESHOLD = 0.4
_ABILITY_NAMES = {
    name[:3].lower(): name
    for name in ("Strength", "Dexterity", "Constitution", "Intelligence", "Wisdom", "Charisma")
}


class Attempt(Struct):
    """An action that succeeded or failed in event `n`.

    `chance` is the probability of success. `roll_event` is the event to cite, and `event_chain` is
    `n` followed by its causes. `has_effects` is true if the attempt is the cause of any event.
    `kind`, `name` and `qualifier` are those of its `Outcome`.
    """

    n: int
    roll_event: int
    event_chain: tuple[int, ...]
    actor: UserText
    kind: AttemptKind
    name: UserText
    target: UserText | None
    qualifier: Text
    success: bool
    chance: Fraction | None
    is_secret: bool
    purpose: str = ""
    degree: str = ""
    has_effects: bool = False

    @property
    def action(self) -> Text:
        """The phrase that completes "Leslie's ...", such as `attack on Russell`."""
        return (self.name, *self.qualifier)

    @property
    def is_attack(self) -> bool:
        return self.kind == "attack"

    @property
    def is_casting(self) -> bool:
        return self.kind in ("spell", "miracle")

    @property
    def surprise(self) -> Fraction:
        """The probability of the opposite result, or 0 if `chance` is unknown."""
        if self.chance is None:
            return Fraction(0)
        return 1 - self.chance if self.success else self.chance

    @property
    def noun_phrase(self) -> Text:
        """The attempt as a noun phrase: `Leslie's attack on Russell “to get the key”`."""
        secret = "secret " if self.is_secret else ""
        return fill_template(
            "{}'s {}{}{}", self.actor, secret, self.action, format_purpose(self.purpose)
        )


class Hit(Struct):
    """The combined effect of one attempt, or one command, on one character.

    Attributes:
        damage: The amount of damage, by unit.
        meter_labels: The meters of the target's card that the damage changed.
        new_status: The target's status if it changed, else "".
        was_fallen: Whether the target was already down or dying.
        remaining_text: A description of the target's remaining strength if it is low, else "".
        new_impairments: The impairments that the hit gave the target, such as prone.
        status_clause: The game's description of the change of status.
        cause_events: The events that led to `events`.
        command_number: The command, or the imported damage roll, that may have hit several targets.
        action: The weapon or spell, if the record names it.
        earlier_fall_count: For a fall, how often the target has already got back up.
        earlier_attackers: For a fall, the attacker of each hit since the target last fell.
        blow_count: The number of hits of a multiattack that this one sums.
        preceding_attack: For an imported fall with no `attacker`, the attack just before it.
    """

    events: list[int]
    target: UserText
    attacker: UserText | None
    attempt: Attempt | None
    damage: dict[str, int] = {}
    meter_labels: set[str] = set()
    vigour_lost: float = 0
    new_status: str = ""
    downs_target: bool = False
    was_fallen: bool = False
    is_ambush: bool = False
    remaining_text: str = ""
    new_impairments: list[str] = []
    status_clause: Text = ()
    cause_events: set[int] = set()
    command_number: int = 0
    is_in_fight: bool = True
    purpose: str = ""
    action: str = ""
    vigour_left: float = 1
    earlier_fall_count: int = 0
    earlier_attackers: list[UserText] = []
    blow_count: int = 1
    preceding_attack: Text = ()

    @property
    def n(self) -> int:
        return self.events[0]

    @property
    def event_chain(self) -> tuple[int, ...]:
        """The hit's own events and their causes, which include the attempt that dealt it."""
        return (*self.events, *self.cause_events)

    @property
    def is_preparation(self) -> bool:
        """Whether this is setup: damage to an NPC outside a fight, with no cause or new status."""
        has_cause = self.attacker or self.attempt or self.purpose
        return self.target.role != "hero" and not (has_cause or self.is_in_fight or self.new_status)

    @property
    def is_fall(self) -> bool:
        """Whether the hit leaves its target dying, down or dead, or worsens such a status."""
        return self.downs_target or self.new_status in ("dying", "unconscious", "down", "dead")

    @property
    def fells_target(self) -> bool:
        """Whether the hit starts a fall. Totals count these, so dying and then death count once."""
        return not self.was_fallen and (self.downs_target or self.new_status == "dying")

    @property
    def is_overkill(self) -> bool:
        """Whether the hit is on a fallen NPC, and neither has a purpose nor ends a named one."""
        is_notable = self.purpose or (self.target.role == "named" and self.is_fall)
        return self.was_fallen and self.target.role != "hero" and not is_notable

    @property
    def is_critical(self) -> bool:
        attempt = self.attempt
        return bool(attempt and attempt.actor == self.attacker and "critical" in attempt.degree)

    @property
    def weight(self) -> int:
        """The damage as one number, in which a wound counts double."""
        return sum(self.severity)

    @property
    def severity(self) -> tuple[int, int]:
        """A sort key: `(wounds, total damage)`. Wounds come first because they persist."""
        return self.damage.get("wound", 0), sum(self.damage.values())


class Results(Struct, frozen=True):
    """The attempts and hits in some steps.

    `used_purpose_events` are the events whose purpose was assigned to an attempt or a hit.
    """

    attempts: list[Attempt]
    hits: list[Hit]
    used_purpose_events: set[int]


def extract_results(view: AnyView, odds: Odds[Any], steps: Sequence[Step]) -> Results:
    steps_by_number, actions = {step.event.n: step for step in steps}, group_actions(view, steps)
    attempts = {
        attempt.step.event.n: _build_attempt(odds, attempt)
        for action in actions
        for attempt in action.attempts
    }
    hits = (
        _build_hit(view, impact, attempts, steps_by_number)
        for action in actions
        for impact in iter_impacts(view, action)
    )
    results = Results(
        [*attempts.values()], sorted(filter(None, hits), key=lambda hit: hit.n), set()
    )
    _mark_ambushes(results, steps_by_number)
    if any(step.event.intent for step in steps):
        _assign_purposes(results, steps_by_number)
    return results


def _mark_ambushes(results: Results, steps_by_number: Mapping[int, Step]) -> None:
    """Set `is_ambush` on each hit whose attack began in the request that revealed the attacker."""
    revealed = {
        (step.request_number, step.event.sheet.id)
        for step in steps_by_number.values()
        if isinstance(step.event, CharacterRevealed)
    }
    for hit in results.hits if revealed else ():
        attacker_id = hit.attacker.page.number if hit.attacker and hit.attacker.page else 0
        hit.is_ambush = any(
            (steps_by_number[n].request_number, attacker_id) in revealed for n in hit.event_chain
        )


def find_action_name(causes: Iterable[Step]) -> str:
    """Return the name of the sheet's action, such as `fire bolt`, that is among `causes`, or ""."""
    events = (cause.event for cause in causes if cause.event.type == "action-used")
    return next((getattr(event, "action", "").replace("-", " ") for event in events), "")


def find_changed_meter(old_card: Card, new_card: Card) -> Meter | None:
    return next(
        (new for old, new in zip(old_card.meters, new_card.meters, strict=False) if old != new),
        None,
    )


def _assign_purposes(results: Results, steps_by_number: Mapping[int, Step]) -> None:
    """Copy each stated purpose to the attempts and hits in `results` that it applies to.

    If a character made several attempts for one purpose, only the last gets it, because the others
    were preliminary.
    """
    purposes = PurposeIndex(list(steps_by_number.values()))

    def find_purpose_event(n: int, actor: UserText | None) -> int | None:
        chain = [steps_by_number[n], *list_causes(steps_by_number[n], steps_by_number)]
        step = purposes.find_purpose_step(
            chain, actor.page.number if actor and actor.page else None
        )
        return step.event.n if step else None

    last_attempts = {
        (find_purpose_event(attempt.n, attempt.actor), attempt.actor): attempt
        for attempt in results.attempts
    }
    for (n, _), attempt in last_attempts.items():
        if n:
            attempt.purpose = steps_by_number[n].event.intent
            results.used_purpose_events.add(n)
    for hit in results.hits:
        if hit.attempt:
            hit.purpose = hit.attempt.purpose
        elif n := find_purpose_event(hit.n, None):
            hit.purpose = steps_by_number[n].event.intent
            results.used_purpose_events.add(n)


def is_story_step(step: Step) -> bool:
    """Return False for an undo and for the events that it struck."""
    return not (step.struck or isinstance(step.event, Undone))


def is_player_character(step: Step, character_id: int) -> bool:
    sheet = step.before.game.characters.get(character_id) or step.after.game.characters.get(
        character_id
    )
    return sheet is not None and not sheet.npc


def iter_changed_sheets(step: Step) -> Iterator[tuple[Any, Any]]:
    """Yield `(old_sheet, new_sheet)` for each existing sheet that `step` changed."""
    before, after = step.before.game.characters, step.after.game.characters
    return (
        (before[character_id], after[character_id])
        for character_id in character_map.list_changed_ids(before, after)
        if character_id in before
    )


def iter_changed_cards(view: AnyView, step: Step) -> Iterator[tuple[Card, Card]]:
    for old_sheet, new_sheet in iter_changed_sheets(step):
        yield (
            view.build_health_card(step.before.game, old_sheet),
            view.build_health_card(step.after.game, new_sheet),
        )


def build_event_clause(view: AnyView, step: Step) -> Text:
    """Describe the event of `step` without its calculation or its purpose."""
    description = view.describe_event(step)
    is_bare_roll = description.kind == "roll" and not description.purpose
    text = description.statement if is_bare_roll else description.summary
    return _reword_event(view, step) or convert_game_text(step, text)


def _reword_event(view: AnyView, step: Step) -> Text:
    """Reword an event whose log text has raw keys, an amount of 0, or a state for an action.

    Return () for any other event.
    """
    event = step.event
    if isinstance(event, RuleSet):
        return build_house_rule_clause(event)
    if isinstance(event, HealthObserved):
        target_id = event.target.character_id
        if (sheet := step.after.game.characters.get(target_id)) and sheet.is_down:
            verb = "dies" if sheet.dead else "goes down"
            return fill_template("{} {}", get_name_span(step, target_id), verb)
    if isinstance(event, CharacterChanged):
        return fill_template("{}'s sheet is changed", get_name_span(step, event.sheet.id))
    if (
        event.type == "damaged"
        and not view.find_damage(step)
        and (meter := getattr(event, "meter", ""))
    ):
        user = get_name_span(step, event.character_ids_involved[0])
        if getattr(event, "amount", 0) and len(set(event.character_ids_involved)) == 1:
            return fill_template("{} draws on {}", user, UserText(meter.replace("-", " ")))
    if event.type == "healed" and getattr(event, "amount", None) == 0:
        target, *healers = (
            get_name_span(step, character_id) for character_id in event.character_ids_involved
        )
        possessive = fill_template("{}'s", healers[0]) if set(healers) - {target} else "the"
        return fill_template("{} healing restores nothing to {}", possessive, target)
    return ()


def _build_attempt(odds: Odds[Any], attempt: grouping.Attempt) -> Attempt:
    step, outcome, causes = attempt.step, attempt.outcome, attempt.causes
    n, events = step.event.n, [cause.event for cause in causes]
    actor_rolls = (
        event.n
        for event in events
        if isinstance(event, Rolled) and event.character == outcome.character_id
    )
    is_on_self = outcome.success and outcome.target_id == outcome.character_id
    target_id = outcome.target_id
    # An imported log routinely hides rolls, and may omit the damage that an attack did.
    is_played = not isinstance(step.event, Observation)
    return Attempt(
        n=n,
        roll_event=next(actor_rolls, n),
        event_chain=(n, *(event.n for event in events)),
        actor=get_name_span(step, outcome.character_id),
        kind=outcome.kind,
        name=UserText(_expand_ability_name(outcome.name)),
        target=get_name_span(step, target_id) if target_id else None,
        qualifier=() if is_on_self else convert_game_text(step, outcome.qualifier),
        success=outcome.success,
        chance=odds.compute_prior_chance(step, causes),
        is_secret=bool(step.event.blind) and is_played,
        degree=outcome.degree,
        has_effects=bool(attempt.effects) and is_played,
    )


def _expand_ability_name(name: str) -> str:
    """Return `name` with a leading abbreviation spelled out: `dex roll` is `Dexterity roll`."""
    first_word, space, rest = name.partition(" ")
    return _ABILITY_NAMES.get(first_word.lower(), first_word) + space + rest


def _build_hit(
    view: AnyView,
    impact: Impact,
    attempts: Mapping[int, Attempt],
    steps_by_number: Mapping[int, Step],
) -> Hit | None:
    """Build the hit for `impact`, or return None if it neither damaged nor downed its target."""
    target_id, first_step = impact.target_id, impact.steps[0]
    hit = Hit(
        events=[],
        target=get_name_span(first_step, target_id),
        attacker=get_name_span(first_step, impact.attacker_id) if impact.attacker_id else None,
        attempt=attempts[impact.attempt.step.event.n] if impact.attempt else None,
        damage=impact.damage,
    )
    for step in impact.steps:
        before, after, damage = step.before.game, step.after.game, view.find_damage(step)
        if target_id not in before.characters:
            continue
        old_sheet, new_sheet = before.characters[target_id], after.characters[target_id]
        old_card, new_card = (
            view.build_health_card(before, old_sheet),
            view.build_health_card(after, new_sheet),
        )
        if (damage and damage.target_id == target_id) or (
            new_card.down and new_card.status != old_card.status
        ):
            if not hit.events:
                hit.was_fallen = old_card.down or old_card.status == "dying"
            hit.events.append(step.event.n)
            hit.is_in_fight, hit.command_number = before.is_in_fight(target_id), step.command_number
            if isinstance(step.event, DamageObserved):
                hit.action, hit.command_number = step.event.action, step.event.cause or step.event.n
            causes = list_causes(step, steps_by_number)
            hit.cause_events.update(cause.event.n for cause in causes)
            hit.action = hit.action or find_action_name(causes)
            _record_effect(view, hit, step, old_card, new_card)
        elif hit.events:
            old_impairments = view.list_impairments(before, old_sheet)
            new_impairments = view.list_impairments(after, new_sheet)
            hit.new_impairments += [text for text in new_impairments if text not in old_impairments]
    if hit.events and any(map(view.find_prevented_damage, impact.steps)):
        return _record_net_effect(view, hit, impact) if hit.damage else None
    return hit if hit.events else None


def _record_net_effect(view: AnyView, hit: Hit, impact: Impact) -> Hit:
    """Return `hit` with the effect that remains after a reaction took back some of its damage."""
    before, after = impact.steps[0].before.game, impact.steps[-1].after.game
    cards = (
        view.build_health_card(game, game.characters[impact.target_id]) for game in (before, after)
    )
    net_hit = replace(hit, vigour_lost=0, new_status="", downs_target=False, remaining_text="")
    _record_effect(view, net_hit, impact.steps[0], *cards)
    return net_hit


def _record_effect(view: AnyView, hit: Hit, step: Step, old_card: Card, new_card: Card) -> None:
    meter = find_changed_meter(old_card, new_card)
    if meter:
        hit.meter_labels.add(meter.label)
    if meter and new_card.vigour <= _LOW_VIGOUR_THRESHOLD and not meter.rising:
        hit.remaining_text = (
            f"at {meter.text}" if meter.levels else f"on {meter.value} {meter.label}"
        )
    hit.vigour_lost += max(0, old_card.vigour) - max(0, new_card.vigour)
    hit.vigour_left = new_card.vigour
    hit.downs_target |= new_card.down and not old_card.down
    if new_card.status != old_card.status:
        hit.new_status, hit.status_clause = new_card.status, build_event_clause(view, step)
