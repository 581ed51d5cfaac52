"""Every event has a sentence, and either cites a rule or says why it cites none."""

import shutil

import pytest

from rollbook.application.games import load_game_definition
from rollbook.domain.core.event import CommandRecorded, Event, Withheld
from rollbook.domain.decide import COMMON_EVENTS
from rollbook.domain.step import Step
from rollbook.domain.system_registry import SYSTEM_NAMES, load_system
from rollbook.ledger.location import Location, open_record
from rollbook.projections.text.narrator import Narrator, NoCitation, RuleCitation, cite_rulebook
from tests.support.terminal import ROOT

BOOKKEEPING = {
    *("sets-found", "sets-assigned", "choice-awaited", "knockout-counted", "regrouped"),
    *("condition-counted", "padding", "initiative-set", "order-left", "order-cleared"),
}
"""The only types of event whose sentence may be empty."""


class Sneezed(Event, frozen=True, tag="sneezed"):
    pass


class SneezedTwice(Sneezed, frozen=True, tag="sneezed-twice"):
    pass


def describe_sneezed(step, event: Sneezed):
    return t"Someone sneezes"


def build_step(event):
    state = load_system("freeform").build_initial_state()
    return Step(event, None, state, state)


@pytest.mark.parametrize("game", SYSTEM_NAMES)
def test_every_type_of_event_that_a_ledger_can_hold_is_registered_with_its_narrator(game):
    types = {CommandRecorded, Withheld, *COMMON_EVENTS, *load_system(game).events}
    assert set(load_game_definition(game).view.narrator.entries) == types


@pytest.mark.parametrize("game", SYSTEM_NAMES)
def test_every_event_of_a_whole_campaign_has_a_sentence_and_a_rule_or_a_reason(game, tmp_path):
    """Citations can depend on an event's fields, so use a ledger that holds every event type."""
    path = shutil.copyfile(ROOT / f"tests/frozen/format-1/{game}.rollbook", tmp_path / "copy")
    view = load_game_definition(game).view
    with open_record(Location(str(path))) as ledger:
        for step in ledger.iter_steps(1, ledger.get_head()):
            entry, description = view.narrator.get_entry(step.event), view.describe_event(step)
            assert description.text or step.event.type in BOOKKEEPING, step.event
            assert view.is_bookkeeping(step) == (not description.text), step.event
            assert list(entry.list_rules(step)), step.event
            assert all(citation.text.endswith(".") for citation in entry.list_citations(step))


def test_a_sentence_cannot_be_registered_without_saying_what_it_cites():
    with pytest.raises(TypeError, match="cites"):
        Narrator().register()
    with pytest.raises(ValueError, match="Cite a rule"):
        Narrator().register(cites=())


def test_a_new_type_does_not_inherit_the_entry_of_its_base():
    narrator = Narrator()
    narrator.register(cites=cite_rulebook("Dust makes one sneeze."))(describe_sneezed)
    with pytest.raises(NotImplementedError, match="sneezed-twice"):
        narrator.get_entry(SneezedTwice())


def test_a_game_replaces_a_common_entry_for_itself_alone():
    common = Narrator()
    common.register(cites=NoCitation("Anyone may sneeze."))(describe_sneezed)
    game = Narrator(common)
    game.register(cites=cite_rulebook("Dust makes one sneeze."))(describe_sneezed)
    step = build_step(Sneezed())
    assert common.get_entry(step.event).list_citations(step) == []
    assert game.get_entry(step.event).list_citations(step) == [
        RuleCitation("rulebook", "Dust makes one sneeze.")
    ]
