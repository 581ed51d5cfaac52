import hashlib
import hmac

from rollbook.domain.d100.checks import Check
from rollbook.domain.dice.derivation import compute_offer_hash, derive_faces, derive_witnessed_seed
from rollbook.domain.rules.rolls import Roll
from rollbook.domain.rules.sessions import Mix
from tests.support.game_table import SEED, GameTable


def roll_faces(table, notation, **fields):
    return table.execute_command(Roll(notation, **fields))[0].faces


def test_the_first_roll_matches_the_check_value():
    assert roll_faces(GameTable("freeform"), "10d10") == (2, 8, 10, 7, 2, 9, 9, 8, 6, 2)


def test_mixed_words_match_the_check_values():
    table = GameTable("freeform")
    table.execute_command(Mix("red herring"))
    assert roll_faces(table, "10d10") == (7, 9, 7, 3, 6, 9, 1, 7, 5, 9)
    assert roll_faces(table, "1d100") == (61,)


def test_own_words_match_the_check_values_whatever_was_rolled_before():

    table = GameTable("d100")
    ann, bo = (
        table.add_character(name, action=1, reaction=1, resistance=1) for name in ("Ann", "Bo")
    )
    roll_faces(table, "3d6")
    first, second, _ = table.execute_command(
        Check(ann, "action", against=(bo, "action"), words="lucky socks")
    )
    assert (first.faces, second.faces) == ((14,), (78,))
    assert [(roll.index, roll.count) for roll in (first, second)] == [(2, 1), (3, 2)]


def test_witnessed_dice_match_the_check_values():
    assert (
        compute_offer_hash("2" * 64)
        == "711b1fd2db96a428c095c78ce17a52062cf5a69be58e98c8d8d317d98869f298"
    )
    seed = derive_witnessed_seed("a" * 64, "1" * 64, ["2" * 64, "3" * 64])
    assert seed.hex() == "75e32f8ebe6e1f89a8047a1acb93d83a27a6e8787154ca4232c83b342bd83cde"
    assert derive_faces(seed, "4", 1, [10] * 10) == (4, 1, 9, 3, 2, 2, 4, 3, 2, 6)
    assert derive_faces(seed, "0", 2, [100]) == (84,)


def test_draws_that_would_favour_low_faces_are_skipped():
    sides = 3_000_000_000  # Almost a third of all draws lie beyond its last whole multiple.
    blocks = b"".join(
        hmac.new(SEED, b"k:1:%d" % block_index, hashlib.sha256).digest() for block_index in range(9)
    )
    integers = [int.from_bytes(blocks[offset : offset + 4]) for offset in range(0, len(blocks), 4)]
    usable = [integer + 1 for integer in integers if integer < sides]
    assert usable[:20] != [integer % sides + 1 for integer in integers[:20]]
    assert derive_faces(SEED, "k", 1, [sides] * 20) == tuple(usable[:20])
