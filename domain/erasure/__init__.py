"""Erasing a person: whose data it is, where it stands, and what is left of each event."""
