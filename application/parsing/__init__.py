"""Parsing and completing what users send: command lines and form submissions."""
