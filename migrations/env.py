"""Alembic's entry point. `recommender migrate` passes a connection that is in a transaction."""

from alembic import context

context.configure(
    connection=context.config.attributes["connection"], version_table="schema_revision"
)
context.run_migrations()
