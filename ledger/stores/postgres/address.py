"""Parsing a database URL and translating driver errors. No message includes the password."""

import os
import re
from typing import Any
from urllib.parse import parse_qsl

import psycopg
from psycopg.conninfo import conninfo_to_dict

from rollbook.domain.core import limits
from rollbook.domain.core.errors import LedgerError
from rollbook.domain.core.message import CommandLine, Hint
from rollbook.ledger.chain import CorruptEventError

UNREACHABLE_CODE = "unreachable"

_TIMEOUTS = {
    "connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or 4,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
"""Without these settings, libpq would wait for minutes on an unresponsive host."""

_ERRORS_BY_SQLSTATE = {
    "55P03": ("locked", "is locked by another program. Try again when that has finished"),
    "57014": ("locked", "took too long to answer ({}). Try again"),
    "53100": ("disk", "cannot be written ({}). Free some disk space, and try again"),
    "25006": ("read-only", "is read-only ({}). Use a server that can be written to"),
    "42501": ("read-only", "is closed to this user ({}). Ask its owner for the rights"),
    "42P01": (CorruptEventError.code, "is damaged ({}). Use a backup"),
    "42703": (CorruptEventError.code, "is damaged ({}). Use a backup"),
    "XX001": (CorruptEventError.code, "is damaged ({})"),
    "XX002": (CorruptEventError.code, "is damaged ({})"),
}
"""Each value is Rollbook's error code, and a message template with the cause and the fix."""

_SALVAGEABLE_SQLSTATES = ("XX001", "XX002")
_SALVAGE_HINT = Hint(t"Use a backup, or {CommandLine('salvage NEW-FILE')}.")

_CONNECTION_LOST_SQLSTATES = ("08", "57P", "25P03")

_CONNECTION_LIMIT_PATTERN = re.compile(
    "too many (clients|connections)|connection slots are reserved"
)
"""Matches the error's text, because the driver gives no SQLSTATE for a refused connection."""

_SCHEMA_HINT = " Rollbook always keeps its tables in the schema `rollbook`."


class ConnectionLimitError(LedgerError):
    code = UNREACHABLE_CODE


class DatabaseAddress:
    """A parsed URL. `settings` are for the driver; `display_url` omits the password."""

    def __init__(self, url: str) -> None:
        url_settings = _parse_url(url.strip())
        self.settings: dict[str, Any] = {
            **_TIMEOUTS,
            "fallback_application_name": "rollbook",
            **url_settings,
            "client_encoding": "UTF8",
        }
        user = f"{url_settings['user']}@" if "user" in url_settings else ""
        port = f":{url_settings['port']}" if "port" in url_settings else ""
        host, database = url_settings.get("host", ""), url_settings.get("dbname", "")
        self.display_url = f"postgresql://{user}{host}{port}/{database}"

    def connect(self) -> psycopg.Connection[Any]:
        """Connect once, without the pool, so that a failure gives the server's own reason."""
        try:
            return psycopg.connect(**self.settings, autocommit=True)
        except (psycopg.Error, UnicodeError) as error:
            if _CONNECTION_LIMIT_PATTERN.search(str(error)):
                raise ConnectionLimitError(
                    f"{self.display_url} is at its limit of connections: "
                    f"{_format_reason(error)}. Close other "
                    "programs that use it, or ask its owner to raise the limit."
                ) from None
            raise LedgerError(
                f"Cannot connect to {self.display_url}: {_format_reason(error)}. "
                "Check the URL, and that the server is running.",
                code=UNREACHABLE_CODE,
            ) from None

    def check_connection_limit(self) -> None:
        """Raise `ConnectionLimitError` if the server is full, which the pool does not report."""
        try:
            self.connect().close()
        except LedgerError as error:
            if isinstance(error, ConnectionLimitError):
                raise

    def translate_error(self, error: Exception) -> LedgerError:
        """Convert `error`, from the driver or wrapped by eventsourcing, to a `LedgerError`."""
        cause = error if isinstance(error, psycopg.Error) else error.__cause__
        sqlstate = (cause.sqlstate or "") if isinstance(cause, psycopg.Error) else ""
        is_connection_error = isinstance(cause, psycopg.OperationalError | psycopg.InterfaceError)
        if sqlstate.startswith(_CONNECTION_LOST_SQLSTATES) or (
            is_connection_error and not sqlstate
        ):
            return LedgerError(
                f"The connection to {self.display_url} is lost.",
                Hint(
                    t"Each command is stored whole or not at all: when the server is back, "
                    t"{CommandLine('log')} shows which."
                ),
                code=UNREACHABLE_CODE,
            )
        code, problem = _ERRORS_BY_SQLSTATE.get(
            sqlstate, ("ledger", "refused a request ({}). Ask its owner")
        )
        return LedgerError(
            f"The database {self.display_url} {problem.format(_format_reason(error))}.",
            _SALVAGE_HINT if sqlstate in _SALVAGEABLE_SQLSTATES else None,
            code=code,
        )


def _parse_url(url: str) -> dict[str, Any]:
    """Return the connection settings in `url`.

    Reject an unescaped `@` or `/` in the password: the rest of the password would be parsed as the
    host, port or database, and would appear in messages.
    """
    url_without_scheme = url.partition("://")[2]
    try:
        settings = conninfo_to_dict(f"postgresql://{url_without_scheme}")
    except psycopg.Error, UnicodeError:  # The error's message would quote the URL.
        _check_options(url_without_scheme.partition("?")[2])
        settings = None
    if (
        settings is None
        or "@" in url_without_scheme.partition("/")[2].partition("?")[0]
        or "@" in str(settings.get("host", ""))
        or str(settings.get("port", "")).strip("0123456789,")
    ):
        raise LedgerError(
            "The PostgreSQL URL cannot be read. Write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE?OPTION=VALUE, and in a password write "
            "@ as %40, / as %2F, % as %25 and a space as %20.",
            code="bad-url",
        )
    return settings


def _check_options(query: str) -> None:
    """Raise `LedgerError` naming the first unknown option in `query`.

    Text after a password or before an `@` may be part of the password, so it is never named.
    """
    known_options = {option.keyword.decode() for option in psycopg.pq.Conninfo.get_defaults()}
    for name, _ in parse_qsl(query.partition("password")[0] if "@" not in query else ""):
        if name not in known_options:
            raise LedgerError(
                f"The URL cannot be read: PostgreSQL has no option {limits.quote_input(name)}. "
                f"Take it out.{_SCHEMA_HINT if 'schema' in name.lower() else ''}",
                code="bad-url",
            ) from None


def _format_reason(error: Exception) -> str:
    """Return the first line of the driver's message, without the repeated address."""
    line = str(error).partition("\n")[0].rpartition("failed: ")[2]
    return line.removeprefix("FATAL:").strip().rstrip(".")
