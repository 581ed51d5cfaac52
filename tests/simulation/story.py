"""Simulated commands other than fights, as command lines so that parsing is exercised too."""

from contextlib import suppress
from random import Random

from rollbook.application.commands.users import User
from rollbook.application.execution.execution import Execution
from rollbook.application.parsing.command_line import parse_request, split_line
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import CommandRecorded
from rollbook.domain.core.roll import Rolled

COMMON_SCRIPTS = (
    'post "It is too quiet." --by {hero}',
    "post Anyone for tea? --aside",
    "scene The cellar",
    "star {recent}",
    "amend {worded} Or so it seemed.",
    "amend {worded} --withdraw",
    'roll 2d6 --by {hero} --for "the way out"',
    "character add Lurker {traits} --hidden --count 1",
    "give {hidden} key",
    "condition add {hidden} asleep --lasts 1h",
    "roll d20 --by {hidden}",
    "note Knows the way --on {hidden}",
    "character reveal {hidden}",
    "character add Spy {traits} --hidden\ncharacter reveal Spy\ncharacter retire Spy",
    "fight join {hidden}",
    "character retire Lurker",
    "give {hero},{other} crowns --count {few}",
    "give {hero} arrows --count 3\ngive {other} arrows --from {hero}",
    "give {hero} arrows\ntake {hero} arrows",
    "take {hero} crowns --count {few}",
    "condition add {other} dazed --rounds {few}",
    "condition add {hero} poisoned --lasts {few}h",
    "correct {roll} --dice {faces} --reason typo",
    "correct {roll} --dice {faces} --reason typo",
    "dispute {recent} Surely not\nruling {recent} overturn Indeed --apply",
    "dispute {roll} Cocked\nruling {roll} overturn Indeed --dice {faces} --apply",
)
SCRIPTS_BY_GAME = {
    "bgrade": (
        "declare {hero} do swings from the chandelier",
        'declare {hero} check dex --for "the high window"',
        "declare {hero} cast magic {other} {third}",
        "declare {hero} pray bless {other} {third}",
        "cast {hero} magic {other} {third}",
        "check {hero},{other} spirit --against {third}:spirit",
        "check {hidden} dex --against {hero}:spirit",
    ),
    "d100": (
        "attack {hero} {other} --bonus {few} --for luck",
        "attack {hero} {other} --defended-by {third}",
        "attack {hero} {other} --wait\ndefend {other} --by {third}",
        "attack {hidden} {hero}",
        "check {hero},{other} action --against {third}:reaction --secret",
        "check {hidden} action --against {hero}:reaction",
        "rule healing=marked\ncharacter set {hero} heals=primary",
        "rule healing=any-power",
    ),
    "freeform": (
        "delay",
        "order {hero} --before {other}",
        "initiative {hero}={few}",
        "initiative --again",
        "fight leave {hero} --flee\nfight join {hero}",
        "attack {hidden} {hero}",
        "attack {hero},{other} {third} --hit 2d20kh1+3",
        "roll dex --by {hidden} --against {hero}:ac",
        "hurt {other} --from {roll}",
        "character set {hero} hp=1{few}",
        "kill {other}",
    ),
}


class Storyteller:
    def __init__(self, group, seed):
        self.group, self.random = group, Random(f"story {seed}")
        self.scripts = self.iter_scripts()

    def iter_scripts(self):
        """Yield every script once in a random order, and repeat, so that none is left out."""
        scripts = (*COMMON_SCRIPTS, *SCRIPTS_BY_GAME[self.group.game])
        while True:
            yield from self.random.sample(scripts, len(scripts))

    def play(self, draft):
        """Run the next script until a line is refused, and return each command with its events."""
        first = draft.get_head() + 1
        if draft.state.record.session and len(draft.game.characters) > 2:
            script = next(self.scripts).format(**self.choose_placeholder_values(draft))
            with suppress(Refused):
                for line in script.splitlines():
                    Execution(
                        User.for_owner(), parse_request(split_line(line), self.group.game, "GM")
                    ).apply_to(draft)
        commands = []
        for event in draft.iter_events(first, draft.get_head()):
            if isinstance(event, CommandRecorded):
                commands.append([])
            commands[-1].append(event)
        return commands

    def choose_placeholder_values(self, draft):
        game, choose = draft.game, self.random.choice
        recent = list(draft.iter_events(max(1, draft.get_head() - 60), draft.get_head()))
        roll = choose([event for event in recent if isinstance(event, Rolled)] or [None])
        everyone = list(game.characters.values())
        fighting = [sheet for sheet in everyone if game.is_in_fight(sheet.id)]
        candidates = fighting if len(fighting) > 2 else everyone
        hero, other, third = (f'"{sheet.name}"' for sheet in self.random.sample(candidates, 3))
        return {
            "hero": hero,
            "other": other,
            "third": third,
            "hidden": choose([f'"{sheet.name}"' for sheet in game.hidden.values()] or ["Nobody"]),
            "traits": " ".join(map("=".join, self.group.generate_traits())),
            "few": self.random.randint(1, 3),
            "recent": choose(recent).n,
            "worded": choose([event for event in recent if event.amendable_text] or recent).n,
            "roll": roll.n if roll else 1,
            "faces": ",".join(
                str(self.random.randint(1, sides)) for sides in (roll.sides if roll else [6])
            ),
        }
