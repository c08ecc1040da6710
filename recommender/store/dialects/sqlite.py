"""SQLite: one file, with one writer at a time."""

import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from math import inf, nan
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, Engine, NullPool, create_engine, event
lazy import polars as pl
lazy from filelock import FileLock, Timeout

from recommender.errors import DatabaseError
from recommender.prefetching import prefetched
from recommender.store.dialects.base import Dialect, bracketed, cursor_of

_OLDEST = (3, 35)  # for RETURNING and DROP COLUMN
_ROWS_PER_SCAN = 200_000


class SQLite(Dialect):
    has_one_writer = True

    def __init__(self, url: URL, patience: float, idle_limit: int) -> None:
        super().__init__(url, patience, idle_limit)
        self.path = Path(url.database or "").expanduser().resolve()
        if sqlite3.sqlite_version_info < _OLDEST:
            raise DatabaseError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and 3.35 or later is needed. "
                "Use a Python with a newer one, or PostgreSQL."
            )

    def _engine(self, mode: str, **options: Any) -> Engine:
        # `Path.as_uri` would import an HTTP client, which slows every lookup.
        def connect() -> sqlite3.Connection:
            return sqlite3.connect(
                f"file:{quote(self.path.as_posix(), '/:', errors='surrogateescape')}?mode={mode}",
                uri=True,
                timeout=self.patience,
                isolation_level=None,
                check_same_thread=False,
            )

        url = self.url.set(drivername="sqlite")
        return create_engine(url, creator=connect, hide_parameters=True, **options)

    def plain_engine(self, **options: Any) -> Engine:
        return self._engine("ro", **options)

    def engine(self, *, autocommit: bool) -> Engine:
        engine = self._engine("rw" if autocommit else "rwc", max_overflow=-1)

        @event.listens_for(engine, "connect")
        def set_up(driver: Any, _record: Any) -> None:
            if not autocommit:
                driver.execute("PRAGMA cache_size = -64000")
                driver.execute("PRAGMA wal_autocheckpoint = 3500")  # pages, within the next limit
                driver.execute("PRAGMA journal_size_limit = 64000000")

        return engine

    def begin(self, connection: Connection, *, write: bool, sync: bool) -> None:
        connection.exec_driver_sql(f"PRAGMA synchronous = {'FULL' if sync else 'NORMAL'}")
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def has_schema(self, engine: Engine) -> bool:
        if not self.path.exists():
            return False
        with engine.connect() as connection:
            found = "SELECT 1 FROM sqlite_master WHERE name = 'schema_version'"
            return connection.exec_driver_sql(found).scalar() is not None

    def prepare_file(self) -> None:
        # Readers never wait for a writer under WAL. The switch cannot be made in a transaction,
        # and fails rather than waits when another process is in one or makes it too.
        engine = self._engine("rwc", poolclass=NullPool)
        with engine.connect() as connection, FileLock(f"{self.path}-lock"):
            # Bulk writes take a sixth less time. A file that has tables keeps its size of page.
            connection.exec_driver_sql("PRAGMA page_size = 16384")
            connection.exec_driver_sql("PRAGMA journal_mode = WAL").all()

    @contextmanager
    def _run_lock(self, key: int, timeout: float) -> Iterator[bool]:
        path = Path(f"{self.path}-run{key}")
        try:
            held = FileLock(path, thread_local=False).acquire(timeout)
        except Timeout:
            yield False
            return
        with held:
            try:
                yield True
            finally:
                path.unlink(missing_ok=True)

    def attend(self, engine: Engine, key: int) -> AbstractContextManager[bool]:
        return self._run_lock(key, timeout=1)

    def is_attended(self, connection: Connection, key: int) -> bool:
        with self._run_lock(key, timeout=0) as free:
            return not free

    def json_ids(self, parameter: str) -> str:
        return f"SELECT value FROM json_each({parameter})"

    def list_holds(self, column: str, parameter: str) -> str:
        # Searching the text first spares parsing nearly every list.
        is_item = f"{parameter} IN (SELECT value FROM json_each({column}))"
        return f"(instr({column}, json_quote({parameter})) AND {is_item})"

    def list_literal(self, name: str, *, of_text: bool) -> pl.Expr:
        return bracketed(name, "[]", of_text=of_text)

    def write_frame(self, connection: Connection, table: str, frame: pl.DataFrame) -> None:
        # Many rows a statement: each step gives up the GIL, and waits to get it back.
        frame = frame.with_columns(pl.col(pl.Boolean).cast(pl.Int8))
        # OR FAIL spares each statement a journal of its own; a failure undoes the transaction.
        insert = f"INSERT OR FAIL INTO {table} ({', '.join(frame.columns)}) VALUES "
        row = f"({','.join('?' * frame.width)})"
        for rows in frame.iter_slices(30_000 // frame.width):
            cells: list[Any] = [None] * (rows.height * rows.width)
            for index, column in enumerate(rows):
                values = column.to_list()
                if column.has_nulls():  # SQLite reads NaN as NULL, and Python binds None slowly
                    values = [nan if value is None else value for value in values]
                cells[index :: rows.width] = values
            cursor_of(connection).execute(insert + ",".join([row] * rows.height), cells)

    def read_frame(self, connection: Connection, sql: str, schema: pl.Schema) -> pl.DataFrame:
        cursor = cursor_of(connection).execute(sql)
        parts = [pl.DataFrame(schema=schema)]
        while rows := cursor.fetchmany(2_000):  # more would keep the garbage collector busy
            parts.append(pl.DataFrame(list(zip(*rows, strict=True)), schema, orient="col"))
        return pl.concat(parts, rechunk=True)

    def scan(
        self, connection: Connection, table: str, key: str, schema: pl.Schema
    ) -> Iterator[pl.DataFrame]:
        # A column at a time as JSON: a Python object for each cell takes four times as long.
        arrays = ", ".join(f"json_group_array({name})" for name in schema)
        later = f"FROM {table} WHERE {key} > ?"

        def parts() -> Iterator[tuple[str, ...]]:
            cursor, done = cursor_of(connection), -inf
            while done < inf:
                ahead = f"SELECT {key} {later} ORDER BY {key} LIMIT 1 OFFSET {_ROWS_PER_SCAN}"
                [end] = cursor.execute(ahead, [done]).fetchone() or [inf]
                yield cursor.execute(
                    f"SELECT {arrays} {later} AND {key} <= ?", [done, end]
                ).fetchone()
                done = end

        for texts in prefetched(parts()):
            columns = zip(schema.items(), texts, strict=True)
            yield pl.DataFrame(
                {
                    name: pl.Series([text]).str.json_decode(pl.List(kind))[0]
                    for (name, kind), text in columns
                }
            )

    def write_artifact(
        self, connection: Connection, table: str, run_id: int, name: str, part: int, data: bytes
    ) -> None:
        insert = f"INSERT INTO {table} VALUES (?, ?, ?, ?)"
        connection.exec_driver_sql(insert, (run_id, name, part, data))
