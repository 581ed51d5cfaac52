"""Importing rolls from a spreadsheet, or from a plain list of faces."""
