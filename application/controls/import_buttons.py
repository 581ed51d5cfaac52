"""The GM's buttons for imported history: to withdraw an import, and to merge two characters."""

from collections.abc import Iterator

from rollbook.application.actions import imports
from rollbook.application.commands.forms import (
    AvailableAction,
    Option,
    Question,
    build_name_options,
)
from rollbook.ledger.lookups.imported import list_imports
from rollbook.ledger.record import Record
from rollbook.projections.text.english import format_local_time


def iter_import_actions(record: Record) -> Iterator[AvailableAction]:
    """Yield the actions, unless the record has no import that is still in force."""
    import_options = [
        Option(str(number), f"{number}: {event.command.file}, {format_local_time(event.at)}")
        for number, _, _, event, is_withdrawn in reversed(list_imports(record))
        if not is_withdrawn
    ]
    if not import_options:
        return
    yield AvailableAction(
        imports.withdraw_import,
        "Withdraw an import",
        questions=[Question("number", "Which import", import_options, undecided=True)],
    )
    name_options = build_name_options(record.state.game.characters.values())
    questions = (
        Question(
            "name", "Imported name", name_options, hint="Its sheet is removed", undecided=True
        ),
        Question("into", "Is the same as", name_options, undecided=True),
    )
    yield AvailableAction(imports.merge_character, "Merge two characters", questions=questions)
