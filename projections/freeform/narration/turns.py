"""The descriptions of initiative, rounds and turns."""

from rollbook.domain.freeform.turns.initiative import InitiativeSet
from rollbook.domain.freeform.turns.order import (
    Moved,
    OrderCleared,
    OrderLeft,
    RoundBegan,
    TurnBegan,
    TurnLost,
)
from rollbook.domain.step import Step
from rollbook.projections.text.narrator import (
    BOOKKEEPING,
    NO_RULE_APPLIED,
    Narrator,
    NoCitation,
    Wording,
    cite_ruling,
)
from rollbook.projections.text.spans import (
    join_phrases,
)

NARRATOR = Narrator()

_TURN_ORDER_RULE = cite_ruling(
    "Turns go in order of initiative. In a tie, whoever had the score first goes first."
)


@NARRATOR.register(cites=_TURN_ORDER_RULE)
def _describe_initiative_set(step: Step, event: InitiativeSet) -> Wording:
    """Describe a new initiative score, unless the preceding roll has already shown that score."""
    if event.cause == event.roll == event.n - 1 and event.score.is_integer():
        return BOOKKEEPING
    return t"{event.character_id:name} has initiative {event.score}"


@NARRATOR.register(cites=_TURN_ORDER_RULE)
def _describe_round_began(step: Step, event: RoundBegan) -> Wording:
    if event.number > 1 and not (
        step.command_event and step.command_event.command.type == "initiative"
    ):
        return t"Round {event.number} begins"
    order = (t"{slot.character_id:name} ({slot.score})" for slot in step.after.game.turns.order)
    return t"Round {event.number} begins: {join_phrases(order)}"


@NARRATOR.register(cites=_TURN_ORDER_RULE)
def _describe_turn_began(step: Step, event: TurnBegan) -> Wording:
    return t"{event.character_id:name}'s turn"


@NARRATOR.register(cites=NO_RULE_APPLIED)
def _describe_moved(step: Step, event: Moved) -> Wording:
    order = step.after.game.turns.order
    position = t"after {order[event.index - 1].character_id:name}" if event.index else t"first"
    verb = t"delays, to act" if event.delayed else t"now acts"
    return t"{event.character_id:name} {verb} {position}"


@NARRATOR.register(cites=NoCitation("Only characters in a fight are in its turn order."))
def _describe_order_changed(step: Step, event: OrderLeft | OrderCleared) -> Wording:
    return BOOKKEEPING


@NARRATOR.register(cites=cite_ruling("A surprised character loses a turn, and cannot react."))
def _describe_turn_lost(step: Step, event: TurnLost) -> Wording:
    return t"{event.character_id:name} loses the turn to surprise"
