"""Faults injected into two nodes under load, and a check of what their clients were told."""
