"""Importing observations, and reading them back as fights and steps. The logs are invented."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from rollbook.application.imports.recording import record_rolls
from rollbook.application.queries.imported_history import ImportedHistory
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Dice, Rolled
from rollbook.domain.imported import observations as observed
from rollbook.domain.rules.characters import AddCharacter
from rollbook.domain.rules.corrections import Undo
from rollbook.domain.rules.fights import FightEnded, FightStarted, StartFight
from rollbook.importers.observations import build_participant
from rollbook.importers.parsed_rolls import (
    ImportOptions,
    InvalidRecordError,
    ParsedFile,
    SourceRoll,
)
from rollbook.ledger.draft import Author
from rollbook.ledger.location import Location, create_ledger, open_record
from rollbook.ledger.lookups.spans import get_fight_span, get_latest_fight_number
from rollbook.ledger.maintenance.transfer import iter_export_lines
from rollbook.ledger.verify import verify_record
from rollbook.projections.sittings import group_into_sittings

START = datetime(2024, 3, 1, 23, 55, tzinfo=UTC)
ILSE = build_participant("Ilse", "actor-1", "hero")
BRAM = build_participant("Bram", "actor-2", "hero")


def build_foe(token_id, name="Ghoul"):
    return build_participant(name, token_id, "foe")


class LogBuilder:
    """Builds a log as a reader would. Each message is `interval` seconds after the last."""

    def __init__(self, interval=20, *, has_observations=True, **options):
        self.parsed = ParsedFile("world", "foundry", ImportOptions(**options))
        self.at, self._interval, self._count = START, timedelta(seconds=interval), 0
        self._has_observations = has_observations

    def add(self, observation_type, actor=None, target=None, *, face=0, secret=False, **values):
        self._count += 1
        self.at += self._interval
        key = f"message-{self._count}"
        if face:
            self.parsed.add_roll(
                SourceRoll((Dice(20, (face,)),), face, secret=secret),
                f"{key}:roll",
                roller_name=actor.name,
                rolled_at=self.at,
                roller=actor if self._has_observations else None,
            )
            values["roll_keys"] = (f"{key}:roll",)
        if self._has_observations:
            observation = observation_type(
                actor=actor, targets=(target,) if target else (), **values
            )
            self.parsed.add_observation(observation, key, self.at, is_secret=secret)
        return key

    def add_initiative(self, *rollers):
        for roller in rollers:
            self.add(observed.InitiativeObserved, roller, face=10, total=10)

    def add_hit(self, attacker, target, amount):
        self.add(observed.AttackObserved, attacker, target, face=15, outcome="success")
        self.add(observed.DamageRollObserved, attacker, face=amount, amount=amount)

    def add_whisper(self, target, before, amount):
        after = max(0, before - amount)
        self.add(
            observed.DamageObserved,
            target=target,
            secret=True,
            amount=amount,
            before=before,
            after=after,
        )

    def add_evening(self, week=0):
        """Add a fight in which a ghoul takes Bram from 20 to 14, and Ilse then fells it."""
        self.at = START + timedelta(weeks=week)
        ghoul = build_foe(f"token-{week}")
        self.add_initiative(ILSE, BRAM, ghoul)
        self.add_hit(ghoul, BRAM, 6)
        self.add_whisper(BRAM, 20, 6)
        self.add_hit(ILSE, ghoul, 9)
        self.add_whisper(ghoul, 7, 9)
        return self


@pytest.fixture
def ledger(tmp_path):
    with create_ledger(Location(str(tmp_path / "a.rollbook")), "Test", "freeform") as campaign:
        yield campaign


def import_log(ledger, log):
    recorded = record_rolls(ledger, log.parsed, Author(), dry_run=False)
    assert verify_record(ledger).problems == []
    return recorded


def list_fight_steps(record, number=1, *, gm=True):
    history = ImportedHistory(record, gm=gm)
    return history.list_fight_steps(history.find_fight(number))


def list_events(steps, event_type):
    return [step.event for step in steps if isinstance(step.event, event_type)]


def list_attributions(steps):
    return [
        (damage.actor and damage.actor.name, damage.target.name, damage.amount)
        for damage in list_events(steps, observed.DamageObserved)
    ]


def count_fights(ledger, log):
    return len(import_log(ledger, log).fight_numbers)


def test_a_fight_folds_into_steps_with_hit_points_attackers_and_a_winner(ledger):
    import_log(ledger, LogBuilder().add_evening())
    steps = list_fight_steps(ledger)
    assert list_attributions(steps) == [("Ghoul", "Bram", 6), ("Ilse", "Ghoul", 9)]
    start, end = steps[0], steps[-1]
    assert (type(start.event), type(end.event)) == (FightStarted, FightEnded)
    assert end.event.standing == start.event.sides[:1]
    assert {
        sheet.name: (start.after.game.characters[sheet.id].hit_points, sheet.hit_points)
        for sheet in end.after.game.characters.values()
    } == {"Ilse": (None, None), "Bram": (20, 14), "Ghoul": (7, 0)}
    assert sorted(sheet.highest_hit_points for sheet in start.after.game.characters.values()) == [
        0,
        7,
        20,
    ]


def test_damage_leads_back_through_its_roll_to_the_attack_roll(ledger):
    import_log(ledger, LogBuilder().add_evening())
    events = {step.event.n: step.event for step in list_fight_steps(ledger)}
    chain = [[each for each in events.values() if each.type == "damage-observed"][-1]]
    while chain[-1].cause in events:
        chain.append(events[chain[-1].cause])
    assert [event.type for event in chain] == [
        *("damage-observed", "damage-roll-observed", "rolled", "attack-observed", "rolled")
    ]
    assert chain[0].inferred == ("cause", "actor")


def test_damage_with_two_possible_attackers_has_none_unless_the_source_states_it(ledger):
    log, ghoul = LogBuilder(), build_foe("token")
    log.add_initiative(ILSE, BRAM, ghoul)
    log.add(observed.DamageRollObserved, ILSE, face=5, amount=5)
    key = log.add(observed.DamageRollObserved, BRAM, face=5, amount=5)
    log.add_whisper(ghoul, 30, 5)
    log.add(observed.DamageObserved, target=ghoul, amount=5, cause_key=key)
    import_log(ledger, log)
    steps = list_fight_steps(ledger)
    assert list_attributions(steps) == [(None, "Ghoul", 5), ("Bram", "Ghoul", 5)]
    assert [damage.inferred for damage in list_events(steps, observed.DamageObserved)] == [(), ()]


def test_foes_get_no_sheet_and_equal_names_are_numbered(ledger):
    log = LogBuilder()
    log.add_initiative(ILSE, build_foe("a"), build_foe("b"))
    log.add_hit(build_participant("Ilse the Bold", "actor-1", "hero"), build_foe("b", ""), 4)
    log.add_hit(ILSE, build_foe("a"), 4)
    assert import_log(ledger, log).new_characters == ["Ilse"]
    attacks = list_events(list_fight_steps(ledger), observed.AttackObserved)
    assert [[member.name for member in attack.participants] for attack in attacks] == [
        ["Ilse", "Ghoul 2"],
        ["Ilse", "Ghoul 1"],
    ]


def test_a_hero_keeps_their_sheet_under_a_new_name_in_a_later_log(ledger):
    import_log(ledger, LogBuilder().add_evening())
    log = LogBuilder()
    log.at, log._count = START + timedelta(weeks=1), 100
    log.add_initiative(build_participant("Lady Ilse", "actor-1", "hero"))
    assert import_log(ledger, log).new_characters == []


def test_unknown_roles_follow_from_who_attacks_whom(ledger):
    log, wolf, squire = LogBuilder(), build_participant("Wolf"), build_participant("Squire")
    log.add_initiative(ILSE, wolf, squire)
    log.add_hit(ILSE, wolf, 3)
    log.add_hit(wolf, squire, 2)
    import_log(ledger, log)
    assert ImportedHistory(ledger, gm=False).find_fight(1).sides == [["Ilse", "Squire"], ["Wolf"]]


def test_a_repeated_roll_or_a_latecomer_starts_no_fight(ledger):
    log = LogBuilder().add_evening()
    log.add_initiative(BRAM, build_foe("late-1"), build_foe("late-2"))
    log.add_hit(ILSE, build_foe("late-1"), 3)
    assert count_fights(ledger, log) == 1


@pytest.mark.parametrize("interval", [20, 0])
def test_the_party_rolling_initiative_again_starts_a_fight(ledger, interval):
    log = LogBuilder(interval).add_evening()
    log.add_initiative(ILSE, BRAM, wight := build_foe("other", "Wight"))
    log.add_hit(ILSE, wight, 3)
    assert count_fights(ledger, log) == 2
    assert len(list_attributions(list_fight_steps(ledger, 1))) == 2
    assert [roll.total for roll in list_events(list_fight_steps(ledger, 2), Rolled)] == [
        *(10, 10, 10, 15, 3)
    ]


def test_a_fight_with_rounds_goes_on_across_sittings(ledger):
    log, ghoul = LogBuilder(), build_foe("token")
    for number in (1, 2, 3):
        log.add(observed.RoundObserved, number=number)
        log.add_hit(ILSE, ghoul, number)
        log.at += timedelta(days=2)
    assert count_fights(ledger, log) == 1
    assert list_fight_steps(ledger)[-1].before.game.round == 3
    second_sitting = ImportedHistory(ledger, gm=False).list_sitting_steps(2)
    assert [roll.total for roll in list_events(second_sitting, Rolled)] == [15, 2]


def test_the_players_export_verifies_and_shows_the_same_fight_without_its_secrets(ledger, tmp_path):
    import_log(ledger, LogBuilder().add_evening())
    path = tmp_path / "players.jsonl"
    path.write_bytes(b"".join(iter_export_lines(ledger, is_gm=False)))
    assert b"damage-observed" not in path.read_bytes()
    with open_record(Location(str(path))) as export:
        assert verify_record(export).problems == []
        steps = list_fight_steps(export, gm=False)
    assert steps == list_fight_steps(ledger, gm=False)
    assert (steps[-1].event.standing, steps[-1].after.game.has_hit_points) == ((), False)


@pytest.mark.parametrize("interval", [20, 0])
def test_no_public_event_depends_on_a_secret_observation(tmp_path, interval):
    def list_public_events(name, keep_secrets):
        log = LogBuilder(interval).add_evening()
        log.add(observed.AttackObserved, build_foe("spy", "Spy"), ILSE, secret=True)
        if not keep_secrets:
            log.parsed.observations[:] = [new for new in log.parsed.observations if not new.blind]
        with create_ledger(Location(str(tmp_path / name)), "Test", "freeform") as ledger:
            events = import_log(ledger, log).events
            rows = ledger.source.iter_rows(events[1], events[-1])
            return [json.loads(row.body) for row in rows if row.privacy == "P"]

    assert list_public_events("a", True) == list_public_events("b", False)


def test_the_gm_sees_the_whole_of_a_partly_public_observation_under_the_same_number(ledger):
    log = LogBuilder().add_evening()
    key = log.add(observed.AttackObserved, ILSE, face=12)
    whole = observed.AttackObserved(actor=ILSE, target_number=17, roll_keys=(f"{key}:roll",))
    log.parsed.add_observation(whole, key, log.at, is_secret=True)
    import_log(ledger, log)
    secret, public = (
        list_events(list_fight_steps(ledger, gm=gm), observed.AttackObserved)[-1]
        for gm in (True, False)
    )
    assert (secret.n, secret.target_number, public.target_number) == (public.n, 17, None)


def test_a_later_import_publishes_the_damage_once(ledger):
    assert import_log(ledger, LogBuilder().add_evening()).unpublished_count == 2
    published = import_log(ledger, LogBuilder(publish_damage=True).add_evening())
    assert (published.rolls, published.fight_numbers) == ([], [])
    for gm in (False, True):
        steps = list_fight_steps(ledger, gm=gm)
        assert list_attributions(steps) == [("Ghoul", "Bram", 6), ("Ilse", "Ghoul", 9)]
    for options in ({"publish_damage": True}, {}):
        repeated = import_log(ledger, LogBuilder(**options).add_evening())
        assert (len(repeated.events), repeated.unpublished_count) == (0, 0)


def test_a_log_imported_for_the_gm_alone_stays_secret_when_imported_again(ledger):
    import_log(ledger, LogBuilder(visibility="gm").add_evening())
    assert not import_log(ledger, LogBuilder().add_evening()).events


def test_importing_again_adds_only_the_new_evening(ledger):
    import_log(ledger, LogBuilder().add_evening())
    recorded = import_log(ledger, LogBuilder().add_evening().add_evening(week=1))
    assert (len(recorded.rolls), len(recorded.observations)) == (7, 9)
    assert recorded.fight_numbers == [2]


def test_a_fight_imported_halfway_keeps_its_number_when_it_grows(ledger):
    import_log(ledger, LogBuilder().add_evening())
    log = LogBuilder().add_evening()
    log.add_hit(BRAM, build_foe("second", "Wight"), 2)
    assert import_log(ledger, log).fight_numbers == []
    (fight,) = ImportedHistory(ledger, gm=False).list_fights()
    assert (fight.number, fight.end, fight.sides[1]) == (1, log.at, ["Ghoul", "Wight"])


def test_a_log_whose_rolls_were_imported_alone_gains_its_fights(ledger):
    import_log(ledger, LogBuilder(has_observations=False).add_evening())
    recorded = import_log(ledger, LogBuilder().add_evening())
    assert (recorded.rolls, recorded.new_characters, recorded.fight_numbers) == ([], [], [1])
    assert len(list_events(list_fight_steps(ledger), Rolled)) == 7


def test_played_and_imported_fights_never_share_a_number(ledger):
    import_log(ledger, LogBuilder().add_evening())

    def start_fight(draft):
        draft.execute(AddCharacter("Rat", ()))
        ilse, _, rat = draft.game.characters
        draft.execute(StartFight("Cellar", ((ilse,), (rat,))))

    ledger.write(start_fight)
    assert ledger.state.game.fight.number == 2
    assert import_log(ledger, LogBuilder().add_evening().add_evening(1)).fight_numbers == [3]
    with pytest.raises(Refused, match="Fight 3 was not played"):
        get_fight_span(ledger)


def test_one_sitting_is_read_without_the_others(ledger, monkeypatch):
    log = LogBuilder()
    for week in (4, 2, 0, 1, 3):
        log.add_evening(week)
    import_log(ledger, log)
    sittings = group_into_sittings(ledger.iter_events(1, ledger.get_head()))
    assert [ImportedHistory(ledger, gm=True).get_sitting(n) for n in range(1, 6)] == sittings
    bodies, iter_rows = [], ledger.source.iter_rows

    def iter_tracked_rows(first, last):
        rows = list(iter_rows(first, last))
        bodies.extend(row.body for row in rows if first != last)
        return iter(rows)

    monkeypatch.setattr(ledger.source, "iter_rows", iter_tracked_rows)
    steps = ImportedHistory(ledger, gm=True).list_sitting_steps(3)
    assert len(steps) == 7 + 9 + 2
    assert len(bodies) < 2 * len(steps)


def test_a_number_that_is_not_an_integer_is_reported():
    with pytest.raises(InvalidRecordError, match="not a valid integer"):
        LogBuilder().add(observed.DamageRollObserved, ILSE, amount=2.5)


def test_an_undone_fight_leaves_its_number_unused_once_an_import_has_a_higher_one(ledger):
    def start_fight(draft):
        sides = [(draft.execute(AddCharacter(name, ()))[-1].sheet.id,) for name in ("Cat", "Rat")]
        return draft.execute(StartFight("Cellar", tuple(sides)))

    command_event, *_ = ledger.write(start_fight)
    import_log(ledger, LogBuilder().add_evening())
    ledger.write(lambda draft: draft.execute(Undo(command_event.n, draft.get_head())))
    assert (ledger.state.game.fight, get_latest_fight_number(ledger)) == (None, 2)
    with pytest.raises(Refused, match="Fight 1 was not played"):
        get_fight_span(ledger, 1)


def test_damage_follows_its_roll_even_if_the_roll_is_dated_a_moment_later(ledger):
    log, ghoul = LogBuilder(interval=1), build_foe("token")
    log.add_initiative(ILSE, BRAM, ghoul)
    log.add(observed.DamageRollObserved, BRAM, ghoul, face=9, amount=9)
    log.add(observed.DamageObserved, target=ghoul, secret=True, amount=4, rolled_amount=8)
    log.add_hit(ILSE, ghoul, 8)
    import_log(ledger, log)
    assert list_attributions(list_fight_steps(ledger)[-2:]) == [("Ilse", "Ghoul", 4)]
