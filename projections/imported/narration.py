"""The descriptions of the steps of imported history, in which every participant has an id."""

from rollbook.domain.imported import observations as observed
from rollbook.domain.rules.fights import FightEnded
from rollbook.domain.rules.story import Posted
from rollbook.domain.step import Step
from rollbook.projections.text import common_narration, observation_narration
from rollbook.projections.text.description import DamageDealt, Outcome
from rollbook.projections.text.narrator import Narrator, Wording
from rollbook.projections.text.observation_narration import OBSERVED, get_name
from rollbook.projections.text.spans import build_text

NARRATOR = Narrator(common_narration.NARRATOR)


def _get_attack_outcome(step: Step, event: observed.AttackObserved) -> Outcome | None:
    if not (event.actor and event.outcome):
        return None
    target = next(iter(event.targets), None)
    return Outcome(
        "attack",
        event.actor.character_id,
        "attack",
        not event.has_failed,
        build_text(t" on {get_name(target)}") if target else (),
        target.character_id if target else None,
        "critical hit" if event.outcome == "critical-success" else "",
    )


def _get_check_outcome(step: Step, event: observed.CheckObserved) -> Outcome | None:
    if not (event.actor and event.outcome):
        return None
    name = "death save" if event.kind == "death-save" else f"{event.action} {event.kind}".strip()
    return Outcome("check", event.actor.character_id, name, not event.has_failed)


def _get_damage(step: Step, event: observed.DamageObserved) -> DamageDealt | None:
    if not event.amount:
        return None
    attacker_id = event.actor.character_id if event.actor else None
    return DamageDealt(attacker_id, event.target.character_id, event.amount, "damage")


NARRATOR.register(cites=OBSERVED, outcome=_get_attack_outcome)(
    observation_narration.describe_attack
)
NARRATOR.register(cites=OBSERVED, outcome=_get_check_outcome)(observation_narration.describe_check)
NARRATOR.register(cites=OBSERVED, damage=_get_damage)(observation_narration.describe_damage)


@NARRATOR.register(cites=OBSERVED)
def _describe_posted(step: Step, event: Posted) -> Wording:
    speaker = t"{event.character_id:name}" if event.character_id else t"Narration"
    return t"{speaker}: {event.text}"


@NARRATOR.register(cites=OBSERVED)
def _describe_fight_ended(step: Step, event: FightEnded) -> Wording:
    if step.after.game.is_end_stated:
        return t"Fight {event.number} ends"
    return t"The log shows no more of fight {event.number}"
