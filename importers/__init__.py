"""Importers for users' existing files: character sheets, and rolls made outside Rollbook."""
