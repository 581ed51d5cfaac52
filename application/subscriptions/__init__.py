"""Sending each change of the record to its subscribers."""
