"""Describes the event that a dispute, a ruling or a correction refers to, as a noun phrase."""

from collections.abc import Container, Iterable

from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import Rolled
from rollbook.domain.rules.characters import Adjusted
from rollbook.domain.rules.corrections import Corrected, Disputed, Ruled
from rollbook.domain.rules.story import Noted, Posted
from rollbook.domain.step import Step
from rollbook.projections.log import has_description
from rollbook.projections.odds.game_odds import list_causes
from rollbook.projections.recap.analysis.results import build_event_clause
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.phrases import (
    convert_game_text,
    fill_template,
    format_author,
    format_damage_amounts,
    format_face_list,
    format_purpose,
    get_name_span,
)
from rollbook.projections.replay.analysis.stars import find_main_event
from rollbook.projections.view import AnyView

_ROLL_NAMES_BY_PURPOSE = {
    "attack": "attack roll",
    "damage": "damage roll",
    "defence": "defence roll",
    "resistance": "Resistance roll",
    "exertion": "exertion roll",
    "healing": "healing roll",
    "spell": "spell roll",
    "miracle": "miracle roll",
    "treat": "roll to treat a wound",
    "stats": "roll for stats",
}


class SubjectDescriber:
    """Describes events as noun phrases.

    It describes only the given `steps`, which the reader must be allowed to see, so it leaks no
    secret.
    """

    def __init__(
        self, view: AnyView, steps: Iterable[Step], struck_events: Container[int] = ()
    ) -> None:
        self._view, self._struck_events = view, struck_events
        self._steps = {step.event.n: step for step in steps}

    def __contains__(self, n: int) -> bool:
        return n in self._steps

    def describe_subject(self, n: int, *, with_faces: bool = True) -> Text:
        """Describe event `n`, as in `Russell's attack on Leslie`."""
        if n in self._struck_events:
            return ("something that was undone",)
        if (step := self._steps.get(n)) is None:
            return ("an earlier moment",)
        if isinstance(step.event, CommandRecorded):
            command_steps = [
                other_step
                for other_step in self._steps.values()
                if other_step.command_event == step.command_event
            ]
            step = self._steps[find_main_event(self._view, command_steps)]
        described_steps = (
            other_step
            for other_step in (step, *list_causes(step, self._steps))
            if has_description(self._view, other_step)
        )
        subject_step = next(described_steps, None)
        if subject_step is None:
            return ("an earlier moment",)
        if (
            with_faces
            and isinstance(roll := subject_step.event, Rolled)
            and 0 < len(roll.faces) <= 12
        ):
            faces = format_face_list(roll.faces, fate=roll.dice[0].fate)
            return _describe_roll(subject_step, roll, f" of {faces}")
        return self._describe_step(subject_step)

    def _describe_step(self, step: Step) -> Text:
        if damage := self._view.find_damage(step):
            phrase = fill_template(
                "the {} to {}",
                format_damage_amounts({damage.unit: damage.amount}),
                get_name_span(step, damage.target_id),
            )
            return (
                phrase
                if damage.attacker_id is None
                else fill_template("{} from {}", phrase, get_name_span(step, damage.attacker_id))
            )
        if outcome := self._view.find_outcome(step):
            return fill_template(
                "{}'s {}",
                get_name_span(step, outcome.character_id),
                convert_game_text(step, outcome.attempt),
            )
        match step.event:
            case Rolled() as roll:
                return _describe_roll(step, roll)
            case Posted(by=author_name):
                return fill_template("a post by {}", format_author(author_name))
            case Noted():
                return ("a note",)
            case Disputed(by=author_name):
                return fill_template("{}'s dispute", format_author(author_name))
            case Ruled():
                return ("a ruling",)
            case Corrected():
                return ("a correction",)
            case Adjusted(sheet=sheet):
                return fill_template("the correction of {}'s sheet", get_name_span(step, sheet.id))
        return fill_template("the entry “{}”", build_event_clause(self._view, step))


def _describe_roll(step: Step, roll: Rolled, faces_suffix: str = "") -> Text:
    label = (
        ""
        if roll.label in ("hit", "damage") and roll.purpose in _ROLL_NAMES_BY_PURPOSE
        else roll.label
    )
    phrase = fill_template(
        "{}{}{}",
        _ROLL_NAMES_BY_PURPOSE.get(roll.purpose, "roll"),
        faces_suffix,
        format_purpose(roll.intent or label),
    )
    if roll.character:
        return fill_template("{}'s {}", get_name_span(step, roll.character), phrase)
    return (
        fill_template("{}'s {}", UserText(roll.roller_name), phrase)
        if roll.roller_name
        else fill_template("the {}", phrase)
    )
