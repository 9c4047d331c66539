"""Managing users, workspaces and connections."""
