"""The log and the read models: what is common here, and a folder for each database."""
