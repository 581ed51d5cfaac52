"""Reading which attacks a monster's Multiattack makes."""

import re
from collections.abc import Sequence

from rollbook.importers.sheets.bestiary.action_text import normalize_text
from rollbook.importers.sheets.json_node import UnmappedError

_COUNTS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8}
_COUNT = "|".join(_COUNTS)
_ATTACK_LIST = re.compile(rf"\bmakes? (?:(?:{_COUNT}) (?:melee )?attacks ?[:-] ?)?([^.]{{1,300}})")
_ENTRY = re.compile(
    rf"({_COUNT}) (?:(?:melee |ranged )?(?:attacks? )?(?:with (?:its|his|her)|to) (.+)|"
    r"(.+) attacks?)"
)


def parse_multiattack(description: str, attack_names: Sequence[str]) -> tuple[str, ...]:
    """Return the attack of each roll that the first sentence with "makes" lists.

    Raise `UnmappedError` if that sentence offers a choice, or names something else.
    """
    if not (attack_list := _ATTACK_LIST.search(normalize_text(description))):
        raise UnmappedError
    names_by_singular = {name.lower().removesuffix("s"): name for name in attack_names}
    if len(attack_names) == 1:
        names_by_singular["melee"] = attack_names[0]
    sequence = []
    for text in re.split(r",? and |, ", attack_list[1]):
        entry = _ENTRY.fullmatch(text)
        name = entry and names_by_singular.get((entry[2] or entry[3]).removesuffix("s"))
        if not (entry and name):
            raise UnmappedError
        sequence += [name] * _COUNTS[entry[1]]
    return tuple(sequence)
