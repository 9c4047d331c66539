"""The versioned contract: what a connector promises, and which changes to it are allowed."""
