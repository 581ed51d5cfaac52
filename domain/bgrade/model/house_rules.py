"""House rules for the points on which the B-Grade rulebook is silent or contradicts itself."""

from rollbook.domain.core.house_rule import HouseRule

DIFFICULTY = HouseRule(
    "difficulty", ("exceed", "meet"), "Whether a pair must be above a Difficulty, or only reach it"
)
INITIATIVE = HouseRule("initiative", ("largest", "smallest"), "Which area acts first")
CRITICAL_BLOW = HouseRule(
    "blow",
    ("choice", "two", "by-width"),
    "Width 4+ deals 1 wound with a second on the menu; 2; or 2, and 3 at width 5+",
)
WOUND_TRACK = HouseRule("track", ("five", "four"), "Five wound levels, or four without Serious")
SHOCK_DEFEAT = HouseRule(
    "shock", ("reach", "exceed"), "Defeated when shock reaches Body, or only when it passes it"
)
CRITICAL_PENALTY = HouseRule(
    "critical-penalty", ("2",), "What a Critical wound takes from a stat and a skill", numeric=True
)

HOUSE_RULES = (DIFFICULTY, INITIATIVE, CRITICAL_BLOW, WOUND_TRACK, SHOCK_DEFEAT, CRITICAL_PENALTY)
