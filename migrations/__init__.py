"""Alembic migrations: the only definition of the tables and views."""
