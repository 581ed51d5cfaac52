"""Describes each house rule setting with a statement that follows "the house rule that"."""

from rollbook.domain.rules.campaign import RuleSet
from rollbook.projections.recap.document import Text, UserText
from rollbook.projections.recap.phrases import fill_template

_STATEMENTS_BY_SETTING = {
    "stat-dice": {
        "per-stat": "a new character rolls a d20 for each stat, and one more",
        "six": "a new character rolls six d20s",
    },
    "ties": {"defender": "a tie goes to the defender", "attacker": "a tie goes to the attacker"},
    "exertion": {
        "revived": "only the dying and the revived must strain to act",
        "below-25": "everyone below 25 Health must strain to act",
    },
    "healing": {
        "any-power": "any power can heal",
        "marked": "only the powers that the GM names can heal",
    },
    "difficulty": {
        "exceed": "a pair must be above the Difficulty",
        "meet": "a pair need only reach the Difficulty",
    },
    "initiative": {
        "largest": "the largest area acts first",
        "smallest": "the smallest area acts first",
    },
    "blow": {
        "choice": "a hit of width 4 or more deals one wound, and may choose a second",
        "two": "a hit of width 4 or more deals two wounds",
        "by-width": "a hit of width 4 deals two wounds, and a wider one three",
    },
    "track": {
        "five": "there are five wound levels",
        "four": "there are four wound levels, without Serious",
    },
    "shock": {
        "reach": "shock defeats a character when it reaches their Body",
        "exceed": "shock defeats a character only when it passes their Body",
    },
    "foe-numbers": {
        "as-defined": "the players see the foes' numbers only if the game shows them",
        "open": "the players see the foes' numbers",
    },
    "sheet-changes": {
        "at-once": "a player's change to their sheet applies at once",
        "when-approved": "the GM approves each change to a sheet",
    },
}
_NUMERIC_RULE_TEMPLATES = {
    "rest-heal": "a night's rest restores {} Health",
    "critical-penalty": "a Critical wound takes {} from each stat and skill",
}


def build_house_rule_clause(rule: RuleSet) -> Text:
    return fill_template(
        "the table takes up the house rule that {}", _describe_setting(rule.key, rule.value)
    )


def _describe_setting(key: str, value: str) -> Text:
    if key in _NUMERIC_RULE_TEMPLATES:
        return fill_template(_NUMERIC_RULE_TEMPLATES[key], UserText(value))
    if statement := _STATEMENTS_BY_SETTING.get(key, {}).get(value):
        return (statement,)
    return (UserText(f"{key} is {value}".replace("-", " ")),)
