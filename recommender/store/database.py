"""Connections and transactions. Driver errors leave here as one clear message, with no password."""

import dataclasses
import json
import os
import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property, lru_cache
from types import UnionType
from typing import Any, get_args, get_origin
from weakref import WeakSet

from sqlalchemy import URL, Connection, CursorResult, Engine, TextClause, bindparam, make_url, text
from sqlalchemy.exc import ArgumentError, DBAPIError, SQLAlchemyError

from recommender.errors import DatabaseError, DatabaseUnavailableError, SettingsError
from recommender.store.dialects import Dialect, PostgreSQL, SQLite
from recommender_migrations import SCHEMA_VERSION


def now() -> datetime:
    return datetime.now(UTC)


def microseconds(time: datetime) -> int:
    """A time as events store it. One without a zone is in UTC."""
    zoned = time if time.tzinfo else time.replace(tzinfo=UTC)
    return (zoned - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1)


def _parsed(url: str) -> URL:
    """libpq lists several hosts before the path, and SQLAlchemy in the query."""
    several = re.fullmatch(r"(postgres[\w+]*://(?:[^/?]*@)?)([^/?@]*,[^/?@]*)([/?].*)?", url)
    if not several:
        return make_url(url)
    places = [make_url(f"postgresql://{place}") for place in several[2].split(",")]
    parsed = make_url(several[1] + (several[3] or ""))
    query = {
        "host": ",".join(place.host or "" for place in places),
        "port": ",".join(str(place.port or "") for place in places),
        "target_session_attrs": "read-write",  # or a standby might be taken
    }
    return parsed.set(query={**query, **parsed.query})


def dialect_of(url: str, patience: float = 600, idle_limit: int = 0) -> Dialect:
    """`patience` is how many seconds a writer waits for another on SQLite. On PostgreSQL, a write
    that stands idle for `idle_limit` seconds is ended, as a frozen process would keep its locks."""
    try:
        parsed = _parsed(url)
    except ArgumentError, ValueError:  # its text may quote the password
        parsed = None
    if parsed and "@" not in f"{parsed.host}{parsed.query.keys()}":
        backend = parsed.get_backend_name()
        if backend in ("postgresql", "postgres") and "@" not in (parsed.database or ""):
            return PostgreSQL(parsed, patience, idle_limit)
        if backend == "sqlite" and parsed.database not in (None, "", ":memory:"):
            return SQLite(parsed, patience, idle_limit)
    raise SettingsError(
        "The database URL is not valid: give sqlite:///FILE or "
        "postgresql://user:password@host/database, percent-encoding the password."
    )


@contextmanager
def clear_errors(dialect: Dialect) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Bulk transfers use the driver directly, so its errors come unwrapped too.
        cause = error.orig if isinstance(error, DBAPIError) else error
        driver = type(cause).__module__.partition(".")[0]
        if not isinstance(error, SQLAlchemyError) and driver not in ("psycopg2", "sqlite3"):
            raise
        message = " ".join(str(cause).partition("\n")[0].split())
        # No SQLSTATE means no answer; classes 08 and 57P mean a lost connection or a shutdown.
        code = getattr(cause, "pgcode", "") if driver == "psycopg2" else ""
        if (
            code is None
            or code.startswith(("08", "57P", "25P03"))
            or message == "database is locked"
        ):
            raise DatabaseUnavailableError(f"Cannot reach {describe(dialect)}: {message}") from None
        raise DatabaseError(f"Error from {describe(dialect)}: {message}") from None


def describe(dialect: Dialect) -> str:
    if isinstance(dialect, SQLite):
        return f"the database {dialect.path}"
    url = dialect.url
    port = f":{url.port}" if url.port else ""
    return f"the database {url.database} on {url.host or url.query.get('host', 'this host')}{port}"


@lru_cache(256)
def _statement(sql: str, lists: tuple[str, ...]) -> TextClause:
    return text(sql).bindparams(*(bindparam(name, expanding=True) for name in lists))


def _stored(value: Any) -> Any:
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(" ", "microseconds")
    if isinstance(value, list):
        return value or [None]  # SQLAlchemy would make an empty list one of integers
    return json.dumps(value) if isinstance(value, dict | tuple) else value


def _execute(connection: Connection, sql: str, values: Mapping[str, Any]) -> CursorResult[Any]:
    """A list fills an `IN :name`; a dict or a tuple is stored as JSON."""
    lists = tuple(name for name, value in values.items() if isinstance(value, list))
    stored = {name: _stored(value) for name, value in values.items()}
    return connection.execute(_statement(sql, lists), stored)


def from_json(value: Any) -> Any:
    return json.loads(value) if isinstance(value, str) else value


def as_time(value: Any) -> datetime:
    time = datetime.fromisoformat(value) if isinstance(value, str) else value
    return time.replace(tzinfo=UTC)  # sessions are in UTC


# SQLite has no such types, and a record must not depend on where it was read.
_READERS: dict[Any, Callable[[Any], Any]] = {
    bool: bool,
    datetime: as_time,
    dict: from_json,
    tuple: lambda value: tuple(from_json(value)),
}


def _outer_type(annotation: Any) -> Any:
    """`tuple` for `tuple[str, ...] | None`."""
    if isinstance(annotation, UnionType):
        annotation = get_args(annotation)[0]
    return get_origin(annotation) or annotation


@cache
def _layout(record: type) -> tuple[str, list[tuple[int, Callable[[Any], Any]]]]:
    fields = dataclasses.fields(record)
    kinds = [_outer_type(field.type) for field in fields]
    readers = [(index, _READERS[kind]) for index, kind in enumerate(kinds) if kind in _READERS]
    return ", ".join(f'"{field.name}"' for field in fields), readers


class Queries:
    """What a transaction and a bare database can both do."""

    dialect: Dialect

    def rows(self, sql: str, **values: Any) -> Sequence[Any]:
        raise NotImplementedError

    def column(self, sql: str, **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(sql, **values)]

    def value(self, sql: str, **values: Any) -> Any:
        """The first cell, or None."""
        rows = self.rows(sql, **values)
        return rows[0][0] if rows else None

    def records[Record](self, record: type[Record], source: str, **values: Any) -> list[Record]:
        """Select a dataclass's fields from `source`: a view and any further clauses."""
        return _records(record, self.rows(_select(record, source), **values))


def _select(record: type, source: str) -> str:
    return f"SELECT {_layout(record)[0]} FROM {source}"


def _records[Record](record: type[Record], rows: Sequence[Any]) -> list[Record]:
    kind: type = record
    readers = _layout(kind)[1]
    records = []
    for row in rows:
        cells = list(row)
        for index, read in readers:
            if cells[index] is not None:
                cells[index] = read(cells[index])
        records.append(record(*cells))
    return records


class Transaction(Queries):
    def __init__(self, connection: Connection, dialect: Dialect) -> None:
        self.connection = connection
        self.dialect = dialect

    def rows(self, sql: str, **values: Any) -> Sequence[Any]:
        return _execute(self.connection, sql, values).all()

    def execute(self, sql: str, **values: Any) -> int:
        """The number of rows changed."""
        return _execute(self.connection, sql, values).rowcount

    def take_turn(self) -> None:
        """Serialise requests and claims, without waiting for a long load as `kinds.lock` would."""
        self.dialect.take_turn(self.connection)


class _Connections:
    """Those of one process."""

    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect
        self.lookups = dialect.engine(autocommit=True)
        # SQLite's own waiting polls, and lets a busy thread starve the others.
        self.writer = threading.RLock() if dialect.has_one_writer else nullcontext()

    @cached_property
    def transactions(self) -> Engine:
        return self._dialect.engine(autocommit=False)

    def close(self) -> None:
        self.lookups.dispose()
        if "transactions" in vars(self):
            self.transactions.dispose()


_files: WeakSet[Database] = WeakSet()


def _close_files() -> None:
    """SQLite keeps track of its locks for each process, so a child must inherit no open file."""
    for database in list(_files):
        database.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_files)


class Database(Queries):
    """Safe to share between threads, and with forked children. Nothing connects, and no file
    appears, until it is used."""

    def __init__(self, url: str, patience: float = 600, idle_limit: int = 0) -> None:
        self.dialect = dialect_of(url, patience, idle_limit)
        # A child keeps its parent's entry untouched, as closing that would end the parent's too.
        self._by_process: dict[int, _Connections] = {}
        self._checked = False
        if isinstance(self.dialect, SQLite):
            _files.add(self)

    def __str__(self) -> str:
        return describe(self.dialect)

    @property
    def _own(self) -> _Connections:
        pid = os.getpid()
        return self._by_process.get(pid) or self._by_process.setdefault(
            pid, _Connections(self.dialect)
        )

    def close(self) -> None:
        if own := self._by_process.get(os.getpid()):
            own.close()

    def version(self) -> str | None:
        """None where there is no schema yet."""
        with clear_errors(self.dialect):
            if not self.dialect.has_schema(self._own.lookups):
                return None
            with self._own.lookups.connect() as connection:
                return str(connection.scalar(text("SELECT version FROM schema_version")))

    def check(self) -> None:
        if self._checked:
            return
        version = self.version()
        if version is None:
            raise DatabaseError(
                f"There is no recommender data in {self}. Run `recommender load purchases FILE`, "
                "`load events FILE` or `migrate`, or set RECOMMENDER_DATABASE_URL."
            )
        if version != SCHEMA_VERSION:
            remedy = "Run `recommender migrate`" if version < SCHEMA_VERSION else "Upgrade it"
            raise DatabaseError(
                f"The schema of {self} has version {version}, and this program needs "
                f"{SCHEMA_VERSION}. {remedy}."
            )
        self._checked = True

    def rows(self, sql: str, **values: Any) -> Sequence[Any]:
        self.check()
        with clear_errors(self.dialect):
            try:
                with self._own.lookups.connect() as connection:
                    return _execute(connection, sql, values).all()
            except DBAPIError as error:
                if not error.connection_invalidated:
                    raise
            # A pooled connection had outlived a restart; retrying is cheaper than always pinging.
            with self._own.lookups.connect() as connection:
                return _execute(connection, sql, values).all()

    def frequent_records[Record](
        self, record: type[Record], source: str, **values: Any
    ) -> list[Record]:
        """`records` for a hot path, with scalar values only."""
        sql = _select(record, source)
        self.check()
        with clear_errors(self.dialect), closing(self._own.lookups.raw_connection()) as driver:
            try:
                return _records(record, self.dialect.rows_often(driver, sql, values))
            except self._own.lookups.dialect.loaded_dbapi.Error:
                driver.invalidate()  # the usual way recovers from a restart, or names the cause
        return self.records(record, source, **values)

    @contextmanager
    def _transaction(self, *, write: bool, keep: bool, sync: bool = True) -> Iterator[Transaction]:
        with clear_errors(self.dialect), self._own.transactions.connect() as connection:
            self.dialect.begin(connection, write=write, sync=sync)
            yield Transaction(connection, self.dialect)
            if keep:
                connection.commit()

    @contextmanager
    def write(
        self, *, keep: bool = True, check: bool = True, sync: bool = True
    ) -> Iterator[Transaction]:
        """All or nothing. Without `keep`, nothing: a dry run.

        Without `sync` it may be lost in a power cut, unless a later one with `sync` has committed.
        """
        if check:
            self.check()
        with self._own.writer, self._transaction(write=True, keep=keep, sync=sync) as transaction:
            yield transaction

    @contextmanager
    def snapshot(self) -> Iterator[Transaction]:
        """Reads that all see the same moment."""
        self.check()
        with self._transaction(write=False, keep=False) as transaction:
            yield transaction

    @contextmanager
    def attend(self, key: int) -> Iterator[bool]:
        """Show that a run or a shard is alive. False when another process has it to itself."""
        with clear_errors(self.dialect), self.dialect.attend(self._own.transactions, key) as held:
            yield held

    def tidy(self, tables: list[str]) -> None:
        with clear_errors(self.dialect), self._own.lookups.connect() as connection:
            self.dialect.tidy(connection, tables)
