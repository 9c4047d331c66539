"""The tools and conventions that a connector gets unless it has its own. Signal uses them."""
