"""GPS, for strategy and planning: its record kinds and change actions."""
