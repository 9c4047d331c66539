"""Previewing, applying and undoing changes, and reading records."""
