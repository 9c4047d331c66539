"""Read models of records and of activity."""
