"""The `custom_id` of a button, a select option or a modal, which Discord sends back on use.

It holds all that its handler needs, so a button still works after a restart.
"""

from hashlib import sha256
from typing import Literal, Self

import msgspec
from msgspec import Struct

from rollbook.application.commands.forms import Control
from rollbook.ledger.record import Record

Verb = Literal["audit", "panel", "use", "continue", "submit", "finish"]
ControlSource = Literal["panel", "event", "sheet"]


class CustomId(Struct, frozen=True, array_like=True):
    """What a component does, in the campaign whose id begins with `campaign`.

    A control is identified by its `digest`, among those of the `source` for the character or event
    `number`. `moment` is as in `Submission`. `marker` tags the component's message, so that the bot
    can find it in the channel's history.
    """

    verb: Verb
    campaign: str
    number: int = 0
    marker: str = ""
    source: ControlSource = "panel"
    digest: str = ""
    moment: str = ""

    def __str__(self) -> str:
        return ":".join(map(str, msgspec.structs.astuple(self)))

    @classmethod
    def parse(cls, text: str) -> Self | None:
        try:
            return msgspec.convert(text.split(":"), cls, strict=False)
        except msgspec.ValidationError:
            return None


def get_campaign_tag(record: Record) -> str:
    return record.state.record.campaign[:8]


def compute_digest(*values: object) -> str:
    return sha256(msgspec.json.encode(values)).hexdigest()[:16]


def compute_control_digest(control: Control) -> str:
    """Return a digest that changes if `control` would act on, or ask for, something else."""
    field_labels = [field.label for field in control.fields]
    return compute_digest(
        control.action, control.label, control.values, control.answers, field_labels
    )
