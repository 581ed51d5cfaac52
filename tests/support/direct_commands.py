"""Execute domain commands directly on the ledger in the working directory, bypassing the CLI."""

from rollbook.domain.rules.characters import Adjust
from rollbook.domain.rules.corrections import Correct
from rollbook.domain.system import Edit
from rollbook.ledger.draft import Author
from rollbook.ledger.location import Location, open_record, require_writable


def open_writable_ledger():
    return require_writable(open_record(Location("campaign.rollbook", "")))


def get_character_ids():
    """Return each character's id, by name."""
    with open_writable_ledger() as record:
        return {
            sheet.name: character_id for character_id, sheet in record.state.game.characters.items()
        }


def execute_commands(*commands):
    """Execute `commands` as one request, and return the first command's events.

    The result includes that command's own `command` event.
    """

    def add_commands(draft):
        events = draft.execute(commands[0], Author())
        for command in commands[1:]:
            draft.execute(command, Author().derive_continuation(events[0].n))
        return events

    with open_writable_ledger() as record:
        return record.write(add_commands)


def build_correction(roll_number, *faces, reason="typo", ruling=None):
    with open_writable_ledger() as record:
        rolled = record.get_event(roll_number)
    return Correct(roll_number, reason, rolled.build_citation(), rolled.character, faces, ruling)


def build_adjustment(name, key, value, reason="typo"):
    return Adjust(get_character_ids()[name], (Edit(key, "=", str(value)),), reason)
