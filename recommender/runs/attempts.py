"""One process at work on a run: its heartbeat, its stages, and publishing or failing."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from recommender.errors import (
    CancelledError,
    DatabaseError,
    DatabaseUnavailableError,
    RecommenderError,
    RunError,
)
from recommender.numeric.packing import digest
from recommender.numeric.work import Progress, available_cores
from recommender.runs.job import Job, Tables
from recommender.runs.numerics import numeric_work
from recommender.runs.outcomes import Outcome, columns, key_of
from recommender.runs.stages import PUBLISHING, READING, Shards, Stage, pipeline_of
from recommender.settings import Settings
from recommender.settings.fields import chosen
from recommender.store import bulk, kinds, results, runs
from recommender.store.database import Database, Transaction, now

log = logging.getLogger("recommender")

_HEARTBEAT_SECONDS = 0.5


class Performer:
    """Artifacts stay in memory, and rows are committed as they come."""

    def __init__(
        self,
        database: Database,
        attempt: runs.Attempt,
        settings: Settings,
        progress: Progress | None = None,
    ) -> None:
        self.database = database
        self.attempt = attempt
        self.settings = settings
        self.key = attempt.run_id  # of the lock that this process holds
        self.outcomes: dict[str, Outcome] = {}
        self.artifacts: dict[str, Any] = {}
        self._fetching = threading.RLock()
        self._show = progress
        self._positions: dict[str, dict[str, Any]] = {}  # of the stages in progress, oldest first
        self._stop = np.zeros(1, np.bool_)
        self._lost: DatabaseError | None = None  # what stopped the heartbeat

    @contextmanager
    def working(self) -> Iterator[None]:
        """Report progress and learn of a cancellation from a thread, and record any failure."""
        finished = threading.Event()

        def beat() -> None:
            while not finished.wait(_HEARTBEAT_SECONDS) and not self._stop[0]:
                self._beat()

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            self._asked = runs.get(self.database, self.attempt.run_id).settings
            dotted = {key: value for key, value in self._asked.items() if "." in key}
            self.settings = self.settings.override(dotted)
            self._published_id, self._published = runs.published_stages(
                self.database, self.attempt.kind
            )
            self.pipeline = pipeline_of(self.attempt.kind)
            with numeric_work():
                yield
        except Exception as error:
            self._fail(self._lost or error)
        finally:
            finished.set()
            thread.join()

    @property
    def _position(self) -> dict[str, Any]:
        return next(iter(list(self._positions.values())), {})

    def _report(self, stage: str, step: str, done: int, total: int) -> None:
        self._positions[stage] = {"stage": stage, "step": step, "progress": done / max(total, 1)}
        if self._show and self._position["stage"] == stage:
            self._show(step, done, total)

    def _beat(self) -> None:
        try:
            with self.database.write(sync=False) as transaction:
                transaction.dialect.mark(transaction.connection, self.key)
                is_current = self.renew(transaction, self._position)
        except DatabaseError as error:
            self._lost, is_current = error, False
        if not is_current:
            self._stop[0] = True

    def renew(self, transaction: Transaction, cells: Mapping[str, Any]) -> bool:
        return runs.update(transaction, self.attempt, **cells, **columns(dict(self.outcomes)))

    @contextmanager
    def transaction(self, *, sync: bool = False) -> Iterator[Transaction]:
        with self.database.write(sync=sync) as transaction:
            transaction.dialect.mark(transaction.connection, self.key)
            runs.hold(transaction, self.attempt)
            yield transaction

    def _job(self, progress: Progress, keep: Callable[[Tables], object] | None) -> Job:
        job = Job(self.database, self.settings, self._asked, progress, keep, self._stored)
        job.stop = self._stop
        return job

    def _stored(self, name: str) -> bytes:
        if not self.settings.runs.reuse:
            return b""
        return results.artifact(self.database, self._published_id, name)

    def begin(self, stage: str) -> Job:
        job = self._job(partial(self._report, stage), self.keep)
        job.progress(stage, 0, 0)
        self._beat()
        job.check()
        return job

    def store(self, transaction: Transaction, tables: Tables) -> None:
        run_id = self.attempt.run_id
        for name, rows in tables.items():
            if isinstance(rows, bytes):
                results.put_artifact(transaction, run_id, name, rows)
            else:
                bulk.write(transaction, name, rows.with_columns(run_id=pl.lit(run_id)))

    def keep(self, tables: Tables) -> None:
        with self.transaction() as transaction:
            self.store(transaction, tables)

    def read(self) -> None:
        """Read all sources as of one moment."""
        job, attempt = self.begin(READING), self.attempt
        if attempt.number > 1:
            with self.transaction() as transaction:
                tables = kinds.RESULT_TABLES[attempt.kind] + results.SHARED
                results.clear(transaction, attempt.run_id, tables)
        with self.database.snapshot() as transaction:
            revision = kinds.revision(transaction, attempt.kind)
            found = {one.gives: one.read(job, transaction) for one in self.pipeline.sources}
        with self.transaction() as transaction:
            runs.update(transaction, attempt, revision=revision)
        self.artifacts = {name: value for name, value in found.items() if value is not None}
        keys = {name: digest(value) for name, value in self.artifacts.items()}
        self.outcomes[READING] = replace(job.outcome, gives=keys)
        del self._positions[READING]

    @property
    def _keys(self) -> dict[str, str]:
        """Of each artifact so far that is not empty."""
        return {
            name: key for one in list(self.outcomes.values()) for name, key in one.gives.items()
        }

    def _key_of(self, stage: Stage) -> str:
        return key_of(stage.name, self._asked, map(self._keys.get, stage.needs))

    def perform_all(self) -> None:
        """A few stages at a time, as each has parts for one thread, and waits for the database."""
        lanes = 3 if (chosen(self.settings.runs.threads) or available_cores()) > 1 else 1
        running: dict[Future[None], Stage] = {}
        with ThreadPoolExecutor(lanes) as pool:
            try:
                while running or self.pipeline.ready(self.outcomes):
                    ready = self.pipeline.ready(dict(self.outcomes))
                    fresh = [stage for stage in ready if stage not in running.values()]
                    for stage in fresh[: lanes - len(running)]:
                        running[pool.submit(self.perform, stage)] = stage
                    for ended in wait(running, return_when=FIRST_COMPLETED).done:
                        ended.result()
                        del running[ended]
                    self._drop_unneeded()
            except BaseException:
                self._stop[0] = True
                raise
        order = [READING, *(stage.name for stage in self.pipeline.stages)]
        self.outcomes = {name: self.outcomes[name] for name in order if name in self.outcomes}
        self.publish()

    def _drop_unneeded(self) -> None:
        needed: set[str] = set()
        for stage in reversed(self.pipeline.stages):
            # A reused stage may yet have to be rehearsed.
            is_wanted = stage.gives in needed and stage.gives not in self.artifacts
            if is_wanted or stage.name not in self.outcomes:
                needed |= stage.needs.keys()
        for name in set(self.artifacts) - needed:
            del self.artifacts[name]

    def perform(self, stage: Stage) -> None:
        job, result = self.begin(stage.name), None
        if outcome := self.reusable(stage):
            outcome = replace(outcome, seconds=job.outcome.seconds, is_reused=True)
        else:
            result = self.compute(stage, job)
            job.check()
            key, gives = self._key_of(stage) if job.is_reusable else None, {}
            if stage.gives and result is not None:
                gives[stage.gives] = key or digest(result)
            outcome = replace(job.outcome, key=key, gives=gives)
        self.finish(stage, outcome, result if outcome.gives else None)
        del self._positions[stage.name]

    def reusable(self, stage: Stage) -> Outcome | None:
        """The stage's outcome in the published run, if its inputs and its rows are as they were."""
        earlier = Outcome(**self._published.get(stage.name, {}))
        is_same = self.settings.runs.reuse and earlier.key == self._key_of(stage)
        sizes = (results.size(self.database, self._published_id, name) for name in earlier.written)
        return earlier if is_same and list(sizes) == list(earlier.written.values()) else None

    def copy(self, transaction: Transaction, outcome: Outcome) -> None:
        for name in outcome.written:
            results.copy(transaction, name, self._published_id, self.attempt.run_id)

    def call(self, stage: Stage, job: Job) -> Any:
        with self._fetching:
            for name in stage.needs.keys() & self._keys.keys():
                if name not in self.artifacts:
                    self.artifacts[name] = self.fetch(name, job)
        return stage(job, self.artifacts)

    def fetch(self, name: str, job: Job) -> Any:
        """An artifact that is not at hand, as its stage was reused."""
        return self.rehearse(next(one for one in self.pipeline.stages if one.gives == name), job)

    def rehearse(self, stage: Stage, job: Job) -> Any:
        """A stage's result, without its rows and facts."""
        return self.call(stage, self._job(job.progress, None))

    def compute(self, stage: Stage, job: Job) -> Any:
        result = self.call(stage, job)
        if not isinstance(result, Shards):
            return result
        self.write(job, result, range(result.count))
        return None

    def write(self, job: Job, parts: Shards, span: range) -> None:
        job.write(parts.step, lambda index: parts.tables(span[index]), len(span))
        job.counts |= {name: job.written[table] for name, table in (parts.counts or {}).items()}

    def finish(self, stage: Stage, outcome: Outcome, result: Any) -> None:
        if outcome.is_reused:
            with self.transaction() as transaction:
                self.copy(transaction, outcome)
        if stage.gives and result is not None:
            self.artifacts[stage.gives] = result
        self.outcomes[stage.name] = outcome

    def publish(self) -> None:
        attempt = self.attempt
        self.begin(PUBLISHING)
        with self.transaction(sync=True) as transaction:
            is_stale = runs.publish(transaction, attempt)
            if self.pipeline.catch_up:
                self.pipeline.catch_up(transaction, is_stale)
            runs.succeed(transaction, attempt, columns(self.outcomes))
            if is_stale and not attempt.is_inline:
                runs.follow_up(transaction, attempt.kind, self._asked)
        if not attempt.is_inline:
            log.info("Run %d is published.", attempt.run_id)
        elif is_stale:
            log.info("The inputs changed during the run. Recompute to take that in.")
        self._prune()

    def _prune(self) -> None:
        """Trouble here is no failure of the run, and the next one prunes again."""
        try:
            results.prune(self.database, self.attempt.kind, self.settings.runs.keep)
        except RecommenderError as error:
            log.warning("Old runs were not pruned. %s", error)

    def _fail(self, error: Exception) -> None:
        """Record why the work ended, and raise that."""
        run_id = self.attempt.run_id
        if isinstance(error, DatabaseUnavailableError):
            raise error  # the run is retried once the database is back
        if isinstance(error, CancelledError):
            state = runs.get(self.database, run_id).state
            error = CancelledError(
                f"Run {run_id} was {'cancelled' if state == 'cancelled' else 'interrupted'}."
            )
        elif isinstance(error, MemoryError):
            error = RunError("The run ran out of memory. Give it more, or raise the thresholds.")
        elif not isinstance(error, RecommenderError):
            cause = error
            error = RunError(f"Internal error: {type(cause).__name__}: {cause}")
            error.__cause__ = cause
        if not isinstance(error, CancelledError):
            with self.database.write() as transaction:
                failure = {"state": "failed", "error": str(error), "finished_at": now()}
                self.renew(transaction, {**self._position, **failure})
        self._prune()
        raise error
