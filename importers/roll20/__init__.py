"""Importing Roll20's chat archive, either as the site serves it or as a browser saves it."""
