"""`Participant`, a character as an imported log identifies them."""

from typing import Literal

from rollbook.domain.core import names
from rollbook.domain.core.state import Value

Role = Literal["hero", "foe", "ally", "unknown"]
"""A `hero` is a player's character, and a `foe` is any of the GM's. In the line-up of a fight, an
`ally` is a character of the GM's who fought beside the heroes.
"""

UNKNOWN_NAME = "Unknown"
"""The name of a participant for whom the source gives only an id."""


class Participant(Value, frozen=True):
    """A character in an imported log.

    `source_id` is the source's id for a hero's actor or for a foe's token. If the source has no
    ids, it is empty, and `name` identifies the participant. `character_id` is the id of the
    participant's sheet. A foe has no sheet, so their `character_id` is stored as 0 and is negative
    in a step.
    """

    name: str
    source_id: str = ""
    role: Role = "unknown"
    character_id: int = 0

    @property
    def identity(self) -> str:
        """A key that is equal for all appearances of this participant in one log."""
        return self.source_id or f"name:{names.make_character_key(self.name)}"
