"""Signed checkpoints of the log, and evidence that an auditor can check offline."""
