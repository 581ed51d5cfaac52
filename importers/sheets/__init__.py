"""Readers of character sheets. `reader.py` chooses among them."""
