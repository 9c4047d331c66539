"""The store in two SQLite files."""
