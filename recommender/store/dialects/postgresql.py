"""PostgreSQL, reached directly or through a connection pooler."""

import io
import re
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from sqlalchemy import Connection, Engine, create_engine, event, text
from sqlalchemy.exc import SQLAlchemyError
lazy import polars as pl

from recommender.store.dialects.base import Dialect, bracketed, cursor_of

SCHEMA = "recommender"
_PAGES_PER_SCAN = 10_000


class PostgreSQL(Dialect):
    for_update_skip_locked = "FOR UPDATE SKIP LOCKED"
    for_key_share = "FOR KEY SHARE"
    for_change_skip_locked = "FOR NO KEY UPDATE SKIP LOCKED"

    # The first half of an advisory lock's key, so as not to meet another application's.
    _RUN_LOCKS = zlib.crc32(b"recommender.run") >> 1
    _TURN_LOCKS = zlib.crc32(b"recommender.turn") >> 1

    _COPY_START, _COPY_END = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"

    # Keep-alives on both ends, so that a vanished host frees its locks and its clients.
    _CONNECTION = (
        ("connect_timeout", "5"),
        ("client_encoding", "utf8"),
        ("application_name", "recommender"),
        ("keepalives_idle", "15"),
        ("keepalives_interval", "5"),
        ("keepalives_count", "3"),
    )
    _SETTINGS = (
        *(f"search_path = {SCHEMA}", "timezone = 'UTC'", "jit = off"),
        *("tcp_keepalives_idle = 15", "tcp_keepalives_interval = 5", "tcp_keepalives_count = 3"),
    )
    _SESSION = "".join(f"SET {setting};" for setting in _SETTINGS)
    _LOCAL = "".join(f"SET LOCAL {setting};" for setting in _SETTINGS[:3])

    def _engine(self, **options: Any) -> Engine:
        url = self.url.set(
            drivername="postgresql+psycopg2", query={**dict(self._CONNECTION), **self.url.query}
        )
        return create_engine(url, hide_parameters=True, use_native_hstore=False, **options)

    def plain_engine(self, **options: Any) -> Engine:
        reading = {"postgresql_readonly": True, "stream_results": True}
        return self._engine(execution_options=reading, **options)

    def engine(self, *, autocommit: bool) -> Engine:
        if autocommit:
            engine = self._engine(isolation_level="AUTOCOMMIT", pool_size=16, pool_use_lifo=True)
        else:
            engine = self._engine(pool_pre_ping=True, max_overflow=-1)

        @event.listens_for(engine, "connect")
        def set_up(driver: Any, record: Any) -> None:
            # A pooler makes up the process id that it announces. It may hand the session to
            # other clients between transactions, so nothing may be left in it.
            cursor = driver.cursor()
            cursor.execute("SELECT pg_backend_pid()")
            record.info["is_pooled"] = cursor.fetchone()[0] != driver.info.backend_pid
            if not record.info["is_pooled"]:
                cursor.execute(self._SESSION)
            driver.commit()

        def with_settings(connection: Connection, _cursor: Any, sql: str, *rest: Any) -> Any:
            return self._LOCAL + sql if connection.info.get("is_pooled") else sql, rest[0]

        if autocommit:
            event.listen(engine, "before_cursor_execute", with_settings, retval=True)
        return engine

    def begin(self, connection: Connection, *, write: bool, sync: bool) -> None:
        # Always synchronous: a worker outlives the server's crash, and would not miss a lost shard.
        level = "READ COMMITTED" if write else "REPEATABLE READ"
        sql = f"SET TRANSACTION ISOLATION LEVEL {level};"
        if connection.info["is_pooled"]:
            sql += self._LOCAL
        if write and self.idle_limit:
            sql += f"SET LOCAL idle_in_transaction_session_timeout = '{self.idle_limit:d}s'"
        connection.exec_driver_sql(sql)

    def has_schema(self, engine: Engine) -> bool:
        with engine.connect() as connection:
            found = f"SELECT to_regclass('{SCHEMA}.schema_version')"
            return connection.exec_driver_sql(found).scalar() is not None

    def take_turn(self, connection: Connection) -> None:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({self._TURN_LOCKS}, 0)")

    def prepare_migration(self, connection: Connection) -> None:
        self.take_turn(connection)
        # IF NOT EXISTS would still demand the right to create schemas.
        exists = f"SELECT 1 FROM pg_namespace WHERE nspname = '{SCHEMA}'"
        if not connection.exec_driver_sql(exists).scalar():
            connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")

    def mark(self, connection: Connection, key: int) -> None:
        lock = f"SELECT pg_advisory_xact_lock_shared({self._RUN_LOCKS}, {key:d})"
        connection.exec_driver_sql(lock)

    @contextmanager
    def attend(self, engine: Engine, key: int) -> Iterator[bool]:
        # A transaction's lock, as a pooler would lose a session's. It holds no row or snapshot.
        with engine.connect() as connection:
            try:
                connection.exec_driver_sql(
                    "SET TRANSACTION ISOLATION LEVEL READ COMMITTED;"
                    "SET LOCAL idle_in_transaction_session_timeout = 0"
                )
                self.mark(connection, key)
                yield True
            finally:
                with suppress(SQLAlchemyError):  # a restart or `evict` has ended it already
                    connection.rollback()

    def _holders(self, key: int) -> str:
        return f"""FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE datname = current_database() AND locktype = 'advisory'
            AND (classid, objid, objsubid) = ({self._RUN_LOCKS}, {key % 2**32}, 2)"""

    def is_attended(self, connection: Connection, key: int) -> bool:
        return bool(connection.exec_driver_sql(f"SELECT count(*) {self._holders(key)}").scalar())

    def evict(self, connection: Connection, key: int) -> None:
        # A role may end its own sessions.
        connection.exec_driver_sql(
            f"""SELECT pg_terminate_backend(pid) FROM pg_stat_activity
            WHERE usename = current_user AND pid IN (SELECT pid {self._holders(key)})"""
        )

    def json_ids(self, parameter: str) -> str:
        return f"SELECT CAST(value AS integer) FROM json_array_elements_text({parameter})"

    def list_holds(self, column: str, parameter: str) -> str:
        return f"{parameter} = ANY({column})"

    def list_literal(self, name: str, *, of_text: bool) -> pl.Expr:
        return bracketed(name, "{}", of_text=of_text)

    def write_frame(self, connection: Connection, table: str, frame: pl.DataFrame) -> None:
        rows = io.BytesIO()
        frame.write_csv(rows, include_header=False, quote_style="non_numeric")
        rows.seek(0)
        copy = f"COPY {table} ({', '.join(frame.columns)}) FROM STDIN (FORMAT csv)"
        cursor_of(connection).copy_expert(copy, rows, size=1 << 20)

    def read_frame(self, connection: Connection, sql: str, schema: pl.Schema) -> pl.DataFrame:
        rows = io.BytesIO()
        cursor_of(connection).copy_expert(f"COPY ({sql}) TO STDOUT (FORMAT csv, HEADER)", rows)
        rows.seek(0)
        return pl.read_csv(rows, schema=schema)

    def scan(
        self, connection: Connection, table: str, key: str, schema: pl.Schema
    ) -> Iterator[pl.DataFrame]:
        size = f"SELECT pg_relation_size('{table}') / CAST(current_setting('block_size') AS bigint)"
        starts = range(0, connection.exec_driver_sql(size).scalar_one() + 1, _PAGES_PER_SCAN)
        for start in starts:
            within = f"ctid >= '({start},0)'"
            if start != starts[-1]:
                within += f" AND ctid < '({start + _PAGES_PER_SCAN},0)'"
            query = f"SELECT {', '.join(schema)} FROM {table} WHERE {within}"
            yield self.read_frame(connection, query, schema)

    def write_artifact(
        self, connection: Connection, table: str, run_id: int, name: str, part: int, data: bytes
    ) -> None:
        # Binary COPY, as psycopg2 would send a parameter as escaped text of several times the size.
        cells = [run_id.to_bytes(4), name.encode(), part.to_bytes(4), data]
        row = len(cells).to_bytes(2) + b"".join(len(cell).to_bytes(4) + cell for cell in cells)
        stream = io.BytesIO(self._COPY_START + row + self._COPY_END)
        cursor_of(connection).copy_expert(
            f"COPY {table} FROM STDIN (FORMAT binary)", stream, 1 << 20
        )

    def read_bytes(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> bytes:
        # Binary COPY too: a result would come as hexadecimal text, and take five times as long.
        cursor, stream = cursor_of(connection), io.BytesIO()
        query = cursor.mogrify(str(text(sql).compile(connection)), values).decode()
        cursor.copy_expert(f"COPY ({query}) TO STDOUT (FORMAT binary)", stream)
        rest, parts = stream.getbuffer()[len(self._COPY_START) : -len(self._COPY_END)], []
        while rest:
            end = 6 + int.from_bytes(rest[2:6])  # after the count of cells and the cell's length
            parts.append(rest[6:end])
            rest = rest[end:]
        return b"".join(parts)

    def rows_often(self, driver: Any, sql: str, values: Mapping[str, Any]) -> Sequence[Any]:
        # Planning a query on a view takes longer than running it.
        cursor, prepared = driver.cursor(), driver.info.setdefault("prepared", {})
        if driver.info["is_pooled"]:
            prepared[sql] = self._LOCAL + re.sub(r"(?<!:):(\w+)", r"%(\1)s", sql.replace("%", "%%"))
        elif sql not in prepared:
            name, numbered = f"statement_{len(prepared)}", sql
            for number, key in enumerate(values, 1):
                numbered = numbered.replace(f":{key}", f"${number}")
            cursor.execute(f"PREPARE {name} AS {numbered}")
            prepared[sql] = f"EXECUTE {name}({', '.join(f'%({key})s' for key in values)})"
        cursor.execute(prepared[sql], values)
        rows: Sequence[Any] = cursor.fetchall()
        return rows

    def tidy(self, connection: Connection, tables: list[str]) -> None:
        # Truncating the files would take a lock that stalls readers. A table that autovacuum holds
        # is not skipped: it gives way as a rule, and is too slow to make room for the next run.
        names = ", ".join(f"{SCHEMA}.{table}" for table in tables)
        cursor_of(connection).execute(f"VACUUM (ANALYZE, TRUNCATE false) {names}")
