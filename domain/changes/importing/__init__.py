"""Importing a table as records of any kind."""
