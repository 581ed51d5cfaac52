"""Database storage: the SQLite and PostgreSQL stores, and the tables that they share."""
