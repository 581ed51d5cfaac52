"""The forms that write a freeform sheet: its numbers, resources and actions, and templates."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from msgspec.structs import replace

from rollbook.application.commands import sheet_writing
from rollbook.application.commands.forms import (
    AvailableAction,
    Option,
    Question,
    build_trait_question,
    require_any_answer,
)
from rollbook.application.freeform import sheets
from rollbook.domain.core.errors import Refused
from rollbook.domain.freeform.sheets.proposals import list_proposed_changes
from rollbook.domain.freeform.sheets.traits import CONDITION_IMMUNITY_KEY, get_traits
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.freeform.values.sheet_action import ACTION_PREFIX, iter_action_fields
from rollbook.domain.rules.characters import Change, CharacterChanged
from rollbook.projections.freeform.phrases import (
    REFILL_PHRASES,
    format_label,
    format_sheet_changes,
)

_METER_TEXT = re.compile(r"([0-9]+)/([0-9]+)(.*)")
_IMMUNITY_HINTS = {
    "resist": "Types of damage, like fire, cold",
    "immune": "Types of damage, like poison",
    "vulnerable": "Types of damage, like radiant",
    CONDITION_IMMUNITY_KEY: "Conditions, like charmed, prone",
}
_REFILL_OPTIONS = (
    *(Option(f"/{key}", phrase.capitalize()) for key, phrase in REFILL_PHRASES.items()),
    Option("/recharge5", "On a d6 of 5 or 6"),
    Option("/recharge6", "On a d6 of 6"),
)
_SLOT_LEVELS, _SLOT_COUNTS, _UNFOLDED_SLOT_LEVELS = range(1, 10), range(1, 5), 3

_MAIN_TEXT_FIELDS = {
    "hit": ("To hit", "Like +5. Empty if it makes no attack"),
    "damage": ("Damage", "Like 1d8+3"),
    "heal": ("Healing", "Like 1d8+3"),
}
_FOLDED_TEXT_FIELDS = {
    "times": ("Attacks", "1, or 2 with Extra Attack"),
    "upcast": ("Each higher slot adds", "Like 1d6"),
    "upcast-times": ("Attacks that each higher slot adds", "Like 1"),
    "temp": ("Temporary points", "Like 1d4+4"),
    "save-damage": ("Damage of a hit that the save reduces", "Like 2d6[poison]"),
    "condition": ("Condition", "Like blessed"),
    "modify": ("It modifies", "Like ac=+5, or hit=+1d4, save=+1d4"),
    "resist": ("It resists", "Like slashing, piercing"),
    "rounds": ("For so many rounds", "Like 10"),
    "actions": ("Other actions that it makes", "Like bite, claw, claw"),
}
_FOLDED_CHOICE_FIELDS = {
    "on-save": ("A save leaves", {"": "Half", "none": "No damage"}),
    "on": ("The condition is on", {"": "The targets", "self": "The user"}),
    "until": (
        "Until",
        {
            "": "It is ended",
            "start:self": "The user's next turn starts",
            "end:self": "The user's next turn ends",
            "start:target": "The target's next turn starts",
            "end:target": "The target's next turn ends",
        },
    ),
    "concentration": ("Concentration", {"": "No", "yes": "Yes"}),
    "reaction": ("A reaction", {"": "No", "yes": "Yes"}),
    "halve": ("As a reaction, it halves a hit", {"": "No", "yes": "Yes"}),
}


def iter_sheet_questions(game: FreeformState, sheet: Sheet | None) -> Iterator[Question]:
    """Yield a question for each key that the game defines or `sheet` has, and one for others."""
    definition, current_traits = game.definition, _get_plain_traits(sheet) if sheet else {}
    hints = {kind.key: "The most, like 12" for kind in definition.meters}
    if definition.defence:
        hints[definition.defence] = "What an attack must reach, like 13"
        hints["hit"] = f"The roll to hit, like {definition.check.replace('@stat', '4')}"
    hints["damage"] = "Like 1d6+2"
    hints |= dict.fromkeys(definition.stats, "Like 40" if definition.under else "Like 2")
    if definition.initiative_stat:
        hints[definition.initiative_stat] = (
            "For initiative" if definition.under else "A modifier for initiative, like 2"
        )
    hints |= _IMMUNITY_HINTS if definition.damage_types else {}
    for key in {**hints, **current_traits}:
        question = build_trait_question(
            key, format_label(key), current_traits.get(key, ""), hint=hints.get(key, "")
        )
        yield replace(question, folded=key in _IMMUNITY_HINTS.keys() - current_traits.keys())
    known_sheets = (
        other for other in game.characters.values() if not other.npc or sheet is None or sheet.npc
    )
    used_keys = (key for other in known_sheets for key in _get_plain_traits(other))
    other_options = _build_options(
        key for key in dict.fromkeys(used_keys) if key not in hints | current_traits
    )
    hint = "3, or 8/8, or 1d8+2"
    yield Question(
        "traits", "More stats, meters and rolls", other_options, "pairs", "", True, hint=hint
    )


def iter_editing_actions(game: FreeformState, sheet: Sheet) -> Iterator[AvailableAction]:
    """Yield the buttons with which the GM, or the player of `sheet`, changes it."""

    def build_edit(label: str, *questions: Question) -> AvailableAction:
        values = {"name": sheet.name}
        return AvailableAction(sheets.set_traits, label, values, questions, section="The sheet")

    yield build_edit(
        "Add a resource",
        Question("traits", "Name", (), "text", optional=False, hint="Like ki, or rage"),
        Question("traits", "Uses", (), "number", optional=False, before="=", joins=True),
        Question("traits", "Refilled", _REFILL_OPTIONS, joins=True),
    )
    if game.definition.resources_restored_by:
        yield build_edit("Spell slots", *require_any_answer(_iter_slot_questions(sheet)))
    keys = [Option(f"{key}=", format_label(key)) for key in _get_plain_traits(sheet)]
    yield build_edit("Take off a stat", Question("traits", "Which", keys, undecided=True))
    yield from (replace(edit, section="Actions") for edit in _iter_action_edits(game, sheet))


def iter_approval_actions(game: FreeformState) -> Iterator[AvailableAction]:
    for character_id, proposal in game.proposals.items():
        if (sheet := game.characters.get(character_id)) is None:
            continue
        changes = "a change that no longer fits the sheet"
        with suppress(Refused):
            changes = format_sheet_changes(list_proposed_changes(game, sheet, proposal.traits))
        approval = AvailableAction(
            sheets.answer_proposal,
            "Approve",
            {"name": sheet.name},
            prompt=f"{sheet.name} asks for {changes}",
            answers=proposal.n,
        )
        yield approval
        yield replace(approval, label="Decline", values={"name": sheet.name, "decline": True})


def iter_revert_actions(
    game: FreeformState, event: CharacterChanged[Sheet]
) -> Iterator[AvailableAction]:
    """Yield the button that takes back the changes of `event`, and keeps all play since."""
    options = [
        Option(f"{change.key}={_get_reverted_text(change)}", format_sheet_changes([change]))
        for change in event.changes
        if change.key not in sheets.GM_TRAIT_KEYS
    ]
    if sheet := game.characters.get(event.sheet.id):
        chosen = [option.value for option in options]
        question = Question("traits", "Changes", options, "several", optional=False, chosen=chosen)
        yield AvailableAction(sheets.set_traits, "Take back", {"name": sheet.name}, [question])


def build_template_action(game: FreeformState) -> AvailableAction:
    options = [
        Option(f"template={key}", label := format_label(key), defaults={"Name": (label,)})
        for key in sorted(game.templates)
    ]
    questions = (
        Question("traits", "Template", options, undecided=True),
        Question("name", "Name"),
        Question("count", "How many", hint="One, or a numbered group"),
        Question("hidden", "Hidden until I reveal them"),
    )
    return AvailableAction(
        sheet_writing.add_character,
        "Add from a template",
        {"npc": True},
        questions,
        section="Characters",
    )


def _get_reverted_text(change: Change) -> str:
    """Return the old text or, if only a meter's maximum changed, one that keeps later damage."""
    old, new = (_METER_TEXT.fullmatch(text) for text in (change.old, change.new))
    if old and new and int(old[2]) - int(old[1]) == int(new[2]) - int(new[1]):
        return old[2] + old[3]
    return change.old


def _get_plain_traits(sheet: Sheet) -> dict[str, str]:
    traits = get_traits(sheet).items()
    return {key: text for key, text in traits if not key.startswith(ACTION_PREFIX)}


def _build_options(keys: Iterable[str]) -> list[Option]:
    return [Option(key, format_label(key)) for key in keys]


def _iter_slot_questions(sheet: Sheet) -> Iterator[Question]:
    for level in _SLOT_LEVELS:
        meter = sheet.meters.get(key := f"slot{level}")
        options = [
            Option("", str(count))
            if meter and meter.maximum == count
            else Option(f"{count}/{(meter and meter.refill) or 'night'}", str(count))
            for count in _SLOT_COUNTS
        ]
        if all(option.value for option in options):
            options.insert(0, Option("", str(meter.maximum) if meter else "None"))
        is_folded = level > _UNFOLDED_SLOT_LEVELS and f"slot{level - 1}" not in sheet.meters
        yield Question(
            "traits", f"Level {level}", options, before=f"{key}=", folded=is_folded, undecided=True
        )


def _iter_action_edits(game: FreeformState, sheet: Sheet) -> Iterator[AvailableAction]:
    name_question = Question("action", "Name", hint="A weapon, spell or feature")
    questions = (name_question, *_iter_action_questions(game, sheet, {}))
    yield AvailableAction(sheets.declare_action, "Add an action", {"name": sheet.name}, questions)
    for key, action in sheet.actions.items():
        yield AvailableAction(
            sheets.declare_action,
            f"Edit {format_label(key)}",
            {"name": sheet.name, "action": key},
            tuple(_iter_action_questions(game, sheet, dict(iter_action_fields(action)))),
        )
    keys = [Option(f"{ACTION_PREFIX}{key}=", format_label(key)) for key in sheet.actions]
    question = Question("traits", "Which", keys, "several", optional=False)
    yield AvailableAction(sheets.set_traits, "Remove an action", {"name": sheet.name}, [question])


def _iter_action_questions(
    game: FreeformState, sheet: Sheet, texts: dict[str, str]
) -> Iterator[Question]:
    """Yield a question for each field of an action, filled in from `texts`."""

    def build_text(field: str, label: str, hint: str, *, folded: bool = False) -> Question:
        question = Question("fields", label, None, "text", texts.get(field, ""), True, f"{field}=")
        return replace(question, hint=hint, folded=folded and field not in texts, alternative=True)

    def build_choice(
        field: str, label: str, labels: dict[str, str], *, folded: bool = False
    ) -> Question:
        value = texts.get(field, "")
        options = [Option(*item) for item in (labels | {value: labels.get(value, value)}).items()]
        return replace(build_text(field, label, "", folded=folded), kind="choice", options=options)

    definition = game.definition
    for field, (label, hint) in _MAIN_TEXT_FIELDS.items():
        yield build_text(field, label, hint)
        if field == "damage" and definition.damage_types and "[" not in texts.get(field, ""):
            types = _build_options(definition.damage_types)
            yield Question("type", "Type of damage", (Option("", "None"), *types))
    stats = definition.stats or [key for key in sheet.stats if key != definition.defence]
    yield build_choice("save", "Save", {"": "None"} | {key: format_label(key) for key in stats})
    yield replace(
        build_text("dc", "Save's number", "Like 15"),
        optional=False,
        when=("Save", (*stats, *filter(None, [texts.get("save")]))),
    )
    costs = {key: format_label(key) for key in sheet.meters if definition.is_resource(key)}
    yield build_choice("cost", "Cost", {"": "None"} | costs)
    for field, (label, hint) in _FOLDED_TEXT_FIELDS.items():
        yield build_text(field, label, hint, folded=True)
    for field, (label, labels) in _FOLDED_CHOICE_FIELDS.items():
        yield build_choice(field, label, labels, folded=True)
