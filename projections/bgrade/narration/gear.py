"""Descriptions of events about weapons, armour, cover and the campaign's definitions."""

from collections import Counter

from rollbook.domain.bgrade.definitions.define import Defined
from rollbook.domain.bgrade.effects import EffectDescribed
from rollbook.domain.bgrade.gear import (
    ArmourDonned,
    CoverTaken,
    Disarmed,
    Unequipped,
    WeaponReadied,
)
from rollbook.domain.bgrade.health.armour import (
    ArmourDegraded,
    ArmourRepaired,
    DamageAbsorbed,
    compute_remaining_protection,
)
from rollbook.domain.bgrade.model.content import Content, Definition
from rollbook.domain.core.names import format_list
from rollbook.domain.step import Step
from rollbook.projections.bgrade.phrases import format_key
from rollbook.projections.text.english import format_count
from rollbook.projections.text.narrator import (
    NO_RULE_APPLIED,
    Narrator,
    NoCitation,
    Wording,
    cite_rulebook,
    cite_ruling,
)

NARRATOR = Narrator()


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_readied(step: Step, event: WeaponReadied) -> Wording:
    return t"{event.character_id:name} readies the {format_key(event.weapon)}"


@NARRATOR.register(
    cites=cite_ruling("The weapon is dropped, and attacks still to come with it are lost.")
)
def _describe_disarmed(step: Step, event: Disarmed) -> Wording:
    return t"{event.character_id:name} is disarmed, and drops the {format_key(event.weapon)}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_donned(step: Step, event: ArmourDonned) -> Wording:
    return t"{event.character_id:name} puts on {format_key(event.armour)} armour"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_unequipped(step: Step, event: Unequipped) -> Wording:
    if event.item == step.before.game.characters[event.character_id].armour:
        return t"{event.character_id:name} takes off {format_key(event.item)} armour"
    return t"{event.character_id:name} gives up the {format_key(event.item)}"


@NARRATOR.register(
    cites=cite_rulebook("Armour takes shock and wounds first, each until it is used up.")
)
def _describe_absorbed(step: Step, event: DamageAbsorbed) -> Wording:
    amount = t"{event.shock} shock" if event.shock else format_count(event.wounds, "wound")
    capacity = t"{event.left or 'no'} more"
    return t"{event.character_id:name}'s armour absorbs {amount}, and can take {capacity}"


@NARRATOR.register(
    cites=(
        cite_rulebook(
            "For this fight, hard armour becomes light, and light armour protects no more."
        ),
        cite_ruling("Hard armour made light can take at most 5 more shock and 1 more wound."),
    )
)
def _describe_degraded(step: Step, event: ArmourDegraded) -> Wording:
    shock, wounds = compute_remaining_protection(
        step.after.game, step.after.game.characters[event.character_id]
    )
    remaining_text = t"can take {shock} shock and {format_count(wounds, 'wound')}"
    state = remaining_text if shock or wounds else t"useless"
    return t"{event.character_id:name}'s armour is degraded, and {state}"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_repaired(step: Step, event: ArmourRepaired) -> Wording:
    return t"{event.character_id:name}'s armour is repaired"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_cover_taken(step: Step, event: CoverTaken) -> Wording:
    return (
        t"{event.character_id:name} has cover {event.cover}"
        if event.cover
        else t"{event.character_id:name} is in the open"
    )


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_defined(step: Step, event: Defined) -> Wording:
    if event.shipped:
        counts_by_kind = Counter(definition.kind for definition in event.definitions)
        counts = [format_count(count, kind) for kind, count in counts_by_kind.items()]
        return t"B-Grade's {format_list(counts)} are defined"
    content = step.before.game.content
    names = [_format_definition(content, definition) for definition in event.definitions]
    return t"Defined: {format_list(names)}"


def _format_definition(content: Content, definition: Definition) -> str:
    tables = (content.template, content.weapon, content.armour, content.spell, content.miracle)
    is_replacement = any(
        definition.key in table and table[definition.key].kind == definition.kind
        for table in tables
    )
    return f"{definition.kind} {definition.name}" + (" (replaced)" if is_replacement else "")


@NARRATOR.register(cites=NoCitation("The event quotes a definition for the GM to apply."))
def _describe_effect_text(step: Step, event: EffectDescribed) -> Wording:
    return t"{event.text.removesuffix('.')}"
