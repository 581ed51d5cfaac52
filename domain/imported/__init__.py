"""The stored events of imported history, and the later changes to it."""
