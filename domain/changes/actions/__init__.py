"""Ready-made actions, derived from the kinds that they are given."""
