"""The state that observations add up to. It is derived for each view, and is never stored."""

from msgspec.structs import replace

from rollbook.domain.core.state import Character, GameState
from rollbook.domain.imported.observations import (
    DamageObserved,
    HealingObserved,
    HitPointObservation,
    ObservedStatus,
)
from rollbook.domain.imported.participant import Role
from rollbook.domain.system import GameSystem


class ObservedCharacter(Character, frozen=True, kw_only=True):
    """What is known of a character in one fight, or between two fights. None means unknown.

    `damage_taken` is the total that the character took, and `damage_rolled` is the total that they
    rolled against others. `highest_hit_points` is the most that they have at any time in the fight,
    which can stand in for an unknown `maximum` as the scale of a chart. While `hit_points` is
    unknown, `estimated_hit_points` follows the amounts since it was last known, for a chart only.
    """

    role: Role = "unknown"
    hit_points: int | None = None
    maximum: int | None = None
    highest_hit_points: int = 0
    estimated_hit_points: int | None = None
    temporary: int = 0
    damage_taken: int = 0
    damage_rolled: int = 0
    status: ObservedStatus = "up"
    condition: str = ""
    initiative: int | None = None

    @property
    def is_down(self) -> bool:
        return self.status != "up"

    @property
    def likely_hit_points(self) -> int:
        values = (self.hit_points, self.estimated_hit_points, self.highest_hit_points)
        return next(value for value in values if value is not None)

    def with_hit_points(self, hit_points: int) -> ObservedCharacter:
        status: ObservedStatus = "up" if hit_points > 0 else "dead" if self.dead else "down"
        return replace(self, hit_points=hit_points).with_status(status)

    def with_status(self, status: ObservedStatus) -> ObservedCharacter:
        return replace(self, status=status, dead=status == "dead")

    def apply_observation(self, event: HitPointObservation) -> ObservedCharacter:
        sheet = replace(
            self,
            maximum=event.maximum or self.maximum,
            temporary=self.temporary if event.temporary_after is None else event.temporary_after,
            condition=event.condition,
        )
        if isinstance(event, DamageObserved) and event.amount:
            sheet = sheet._shift_estimate(-event.amount)
            sheet = replace(sheet, damage_taken=self.damage_taken + event.amount)
        elif isinstance(event, HealingObserved) and event.amount:
            sheet = sheet._shift_estimate(event.amount).with_status("up")
        if event.after is not None:
            sheet = sheet.with_hit_points(event.after)
        elif event.shows_target_down and not self.is_down:
            sheet = replace(sheet, hit_points=None, estimated_hit_points=0)
        return sheet.with_status(event.status) if event.status else sheet

    def _shift_estimate(self, change: int) -> ObservedCharacter:
        estimate = min(self.highest_hit_points, max(0, self.likely_hit_points + change))
        return replace(self, hit_points=None, estimated_hit_points=estimate)


class ObservedGame(GameState[ObservedCharacter], frozen=True, kw_only=True):
    """`turn_id` is the character whose turn it is.

    `has_hit_points` is true if the viewer can see anyone's hit points, or damage that was taken, at
    any time in this fight. `is_end_stated` is true if the source marks the fight's end.
    """

    round: int | None = None
    turn_id: int | None = None
    has_hit_points: bool = False
    is_end_stated: bool = False


class ObservedSystem(GameSystem[ObservedCharacter, ObservedGame]):
    """The game of every imported log. It has no rules, and no campaign is played in it."""

    name = "imported"
    title = "Imported"
    sheet_type = ObservedCharacter
    state_type = ObservedGame

    def is_down(self, sheet: ObservedCharacter) -> bool:
        return sheet.is_down


SYSTEM = ObservedSystem()
