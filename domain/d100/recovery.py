"""Regaining Health: healing, a night's rest, and waking."""

from msgspec import field

from rollbook.domain.core import limits, names
from rollbook.domain.core.clock import RestKind
from rollbook.domain.core.errors import HiddenCharacterError, Refused
from rollbook.domain.core.event import CharacterGameEvent, Event, Part, RollingCommand, omit_none
from rollbook.domain.core.message import CommandLine, Flag, Hint
from rollbook.domain.core.revisions import HEALING_STOPS_BLEEDING
from rollbook.domain.d100.damage import parse_damage_type
from rollbook.domain.d100.house_rules import HEALING, REST_HEAL
from rollbook.domain.d100.rolls import (
    check_bonus,
    is_failed_exertion_roll,
    is_roll_for,
    roll_exertion_if_needed,
    roll_stat,
)
from rollbook.domain.d100.sheet import (
    FULL_HEALTH,
    POWERS,
    RECOVERED_HEALTH,
    WAKING_HEALTH,
    D100State,
    Power,
    Sheet,
)
from rollbook.domain.d100.turns import end_turn
from rollbook.domain.decision import Decision
from rollbook.domain.rules.conditions import select_living
from rollbook.domain.system import Rules


class Heal(RollingCommand, frozen=True, tag="heal"):
    """Heal `amount`, or if that is None the total of a roll of the healer's `power`.

    `by` is the healer, who can heal only one patient at a time.
    """

    character_ids: tuple[int, ...] = field(name="who")
    amount: int | None = None
    by: int | None = None
    power: Power = "primary"
    damage_type: str = ""
    bonus: int = 0

    @property
    def actor_id(self) -> int:
        return self.character_ids[0] if self.by is None else self.by

    def should_attach_intent(self, event: Event) -> bool:
        if isinstance(event, Healed):
            return True
        return is_roll_for(event, "healing") or is_failed_exertion_roll(event)


class Healed(CharacterGameEvent, frozen=True, tag="healed"):
    """The character was healed. `offered` is the healing given, and `amount` the Health restored.

    If `recovered`, a revived character needs no more exertion rolls. If `whole`, they are at full
    Health, and the damage types that they suffered are cleared.
    A patient who is still below 0 Health keeps their `bleeding_since`.
    """

    amount: int
    offered: Part
    health: int
    by: int | None = None
    damage_type: str = ""
    recovered: bool = False
    whole: bool = False
    bleeding_since: int | None = None

    @property
    def character_ids_involved(self) -> tuple[int, ...]:
        return omit_none(self.character_id, self.by)

    def apply(self, game: D100State) -> D100State:
        sheet = game.characters[self.character_id]
        return game.amend_sheet(
            self.character_id,
            health=self.health,
            bleeding_since=self.bleeding_since,
            revived=sheet.revived and not self.recovered,
            suffered=() if self.whole else sheet.suffered,
        )


class Woke(CharacterGameEvent, frozen=True, tag="woke"):
    """The character regained consciousness. `weak` is true if they are still below 25 Health."""

    weak: bool

    def apply(self, game: D100State) -> D100State:
        return game.amend_sheet(self.character_id, unconscious=False, revived=self.weak)


def heal_character(decision: Decision[D100State], command: Heal) -> None:
    if command.by is not None and len(command.character_ids) > 1:
        raise Refused(
            "A healer can heal only one patient at a time. Name one, or give just an amount."
        )
    patients = select_living(decision.game, command.character_ids)
    damage_type = parse_damage_type(command.damage_type)
    for patient in patients:
        _check_damage_type_suffered(patient, damage_type)
    if command.amount is not None:
        limits.parse_integer(command.amount, "The healing", minimum=1)
    _check_healing_bonus(command)
    if command.by is not None:
        _resolve_healer_action(
            decision, decision.game.get_character(command.by), patients[0], command, damage_type
        )
    elif command.amount is not None:
        for patient in patients:
            _restore_health(
                decision, patient, Part("amount", command.amount), None, None, damage_type
            )
    else:
        raise Refused(
            Hint(
                t"Give an amount to heal, or a healer whose power heals, with {Flag('--by')}.",
                form="Give an amount to heal, or choose a healer whose power heals.",
            )
        )


def list_healing_powers(game: D100State, sheet: Sheet) -> list[Power]:
    """Return the character's powers that can heal.

    Every power can heal, unless the house rule `healing` is `marked`: then only marked powers can.
    """
    powers = sheet.heals if HEALING.get_value(game) == "marked" else POWERS
    return [power for power in powers if sheet.get_stat(power)]


def heal_by_rest(
    decision: Decision[D100State], character_id: int, kind: RestKind, cause: Event
) -> None:
    """Restore the Health that the house rule `rest-heal` gives for a night's rest.

    Shorter rests restore none, and neither does any rest for the dying or the unconscious.
    """
    sheet = decision.game.get_character(character_id)
    amount = int(REST_HEAL.get_value(decision.game))
    if kind == "night" and amount and sheet.status == "ok" and sheet.health < FULL_HEALTH:
        _restore_health(decision, sheet, Part("rest", amount), cause)


def _resolve_healer_action(
    decision: Decision[D100State], healer: Sheet, patient: Sheet, command: Heal, damage_type: str
) -> None:
    """Have `healer` heal `patient`.

    A penalty can reduce the total to 0 or less, which heals nothing.
    """
    healer.check_can_roll(command.power if command.amount is None else "action")
    if command.amount is None:
        _check_power_heals(decision.game, healer, command.power)
    _check_equally_hidden(decision.game, healer, patient)
    can_act, cause = roll_exertion_if_needed(decision, healer, None)
    if can_act:
        if command.amount is None:
            total, cause = roll_stat(
                decision, healer, command.power, "healing", cause, command.bonus
            )
            healing = Part("power", total)
        else:
            healing = Part("amount", command.amount)
        if healing.value > 0:
            _restore_health(decision, patient, healing, cause, healer.id, damage_type)
    end_turn(decision, healer.id)


def _check_power_heals(game: D100State, healer: Sheet, power: Power) -> None:
    powers = list_healing_powers(game, healer)
    if power in powers:
        return
    message = f"{healer.name}'s {healer.get_power_name(power) or f'{power} power'} does not heal."
    if powers:
        alternative = f"their {healer.get_power_name(powers[0]) or f'{powers[0]} power'}"
        raise Refused(
            message,
            Hint(
                t"Use {alternative}: {Flag('--with')} {powers[0]}. If both should heal, the GM "
                t"marks them with {CommandLine('character set NAME heals=both')}.",
                form=f"Use {alternative}.",
            ),
        )
    raise Refused(
        message,
        Hint(
            t"If it should, the GM marks it with "
            t"{CommandLine(f'character set NAME heals={power}')}.",
            form="If it should, the GM can mark it on their sheet.",
        ),
    )


def _check_equally_hidden(game: D100State, healer: Sheet, patient: Sheet) -> None:
    """Raise an error if exactly one of `healer` and `patient` is hidden.

    The healing involves both, so it could be neither withheld nor public.
    """
    hidden_sheets = [sheet for sheet in (healer, patient) if sheet.id in game.hidden]
    if len(hidden_sheets) == 1:
        raise HiddenCharacterError(hidden_sheets[0].name, (hidden_sheets[0].id,))


def _check_healing_bonus(command: Heal) -> None:
    check_bonus(command.bonus)
    if command.bonus and command.amount is not None:
        raise Refused(
            "A bonus adds to a healer's roll, and an amount is not rolled.",
            Hint(
                t"Drop {Flag('--bonus')}, or the amount.",
                form="Leave out the bonus, or the amount.",
            ),
        )


def _check_damage_type_suffered(patient: Sheet, damage_type: str) -> None:
    if damage_type and damage_type not in patient.suffered:
        suffered = (
            f"only {names.format_list(patient.suffered)}" if patient.suffered else "nor any type"
        )
        raise Refused(
            f"{patient.name} has suffered no {damage_type} damage, {suffered}.",
            Hint(
                t"Heal a type that they have suffered, or drop {Flag('--type')}.",
                form="Heal a type that they have suffered, or name no type.",
            ),
        )


def _restore_health(
    decision: Decision[D100State],
    sheet: Sheet,
    healing: Part,
    cause: Event | None,
    healer_id: int | None = None,
    damage_type: str = "",
) -> None:
    health = min(FULL_HEALTH, sheet.health + healing.value)
    keeps_bleeding = health < 0 and not decision.uses_old_rule(HEALING_STOPS_BLEEDING)
    healed = Healed(
        sheet.id,
        health - sheet.health,
        healing,
        health,
        healer_id,
        damage_type,
        recovered=sheet.revived and health >= RECOVERED_HEALTH,
        whole=health == FULL_HEALTH,
        bleeding_since=sheet.bleeding_since if keeps_bleeding else None,
    )
    healed = decision.emit(healed, cause)
    if sheet.unconscious and health >= WAKING_HEALTH:
        decision.emit(Woke(sheet.id, weak=health < RECOVERED_HEALTH), healed)


RULES: Rules = {Heal: heal_character}
EVENTS = (Healed, Woke)
