"""Rows from a user's own query, in this database or another."""

from collections.abc import Iterator
from typing import Any

from recommender.store.database import clear_errors, dialect_of


def query_rows(url: str, sql: str) -> Iterator[dict[str, Any]]:
    """The query runs as typed, in a session that cannot write."""
    dialect = dialect_of(url)
    engine = dialect.plain_engine()
    try:
        with clear_errors(dialect), engine.connect() as connection:
            result = connection.exec_driver_sql(sql, execution_options={"no_parameters": True})
            names = list(result.keys())
            for rows in result.partitions(50_000):
                yield from (dict(zip(names, row, strict=True)) for row in rows)
    finally:
        engine.dispose()
