"""Creating a campaign, setting its house rules, and restoring it from a copy."""

from typing import Literal

from msgspec.structs import replace

from rollbook.domain.core import limits, names
from rollbook.domain.core.errors import Refused
from rollbook.domain.core.event import Command, Event, GameEvent, RecordEvent
from rollbook.domain.core.state import AnyGameState, RecordState
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules

RestoreSource = Literal["backup", "export", "salvage"]


class Init(Command, frozen=True, tag="init"):
    name: str
    system: str
    campaign: str
    rules: tuple[tuple[str, str], ...] = ()

    @property
    def survives_undo(self) -> bool:
        return True


class SetRules(Command, frozen=True, tag="rule"):
    rules: tuple[tuple[str, str], ...]


class Restore(Command, frozen=True, tag="restore"):
    """`restore` or `salvage` has created this ledger, and copied the events up to `last`."""

    source: RestoreSource
    last: int

    @property
    def survives_undo(self) -> bool:
        return True


class CampaignStarted(RecordEvent, frozen=True, tag="campaign-started"):
    name: str
    system: str
    campaign: str

    def apply(self, record: RecordState) -> RecordState:
        return replace(record, name=self.name, campaign=self.campaign)


class RuleSet(GameEvent, frozen=True, tag="rule-set"):
    key: str
    value: str
    was: str

    def apply(self, game: AnyGameState) -> AnyGameState:
        return replace(game, rules={**game.rules, self.key: self.value})


class Restored(Event, frozen=True, tag="restored"):
    """The events up to `last` were copied from another file, which may have had later ones."""

    source: RestoreSource
    last: int

    @property
    def survives_undo(self) -> bool:
        return True


def init_campaign(decision: AnyDecision, command: Init) -> None:
    if decision.record.campaign:
        raise Refused("This campaign has already begun.")
    name = limits.normalize_name(command.name, "A campaign's name")
    decision.emit(CampaignStarted(name, command.system, command.campaign))
    set_rules(decision, command)


def set_rules(decision: AnyDecision, command: Init | SetRules) -> None:
    rules_by_key = {rule.key: rule for rule in decision.system.house_rules}
    for key, value in command.rules:
        if not rules_by_key:
            raise Refused(f"A {decision.system.name} campaign has no house rules.")
        rule = rules_by_key[names.resolve_name(key, rules_by_key, "house rule")]
        decision.emit(RuleSet(rule.key, rule.parse_value(value), was=rule.get_value(decision.game)))


def record_restore(decision: AnyDecision, command: Restore) -> None:
    if not 0 < command.last < decision.command_event.n:
        raise Refused(f"The last event copied, #{command.last}, must come before the restore.")
    decision.emit(Restored(command.source, command.last))


RULES: Rules = {Init: init_campaign, SetRules: set_rules, Restore: record_restore}
EVENTS = (CampaignStarted, RuleSet, Restored)
