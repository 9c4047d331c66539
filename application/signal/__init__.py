"""Signal's tools."""
