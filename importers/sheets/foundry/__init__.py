"""Readers of Foundry actors, from exported files or from a world."""
