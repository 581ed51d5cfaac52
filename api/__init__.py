"""Rollbook's public Python API, described in `docs/python.md`. All other modules are private."""

# Every module is imported through this package, so the API itself is loaded only when it is used.
from rollbook.domain.core.errors import LedgerError, Refused, RollbookError
lazy from rollbook.campaign import Campaign, create, open

__all__ = ["Campaign", "LedgerError", "Refused", "RollbookError", "create", "open"]
