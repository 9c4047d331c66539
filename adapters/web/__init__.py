"""The HTTP server: one site for each connector."""
