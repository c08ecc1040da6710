"""One attempt at a run: its stages, its heartbeat, and its shards, alone or with other workers."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, Protocol, TypeVar

import polars as pl

from recommender.errors import DatabaseError, RunError
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Progress, Result, Work
from recommender.settings import Settings, chosen
from recommender.store import bulk, kinds, results, runs
from recommender.store.database import Database, Transaction
from recommender.store.dialects import PostgreSQL

Tables = Mapping[str, pl.DataFrame | bytes]  # rows by table, or an artifact by name

_HEARTBEAT_SECONDS = 0.5
# Another version may split and compute shards otherwise, so it must not mix its own in.
_SNAPSHOT = f"snapshot {version('ad-recommender')}"


class Snapshot(Protocol):
    @property
    def size(self) -> int:
        """Input rows, which decide whether a run is worth sharing."""


SomeSnapshot = TypeVar("SomeSnapshot", bound=Snapshot)


class Job(Work):
    """Every worker of a shared run executes the whole pipeline on the same stored snapshot, and
    they split the shards of each step. A shard is claimed, computed, written and recorded in one
    transaction, so the shard of a worker that dies is simply free again."""

    def __init__(
        self,
        database: Database,
        attempt: runs.Attempt,
        settings: Settings,
        progress: Progress | None,
    ) -> None:
        super().__init__(chosen(settings.runs.threads), self._report)
        self.database = database
        self.attempt = attempt
        self.settings = settings
        self.counts: dict[str, int] = {}
        self.thresholds: dict[str, Any] = {}
        self.notes: list[str] = []
        self.lost: DatabaseError | None = None  # what stopped the heartbeat
        self._stage_seconds: dict[str, float] = {}
        self._is_shared = attempt.is_shared
        self._show = progress
        self._position: dict[str, Any] = {}
        self._steps: Counter[str] = Counter()

    @property
    def outcome(self) -> dict[str, Any]:
        return {
            "stage_seconds": dict(self._stage_seconds),
            "counts": dict(self.counts),
            "thresholds": dict(self.thresholds),
            "notes": tuple(self.notes),
        }

    def _report(self, step: str, done: int, total: int) -> None:
        self._position = {**self._position, "step": step, "progress": done / max(total, 1)}
        if self._show:
            self._show(step, done, total)

    def _beat(self) -> None:
        try:
            with self.database.write() as transaction:
                is_current = runs.update(
                    transaction, self.attempt, **self._position, **self.outcome
                )
        except DatabaseError as error:
            self.lost, is_current = error, False
        if not is_current:
            self.stop[0] = True

    @contextmanager
    def beating(self) -> Iterator[None]:
        """Report progress, and learn of a cancellation, from a thread of its own."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(_HEARTBEAT_SECONDS) and not self.stop[0]:
                self._beat()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            finished.set()
            thread.join()

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.perf_counter()
        self._position = {"stage": name}
        self._report(name, 0, 0)
        self._beat()
        self.check()
        yield
        self._stage_seconds[name] = round(time.perf_counter() - start, 3)

    def snapshot(self, read: Callable[[Transaction], SomeSnapshot]) -> SomeSnapshot:
        """The inputs as of one moment. A large one is stored, for other workers to join in."""
        run_id, kind = self.attempt.run_id, self.attempt.kind
        if self._is_shared:
            with self._transaction() as transaction:
                packed = results.artifact(transaction, run_id, _SNAPSHOT)
            if not packed:
                raise RunError("Another version of the program started this run. Recompute.")
            stored: SomeSnapshot = unpack(packed)
            return stored
        with self.database.snapshot() as transaction:
            revision, snapshot = kinds.revision(transaction, kind), read(transaction)
        self._is_shared = (
            isinstance(self.database.dialect, PostgreSQL)
            and not self.attempt.is_inline
            and snapshot.size >= self.settings.runs.shard_above
        )
        with self._transaction() as transaction:
            if self.attempt.number > 1:
                results.clear(transaction, run_id, kind)
            if self._is_shared:
                results.put_artifact(transaction, run_id, _SNAPSHOT, pack(snapshot))
            runs.update(transaction, self.attempt, revision=revision, is_shared=self._is_shared)
        return snapshot

    def map(self, step: str, shard: Callable[[int], Result], count: int) -> list[Result]:
        if not self._is_shared or self.inside_shard:
            return self.map_here(step, shard, count)
        return self._share(step, lambda index: (shard(index), {}), count)

    def write(self, step: str, shard: Callable[[int], Tables], count: int = 1) -> Counter[str]:
        """Store each shard's rows under this run, exactly once. Returns the rows per table."""

        def counted(index: int) -> tuple[dict[str, int], Tables]:
            tables = shard(index)
            return {name: len(rows) for name, rows in tables.items()}, tables

        def alone(index: int) -> dict[str, int]:
            sizes, tables = counted(index)
            with self._transaction() as transaction:
                self._store(transaction, tables)
            return sizes

        if self._is_shared:
            return sum(map(Counter, self._share(step, counted, count)), Counter())
        return sum(map(Counter, self.map_here(step, alone, count)), Counter())

    @contextmanager
    def _transaction(self) -> Iterator[Transaction]:
        with self.database.write() as transaction:
            runs.hold(transaction, self.attempt)
            yield transaction

    def _store(self, transaction: Transaction, tables: Tables) -> None:
        run_id = self.attempt.run_id
        # A shard lost in a crash is redone, and publishing waits for the disk.
        transaction.dialect.commit_lazily(transaction.connection)
        for name, rows in tables.items():
            if isinstance(rows, bytes):
                results.put_artifact(transaction, run_id, name, rows)
            else:
                bulk.write(transaction, name, rows.with_columns(run_id=pl.lit(run_id)))

    def _share(
        self, step: str, shard: Callable[[int], tuple[Result, Tables]], count: int
    ) -> list[Result]:
        run_id = self.attempt.run_id
        self._steps[step] += 1
        prefix = f"{step} {self._steps[step]} of {count}"
        done: dict[int, Result] = {}

        def take(index: int) -> None:
            name = f"{prefix}: {index}"
            with self.database.write() as transaction:
                is_mine = transaction.try_lock(f"{run_id} {self.attempt.number} {name}")
                if stored := results.artifact(transaction, run_id, name):
                    done[index] = unpack(stored)
                elif is_mine:
                    runs.hold(transaction, self.attempt)  # only now: it makes the commit a write
                    result, tables = shard(index)
                    self.check()
                    self._store(transaction, {**tables, name: pack(result)})
                    done[index] = result

        self.map_here(step, take, count)
        start = time.monotonic()
        while missing := [index for index in range(count) if index not in done]:
            # Other workers have them. Asking less often as time passes adds a tenth to the wait.
            time.sleep(min(0.005 + (time.monotonic() - start) / 10, 0.25))
            self.map_here("Waiting for other workers", lambda at: take(missing[at]), len(missing))
        return [done[index] for index in range(count)]
