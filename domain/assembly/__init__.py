"""Assembling imported observations into fights, links and steps, for the projections to read."""
