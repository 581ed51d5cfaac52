"""The read-only queries on a record. Each reads the steps that a projection needs."""
