"""In B-Grade, each attack of a round is played once, however the order changes."""

from rollbook.domain.bgrade.rounds.resolution import Hit, Missed, RoundEnded
from rollbook.domain.rules.fights import FightEnded
from tests.domain.bgrade.random_fights import RandomFight


def test_no_attack_is_played_twice_in_a_round_of_random_fights():
    attack_count = 0
    for seed in range(8):
        table, played = RandomFight(seed), set()
        for _ in range(700):
            table.run_random_command()
        for event in table.events:
            if isinstance(event, RoundEnded | FightEnded):
                played.clear()
            elif isinstance(event, Hit | Missed):
                assert (event.character_id, event.slot) not in played, (
                    f"seed {seed}, event {event.n}"
                )
                played.add((event.character_id, event.slot))
                attack_count += 1
    assert attack_count > 100
