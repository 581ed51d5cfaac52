"""Group checks, physical dice for each side, and the padding of secret checks to a fixed length."""

import pytest

from rollbook.domain.core.errors import Refused
from rollbook.domain.core.roll import Rolled
from rollbook.domain.d100.attacks import Attack, Hit
from rollbook.domain.d100.checks import Check, Checked, Contested
from rollbook.domain.d100.rolls import Exerted
from rollbook.domain.rules.characters import SetCharacter
from tests.domain.d100.scene import LESLIE, MIRA, RUSSELL, reduce_health_to, reduce_leslie_to
from tests.support.game_table import get_only_event

RUSSELLS_ACTION = (RUSSELL, "action")


def list_dice_sources(events):
    return [(event.character, event.source) for event in events if isinstance(event, Rolled)]


class TestGroups:
    def test_each_makes_their_own_check(self, table):
        events = table.execute_command(Check(LESLIE, "action", 60, also=(MIRA,), dice=(45, 45)))
        checked = [
            (event.character_id, event.total, event.success)
            for event in events
            if isinstance(event, Checked)
        ]
        assert checked == [(LESLIE, 60, True), (MIRA, 55, False)]

    def test_the_opponent_rolls_against_each(self, table):
        check = Check(LESLIE, "action", None, RUSSELLS_ACTION, also=(MIRA,), dice=(50, 1, 50, 99))
        contests = [
            (event.character_id, event.opposing)
            for event in table.execute_command(check)
            if isinstance(event, Contested)
        ]
        assert contests == [(LESLIE, 13), (MIRA, 111)]

    def test_a_group_check_is_refused_if_one_member_cannot_roll(self, table):
        with pytest.raises(Refused, match="Leslie has no secondary"):
            table.execute_command(Check(MIRA, "secondary", also=(LESLIE,)))

    def test_the_dead_are_skipped(self, table):
        reduce_leslie_to(table, -20)
        assert list_dice_sources(table.execute_command(Check(LESLIE, "action", also=(MIRA,)))) == [
            (MIRA, "ledger")
        ]

    def test_own_words_serve_one_character(self, table):
        with pytest.raises(Refused, match="one character"):
            table.execute_command(Check(LESLIE, "action", also=(MIRA,), words="lucky socks"))


class TestOwnDice:
    @pytest.mark.parametrize("ids_with_faces", [(LESLIE,), (RUSSELL,), (LESLIE, RUSSELL)])
    def test_those_who_are_not_named_get_ledger_dice(self, table, ids_with_faces):
        dice_of = tuple((character_id, (55,)) for character_id in ids_with_faces)
        events = table.execute_command(
            Check(LESLIE, "action", None, RUSSELLS_ACTION, dice_of=dice_of)
        )
        assert list_dice_sources(events) == [
            (character_id, "table" if character_id in ids_with_faces else "ledger")
            for character_id in (LESLIE, RUSSELL)
        ]

    def test_an_opponent_with_physical_dice_needs_faces_of_their_own(self, table):
        table.execute_command(SetCharacter((RUSSELL,), (("dice", "table"),)))
        with pytest.raises(Refused, match="physical dice"):
            table.execute_command(
                Check(LESLIE, "action", None, RUSSELLS_ACTION, dice_of=((LESLIE, (5,)),))
            )
        check = Check(LESLIE, "action", None, RUSSELLS_ACTION, dice_of=((RUSSELL, (5,)),))
        assert get_only_event(table.execute_command(check), Contested).opposing == 17

    @pytest.mark.parametrize("faces", [(46,), (45, 50), (101,), (46, 50, 50)])
    def test_an_opponents_wrong_faces_are_refused_whatever_the_exertion_roll(self, table, faces):
        reduce_leslie_to(table, -1)
        reduce_health_to(table, RUSSELL, -1)
        for _ in range(12):
            table.execute_command(
                Check(LESLIE, "action", None, RUSSELLS_ACTION, dice_of=((RUSSELL, (46, 1)),))
            )
            with pytest.raises(Refused) as refusal:
                table.execute_command(
                    Check(LESLIE, "action", None, RUSSELLS_ACTION, dice_of=((RUSSELL, faces),))
                )
            assert refusal.value.code == "wrong-dice"

    def test_faces_for_an_unknown_number_of_contests_are_refused(self, table):
        reduce_leslie_to(table, -1)
        dice_of = ((RUSSELL, (5, 5)),)
        with pytest.raises(Refused, match="depends on Leslie's exertion roll"):
            table.execute_command(
                Check(LESLIE, "action", None, RUSSELLS_ACTION, also=(MIRA,), dice_of=dice_of)
            )

    def test_a_defenders_faces_need_the_attackers(self, table):
        defender_dice = (LESLIE, (75, 20))
        with pytest.raises(Refused, match="depend on Russell's roll"):
            table.execute_command(Attack(RUSSELL, LESLIE, dice_of=(defender_dice,)))
        events = table.execute_command(
            Attack(RUSSELL, LESLIE, "primary", dice_of=(defender_dice, (RUSSELL, (90,))))
        )
        assert get_only_event(events, Hit).opposing == 91

    def test_with_only_the_attackers_faces_the_attack_waits_for_the_defenders_physical_dice(
        self, table
    ):
        table.execute_command(SetCharacter((LESLIE,), (("dice", "table"),)))
        table.execute_command(Attack(RUSSELL, LESLIE, dice_of=((RUSSELL, (90,)),)))
        assert table.game.pending_attacks[0].total == 102


def measure_check_lengths(table, check, repeat_count=80):
    """Run `check` `repeat_count` times, and return two sets.

    The first holds the `(event count, roll count)` pairs, which players can observe. The second
    holds the sequences of exertion outcomes.
    """
    lengths, exertion_outcomes = set(), set()
    for _ in range(repeat_count):
        roll_count_before = table.history.record.session.rolls
        events = table.execute_command(check)
        lengths.add((len(events), table.history.record.session.rolls - roll_count_before))
        exertion_outcomes.add(
            tuple(event.success for event in events if isinstance(event, Exerted))
        )
    return lengths, exertion_outcomes


class TestSecrets:
    @pytest.fixture(autouse=True)
    def make_all_characters_dying(self, table):
        for character_id in (LESLIE, RUSSELL, MIRA):
            reduce_health_to(table, character_id, -1)

    @pytest.mark.parametrize(
        ("options", "expected_length"),
        [
            ({}, (3, 2)),
            ({"target": 60}, (4, 2)),
            ({"against": (RUSSELL, "resistance")}, (5, 3)),
            ({"against": RUSSELLS_ACTION}, (7, 4)),
            ({"against": RUSSELLS_ACTION, "dice_of": ((RUSSELL, (90, 5)),)}, (7, 2)),
            ({"target": 60, "also": (MIRA,)}, (8, 4)),
            ({"against": RUSSELLS_ACTION, "also": (MIRA,)}, (14, 8)),
            ({"target": 60, "also": (MIRA,), "dice_of": ((MIRA, (1,)),)}, (8, 2)),
        ],
    )
    def test_a_secret_check_is_as_long_as_its_longest_branch(self, table, options, expected_length):
        lengths, exertion_outcomes = measure_check_lengths(
            table, Check(LESLIE, "action", secret=True, **options)
        )
        assert lengths == {expected_length}
        assert len(exertion_outcomes) > 1

    def test_a_hidden_check_has_a_fixed_length_and_uses_no_roll_index(self, table):
        check = Check(LESLIE, "action", None, RUSSELLS_ACTION, hidden=True)
        assert measure_check_lengths(table, check)[0] == {(7, 0)}

    def test_typed_exertion_does_not_show_in_the_opponents_ledger_rolls(self, table):
        for faces in ((1,), (90, 50)):
            dice_of = ((LESLIE, faces),)
            check = Check(LESLIE, "action", None, RUSSELLS_ACTION, secret=True, dice_of=dice_of)
            assert measure_check_lengths(table, check, 10)[0] == {(7, 2)}

    def test_an_unused_roll_has_no_roller_and_no_dice(self, table):
        check = Check(
            LESLIE, "action", None, RUSSELLS_ACTION, secret=True, dice_of=((LESLIE, (1,)),)
        )
        _, *unused = (event for event in table.execute_command(check) if isinstance(event, Rolled))
        assert [(roll.character, roll.faces) for roll in unused] == [(None, ())] * 2

    def test_a_public_check_is_not_padded(self, table):
        assert len(table.execute_command(Check(LESLIE, "action", 60, dice=(1,)))) == 2

    def test_a_secret_check_was_not_padded_in_revision_1(self, table, first_revision):
        lengths, _ = measure_check_lengths(table, Check(LESLIE, "action", secret=True))
        assert lengths == {(2, 1), (3, 2)}
