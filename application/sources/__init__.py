"""Figures and lists that come from another connector or from an outside service."""
