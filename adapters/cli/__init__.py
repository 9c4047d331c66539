"""The countermand command."""
