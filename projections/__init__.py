"""Read models, their queries, and the runner that builds them."""
