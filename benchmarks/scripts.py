"""Scripts of commands, for campaigns that have a great deal of one thing."""

from collections.abc import Callable, Iterator
from functools import partial

SHEETS = {
    "bgrade": "body=5 dex=4 sword=3 weapon=sword armour=light",
    "d100": "action=10 reaction=10 resistance=10",
    "freeform": "hp=2000/2000 ac=12 hit=1d20+4 damage=1d8",
}
_HEALING_ADJUSTMENTS = {"bgrade": "wound=unharmed shock=0", "d100": "health=200"}
"""Applied after each round so that everyone keeps fighting. Freeform hit points never run out."""


def iter_fight_sessions(
    game: str, combatant_count: int, session_count: int = 1, round_count: int = 5
) -> Iterator[str]:
    """Yield sessions of one fight each, in which everyone attacks once in each round."""
    side_size = combatant_count // 2
    reds, blues = ([f"{side}{n + 1}" for n in range(side_size)] for side in ("Red", "Blue"))
    yield f"character add Red {SHEETS[game]} --count {side_size}"
    yield f"character add Blue {SHEETS[game]} --count {side_size} --npc"
    for _ in range(session_count):
        yield from ("session start", "fight start Melee Red vs Blue")
        if game == "freeform":
            yield "initiative"
        for round_index in range(round_count):
            for index, red in enumerate(reds):
                blue = blues[(index + round_index) % side_size]
                yield from _iter_attack_lines(game, red, blue)
                yield from _iter_attack_lines(game, blue, red)
            if game == "bgrade":
                yield "round --auto"
            if adjustment := _HEALING_ADJUSTMENTS.get(game):
                yield from (f"adjust {name} {adjustment} --reason Patched" for name in reds + blues)
        yield from ("fight end", "session end")


def _iter_attack_lines(game: str, attacker_name: str, target_name: str) -> Iterator[str]:
    if game == "bgrade":
        yield f"declare {attacker_name} attack {target_name}"
    else:
        yield f"attack {attacker_name} {target_name}"
    if game == "freeform":
        yield "next"


def _iter_repeated_lines(templates: tuple[str, ...], game: str, count: int) -> Iterator[str]:
    """Yield each of `templates` `count` times, with `{n}` counting from 1."""
    yield f"character add Ada {SHEETS[game]}"
    yield f"character add Foe {SHEETS[game]} --npc"
    yield from ("session start", "roll d20", "fight start Melee Ada vs Foe")
    for template in templates:
        yield from (template.format(n=n + 1) for n in range(count))


_TEMPLATES = {
    "conditions": ("condition add Ada curse{n}",),
    "timed conditions": ("condition add Ada curse{n} --lasts {n}m", "time 1m"),
    "open disputes": ("roll d6", "dispute {n} Doubtful"),
    "waiting attacks": ("attack Foe Ada --wait",),
    "threads": ("thread open Quest{n}",),
}
GROWTH_SCRIPTS: dict[str, tuple[int, Callable[[str, int], Iterator[str]]]] = {
    **{name: (1_000, partial(_iter_repeated_lines, lines)) for name, lines in _TEMPLATES.items()},
    "combatants": (200, iter_fight_sessions),
}
"""The large count of each thing, and a function from a game and a count to a script."""
