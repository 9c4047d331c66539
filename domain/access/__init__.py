"""Who may do what: users, workspaces, connections and tokens."""
