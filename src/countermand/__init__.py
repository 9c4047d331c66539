"""An event-sourced change engine: every change is previewed, applied once and undoable."""

__version__ = "0.1.0"
