"""The rows that belong to a run: its artifacts, and clearing them away."""

from recommender.store.database import Database, Queries, Transaction
from recommender.store.kinds import RESULT_TABLES

MODEL = "model"
# Two tables of one shape. A crash empties the second, which holds shared runs' artifacts.
ARTIFACT, SCRATCH = "artifact", "scratch"
SHARED = [SCRATCH, "shard"]
# Well under either database's limit on one value, and little to hold twice while it is sent.
_PART_BYTES = 16 << 20


def put_artifact(
    transaction: Transaction, run_id: int, name: str, data: bytes, table: str = ARTIFACT
) -> None:
    for part, start in enumerate(range(0, len(data), _PART_BYTES)):
        cells = (run_id, name, part, data[start : start + _PART_BYTES])
        transaction.dialect.write_artifact(transaction.connection, table, *cells)


def artifact(database: Database, run_id: int, name: str, table: str = ARTIFACT) -> bytes:
    """Empty where there is none."""
    sql = f"SELECT data FROM {table} WHERE run_id = :id AND name = :name ORDER BY part"
    with database.snapshot() as transaction:
        values = {"id": run_id, "name": name}
        return transaction.dialect.read_bytes(transaction.connection, sql, values)


def published_model(database: Database) -> tuple[int, bytes] | None:
    """The published run's id and its packed ranker."""
    with database.snapshot() as transaction:
        run_id = transaction.value("SELECT run_id FROM ranking_model WHERE part = 0")
        sql = "SELECT data FROM ranking_model ORDER BY part"
        data = transaction.dialect.read_bytes(transaction.connection, sql, {})
    return (run_id, data) if data else None


def _rows_of(name: str) -> tuple[str, str]:
    """The table and condition for a run's rows in a table, or for one of its artifacts."""
    if any(name in tables for tables in RESULT_TABLES.values()):
        return name, "run_id = :id"
    return ARTIFACT, f"run_id = :id AND name = '{name}'"


def size(queries: Queries, run_id: int, name: str) -> int:
    """In rows, or for an artifact in bytes."""
    table, rows = _rows_of(name)
    measure = "sum(length(data))" if table == ARTIFACT else "count(*)"
    return int(queries.value(f"SELECT {measure} FROM {table} WHERE {rows}", id=run_id) or 0)


def copy(transaction: Transaction, name: str, source: int, target: int) -> None:
    table, rows = _rows_of(name)
    with transaction.connection.exec_driver_sql(f"SELECT * FROM {table} LIMIT 0") as empty:
        columns = list(empty.keys())
    cells = ", ".join(f"{target:d}" if key == "run_id" else f'"{key}"' for key in columns)
    transaction.execute(f"INSERT INTO {table} SELECT {cells} FROM {table} WHERE {rows}", id=source)


def clear(transaction: Transaction, run_id: int, tables: list[str]) -> None:
    for table in tables:
        transaction.execute(f"DELETE FROM {table} WHERE run_id = :id", id=run_id)


def prune(database: Database, kind: str, keep: int) -> None:
    """Keep the published run whole, the lists of the one before, and `keep` rows of history."""
    skip_locked, tables = database.dialect.for_update_skip_locked, RESULT_TABLES[kind]
    with database.write(sync=False) as transaction:
        # One statement, so that a run being published now is seen as running or as published.
        finished = transaction.rows(
            f"""SELECT id, id = (SELECT published_run_id FROM kind WHERE name = :kind),
                id = (SELECT previous_run_id FROM kind WHERE name = :kind)
            FROM run WHERE kind = :kind AND has_rows AND state NOT IN ('queued', 'running')
            {skip_locked}""",
            kind=kind,
        )
        for run_id, is_published, is_previous in finished:
            clear(transaction, run_id, SHARED)
            if is_previous and not is_published:
                clear(transaction, run_id, [name for name in tables if name != "recommendation"])
            elif not is_published:
                clear(transaction, run_id, tables)
                transaction.execute("UPDATE run SET has_rows = false WHERE id = :id", id=run_id)
        transaction.execute(
            """DELETE FROM run WHERE kind = :kind AND NOT has_rows
            AND state NOT IN ('queued', 'running')
            AND id NOT IN (SELECT id FROM run WHERE kind = :kind ORDER BY id DESC LIMIT :keep)""",
            kind=kind,
            keep=keep,
        )
    database.tidy([*tables, *SHARED, "run"])
