"""The audit trail: each thing that was done, read or refused, by whom and through what."""
