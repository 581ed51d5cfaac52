"""Turning text into a roll for one character, and judging its outcome."""
