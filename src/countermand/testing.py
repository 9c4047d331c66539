"""Helpers for a connector's tests."""

from countermand.adapters.sandbox import Sandbox

__all__ = ["Sandbox"]
