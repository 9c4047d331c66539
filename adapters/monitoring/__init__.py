"""What an operator sees of a server: its health, metrics and logs."""
