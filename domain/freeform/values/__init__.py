"""The typed values that a sheet holds: its keys, damage types and declared actions."""
