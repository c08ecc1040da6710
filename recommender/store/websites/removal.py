"""Removing reports, and events with the ids of visitors who have no others."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from recommender.errors import DatabaseError, NotFoundError
from recommender.store import kinds
from recommender.store.database import Database, Transaction, clear_errors, microseconds
from recommender.store.dialects import SQLite
from recommender.store.websites.advice import owner_of

log = logging.getLogger("recommender")


@contextmanager
def _erasing(database: Database) -> Iterator[Transaction]:
    try:
        with kinds.locked(database, "websites") as transaction:
            yield transaction
    except NotFoundError:  # It may be a second try, after the files could not be cleared.
        _clear_files(database)
        raise
    _clear_files(database)
    database.tidy(["event", "visitor"])


def _clear_files(database: Database) -> None:
    """SQLite leaves copies of rows in the unused parts of pages, and in its write-ahead log."""
    dialect = database.dialect
    if not isinstance(dialect, SQLite):
        return
    engine = dialect.engine(autocommit=True)
    with clear_errors(dialect), engine.connect() as connection:
        connection.detach()
        connection.exec_driver_sql("VACUUM")
        if connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar():
            raise DatabaseError(
                "The rows are deleted, but another program is reading the database, whose -wal "
                "file still holds them. Close that program and run this command again."
            )


def remove_visitor(database: Database, name: str) -> int:
    with _erasing(database) as transaction:
        visitor_id = transaction.value("SELECT id FROM visitor WHERE name = :name", name=name)
        if visitor_id is None:
            # No near names: they would be other people's ids.
            raise NotFoundError(f"There is no visitor {name!r}.")
        kinds.mark_changed(transaction, "websites")
        transaction.execute("DELETE FROM visitor WHERE id = :id", id=visitor_id)
        return transaction.execute("DELETE FROM event WHERE visitor_id = :id", id=visitor_id)


def remove_events(database: Database, before: datetime | None) -> int:
    """None removes them all. Events without a time are before nothing."""
    with _erasing(database) as transaction:
        old = "" if before is None else f"WHERE microsecond < {microseconds(before):d}"
        removed = transaction.execute(f"DELETE FROM event {old}")
        if removed:
            kinds.mark_changed(transaction, "websites")
            transaction.execute(
                """DELETE FROM visitor
                WHERE NOT EXISTS (SELECT 1 FROM event WHERE visitor_id = visitor.id)"""
            )
        if untimed := transaction.value("SELECT count(*) FROM event WHERE microsecond IS NULL"):
            log.warning("Events without a time are kept: %s.", f"{untimed:,}")
    return removed


def remove_placements(database: Database, campaign: str, advertiser: str | None) -> int:
    with kinds.changing(database, "websites") as transaction:
        return transaction.execute(
            """DELETE FROM placement_report WHERE advertiser = :owner
            AND campaign_id = (SELECT id FROM campaign WHERE name = :name)""",
            owner=owner_of(transaction, campaign, advertiser),
            name=campaign,
        )
