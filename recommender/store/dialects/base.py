"""What each database must be able to do."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Any

from sqlalchemy import URL, Connection, Engine, text
lazy import polars as pl


class Dialect(ABC):
    for_update_skip_locked = ""
    for_key_share = ""
    for_change_skip_locked = ""  # which, unlike FOR UPDATE, passes FOR KEY SHARE
    has_one_writer = False

    def __init__(self, url: URL, patience: float, idle_limit: int) -> None:
        self.url = url
        self.patience = patience
        self.idle_limit = idle_limit

    @abstractmethod
    def plain_engine(self, **options: Any) -> Engine:
        """For a user's own query: read-only, and with nothing of ours set up."""

    @abstractmethod
    def engine(self, *, autocommit: bool) -> Engine: ...

    @abstractmethod
    def begin(self, connection: Connection, *, write: bool, sync: bool) -> None:
        """Start a writing transaction, or one that reads a single snapshot."""

    @abstractmethod
    def has_schema(self, engine: Engine) -> bool: ...

    @abstractmethod
    def attend(self, engine: Engine, key: int) -> AbstractContextManager[bool]:
        """Hold a lock that shows a run or a shard to be alive, and that dies with this process."""

    @abstractmethod
    def is_attended(self, connection: Connection, key: int) -> bool: ...

    @abstractmethod
    def json_ids(self, parameter: str) -> str:
        """A subquery over a JSON array of integers, however long."""

    @abstractmethod
    def list_holds(self, column: str, parameter: str) -> str:
        """A condition: the list column holds this text."""

    @abstractmethod
    def list_literal(self, name: str, *, of_text: bool) -> pl.Expr:
        """A list column as the text that the database stores or parses."""

    @abstractmethod
    def write_frame(self, connection: Connection, table: str, frame: pl.DataFrame) -> None: ...

    @abstractmethod
    def read_frame(self, connection: Connection, sql: str, schema: pl.Schema) -> pl.DataFrame: ...

    @abstractmethod
    def scan(
        self, connection: Connection, table: str, key: str, schema: pl.Schema
    ) -> Iterator[pl.DataFrame]:
        """A long table in one or more parts, in no order. SQLite keeps it in order of `key`."""

    @abstractmethod
    def write_artifact(
        self, connection: Connection, table: str, run_id: int, name: str, part: int, data: bytes
    ) -> None: ...

    def read_bytes(self, connection: Connection, sql: str, values: Mapping[str, Any]) -> bytes:
        """The rows of a query for one column of bytes, joined."""
        return b"".join(connection.scalars(text(sql), values))

    def prepare_file(self) -> None:  # noqa: B027
        """Before a migration's transaction begins."""

    def prepare_migration(self, connection: Connection) -> None:  # noqa: B027
        """Make room for the schema, and wait for any other migration."""

    def take_turn(self, connection: Connection) -> None:  # noqa: B027
        """Wait for every other transaction that has called this. SQLite's writers always do."""

    def mark(self, connection: Connection, key: int) -> None:  # noqa: B027
        """Count this transaction among those that `evict` ends."""

    def evict(self, connection: Connection, key: int) -> None:  # noqa: B027
        """End the sessions of a frozen process, whose locks would hold up its successor."""

    def rows_often(self, driver: Any, sql: str, values: Mapping[str, Any]) -> Sequence[Any]:
        """The rows of a statement whose plan is worth keeping, straight from the driver."""
        rows: Sequence[Any] = driver.cursor().execute(sql, values).fetchall()
        return rows

    def tidy(self, connection: Connection, tables: list[str]) -> None:  # noqa: B027
        """Refresh statistics and make the space of deleted rows reusable."""


def bracketed(name: str, brackets: str, *, of_text: bool) -> pl.Expr:
    """JSON and PostgreSQL quote list items alike, given that terms hold no control characters."""
    item = pl.element().cast(pl.String)
    if of_text:
        item = '"' + item.str.replace_many(["\\", '"'], ["\\\\", '\\"']) + '"'
    return (brackets[0] + pl.col(name).list.eval(item).list.join(",") + brackets[1]).alias(name)


def cursor_of(connection: Connection) -> Any:
    return connection.connection.cursor()
