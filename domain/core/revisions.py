"""The revisions of the rules. A command is always decided by the revision stored with it.

To change the result of any command, define an `OldRule` for the old behaviour, and keep that
behaviour in the rule under `if decision.uses_old_rule(THAT_NAME)`.
"""

from typing import NamedTuple

CURRENT_REVISION = 3
"""The revision of new commands. Increment it with the first change to a rule after a release."""


class OldRule(NamedTuple):
    """A former behaviour, which still applies to commands of revisions up to `last_revision`."""

    last_revision: int


BONUS_IS_REPEATED = OldRule(last_revision=1)
"""B-Grade: `declare --again` reused the GM's bonus dice from the previous round's attack."""

FASTING_CAN_DEFEAT = OldRule(last_revision=1)
"""B-Grade: Body lost to fasting could defeat a character who already had enough shock."""

EVENT_COUNT_LEAKS_SECRET_CHECK = OldRule(last_revision=1)
"""d100: a secret check took fewer events and rolls if an exertion roll failed."""

UNCONSCIOUS_TARGET_SKIPS_DEFENCE = OldRule(last_revision=1)
"""d100: an attack on an unconscious target never waited for a defence, even by an ally."""

HEALING_STOPS_BLEEDING = OldRule(last_revision=2)
"""d100: any healing stopped the bleeding, even if the patient was still below 0 Health."""

LEGACY_NOTATION = OldRule(last_revision=2)
"""`1d8x3=8`, `3d6r2<3`, `{3d20+5}>21`, `3d6kh2x` and `1d10 x 10` were accepted with totals that no
other program gives, and a critical hit turned `2d10kh1` into `4d10kh2`.
"""

LAST_OF_A_GROUP_ATTACKS_ALL = OldRule(last_revision=2)
"""Freeform: when one member of an attacking group was left standing, it attacked every target."""

INITIATIVE_IS_ROUNDED_DOWN = OldRule(last_revision=2)
"""Freeform: a rolled initiative lost its decimals, so they broke no tie."""

ONLY_100_FUMBLES = OldRule(last_revision=2)
"""Freeform: the percentile preset had no fumble on 96 to 99 for a goal below 50."""

DEGREES_FOLLOW_THE_GOAL = OldRule(last_revision=2)
"""Freeform: a band's `share` divided the number given with `--under`, and not the skill."""

TURNS_FOLLOW_POSITION = OldRule(last_revision=2)
"""Freeform: the turn passed to the next index in the order, so a change of order in mid-round
skipped or repeated turns, and `initiative --again` always began a new round.
"""

CONDITION_HAS_ONE_SOURCE = OldRule(last_revision=2)
"""Reapplying a condition with a duration replaced its earlier source, even a longer one. Reapplying
it with no duration kept the earlier duration.
"""

DOWNED_CHARACTERS_CAN_FLEE = OldRule(last_revision=2)
"""`fight leave --flee` accepted characters who were dead, unconscious or down."""
