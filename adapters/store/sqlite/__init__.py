"""The store in three SQLite files."""
