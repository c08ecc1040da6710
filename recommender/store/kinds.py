"""Each kind of run's tables, and the revision of its inputs, by which stale results are known."""

from collections.abc import Iterator
from contextlib import contextmanager

from recommender.settings import Kind
from recommender.store.database import Database, Queries, Transaction, now
from recommender.store.keywords import tables as keywords
from recommender.store.websites import tables as websites

INPUT_TABLES: dict[Kind, list[str]] = {"keywords": keywords.INPUTS, "websites": websites.INPUTS}
RESULT_TABLES: dict[str, list[str]] = {
    "keywords": [*keywords.RESULTS, "artifact"],
    "websites": [*websites.RESULTS, "artifact"],
    "evaluation": [],
}
_HAS_DATA = {"keywords": keywords.HAS_DATA, "websites": websites.HAS_DATA}


def lock(transaction: Transaction, kind: str) -> None:
    """Take turns with other loads, and with publishing. Call it before changing any input."""
    transaction.execute("UPDATE kind SET revision = revision WHERE name = :kind", kind=kind)


def mark_changed(transaction: Transaction, kind: Kind) -> None:
    transaction.execute(
        """UPDATE kind SET revision = revision + 1, stale_since = coalesce(stale_since, :now)
        WHERE name = :kind""",
        kind=kind,
        now=now(),
    )


@contextmanager
def locked(database: Database, kind: Kind) -> Iterator[Transaction]:
    with database.write() as transaction:
        lock(transaction, kind)
        yield transaction


@contextmanager
def changing(database: Database, kind: Kind) -> Iterator[Transaction]:
    """For a change that makes the published results stale."""
    with locked(database, kind) as transaction:
        yield transaction
        mark_changed(transaction, kind)


def revision(queries: Queries, kind: str) -> int | None:
    """None for an evaluation, which publishes nothing."""
    found: int | None = queries.value("SELECT revision FROM kind WHERE name = :kind", kind=kind)
    return found


def published_run_id(queries: Queries, kind: Kind) -> int | None:
    run_id: int | None = queries.value(
        "SELECT run_id FROM publications WHERE kind = :kind", kind=kind
    )
    return run_id


def needs_runs(queries: Queries, kind: Kind) -> bool:
    """Whether a kind has inputs, or has results that their removal must clear."""
    return bool(
        queries.value(_HAS_DATA[kind])
        or queries.value(
            """SELECT 1 FROM publications
            WHERE kind = :kind AND run_id IS NOT NULL AND stale_since IS NOT NULL""",
            kind=kind,
        )
    )
