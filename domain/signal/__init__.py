"""Signal, the CRM: its record kinds and change actions."""
