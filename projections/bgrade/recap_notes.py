"""Recap notes for failed miracles, penances, stunts, new gear and the effects of spells."""

import re

from rollbook.domain.bgrade.effects import EffectDescribed
from rollbook.domain.bgrade.gear import ArmourDonned, WeaponReadied
from rollbook.domain.bgrade.magic import MiracleLocked
from rollbook.domain.bgrade.penance import PenanceBegun, PenanceDone
from rollbook.domain.bgrade.rounds.rolling import StuntDone
from rollbook.domain.step import Step
from rollbook.projections.bgrade.phrases import format_key
from rollbook.projections.text.spans import build_text
from rollbook.projections.view import RecapNote

_PENANCE_PHRASES = {
    "prayer": t"a night of prayer",
    "meditation": t"a meditation",
    "service": t"an act of service",
    "fast": t"a fast",
    "quest": t"a quest",
}


def find_recap_note(step: Step) -> RecapNote | None:
    event, game = step.event, step.before.game
    match event:
        case EffectDescribed():
            return RecapNote("effect", build_text(event.text.removesuffix(".")))
        case StuntDone() if re.match(r"[a-z]+s\b", event.text):
            clause = t"{event.character_id:name} {event.text.removesuffix('.')}"
            return RecapNote("stunt", build_text(clause, step))
        case WeaponReadied() if event.weapon not in game.characters[event.character_id].weapons:
            clause = t"{event.character_id:name} takes up the {format_key(event.weapon)}"
            return RecapNote("effect", build_text(clause, step))
        case ArmourDonned():
            clause = t"{event.character_id:name} puts on {format_key(event.armour)} armour"
            return RecapNote("effect", build_text(clause, step))
    if not isinstance(event, MiracleLocked | PenanceBegun | PenanceDone):
        return None
    character, miracle = t"{event.character_id:name}", game.content.miracle[event.miracle].name
    if isinstance(event, MiracleLocked):
        clause = t"{character} must do penance before trying {miracle} again"
        return RecapNote("price", build_text(clause, step))
    if isinstance(event, PenanceDone):
        clause = t"{character}'s {event.kind} is done, and {miracle} is restored"
        return RecapNote("amends", build_text(clause, step))
    clause = t"{character} begins {_PENANCE_PHRASES[event.kind]} to win back {miracle}"
    return RecapNote("amends", build_text(clause, step), event.text)
