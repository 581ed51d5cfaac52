"""Searches of a record: causal chains, session and fight spans, and the GM's levers."""
