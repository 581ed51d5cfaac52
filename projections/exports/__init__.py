"""Rolls as CSV, and character sheets as TOML."""
