"""Whole frames into and out of tables."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import polars as pl

from recommender.store.database import Transaction

_ROWS_AT_ONCE = 250_000
_SQL_TYPES = {pl.String: "text", pl.Int32: "integer", pl.Float64: "float8", pl.Boolean: "boolean"}


def write(transaction: Transaction, table: str, frame: pl.DataFrame) -> None:
    dialect = transaction.dialect
    lists = [
        dialect.list_literal(name, of_text=kind.inner == pl.String)
        for name, kind in frame.schema.items()
        if isinstance(kind, pl.List)
    ]
    for rows in frame.iter_slices(_ROWS_AT_ONCE):
        dialect.write_frame(transaction.connection, table, rows.with_columns(lists))


def read(transaction: Transaction, sql: str, schema: Mapping[str, Any]) -> pl.DataFrame:
    """The result of a query without parameters, whose columns are text and numbers."""
    return transaction.dialect.read_frame(transaction.connection, sql, pl.Schema(schema))


def scan(
    transaction: Transaction, table: str, schema: Mapping[str, Any], key: str = "rowid"
) -> Iterator[pl.DataFrame]:
    """Columns of a whole table, in parts and in no order. `key` leads its primary key, if any."""
    return transaction.dialect.scan(transaction.connection, table, key, pl.Schema(schema))


@contextmanager
def staged(transaction: Transaction, table: str, frame: pl.DataFrame) -> Iterator[None]:
    """A frame as a temporary table, to merge into a stored one. A rollback drops it too."""
    columns = ", ".join(
        f"{name} {_SQL_TYPES.get(kind.base_type(), 'bigint')}"
        for name, kind in frame.schema.items()
    )
    transaction.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
    write(transaction, table, frame)
    transaction.execute(f"ANALYZE {table}")
    yield
    transaction.execute(f"DROP TABLE {table}")


def ids_of(transaction: Transaction, table: str, names: pl.Series) -> pl.DataFrame:
    """The `name` and `id` of each distinct name in a table of names, adding the new ones."""
    with staged(transaction, "staged_name", names.unique().sort().to_frame("name")):
        # ON CONFLICT would use up an id for every name that is already there.
        transaction.execute(
            f"""INSERT INTO {table} (name) SELECT name FROM staged_name s
            WHERE NOT EXISTS (SELECT 1 FROM {table} t WHERE t.name = s.name) ORDER BY name"""
        )
        return read(
            transaction,
            f"SELECT t.name, t.id FROM staged_name s JOIN {table} t ON t.name = s.name",
            {"name": pl.String, "id": pl.Int64 if table == "visitor" else pl.Int32},
        )


def with_ids(transaction: Transaction, frame: pl.DataFrame, *tables: str) -> pl.DataFrame:
    """Swap each column of names, such as `term`, for its `term_id`."""
    for table in tables:
        ids = ids_of(transaction, table, frame[table]).rename({"name": table, "id": f"{table}_id"})
        frame = frame.join(ids, on=table, maintain_order="left").drop(table)
    return frame
