"""Damage, the armour that absorbs it, and recovery from it."""
