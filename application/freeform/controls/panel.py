"""A freeform campaign's buttons in the room."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from rollbook.application.commands.forms import (
    INTENT_QUESTION,
    AvailableAction,
    Option,
    Question,
    build_name_options,
    build_target_question,
    list_living_characters,
)
from rollbook.application.commands.users import User
from rollbook.application.freeform import conditions, health, rolls, turns
from rollbook.application.freeform.controls import sheet_forms
from rollbook.application.freeform.controls.action_buttons import (
    CRITICAL_QUESTION,
    iter_npc_prompts,
    iter_sheet_actions,
)
from rollbook.domain.core.names import format_list
from rollbook.domain.core.roll import Rolled
from rollbook.domain.freeform.definition import Definition
from rollbook.domain.freeform.rolls.outcomes import CheckDice
from rollbook.domain.freeform.rolls.weapons import (
    get_hit_key,
    get_own_damage_key,
    is_damage_stat,
    is_test_roll,
)
from rollbook.domain.freeform.sheets.traits import TEMPORARY_KEY
from rollbook.domain.freeform.state import FreeformState, Sheet
from rollbook.domain.freeform.turns.order import list_yet_to_act
from rollbook.projections.freeform.phrases import format_label

_AMOUNT_HINT = "A number or dice, like 7 or 2d6"
_HIT_LABEL, _DAMAGE_LABEL = "To hit", "Damage"
_MAX_SUGGESTED_AMOUNTS = 6
_EDGE_OPTIONS = {
    (20, False): (Option("adv", "Advantage"), Option("dis", "Disadvantage")),
    (100, True): (Option("bonus", "Bonus die"), Option("penalty", "Penalty die")),
}
"""The advantage options, keyed by the sides of the game's die and whether it is rolled under."""


def iter_character_actions(
    game: FreeformState, user: User, sheet: Sheet
) -> Iterator[AvailableAction]:
    yield from _iter_roll_buttons(game, user, sheet)
    if sheet.id == game.turns.current and not user.seat.is_gm:
        yield from _iter_turn_actions(game, "End my turn", f"It is {sheet.name}'s turn")


def _iter_roll_buttons(game: FreeformState, user: User, sheet: Sheet) -> Iterator[AvailableAction]:
    if sheet.table_dice and not user.seat.is_gm:
        return
    if sheet.id in game.list_awaiting_initiative() and not user.seat.is_gm:
        values: dict[str, str | bool] = {"only": True, "scores": sheet.name}
        yield AvailableAction(
            turns.roll_initiative, "Roll initiative", values, prompt=f"{sheet.name} is in a fight"
        )
    yield from iter_sheet_actions(game, user, sheet)
    definition = game.definition
    tests, amounts = _classify_named_rolls(definition, sheet)
    stats = _build_key_options(key for key in sheet.stats if key != definition.defence)
    if not sheet.down and (targets := _list_targets(game, sheet)):
        hit_options, damage_options = _list_weapon_options(sheet, tests, amounts, stats)
        questions = (
            _build_attack_target_question(game, sheet, targets),
            *_iter_roll_questions("hit", _HIT_LABEL, hit_options),
            *_iter_edge_questions(definition, "hit"),
            *_iter_roll_questions("damage", _DAMAGE_LABEL, damage_options),
            *_iter_extra_damage_questions(amounts),
            Question("times", "Attacks on each target", hint="1", folded=True),
            CRITICAL_QUESTION,
            Question("against", "Against", hint="A stat of the target, or a number", folded=True),
            Question("under", "Hit on this or less", hint="A stat, or a number", folded=True),
            *_iter_meter_questions(game, targets, folded=True),
            replace(INTENT_QUESTION, folded=True),
        )
        yield AvailableAction(rolls.make_attack, "Attack", {"name": sheet.name}, questions)
    meters = _build_key_options(sheet.meters if definition.under else ())
    judged_rolls = [
        *(stat for stat in stats if not is_damage_stat(sheet, stat.value)),
        *meters,
        *tests,
    ]
    if checks := [*judged_rolls, *amounts]:
        threshold_question = Question(
            "under" if definition.under else "target", "Number to reach", None, "number"
        )
        check_questions = (
            Question("notation", "Roll", checks, undecided=not judged_rolls),
            *_iter_edge_questions(definition, "notation"),
            threshold_question,
            INTENT_QUESTION,
            Question("times", "Times", hint="1", folded=True),
            Question(
                "target" if definition.under else "under",
                "Or at least" if definition.under else "Or at most",
                None,
                "number",
                folded=True,
            ),
            Question("against", "Against another's stat", hint="Like Ogre:perception", folded=True),
            Question("versus", "Against another's roll", hint="Like Ogre:str", folded=True),
        )
        yield AvailableAction(rolls.roll_dice, "Check", {"by": sheet.name}, check_questions)


def iter_gm_actions(game: FreeformState) -> Iterator[AvailableAction]:
    yield from sheet_forms.iter_approval_actions(game)
    yield from iter_npc_prompts(game)
    if game.turns.round:
        current_sheet = game.characters.get(game.turns.current or 0)
        yield from _iter_turn_actions(
            game, "Next turn", f"It is {current_sheet.name}'s turn" if current_sheet else ""
        )
        yield from (
            replace(available, section="Turn order") for available in _iter_order_actions(game)
        )
    if game.fight and (game.list_awaiting_initiative() or not game.turns.round):
        yield from _iter_initiative_actions(game)
    yield from _iter_meter_actions(game)
    yield _build_effect_action(game)
    yield sheet_forms.build_template_action(game)


def _iter_order_actions(game: FreeformState) -> Iterator[AvailableAction]:
    options = build_name_options(game.characters[slot.character_id] for slot in game.turns.order)
    mover = Question("name", "Who", options, undecided=True)
    for label, key in (("Move earlier", "before"), ("Move later", "after")):
        position = Question(key, f"Acts {key}", options, undecided=True)
        yield AvailableAction(turns.reorder_turn, label, questions=(mover, position))
    yield AvailableAction(turns.roll_initiative, "Roll initiative again", {"again": True})


def _iter_meter_questions(
    game: FreeformState, sheets: Iterable[Sheet], *extra_options: Option, folded: bool = False
) -> Iterator[Question]:
    """Yield a choice of meter if `sheets` have several, folded if all but one are resources."""
    keys = dict.fromkeys(key for sheet in sheets for key in sheet.meters)
    options = [*_build_key_options(keys), *extra_options]
    if len(options) > 1:
        folded = folded or sum(not game.definition.is_resource(key) for key in keys) == 1
        yield Question("meter", "Meter", (Option("", "The usual"), *options), folded=folded)


def _build_effect_action(game: FreeformState) -> AvailableAction:
    sheets = list_living_characters(game)
    turn_edges = [
        Option(f"{edge}:{sheet.name}", f"The {edge} of {sheet.name}'s next turn")
        for sheet in sheets
        if game.is_in_fight(sheet.id)
        for edge in ("start", "end")
    ]
    questions = (
        Question("name", "Who"),
        Question("text", "They are now", hint="Like blessed"),
        Question("modify", "It modifies", hint="Like ac=+2, or attacked=adv"),
        Question("resist", "It resists", hint="Like fire, cold"),
        Question("by", "By", (Option("", "Nobody"), *build_name_options(sheets))),
        Question("concentration", "While they concentrate"),
        Question("until", "Until", (Option("", "It is ended"), *turn_edges), folded=not turn_edges),
        Question("rounds", "For so many rounds", folded=True),
    )
    return AvailableAction(
        conditions.add_condition, "Add an effect", {}, questions, section="Story"
    )


def _iter_meter_actions(game: FreeformState) -> Iterator[AvailableAction]:
    definition, living = game.definition, list_living_characters(game)
    patients = [sheet for sheet in living if sheet.meters]
    unlisted_names = [sheet.name for sheet in living if not sheet.meters]
    hint = f"With no meter: {format_list(unlisted_names)}" if unlisted_names else ""
    shared_questions = [
        Question(
            "amount",
            "Amount",
            _build_amount_options(game),
            "text",
            optional=False,
            hint=_AMOUNT_HINT,
        ),
        Question(
            "by",
            "By",
            (Option("", "Nobody"), *build_name_options(list_living_characters(game))),
            folded=True,
        ),
        Question("half", "Only half", folded=True),
    ]
    target_options = build_name_options(sheet for sheet in patients if not sheet.is_downed_npc)
    target_questions = [Question("name", "Who", target_options, undecided=True)]
    if len(target_options) > 1:
        target_questions.append(
            Question("name", "And also", target_options, "several", "", True, ",", joins=True)
        )
    types = _build_key_options(definition.damage_types)
    type_questions = [Question("type", "Type", (Option("", "None"), *types))] if types else []
    save_outcomes = (Option("", "Half"), Option("none", "No damage"))
    save_questions = (
        Question("save", "Save for half", (), "text", hint="A stat, like dex", folded=True),
        Question("dc", "Save's number", (), "number", hint="Needed for a save", folded=True),
        Question("on-save", "A save leaves", save_outcomes, folded=True),
    )
    yield AvailableAction(
        health.hurt_characters,
        "Hurt",
        questions=(
            *target_questions,
            *shared_questions,
            *type_questions,
            *_iter_meter_questions(game, patients),
            *save_questions,
            INTENT_QUESTION,
        ),
        hint=hint,
    )
    patient = Question("name", "Who", build_name_options(patients), undecided=True)
    temporary = [Option(TEMPORARY_KEY, "Temporary points")] if definition.temporary_points else []
    meter_questions = _iter_meter_questions(game, patients, *temporary)
    yield AvailableAction(
        health.heal_characters,
        "Heal",
        questions=(patient, *shared_questions, *meter_questions, INTENT_QUESTION),
    )


def iter_roll_actions(game: FreeformState, roll: Rolled) -> Iterator[AvailableAction]:
    """Yield the GM's actions that apply the total of `roll` as damage or healing."""
    for available in _iter_meter_actions(game):
        questions = [
            question for question in available.questions if question.key not in ("amount", "by")
        ]
        label = f"{available.label} by this {roll.total}"
        yield replace(available, label=label, values={"from": str(roll.n)}, questions=questions)


def _iter_initiative_actions(game: FreeformState) -> Iterator[AvailableAction]:
    """Yield the initiative actions. A typed score is required only for those with physical dice."""
    pending_sheets = [
        game.characters[character_id] for character_id in game.list_awaiting_initiative()
    ]
    prompt = "Not everyone has a turn yet"
    if not any(sheet.table_dice for sheet in pending_sheets):
        yield AvailableAction(turns.roll_initiative, "Roll initiative", prompt=prompt)
    scores = [
        Question(
            "scores",
            sheet.name,
            (),
            "text",
            optional=not sheet.table_dice,
            before=f"{sheet.name}=",
            hint="Their total",
        )
        for sheet in pending_sheets
    ]
    if scores:
        hint = "The rest are rolled"
        options = build_name_options(pending_sheets)
        scores.append(Question("only", "Only these, with no new round", folded=True))
        if game.definition.surprise:
            scores.append(Question("surprised", "Surprised", options, "several"))
        yield AvailableAction(
            turns.roll_initiative, "Type initiative", {}, scores, prompt, hint=hint
        )


def _iter_turn_actions(game: FreeformState, label: str, prompt: str) -> Iterator[AvailableAction]:
    turn_state = game.turns
    yield AvailableAction(turns.advance_turn, label, prompt=prompt, answers=turn_state.since)
    yet_to_act_options = build_name_options(
        game.characters[character_id] for character_id in list_yet_to_act(game)
    )
    questions = [Question("after", "Act after", yet_to_act_options)]
    yield AvailableAction(turns.delay_turn, "Delay", questions=questions, answers=turn_state.since)


def _list_targets(game: FreeformState, sheet: Sheet) -> list[Sheet]:
    """Return the targets for `sheet`.

    NPCs who are down are omitted, so that no form keeps one selected.
    """
    others = (
        other for other in list_living_characters(game) if other.meters and other is not sheet
    )
    return sorted(
        (other for other in others if not other.is_downed_npc), key=lambda other: other.down
    )


def _build_attack_target_question(
    game: FreeformState, sheet: Sheet, targets: Sequence[Sheet]
) -> Question:
    """Build the choice of target, with no default if that target lacks the game's defence."""
    question, defence = (
        build_target_question("targets", game, sheet, targets),
        game.definition.defence,
    )
    undefended_names = {other.name for other in targets if defence and not other.has_key(defence)}
    if question.options and question.options[0].value in undefended_names:
        return replace(question, undecided=True)
    return question


def _list_weapon_options(
    sheet: Sheet, tests: Sequence[Option], amounts: Sequence[Option], stats: Sequence[Option]
) -> tuple[list[Option], list[Option]]:
    """Return the options to hit and for damage, each with its default first.

    If any weapon has its own roll to hit, each weapon presets the roll that goes with it.
    """
    hit_stats = [stat for stat in stats if "hit" in stat.value.split("-")]
    hits = _sort_default_first([*hit_stats, *tests], "hit")
    flat_amounts = [stat for stat in stats if is_damage_stat(sheet, stat.value)]
    damages = _sort_default_first([*amounts, *flat_amounts], "damage")
    weapon_keys = {hit.value: get_own_damage_key(sheet, hit.value) for hit in hits}
    if all(weapon_keys.values()):  # No roll serves the other weapons, so any stat may.
        hits += [stat for stat in stats if stat not in (*hit_stats, *flat_amounts)]
    if not (damages and any(weapon_keys.values())):
        return hits, damages
    shared_keys = [hit.value for hit in hits if not weapon_keys.get(hit.value)]

    def get_hit_answer(damage: Option) -> tuple[str, ...]:
        hit_key = get_hit_key(sheet, damage.value)
        return (hit_key,) if hit_key else tuple(shared_keys[:1])

    hits.sort(key=lambda hit: hit.value not in get_hit_answer(damages[0]))
    return (
        [
            replace(hit, presets={_DAMAGE_LABEL: (key,)})
            if (key := weapon_keys.get(hit.value))
            else hit
            for hit in hits
        ],
        [replace(damage, presets={_HIT_LABEL: get_hit_answer(damage)}) for damage in damages],
    )


def _sort_default_first(options: Sequence[Option], key: str) -> list[Option]:
    """Return `options` with the default first.

    The default is the option named `key`, or else the first option with `key` as a word of its
    name.
    """
    return sorted(
        options, key=lambda option: (option.value != key, key not in option.value.split("-"))
    )


def _iter_roll_questions(key: str, label: str, options: Sequence[Option]) -> Iterator[Question]:
    """Yield a choice among `options`, and a field for a modifier.

    If `options` is empty, yield only a text field.
    """
    if not options:
        yield Question(key, label, (), "text", optional=False, hint="Dice, like 1d8+2")
        return
    yield Question(key, label, options, folded=len(options) == 1)
    modifier_question = Question(key, f"{label}: add", (), "text", before="+", joins=True)
    yield replace(modifier_question, hint="Like 1d4 or 2", folded=True)


def _build_amount_options(game: FreeformState) -> list[Option]:
    """Return the amount rolls, such as spells, of those who are not down, for the GM to roll."""
    return [
        Option(
            _substitute_stats(sheet, sheet.rolls[option.value]),
            f"{sheet.name}: {option.label}",
            {"By": (sheet.name,)},
        )
        for sheet in list_living_characters(game)
        if not sheet.down
        for option in _classify_named_rolls(game.definition, sheet)[1]
        if option.value != "damage"
    ][:_MAX_SUGGESTED_AMOUNTS]


def _substitute_stats(sheet: Sheet, formula: str) -> str:
    """Replace the stats in `formula` with their values: `1d6+@str` becomes `1d6+3`."""
    substituted = re.sub(
        r"@([\w-]+)", lambda match: str(sheet.stats.get(match[1], match[0])), formula
    )
    return substituted.replace("+-", "-")


def _classify_named_rolls(
    definition: Definition, sheet: Sheet
) -> tuple[list[Option], list[Option]]:
    """Classify the named rolls of `sheet` by their dice, and return `(tests, amounts)`."""
    tests: list[Option] = []
    amounts: list[Option] = []
    for key, formula in sheet.rolls.items():
        category = tests if is_test_roll(definition, sheet, key) else amounts
        category.append(Option(key, f"{format_label(key)} {_substitute_stats(sheet, formula)}"))
    return tests, amounts


def _iter_edge_questions(definition: Definition, key: str) -> Iterator[Question]:
    game_dice = CheckDice.from_definition(definition)
    if edges := game_dice and _EDGE_OPTIONS.get((game_dice.sides, definition.under)):
        yield Question(key, "Edge", (Option("", "None"), *edges), before=" ", joins=True)


def _iter_extra_damage_questions(amounts: Sequence[Option]) -> Iterator[Question]:
    if len(amounts) > 1:
        extras = [option for option in amounts if option.value != "damage"]
        yield Question("damage", "Add to the damage", extras, "several", "", True, "+", joins=True)


def _build_key_options(keys: Iterable[str]) -> list[Option]:
    return [Option(key, format_label(key)) for key in keys]
