"""Recording imported rolls in one transaction. A dry run stores nothing."""

from collections.abc import Callable

from rollbook.application.imports.history import plan_import
from rollbook.domain.core.errors import BadFile
from rollbook.domain.core.message import Flag, Hint, join_lines
from rollbook.domain.decision import AnyDecision
from rollbook.domain.rules.imports import Import, ImportEmitter
from rollbook.importers.parsed_rolls import ParsedFile, ProgressTracker
from rollbook.importers.report import RecordedRolls, iter_skipped_lines
from rollbook.ledger.draft import Author, Draft
from rollbook.ledger.ledger import Ledger
from rollbook.ledger.lookups.imported import load_import_revisions

_REDACTED_FILE_NAME = "a secret file"


class _DryRunFinishedError(Exception):
    """Carries a dry run's result out of `Ledger.write`, which stores nothing on an exception."""


def record_rolls(
    ledger: Ledger,
    parsed: ParsedFile,
    author: Author,
    dry_run: bool,
    track: ProgressTracker = iter,
) -> RecordedRolls:
    """Record the rolls and observations that are new. `track` may show the progress.

    The `Import` command is public, so it names the file only if some event is public too.
    """
    _require_content(parsed)

    def record(draft: Draft) -> RecordedRolls:
        first_event_number, existing = draft.get_head() + 1, draft.game.characters
        plan = plan_import(draft, parsed)
        events = plan.list_events()

        def emit_events(decision: AnyDecision) -> None:
            emitter = ImportEmitter(decision, plan.rollers, load_import_revisions(draft))
            for event in track(events):
                emitter.emit_event(event)

        if events:
            _require_visibility(parsed)
            file = _REDACTED_FILE_NAME if all(event.blind for event in events) else parsed.file
            draft.import_events(Import(file, parsed.format), author, emit_events)
        return RecordedRolls(
            events=range(first_event_number, draft.get_head() + 1),
            rolls=plan.rolls,
            new_characters=[
                sheet.name
                for character_id, sheet in draft.game.characters.items()
                if character_id not in existing
            ],
            observations=plan.observations,
            fight_numbers=plan.new_fight_numbers,
            unpublished_count=plan.unpublished_count,
        )

    return run_without_storing(ledger, record) if dry_run else ledger.write(record)


def _require_content(parsed: ParsedFile) -> None:
    if not (parsed.rolls or parsed.observations):
        problem = f"{parsed.file} holds no dice to import. Check that it is the right file."
        raise BadFile(join_lines(problem, *iter_skipped_lines(parsed)))


def _require_visibility(parsed: ParsedFile) -> None:
    """Refuse to guess who may see the rolls, because a published roll stays public."""
    if parsed.has_unmarked_secrets and parsed.options.visibility is None:
        raise BadFile(
            f"{parsed.file} does not mark which rolls were whispered or hidden from the players.",
            Hint(
                t"Set {Flag('--visibility')} to gm to keep all its rolls for the GM alone, or to "
                t"public if the players may see them. Nothing was imported."
            ),
        )


def run_without_storing[T](ledger: Ledger, action: Callable[[Draft], T]) -> T:
    def run_and_abort(draft: Draft) -> T:
        raise _DryRunFinishedError(action(draft))

    try:
        return ledger.write(run_and_abort)
    except _DryRunFinishedError as finished:
        result: T = finished.args[0]
        return result
