"""House rules for the points that the d100 rulebook leaves open."""

from rollbook.domain.core.house_rule import HouseRule

STAT_DICE = HouseRule(
    "stat-dice", ("per-stat", "six"), "A d20 for each stat and one more, or always six"
)
TIES = HouseRule("ties", ("defender", "attacker"), "Who wins when two totals are equal")
EXERTION = HouseRule(
    "exertion", ("revived", "below-25"), "Who, beside the dying, must total 60 before acting"
)
REST_HEAL = HouseRule("rest-heal", ("0",), "Health that a night's rest restores", numeric=True)
HEALING = HouseRule(
    "healing",
    ("any-power", "marked"),
    "Whether any power heals, or only those that the GM marks (as in the room, until this is set)",
)

HOUSE_RULES = (STAT_DICE, TIES, EXERTION, REST_HEAL, HEALING)
