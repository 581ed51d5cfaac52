"""`View`, the interface through which every projection reads a game, and its result types."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from rollbook.domain.core.roll import Rolled
from rollbook.domain.core.state import AnyGameState, Character
from rollbook.domain.step import Step
from rollbook.domain.system import GameSystem
from rollbook.projections.text import common_narration
from rollbook.projections.text.description import (
    DamageDealt,
    EventDescription,
    EventWording,
    Outcome,
)
from rollbook.projections.text.english import format_count
from rollbook.projections.text.narrator import BOOKKEEPING, Narrator, RuleCitation
from rollbook.projections.text.possessions import list_condition_tags
from rollbook.projections.text.provenance import ProvenanceNote, list_provenance_notes
from rollbook.projections.text.spans import Text
lazy from rollbook.projections.odds.game_odds import Odds


class Meter(Struct, frozen=True):
    """A gauge on a card that shows `value` out of `maximum`. `text` is the same value as text.

    Damage fills a `rising` meter (shock) and empties any other (Health). If the meter has `levels`,
    it is a track, and `value` is an index into `levels`.
    """

    label: str
    value: int
    maximum: int = field(name="most")
    text: str
    rising: bool = False
    levels: tuple[str, ...] = ()


class Card(Struct, frozen=True):
    """A summary of a character's current state.

    `vigour` is the remaining strength, from 1 (unhurt) to 0 (down), which a fight's charts plot.
    `tags` are short labels: conditions, `prone`, `+2d next round`.
    """

    id: int
    name: str
    status: str
    down: bool = False
    vigour: float = 1.0
    meters: tuple[Meter, ...] = ()
    tags: tuple[str, ...] = ()


class InitiativeSlot(Struct, frozen=True):
    """One entry in the initiative order. An example of `text` is `3x5, attacks Sentry`.

    `current` marks the turn in progress. If no slot has it, the first that is not `done` is next.
    """

    character_id: int = field(name="who")
    name: str
    text: str
    done: bool = False
    current: bool = False


class TurnStatus(Struct, frozen=True):
    """The current round and initiative order, and the input that play is waiting for.

    `awaited_ids` are the characters who must act, and `prompt` is the lines that tell the GM so.
    `pending` is the open choice, as JSON. `choices` are the `(label, command line)` pairs that
    would answer it, for the console's keys and the room's buttons.
    """

    round: int | None = None
    order: tuple[InitiativeSlot, ...] = ()
    awaited_ids: tuple[int, ...] = ()
    prompt: tuple[str, ...] = ()
    pending: dict[str, Any] | None = None
    choices: tuple[tuple[str, str], ...] = ()


class StepIn(NamedTuple):
    """An ally's attempt to intercept an attack that is aimed at `target_id`."""

    ally_id: int
    target_id: int
    attacker_id: int


class RecapNote(NamedTuple):
    """A recap's description of a game-specific event.

    `kind` is `price` for the cost of a failure, `amends` for making up for a failure, `effect` for
    the result of a success, or `stunt`. `player_text` is what the player wrote about it.
    """

    kind: Literal["price", "amends", "effect", "stunt"]
    clause: Text
    player_text: str = ""


class FightPart(Struct, frozen=True):
    """A round or an exchange of a fight. `number` is None if the game does not number them."""

    unit: Literal["round", "exchange"]
    number: int | None = None

    @property
    def heading(self) -> str:
        """The part's title, such as `Round 2` or `Exchange`."""
        word = self.unit.capitalize()
        return word if self.number is None else f"{word} {self.number}"


class FreeDieChoice(NamedTuple):
    """The `face` that was chosen for the free die of the roll with event number `roll_n`."""

    roll_n: int
    face: int


type ChartMeasure = Literal["Strength left", "Damage taken", "Damage rolled"]


def format_damage(amount: int, unit: str) -> str:
    """Format an amount of damage. Only the unit `wound` has a plural: `2 wounds`, but `2 shock`."""
    return format_count(amount, unit, "" if unit == "wound" else unit)


class View[C: Character, G: AnyGameState]:
    """The presentation of one game. Each `projections/<game>` package has an instance, `VIEW`.

    The default implementations suit a game with no rules. All text is plain, and the renderer must
    escape it.
    """

    narrator: Narrator = common_narration.NARRATOR
    is_imported = False
    """Whether the steps are imported history, which is incomplete and not in event order."""

    def __init__(self, system: GameSystem[C, G]) -> None:
        self.system = system

    @property
    def odds(self) -> Odds[G]:
        """The game's odds. Overrides import them lazily, because icepool is slow to import."""
        return Odds()

    def group_pool_faces(self, roll: Rolled) -> Sequence[Sequence[int]] | None:
        """Return the faces of `roll`, with one group per set or unmatched die.

        Return None if `roll` is not a pool.
        """
        return None

    def has_free_die(self, roll: Rolled) -> bool:
        """Return whether `roll` has a free die: one whose face is chosen after the roll."""
        return False

    def find_free_die_choice(self, step: Step) -> FreeDieChoice | None:
        """Return the face that the event of `step` chooses for a free die, if it chooses one."""
        return None

    def list_used_faces(self, step: Step) -> tuple[int, ...] | None:
        """Return the faces of a pool that decided the outcome at `step`, or None if not a pool."""
        return None

    def build_card(self, game: G, sheet: C) -> Card:
        status = "dead" if sheet.dead else "ok"
        vigour = 0 if sheet.dead else 1
        return Card(
            sheet.id, sheet.name, status, sheet.dead, vigour, tags=list_condition_tags(sheet)
        )

    def build_health_card(self, game: G, sheet: C) -> Card:
        """Return the card of `sheet` without its condition tags, which are slow to format."""
        return self.build_card(game, replace(sheet, conditions=()))

    def get_card_cache_key(self, game: G, sheet: C) -> object:
        """Return everything that the card of `sheet` depends on.

        The room reuses the card until this key changes.
        """
        return game

    def find_stale_card_ids(self, before: G, after: G) -> Collection[int] | None:
        """Return the ids of the characters whose cards may differ between two states of a fight.

        Return None if any card may differ.
        """
        return None

    def has_hit_points(self, game: G) -> bool:
        """Return whether anything is known of the damage that the characters have taken."""
        return True

    def get_chart_measure(self, final_game: G) -> ChartMeasure:
        """Return what to plot for the fight that ends in `final_game`."""
        return "Strength left"

    def get_damage_total(self, sheet: C, measure: ChartMeasure) -> int:
        """Return the value for `sheet` of a `measure` other than strength."""
        return 0

    def build_sheet_json(self, game: G, sheet: C) -> dict[str, Any]:
        """Return the game-specific keys of `show NAME --json`. The caller adds the common keys."""
        return {}

    def list_sheet_details(self, game: G, sheet: C) -> Sequence[tuple[str, str]]:
        """Return the `(label, text)` rows that `show NAME` prints below the card."""
        return ()

    def summarize_character(self, game: G, sheet: C) -> str:
        """Return a few words about `sheet` that help a player to choose a character."""
        return ""

    def list_ongoing_effects(self, game: G, sheet: C) -> Sequence[str]:
        """Return the effects on `sheet` that continue into the next session, for the recap."""
        return () if sheet.dead else list_condition_tags(sheet)

    def list_impairments(self, game: G, sheet: C) -> Sequence[str]:
        """Return adjectives for the state in which a hit has left `sheet`, such as `prone`."""
        return ()

    def build_turn_status(self, game: G) -> TurnStatus:
        return TurnStatus()

    def iter_initiative_orders(self, games: Iterable[G]) -> Iterable[tuple[InitiativeSlot, ...]]:
        """Yield `build_turn_status(game).order` for each of the consecutive states in `games`."""
        return (() for _ in games)

    def describe_event(self, step: Step) -> EventDescription:
        target_ids = tuple(self.list_target_ids(step))
        return self.narrator.get_entry(step.event).build_description(step, target_ids)

    def build_wording(self, step: Step) -> EventWording:
        """Return the words of `describe_event`, without computing its facts."""
        return self.narrator.get_entry(step.event).build_wording(step)

    def is_bookkeeping(self, step: Step) -> bool:
        """Return whether the description of the event is empty, without building it."""
        return self.narrator.get_entry(step.event).get_wording(step, step.event) is BOOKKEEPING

    def list_provenance_notes(self, step: Step) -> list[ProvenanceNote]:
        return list_provenance_notes(step)

    def find_fight_part(self, step: Step) -> FightPart | None:
        """Return the round or exchange that the event of `step` begins, if it begins one."""
        return None

    def list_target_ids(self, step: Step) -> Collection[int]:
        """Return the ids of the characters that the event targets, for `log --against`."""
        damage = self.find_damage(step)
        return (damage.target_id,) if damage else ()

    def find_step_in(self, step: Step) -> StepIn | None:
        """Return who steps in for whom, if the event of `step` records that."""
        return None

    def find_recap_note(self, step: Step) -> RecapNote | None:
        """Return the recap's note, if any, on an event other than an attempt, damage or healing."""
        return None

    def apply_amendments(self, steps: Iterable[Step]) -> Iterable[Step]:
        """Return `steps` with each amendment applied to the copies of its original text.

        Those copies may be in other events or in the state.
        """
        return steps

    def list_rule_citations(self, step: Step) -> Sequence[RuleCitation]:
        """Return the rules that produced the event of `step`."""
        return self.narrator.get_entry(step.event).list_citations(step)

    def find_outcome(self, step: Step) -> Outcome | None:
        """Return the outcome of the attempt, such as an attack, that the event decides, if any."""
        get_outcome = self.narrator.get_entry(step.event).get_outcome
        return get_outcome(step, step.event) if get_outcome else None

    def find_damage(self, step: Step) -> DamageDealt | None:
        """Return the damage that the event of `step` deals, if any."""
        get_damage = self.narrator.get_entry(step.event).get_damage
        return get_damage(step, step.event) if get_damage else None

    def find_prevented_damage(self, step: Step) -> DamageDealt | None:
        """Return the part of its cause's damage that the event takes back, as a reaction does."""
        return None


AnyView = View[Any, Any]
