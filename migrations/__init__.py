"""Alembic migrations: the only definition of the tables and views."""

# The newest migration, named here so that a lookup need not import Alembic.
SCHEMA_VERSION = "0003"
