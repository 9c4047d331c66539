"""Outside services that a workspace has connected, and what is read from them."""
