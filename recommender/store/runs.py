"""The life of a run. The database owns its state; a message on the broker only names it.

queued -> running -> succeeded, failed or cancelled
   ^---------'       when everyone working on it has died, up to `runs.max_attempts` times
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from recommender.errors import CancelledError, NotFoundError, RunError
from recommender.records.runs import Run
from recommender.settings import Kind
from recommender.store import kinds, results
from recommender.store.database import Database, Queries, Transaction, as_time, now
from recommender.store.dialects import PostgreSQL

# A process that holds its lock but stays silent for this long is frozen or cut off.
SILENCE = timedelta(seconds=45)
# How long an inline run may take to get its lock.
_GRACE = timedelta(seconds=5)


@dataclass(frozen=True)
class Attempt:
    """The right to write a run's rows. It lapses when the run is cancelled or retried."""

    run_id: int
    number: int
    kind: Kind
    is_inline: bool
    is_shared: bool  # its snapshot is stored, so any worker can take its shards


_CURRENT = "id = :run_id AND attempts = :number AND state = 'running'"
# A crash empties `scratch`. What is computed anew might not match the rows already written.
_HAS_SCRATCH = "EXISTS (SELECT 1 FROM scratch WHERE run_id = run.id AND name = 'is shared')"
_WAITING = "state = 'queued' AND origin <> 'inline'"
# Queued runs of a kind start in order, so the settings asked for last are published last.
_NEXT = f"id IN (SELECT min(id) FROM run WHERE {_WAITING} GROUP BY kind)"
_IS_KIND_FREE = "kind NOT IN (SELECT kind FROM run WHERE state = 'running')"


def get(queries: Queries, run_id: int) -> Run:
    found = queries.records(Run, "runs WHERE run_id = :id", id=run_id) if run_id < 2**31 else []
    if not found:
        raise NotFoundError(f"There is no run {run_id}. `recommender runs` lists them.")
    return found[0]


def latest(queries: Queries, limit: int) -> list[Run]:
    return queries.records(Run, "runs ORDER BY run_id DESC LIMIT :limit", limit=limit)


def unfinished(queries: Queries) -> list[Run]:
    return queries.records(Run, "runs WHERE state IN ('queued', 'running') ORDER BY run_id")


def last_finished(queries: Queries) -> list[Run]:
    """Of each kind, the run that last succeeded or failed."""
    return queries.records(
        Run,
        """runs r WHERE run_id = (
            SELECT run_id FROM runs WHERE kind = r.kind AND state IN ('succeeded', 'failed')
            ORDER BY finished_at DESC LIMIT 1
        ) ORDER BY run_id""",
    )


def request(transaction: Transaction, kind: Kind, settings: dict[str, Any], origin: str) -> int:
    """Queue a run, or return the last in line if that is bound to give the same results."""
    transaction.take_turn()
    values = {"kind": kind, "settings": settings}
    if origin != "inline" and (
        same := transaction.value(
            """SELECT id FROM run WHERE id = (
                SELECT max(id) FROM run
                WHERE kind = :kind AND origin <> 'inline' AND state IN ('queued', 'running')
            ) AND settings = :settings
            AND (state = 'queued' AND NOT is_shared OR revision = :revision)""",
            revision=kinds.revision(transaction, kind),
            **values,
        )
    ):
        return int(same)
    return int(
        transaction.value(
            """INSERT INTO run (kind, state, origin, settings, requested_at)
            VALUES (:kind, 'queued', :origin, :settings, :now) RETURNING id""",
            origin=origin,
            now=now(),
            **values,
        )
    )


def follow_up(transaction: Transaction, kind: Kind, settings: dict[str, Any]) -> None:
    """Have inputs that came during a run taken in, unless a waiting run will do that anyway."""
    if not transaction.value(f"SELECT 1 FROM run WHERE kind = :kind AND {_WAITING}", kind=kind):
        request(transaction, kind, settings, "new data")


def is_settled(queries: Queries, kind: Kind, settings: dict[str, Any]) -> bool:
    """Whether these inputs and settings are published, or failed or were cancelled lately."""
    return bool(
        queries.value(
            """SELECT 1 FROM run r JOIN kind k ON k.name = r.kind AND k.revision = r.revision
            WHERE r.kind = :kind AND r.settings = :settings AND (r.id = k.published_run_id
                OR r.state <> 'succeeded' AND r.origin <> 'inline' AND r.finished_at > :lately)""",
            kind=kind,
            settings=settings,
            lately=now() - timedelta(hours=1),
        )
    )


def claim(
    database: Database, run_id: int, max_attempts: int, *, is_inline: bool = False
) -> Attempt | None:
    """Start a queued run or join a shared one. None if it is over, or must wait its turn."""
    with database.write() as transaction:
        transaction.take_turn()
        transaction.execute(
            f"""UPDATE run SET is_shared = false
            WHERE id = :id AND state = 'queued' AND is_shared AND NOT {_HAS_SCRATCH}""",
            id=run_id,
        )
        found = transaction.rows(
            "SELECT state, attempts, kind, is_shared FROM run WHERE id = :id", id=run_id
        )
        if not found:
            return None
        state, attempts, kind, is_shared = found[0]
        if state == "running" and is_shared:
            # Workers that kept dying and rejoining in turn would keep a doomed run alive for ever.
            admitted = transaction.execute(
                "UPDATE run SET joins = joins + 1 WHERE id = :id AND joins - :alive < :most",
                id=run_id,
                alive=database.dialect.attendants(transaction.connection, run_id) - 1,
                most=max_attempts,
            )
            return Attempt(run_id, attempts, kind, False, is_shared=True) if admitted else None
        if not transaction.execute(
            f"""UPDATE run SET state = 'running', attempts = attempts + 1, joins = 1,
                has_rows = true, error = NULL, stage = NULL, step = NULL, progress = NULL,
                started_at = coalesce(started_at, :now), heartbeat_at = :now,
                revision = CASE WHEN is_shared THEN revision ELSE :revision END
            WHERE id = :id AND state = 'queued' AND {_IS_KIND_FREE} AND (:is_inline OR {_NEXT})""",
            id=run_id,
            is_inline=is_inline,
            now=now(),
            revision=kinds.revision(transaction, kind),
        ):
            return None
        # Any snapshot kept by an interrupted run is now the older one, and must not be resumed.
        transaction.execute(
            "UPDATE run SET is_shared = false WHERE kind = :kind AND state = 'queued'", kind=kind
        )
    return Attempt(run_id, attempts + 1, kind, is_inline, bool(is_shared))


def share(transaction: Transaction, attempt: Attempt) -> None:
    """Let other workers join. The same transaction must store the snapshot."""
    results.put_artifact(transaction, attempt.run_id, "is shared", b"yes", results.SCRATCH)
    update(transaction, attempt, is_shared=True)


def hold(transaction: Transaction, attempt: Attempt) -> None:
    """Keep the run from being retried or pruned until this transaction ends."""
    if not transaction.value(
        f"""SELECT 1 FROM run WHERE {_CURRENT} AND (NOT is_shared OR {_HAS_SCRATCH})
        {transaction.dialect.for_key_share}""",
        run_id=attempt.run_id,
        number=attempt.number,
    ):
        raise CancelledError(f"Run {attempt.run_id} is no longer running.")


def update(transaction: Transaction, attempt: Attempt, **cells: Any) -> bool:
    """Set some of a run's columns, and its heartbeat. False once the attempt has lapsed."""
    cells["heartbeat_at"] = now()
    assignments = ", ".join(f"{name} = :{name}" for name in cells)
    return bool(
        transaction.execute(
            f"UPDATE run SET {assignments} WHERE {_CURRENT}",
            run_id=attempt.run_id,
            number=attempt.number,
            **cells,
        )
    )


def publish(transaction: Transaction, attempt: Attempt) -> bool:
    """Move the pointer that the views read. Returns whether the inputs have changed meanwhile.

    The same transaction must go on to `succeed`.
    """
    kinds.lock(transaction, attempt.kind)
    hold(transaction, attempt)
    seen = transaction.value("SELECT revision FROM run WHERE id = :id", id=attempt.run_id)
    is_stale = bool(seen != kinds.revision(transaction, attempt.kind))
    transaction.execute(
        """UPDATE kind SET previous_run_id = published_run_id, published_run_id = :id,
        stale_since = CASE WHEN revision <> :seen THEN (SELECT started_at FROM run WHERE id = :id)
        END WHERE name = :kind""",
        id=attempt.run_id,
        kind=attempt.kind,
        seen=seen,
    )
    return is_stale


def succeed(transaction: Transaction, attempt: Attempt, outcome: Mapping[str, Any]) -> None:
    # The turn before the row, as in `claim`: a follow-up needs both, and would deadlock with it.
    transaction.take_turn()
    done = {"state": "succeeded", "stage": None, "step": None, "progress": None}
    if not update(transaction, attempt, finished_at=now(), **done, **outcome):
        raise CancelledError(f"Run {attempt.run_id} is no longer running.")


def cancel(database: Database, run_id: int) -> None:
    with database.write() as transaction:
        transaction.execute(
            """UPDATE run SET state = 'cancelled', finished_at = :now
            WHERE id = :id AND state IN ('queued', 'running')""",
            id=get(transaction, run_id).run_id,
            now=now(),
        )
        if (state := get(transaction, run_id).state) != "cancelled":
            raise RunError(f"Run {run_id} has already {state}.")


def _orphans(transaction: Transaction, locking: str = "") -> list[tuple[int, str, int, str | None]]:
    """The id, origin, attempts and stage of each run that nobody is working on any more."""
    dialect = transaction.dialect
    # On SQLite a long load holds heartbeats up, and no network can cut a process off.
    can_be_cut_off = isinstance(dialect, PostgreSQL)
    return [
        (run_id, origin, attempts, stage)
        for run_id, origin, attempts, stage, heartbeat in transaction.rows(
            f"""SELECT id, origin, attempts, stage, heartbeat_at FROM run WHERE state = 'running'
            OR state = 'queued' AND origin = 'inline' AND requested_at < :old {locking}""",
            old=now() - _GRACE,
        )
        if (can_be_cut_off and heartbeat and now() - as_time(heartbeat) > SILENCE)
        or not dialect.attendants(transaction.connection, run_id)
    ]


def recover(database: Database, max_attempts: int) -> list[int]:
    """Queue again, or fail, each run whose processes have all died. Returns their ids."""
    # Look before locking, so that watching a healthy run never waits for a writer.
    with database.snapshot() as transaction:
        if not _orphans(transaction):
            return []
    with database.write() as transaction:
        orphans = _orphans(transaction, database.dialect.for_update_skip_locked)
        for run_id, origin, attempts, stage in orphans:
            gives_up = origin == "inline" or attempts >= max_attempts
            error = (
                f"Its process died or lost the database in the stage {stage or 'start'!r}, on "
                f"attempt {attempts}. Unless it was stopped, the usual cause is too little memory."
            )
            transaction.execute(
                "UPDATE run SET state = :state, error = :error, finished_at = :end WHERE id = :id",
                id=run_id,
                state="failed" if gives_up else "queued",
                error=error,
                end=now() if gives_up else None,
            )
    return [run_id for run_id, *_ in orphans]


def to_dispatch(queries: Queries) -> list[int]:
    """The runs that a free worker could start, then those that it could join."""
    return queries.column(
        f"""SELECT id FROM run WHERE {_NEXT} AND {_IS_KIND_FREE} OR state = 'running' AND is_shared
        ORDER BY state, id"""
    )
