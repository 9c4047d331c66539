"""GPS's tools."""
