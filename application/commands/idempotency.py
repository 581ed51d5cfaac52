"""Distinguishing a retry from a different command that was sent with the same id."""

from collections.abc import Collection, Mapping

import click

from rollbook.application.commands.declaration import Action


def format_retry_text(
    action: Action, values: Mapping[str, object], sent_params: Collection[click.Parameter]
) -> str:
    """Return the canonical text of a request, whose digest the ledger stores.

    It has each argument's position or option's flag, with its value. It does not depend on Python
    names, on omitted options or on the order of options. If the text of a request changes between
    releases, a retry across the upgrade is refused as `id-reused`, and is never run twice.
    """
    arguments = [param for param in action.params if isinstance(param, click.Argument)]
    labelled_values = [
        (str(arguments.index(param)) if param in arguments else param.opts[0], values[param.name])
        for param in sent_params
    ]
    return repr((f"rollbook {action.name}", sorted(labelled_values)))
