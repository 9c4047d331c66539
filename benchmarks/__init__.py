"""Countermand beside the usual stack, in one run. docs/performance.md has the method."""
