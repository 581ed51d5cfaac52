"""The record of a script that was refused after it had drawn ledger dice.

None of the script's events are stored, so the session's next rolls draw the same dice. The refusal
can depend on their faces, and so leak information about them to the GM.
"""

from rollbook.domain.core.event import Command, Event
from rollbook.domain.decision import AnyDecision
from rollbook.domain.system import Rules


class RecordRefusedScript(Command, frozen=True, tag="refused-script"):
    @property
    def survives_undo(self) -> bool:
        return True


class ScriptRefused(Event, frozen=True, tag="script-refused"):
    @property
    def survives_undo(self) -> bool:
        return True


def record_refused_script(decision: AnyDecision, command: RecordRefusedScript) -> None:
    decision.emit(ScriptRefused())


RULES: Rules = {RecordRefusedScript: record_refused_script}
EVENTS = (ScriptRefused,)
