"""The revision of the rules by which typed notation is parsed.

Commands, sheets and definitions store notation as it was typed, so `verify` must parse it as the
command's revision did. `decide` sets `IS_LEGACY_NOTATION` for the duration of one command, which
avoids passing a parameter through every function between a rule and the parser. The `formula` of a
stored roll does not depend on it: canonical notation has the same meaning in every revision.
"""

from contextvars import ContextVar

IS_LEGACY_NOTATION = ContextVar("IS_LEGACY_NOTATION", default=False)
"""Whether `LEGACY_NOTATION` applies to the command that is being decided."""
