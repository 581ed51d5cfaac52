"""Which buttons and forms each seat has in the current state."""
