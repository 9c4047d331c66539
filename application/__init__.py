"""Use cases, the tool registry, and the ports that adapters fill."""
