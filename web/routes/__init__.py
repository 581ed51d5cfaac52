"""The room's HTTP routes, by topic."""
