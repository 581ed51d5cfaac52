"""Many small fights from one seed, most of them fought to the finish."""

from rollbook.domain.bgrade.model.actions import AttackAction
from rollbook.domain.bgrade.rounds.declaration import Declare
from rollbook.domain.bgrade.rounds.rolling import RollRound
from rollbook.domain.d100 import attacks as d100
from rollbook.domain.freeform.actions import attacks as freeform
from rollbook.domain.rules.characters import AddCharacter
from rollbook.domain.rules.corrections import GiveRuling, RaiseDispute
from rollbook.domain.rules.fights import EndFight, JoinFight, LeaveFight, StartFight

SHEETS = {
    "bgrade": {"body": "3", "fight": "3", "weapon": "axe"},
    "d100": {"action": "20", "reaction": "1", "resistance": "1"},
    "freeform": {"hp": "12", "ac": "8"},
}
MAX_ROUNDS = 15


class Skirmishes:
    """Plays random fights.

    Occasionally someone joins or flees, a fight ends early, or a roll is overturned.
    """

    def __init__(self, game, random, draft, is_down):
        self.game, self.random, self.draft, self.is_down = game, random, draft, is_down

    def play_fight(self):
        draft, random_value = self.draft, self.random.random
        size = self.random.randint(1, 2)
        sizes = (size, size + (random_value() < 0.3))
        draft.execute(
            StartFight("Skirmish", tuple(self.add_fighters(side_size) for side_size in sizes))
        )
        rolls = []
        for _ in range(MAX_ROUNDS):
            rolls += [event.n for event in self.play_round() if event.type == "rolled"]
            standing_sides = self.get_standing_sides()
            if len(set(standing_sides.values())) < 2 or random_value() < 0.02:
                break
            if random_value() < 0.05:
                draft.execute(
                    JoinFight(self.add_fighters(1), self.random.choice(list(standing_sides)))
                )
            elif random_value() < 0.08:
                draft.execute(LeaveFight((self.random.choice(list(standing_sides)),), "flee"))
        draft.execute(EndFight())
        if random_value() < 0.25:
            roll = self.random.choice(rolls)
            draft.execute(RaiseDispute(roll, "Cocked"))
            draft.execute(GiveRuling(roll, "overturn", "Cocked"))

    def add_fighters(self, count):
        traits = tuple(SHEETS[self.game].items())
        added = [
            self.draft.execute(AddCharacter(f"Fighter {self.draft.get_head()}", traits))
            for _ in range(count)
        ]
        return tuple(events[1].n for events in added)

    def get_standing_sides(self):
        """Return the side of each combatant who is not down, by character id."""
        game = self.draft.game
        sides = game.fight.sides.items()
        return {
            character_id: side
            for character_id, side in sides
            if not self.is_down(game.characters[character_id])
        }

    def play_round(self):
        events = []
        for character_id in self.get_standing_sides():
            standing_sides = self.get_standing_sides()
            if character_id in standing_sides and (
                foes := [
                    other
                    for other in standing_sides
                    if standing_sides[other] != standing_sides[character_id]
                ]
            ):
                events += self.draft.execute(
                    self.build_attack(character_id, self.random.choice(foes))
                )
        if self.game == "bgrade" and events:
            events += self.draft.execute(RollRound(self.draft.game.paused_at, auto=True))
        return events

    def build_attack(self, character_id, foe):
        if self.game == "bgrade":
            return Declare((character_id,), AttackAction((foe,)))
        if self.game == "d100":
            return d100.Attack(character_id, foe, bonus=40)
        return freeform.Attack((character_id,), (foe,), "1d20", "1d8", against="ac")
