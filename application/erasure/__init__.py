"""Erasing a person from the log."""
