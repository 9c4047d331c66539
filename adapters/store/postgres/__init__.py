"""The store in one PostgreSQL schema. Nothing else imports psycopg."""
