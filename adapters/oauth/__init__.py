"""The authorization server, written once for every connector."""
