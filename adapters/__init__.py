"""Storage, HTTP, the command line and the composition root."""
