"""Records, plans, cards and the life of a change."""
