"""Reading a contract off a connector, and writing it down."""
