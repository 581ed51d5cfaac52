"""The reader of actors of the dnd5e system. `sheet.py` is its entry point."""
