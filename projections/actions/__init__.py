"""Groups events into actions, with their attempts and their impact on each character."""
