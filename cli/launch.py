"""The entry point of the `rollbook` program, which runs before anything else is imported."""

import gc

lazy from rollbook.cli.main import main as run_main


def main() -> None:
    """Run the program with less garbage collection.

    Imports allocate many objects but no garbage, so raise the GC threshold first. Call
    `gc.freeze()` before exit to skip the final collection.
    """
    gc.set_threshold(200_000)
    try:
        run_main()
    finally:
        gc.freeze()
