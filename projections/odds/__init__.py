"""Exact probabilities: of a formula's totals, and of a game's attempts."""
