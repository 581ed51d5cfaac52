"""Readers of the monster JSON of Open5e and 5e-database."""
