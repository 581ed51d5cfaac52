"""Backups during play, and advice on recovering a lost or damaged ledger."""
