"""The emails that have not gone out."""
