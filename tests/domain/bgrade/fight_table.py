"""A B-Grade `GameTable` that takes character names, and dice pools as digits such as `3555680`."""

import tomllib

from rollbook.domain.bgrade.definitions.content_file import parse_definitions
from rollbook.domain.bgrade.definitions.define import Define
from rollbook.domain.bgrade.effects import Hurt
from rollbook.domain.bgrade.model.actions import AttackAction
from rollbook.domain.bgrade.model.sets import parse_set
from rollbook.domain.bgrade.rounds.declaration import Declare
from rollbook.domain.bgrade.rounds.resolution import Choose, Resolve
from rollbook.domain.bgrade.rounds.rolling import RollRound, build_declared_pool
from rollbook.domain.bgrade.rounds.set_selection import Pick
from rollbook.domain.rules.fights import StartFight
from tests.support.game_table import GameTable


def parse_pool(digits):
    """Return one face for each character of `digits`, where `0` means 10."""
    return tuple(int(face) or 10 for face in digits)


def list_event_types(events):
    return [event.type for event in events]


def filter_events(events, event_class):
    return [event for event in events if isinstance(event, event_class)]


class FightTable(GameTable):
    def __init__(self, **house_rules):
        super().__init__("bgrade", **house_rules)

    def get_id(self, name):
        return self.get_sheet(name).id

    def get_ids(self, names):
        """Return the id of each character in the space-separated string `names`."""
        return tuple(map(self.get_id, names.split()))

    def define(self, toml):
        return self.execute_command(Define(parse_definitions(tomllib.loads(toml))))

    def start_fight(self, *sides):
        self.execute_command(StartFight("Test", tuple(map(self.get_ids, sides))))
        return self

    def declare(self, names, action, also=False, **options):
        return self.execute_command(Declare(self.get_ids(names), action, also, **options))

    def attack(self, attacker_names, targets, also=False, **options):
        return self.declare(attacker_names, AttackAction(self.get_ids(targets), **options), also)

    def get_pool_size(self, name):
        return build_declared_pool(self.game, self.get_id(name)).size

    def roll(self, auto=False, **pools):
        """Roll the round. `pools` maps a character's name to the digits of their physical dice."""
        faces_by_character = tuple(
            (self.get_id(name), parse_pool(pool)) for name, pool in pools.items()
        )
        return self.execute_command(RollRound(self.game.paused_at, faces_by_character, auto=auto))

    def play(self, **pools):
        """Roll the round and resolve it, making every choice automatically."""
        return self.roll(auto=True, **pools)

    def pick(self, name, *sets, hammer=None):
        picks = tuple(set_text and parse_set(set_text) for set_text in sets)
        return self.execute_command(Pick(self.get_id(name), self.game.paused_at, picks, hammer))

    def resolve(self, **options):
        return self.execute_command(Resolve(self.game.paused_at, **options))

    def choose(self, benefit, target=None, aim=None):
        chooser_id, target = self.game.round.choice.character_id, target and self.get_id(target)
        return self.execute_command(
            Choose(chooser_id, self.game.paused_at, benefit, target, aim and parse_set(aim))
        )

    def hurt(self, names, **damage):
        return self.execute_command(Hurt(self.get_ids(names), **damage))

    def list_move_order(self):
        return [
            f"{self.get_sheet(move.character_id).name} {move.set}"
            for move in self.game.list_moves_by_initiative()
            if move.set
        ]


def start_duel(wolf=(), sentry=(), **house_rules):
    """Return a table with a fight between Wolf and Sentry. `wolf` and `sentry` override traits.

    By default Wolf rolls 7 dice and has melee Threat 3. Sentry rolls 5 and has melee Threat 4.
    """
    table = FightTable(**house_rules)
    table.add_character(
        "Wolf", **{"body": 3, "dex": 4, "sword": 3, "weapon": "sword", **dict(wolf)}
    )
    table.add_character(
        "Sentry", **{"body": 2, "dex": 5, "fight": 3, "weapon": "club", **dict(sentry)}
    )
    return table.start_fight("Wolf", "Sentry")
