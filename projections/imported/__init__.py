"""The `View` of imported history, whichever game it was played in."""

from collections.abc import Collection, Iterable, Iterator

from rollbook.domain.assembly.state import SYSTEM, ObservedCharacter, ObservedGame
from rollbook.domain.core.character_map import list_changed_ids
from rollbook.domain.imported.observations import InitiativeObserved, Observation, RoundObserved
from rollbook.domain.step import Step
from rollbook.projections.imported.narration import NARRATOR
from rollbook.projections.text.provenance import ProvenanceNote
from rollbook.projections.view import (
    Card,
    ChartMeasure,
    FightPart,
    InitiativeSlot,
    Meter,
    TurnStatus,
    View,
)


class ImportedView(View[ObservedCharacter, ObservedGame]):
    narrator = NARRATOR
    is_imported = True

    def build_card(self, game: ObservedGame, sheet: ObservedCharacter) -> Card:
        tags = (sheet.condition, f"{sheet.temporary} temporary HP" if sheet.temporary else "")
        return Card(
            sheet.id,
            sheet.name,
            sheet.status if sheet.is_down else "ok",
            sheet.is_down,
            _estimate_vigour(sheet),
            tuple(_iter_meters(game, sheet)),
            tuple(filter(None, tags)),
        )

    def find_stale_card_ids(self, before: ObservedGame, after: ObservedGame) -> Collection[int]:
        return list_changed_ids(before.characters, after.characters)

    def build_sheet_json(self, game: ObservedGame, sheet: ObservedCharacter) -> dict[str, object]:
        return {
            "hit_points": sheet.hit_points,
            "maximum": sheet.maximum,
            "damage_taken": sheet.damage_taken or None,
            "damage_rolled": sheet.damage_rolled,
        }

    def has_hit_points(self, game: ObservedGame) -> bool:
        return game.has_hit_points

    def get_chart_measure(self, final_game: ObservedGame) -> ChartMeasure:
        """Return the most informative measure that the log gives for everyone."""
        if not final_game.has_hit_points:
            return "Damage rolled"
        sheets = final_game.characters.values()
        hurt_sheets = (sheet for sheet in sheets if sheet.damage_taken and not sheet.is_down)
        if all(map(_get_scale, hurt_sheets)):
            return "Strength left"
        has_hidden_damage = any(sheet.is_down and not sheet.damage_taken for sheet in sheets)
        return "Damage rolled" if has_hidden_damage else "Damage taken"

    def get_damage_total(self, sheet: ObservedCharacter, measure: ChartMeasure) -> int:
        return sheet.damage_taken if measure == "Damage taken" else sheet.damage_rolled

    def build_turn_status(self, game: ObservedGame) -> TurnStatus:
        return TurnStatus(game.round, _build_initiative_order(game))

    def iter_initiative_orders(
        self, games: Iterable[ObservedGame]
    ) -> Iterable[tuple[InitiativeSlot, ...]]:
        return map(_build_initiative_order, games)

    def is_bookkeeping(self, step: Step) -> bool:
        """Initiative that was rolled is omitted, because the roll's own line gives the total."""
        return isinstance(step.event, InitiativeObserved) and bool(step.event.roll_keys)

    def list_provenance_notes(self, step: Step) -> list[ProvenanceNote]:
        """The time and the file are omitted, because every roll in imported history has them."""
        notes = super().list_provenance_notes(step)
        return [note for note in notes if note.kind not in ("time", "imported", "roller")]

    def find_fight_part(self, step: Step) -> FightPart | None:
        event = step.event
        return FightPart("round", event.number) if isinstance(event, RoundObserved) else None

    def list_target_ids(self, step: Step) -> Collection[int]:
        targets = step.event.targets if isinstance(step.event, Observation) else ()
        return tuple(target.character_id for target in targets)


def _get_scale(sheet: ObservedCharacter) -> int:
    """Return the hit points of a full gauge: the maximum, or else the most that the log shows."""
    return sheet.maximum or sheet.highest_hit_points


def _estimate_vigour(sheet: ObservedCharacter) -> float:
    """Return the fraction of hit points left: 0 if down, or else 1 if the log gives no scale."""
    if sheet.is_down:
        return 0
    return min(1, max(1, sheet.likely_hit_points) / scale) if (scale := _get_scale(sheet)) else 1


def _iter_meters(game: ObservedGame, sheet: ObservedCharacter) -> Iterator[Meter]:
    """Yield what is known of `sheet`. A meter whose maximum is 0 has text and no gauge."""
    if not game.has_hit_points:
        yield Meter("Damage rolled", 0, 0, str(sheet.damage_rolled), rising=True)
        return
    if sheet.hit_points is not None:
        text = f"{sheet.hit_points}/{sheet.maximum}" if sheet.maximum else str(sheet.hit_points)
        yield Meter("HP", sheet.hit_points, _get_scale(sheet), text)
    if sheet.damage_taken and (sheet.maximum is None or sheet.hit_points is None):
        yield Meter("Damage taken", 0, 0, str(sheet.damage_taken), rising=True)


def _build_initiative_order(game: ObservedGame) -> tuple[InitiativeSlot, ...]:
    sheets = (sheet for sheet in game.characters.values() if sheet.initiative is not None)
    return tuple(
        InitiativeSlot(
            sheet.id, sheet.name, str(sheet.initiative), current=sheet.id == game.turn_id
        )
        for sheet in sorted(sheets, key=lambda sheet: -(sheet.initiative or 0))
    )


VIEW = ImportedView(SYSTEM)
