"""The audit of one event: its causes, its rules and dice, and its consequences."""
