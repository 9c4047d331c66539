"""Read models of users, workspaces and connections."""
