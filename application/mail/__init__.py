"""Queuing, writing and sending email."""
