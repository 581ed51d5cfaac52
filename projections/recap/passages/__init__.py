"""Builds the passages for each kind of event in a session."""
