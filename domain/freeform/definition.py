"""The definition of a freeform game: its meters, checks, initiative and outcome bands."""

from typing import Literal

from msgspec import field

from rollbook.domain.core.clock import REST_MINUTES, RestKind
from rollbook.domain.core.state import Value

CriticalDamage = Literal["double-dice", "double", "maximum"]


class MeterKind(Value, frozen=True):
    """A kind of meter. Damage raises a `rising` meter, and lowers any other.

    With `downs`, a character is down when damage has exhausted the meter. A rest of the kind
    `restored_by`, or a longer one, restores it fully.
    """

    key: str
    downs: bool = False
    rising: bool = False
    restored_by: RestKind | None = None


class Band(Value, frozen=True):
    """A named outcome, for a roll that meets every condition that is set.

    `min_total` and `max_total` bound the total. `natural` lists faces of the die, and `top_faces`
    is how many dice must show their highest face. `met` is whether the roll must meet or miss its
    goal. `share` is a divisor of the skill that is rolled under. With `goal_below`, the goal must
    be less than that number. `success` overrides the comparison with the goal, and `damage` makes a
    hit critical.
    """

    name: str
    min_total: int | None = field(default=None, name="least")
    max_total: int | None = field(default=None, name="most")
    natural: tuple[int, ...] = ()
    top_faces: int = 0
    met: bool | None = None
    share: int = 0
    attacks_only: bool = False
    success: bool | None = None
    damage: CriticalDamage | None = None
    goal_below: int = 0

    @property
    def is_absolute(self) -> bool:
        """Whether the band tests the total against fixed bounds, and so needs no goal."""
        return self.min_total is not None or self.max_total is not None


class DyingRules(Value, frozen=True):
    """Death saves, which a player's character who is down rolls with `roll` against `target`.

    `count` successes make them stable, and as many failures kill them. The natural face
    `revives_on` restores 1 point, and `fails_twice_on` counts as two failures. With
    `massive_damage`, damage that exceeds what is left by the meter's maximum kills at once.
    """

    roll: str
    target: int
    count: int
    revives_on: int = 0
    fails_twice_on: int = 0
    massive_damage: bool = False


class ConcentrationRules(Value, frozen=True):
    """Damage calls for a `save` against half of its amount, or `minimum_dc` if that is higher."""

    save: str
    minimum_dc: int


class Definition(Value, frozen=True):
    """A freeform game. The defaults apply to a campaign that has not defined one.

    A stat is tested with the formula `check`, in which `@stat` is that stat, or as the number of
    dice in a `pool`. With `under`, the stat is the number to roll under. The outcome is the first
    of `bands` that matches. An attack must meet the target's stat `defence`. In the formula
    `initiative`, `@stat` is `initiative_stat`. With `turns_when_down`, a player's character who is
    down still gets a turn.

    The remaining fields switch mechanisms on. `damage_types` are the words that a type may have.
    `resources_restored_by` applies to meters that are not in `meters`. With `save_stats`, a stat
    such as `dex-save` replaces `dex` in a save. With `surprise`, the condition `surprised` costs a
    character their next turn. With `conceals_foes`, players do not see the numbers of the GM's
    characters. `stats` are those that the form of a sheet asks for. A game with
    `short_rest_minutes` has only a short rest of that length and a night.
    """

    name: str = ""
    meters: tuple[MeterKind, ...] = (MeterKind("hp", downs=True),)
    check: str = "1d20+@stat"
    pool: str = ""
    empty_pool: str = ""
    under: bool = False
    bands: tuple[Band, ...] = ()
    defence: str = "ac"
    initiative: str = "1d20+@stat"
    initiative_stat: str = ""
    lowest_first: bool = False
    turns_when_down: bool = False
    damage_types: tuple[str, ...] = ()
    temporary_points: bool = False
    resources_restored_by: RestKind | None = None
    save_stats: bool = False
    reactions: bool = False
    surprise: bool = False
    dying: DyingRules | None = None
    concentration: ConcentrationRules | None = None
    conceals_foes: bool = False
    stats: tuple[str, ...] = ()
    short_rest_minutes: int = 0

    def get_rest_minutes(self) -> dict[RestKind, int]:
        if not self.short_rest_minutes:
            return REST_MINUTES
        return {"short": self.short_rest_minutes, "night": REST_MINUTES["night"]}

    def get_meter_kind(self, key: str) -> MeterKind:
        """Return the kind of the meter `key`.

        Of the undefined meters, only `hp` has `downs` set.
        """
        matches = (kind for kind in self.meters if kind.key == key)
        return next(matches, MeterKind(key, downs=key == "hp"))

    def is_resource(self, key: str) -> bool:
        """Return whether the meter `key` is a sheet's own, whose loss is not damage."""
        kind = self.get_meter_kind(key)
        return not (kind.downs or kind in self.meters)
