"""Replays of seeded play in each game, compared with a simple reference implementation."""

from collections import defaultdict
from itertools import pairwise

import pytest

from rollbook.application.games import get_view
from rollbook.application.queries.replay import build_fight_timeline
from rollbook.ledger.location import Location, create_ledger
from rollbook.ledger.lookups.spans import get_fight_span
from rollbook.projections.board import build_sheet_json
from rollbook.projections.replay.analysis.parties import find_parties
from rollbook.projections.replay.text import build_timeline_json
from tests.projections.replay.skirmishes import Skirmishes
from tests.simulation.simulation import GROUPS
from tests.simulation.story import Storyteller

EVENT_COUNT = 1_200
SKIRMISH_COUNT = 30
TOLERANCE = 1e-6


@pytest.fixture(scope="module", params=list(GROUPS))
def campaign(request, tmp_path_factory):
    """Yield a game's view, and the timeline of each fight in a seeded campaign."""
    group = GROUPS[request.param](3)
    storyteller = Storyteller(group, 3)

    def play_campaign(draft):
        while draft.get_head() < EVENT_COUNT:
            group.play_next_command(draft)
            if group.random.random() < 0.1:
                storyteller.play(draft)

    path = tmp_path_factory.mktemp("seeded") / "campaign.rollbook"
    with create_ledger(
        Location(str(path)), "Seeded", request.param, environment=group.environment
    ) as record:
        record.write(play_campaign)
        numbers = range(1, record.state.game.fights + 1)
        yield get_view(record), [build_fight_timeline(record, n, gm=True) for n in numbers]


def list_strengths_by_step(record, view, number):
    """Return `(step, strengths)` for each step of fight `number` before its end.

    `strengths` maps each side to the strength of each of its members.
    """
    side_by_character, entries = {}, []
    for step in record.iter_steps(*get_fight_span(record, number)):
        game = step.after.game
        if not game.fight:
            continue
        if step.command_event.command.type == "fight-end":
            break
        side_by_character |= game.fight.sides
        strengths = defaultdict(list)
        for character_id, side in side_by_character.items():
            is_in_fight = character_id in game.fight.sides
            vigour = (
                view.build_card(game, game.characters[character_id]).vigour if is_in_fight else 0
            )
            strengths[side].append(max(0, vigour))  # Health can fall past the end of the scale.
        entries.append((step, strengths))
    return entries


def compute_leads(strengths, side):
    """Return the lead of `side` over each rival side,
    as `(difference of means, difference of sums)`.
    """
    own_strengths = strengths.get(side, [0])
    rivals = (rival_strengths for rival, rival_strengths in strengths.items() if rival != side)
    return [
        (
            sum(own_strengths) / len(own_strengths) - sum(rival_strengths) / len(rival_strengths),
            sum(own_strengths) - sum(rival_strengths),
        )
        for rival_strengths in rivals
    ]


def is_ahead(strengths, side):
    return all(min(lead) > TOLERANCE for lead in compute_leads(strengths, side))


def is_in_doubt(strengths, side):
    own = strengths.get(side, [1])
    return sum(own) / len(own) < 0.8 + TOLERANCE and not is_ahead(strengths, side)


def find_overturned_events(record):
    """Return the numbers of the events that a ruling overturned, and of all that they caused."""
    events = list(record.iter_events(1, record.get_head()))
    overturned_ns = {event.event for event in events if event.type == "ruled"}
    for event in events:
        if event.cause in overturned_ns:
            overturned_ns.add(event.n)
    return overturned_ns


def find_expected_turning_point(view, steps, overturned_ns):
    """Return `(n, side, is_comeback)` for the event at which the winner took the lead for good.

    Return `None` if the fight has no turning point.
    """
    game = steps[-1][0].after.game
    sides = game.fight.sides.items()
    standing_sides = {
        side
        for character_id, side in sides
        if not view.system.is_down(game.characters[character_id])
    }
    if len(standing_sides) != 1:
        return None
    (side,) = standing_sides
    trailing_indexes = [
        index for index, (_, strengths) in enumerate(steps) if not is_ahead(strengths, side)
    ]
    if not trailing_indexes or trailing_indexes[-1] == len(steps) - 1:
        return None
    before = [strengths for _, strengths in steps[: trailing_indexes[-1] + 1] if side in strengths]
    turning_event = steps[trailing_indexes[-1] + 1][0].event
    if turning_event.type in ("fight-left", "fight-joined"):
        return None
    for (_, previous), (step, current) in pairwise(steps):
        is_an_early_attempt = view.find_outcome(step) and step.event.n < turning_event.n
        if step.event.n in overturned_ns and (previous != current or is_an_early_attempt):
            return None
    if not any(is_in_doubt(strengths, side) for strengths in before):
        return None
    leads = (lead for strengths in before for lead in compute_leads(strengths, side))
    return (
        turning_event.n,
        side,
        any(mean < TOLERANCE - 0.2 and total < -TOLERANCE for mean, total in leads),
    )


@pytest.mark.parametrize("game", GROUPS)
def test_the_turning_point_matches_the_reference_implementation(tmp_path, game):
    group, path = GROUPS[game](5), tmp_path / "campaign.rollbook"
    with create_ledger(
        Location(str(path)), "Seeded", game, environment=group.environment
    ) as record:
        view = get_view(record)

        def play_skirmishes(draft):
            draft.execute(draft.build_start_session())
            skirmishes = Skirmishes(game, group.random, draft, view.system.is_down)
            for _ in range(SKIRMISH_COUNT):
                skirmishes.play_fight()

        record.write(play_skirmishes)
        overturned_ns, comeback_values = find_overturned_events(record), set()
        for number in range(1, SKIRMISH_COUNT + 1):
            turning = build_fight_timeline(record, number, gm=False).turning_point
            actual = turning and (turning.frame.n, turning.side.number, turning.is_comeback)
            assert actual == find_expected_turning_point(
                view, list_strengths_by_step(record, view, number), overturned_ns
            ), number
            comeback_values.add(turning and turning.is_comeback)
    assert comeback_values == {None, False, True}


def test_incrementally_updated_frames_equal_freshly_computed_ones(campaign):
    view, fights = campaign
    for fight in fights:
        games = [frame.step.after.game for frame in fight.frames]
        assert list(view.iter_initiative_orders(games)) == [
            view.build_turn_status(game).order for game in games
        ]
        sheets = {}
        documents = build_timeline_json(view, fight, include_struck=True)["frames"]
        for frame, game, document in zip(fight.frames, games, documents, strict=True):
            characters = {
                character_id: game.characters[character_id]
                for character_id in frame.side_by_character
                if character_id in game.characters
            }
            assert frame.cards == {
                character_id: view.build_card(game, sheet)
                for character_id, sheet in characters.items()
            }
            sheets |= {sheet["id"]: sheet for sheet in document["changed"]}
            assert all(
                sheets[character_id] == build_sheet_json(view, game, characters[character_id])
                for character_id in characters
            )


def test_all_dealt_damage_has_an_attacker_and_a_target(campaign):
    view, fights = campaign
    damage_count = 0
    for fight in fights:
        parties = find_parties(view, fight.steps)
        for frame in fight.frames:
            event = frame.step.event
            if view.find_damage(frame.step) and event.by not in (None, event.character_id):
                assert parties[frame.n] == (event.by, (event.character_id,))
                damage_count += 1
    assert damage_count > 5
