"""Importing Fantasy Grounds' `chatlog.html`."""

from rollbook.importers.fantasy_grounds.messages import LOG_SIGNATURE
from rollbook.importers.fantasy_grounds.reader import parse_fantasy_grounds

__all__ = ["LOG_SIGNATURE", "parse_fantasy_grounds"]
