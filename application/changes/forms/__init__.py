"""A record's form. A new record's is the edit form of a blank one."""
