"""A run that workers share. Each shard is a task, and artifacts pass through the database.

A shard is computed outside any transaction. Then it commits its rows, its artifact and its state
at once, and only if nobody has taken it over meanwhile. So a message may be lost or repeated.
"""

import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import asdict, replace
from typing import Any

from recommender.errors import CancelledError, RunError
from recommender.numeric.packing import pack, unpack
from recommender.runs.attempts import Performer
from recommender.runs.job import Job, Tables
from recommender.runs.outcomes import Outcome, columns, program
from recommender.runs.stages import PUBLISHING, READING, Pipeline, Shards, Stage, pipeline_of
from recommender.settings import Settings
from recommender.store import results, runs, shards
from recommender.store.database import Database, Transaction, now
from recommender.store.results import SCRATCH
from recommender.store.shards import Shard

log = logging.getLogger("recommender")

# A run, and each shard's stage, its number, and whether another stage waits for it.
type Send = Callable[[int, list[tuple[str, int, bool]]], None]

_MOST_SHARDS = 24
_IDLE_SECONDS = 3


class _Prepared:
    """What a divided stage has set up, kept for a moment in case its next shard comes here too."""

    def __init__(self) -> None:
        self._kept: dict[object, Shards] = {}

    def take(self, place: object) -> Shards | None:
        kept, self._kept = self._kept, {}
        found = kept.get(place)
        kept.clear()
        return found

    def keep(self, place: object, parts: Shards) -> None:
        self._kept = {place: parts}
        expiry = threading.Timer(_IDLE_SECONDS, self._kept.clear)
        expiry.daemon = True
        expiry.start()


_prepared = _Prepared()


def share(performer: Performer) -> None:
    """Store the sources that have just been read, and leave the stages to any worker."""
    run_id = performer.attempt.run_id
    packed = {name: pack(value) for name, value in performer.artifacts.items()}
    outcome = asdict(replace(performer.outcomes[READING], key=program()))
    with performer.transaction() as transaction:
        for name, data in packed.items():
            results.put_artifact(transaction, run_id, name, data, SCRATCH)
        shards.add(transaction, run_id, READING, state="done", outcome=outcome)
        runs.update(transaction, performer.attempt, is_shared=True)


def _outcomes(pipeline: Pipeline, known: list[Shard]) -> dict[str, Outcome]:
    """Of the stages whose shards are all done, in the pipeline's order."""
    outcomes = {}
    for name in (READING, *(stage.name for stage in pipeline.stages)):
        parts = [shard.outcome for shard in known if shard.stage == name]
        if parts and all(parts):
            first, *rest = (Outcome(**part) for part in parts if part)
            outcomes[name] = sum(rest, first)
    return outcomes


def advance(database: Database, run_id: int, send: Send, *, again: bool = False) -> None:
    """Send the shards that have become ready. With `again`, also those that are overdue."""
    if not (attempt := runs.shared_attempt(database, run_id)):
        return
    pipeline = pipeline_of(attempt.kind)
    with database.write() as transaction:
        transaction.take_turn()
        known = shards.of_run(transaction, run_id)
        outcomes = _outcomes(pipeline, known)
        if READING not in outcomes or runs.shared_attempt(transaction, run_id) != attempt:
            return  # the run is to start again
        for name in [stage.name for stage in pipeline.ready(outcomes)] or [PUBLISHING]:
            if all(shard.stage != name for shard in known):
                shards.add(transaction, run_id, name)
        shards.mark_followed(transaction, [shard for shard in known if shard.outcome])
        runs.update(transaction, attempt, may_wait=False, **columns(outcomes))
        due = shards.to_send(transaction, run_id, again)
    if due:
        awaited = {stage.name for stage in pipeline.stages if stage.gives}
        send(run_id, [(name, number, name in awaited) for name, number in due])


def perform_shard(
    database: Database, settings: Settings, send: Send, run_id: int, stage: str, number: int
) -> None:
    """Does nothing for a shard that is done, or is in another's hands."""
    attempt, known = runs.shared_attempt(database, run_id), shards.of_run(database, run_id)
    shard = next((one for one in known if (one.stage, one.number) == (stage, number)), None)
    if not attempt or not shard or shard.state != "waiting":
        return
    mine = replace(shard, state="running", attempts=shard.attempts + 1)
    with database.attend(shard.key):
        with database.write() as transaction:
            claim = {"state": mine.state, "attempts": mine.attempts, "due_at": None}
            if not shards.update(transaction, shard, **claim):
                return
        log.info("Working on run %d: %s, shard %d.", run_id, stage, number)
        performer = ShardPerformer(database, attempt, settings, mine, send)
        with performer.working():
            performer.outcomes = _outcomes(performer.pipeline, known)
            if performer.outcomes[READING].key != program():
                raise RunError("Another version of the program started this run. Recompute.")
            if stage == PUBLISHING:
                performer.publish()
            else:
                performer.perform(next(s for s in performer.pipeline.stages if s.name == stage))


class ShardPerformer(Performer):
    def __init__(
        self,
        database: Database,
        attempt: runs.Attempt,
        settings: Settings,
        shard: Shard,
        send: Send,
    ) -> None:
        super().__init__(database, attempt, settings)
        self.key, self._shard, self._send = shard.key, shard, send
        self._tables: list[Tables] = []
        self._is_committing = False

    def renew(self, transaction: Transaction, cells: Mapping[str, Any]) -> bool:
        if is_current := shards.update(transaction, self._shard):
            # A frozen worker may hold the run's row, and must not stop this one's heartbeat.
            runs.update(transaction, self.attempt, may_wait="state" in cells, **cells)
        # Its own commit is no reason to stop the job, which the stage's next shard may use.
        return is_current or self._is_committing

    def fetch(self, name: str, job: Job) -> Any:
        data = results.artifact(self.database, self.attempt.run_id, name, SCRATCH)
        return unpack(data) if data else super().fetch(name, job)

    def keep(self, tables: Tables) -> None:
        self._tables.append(tables)

    def reusable(self, stage: Stage) -> Outcome | None:
        return None if self._shard.total else super().reusable(stage)

    def compute(self, stage: Stage, job: Job) -> Any:
        place = self.attempt.run_id, self.attempt.number, stage.name
        parts = _prepared.take(place)
        # Whatever else the stage stores or counts is the first shard's to keep.
        result = (
            (parts or self.rehearse(stage, job)) if self._shard.number else self.call(stage, job)
        )
        if not isinstance(result, Shards):
            return result
        self.write(job, result, self._span(result, job.threads))
        _prepared.keep(place, result)
        return None

    def _span(self, parts: Shards, threads: int) -> range:
        """The first shard divides the stage, leaving each shard a part for each thread."""
        shard, total = self._shard, self._shard.total
        if total is None:
            total = min(max(parts.count // threads, 1), _MOST_SHARDS)
            with self.transaction() as transaction:
                self._require(shards.update(transaction, shard, total=total))
                shards.add(transaction, self.attempt.run_id, shard.stage, range(1, total), total)
            advance(self.database, self.attempt.run_id, self._send)
        return range(*(parts.count * end // total for end in (shard.number, shard.number + 1)))

    def finish(self, stage: Stage, outcome: Outcome, result: Any) -> None:
        start = time.perf_counter()
        packed = b"" if result is None else pack(result)
        with self.transaction() as transaction:
            if outcome.is_reused:
                self.copy(transaction, outcome)
            while self._tables:
                self.store(transaction, self._tables.pop(0))
            results.put_artifact(
                transaction, self.attempt.run_id, stage.gives or "", packed, SCRATCH
            )
            outcome += Outcome(seconds=time.perf_counter() - start)
            self._is_committing = True
            # Last, as the heartbeat needs this row meanwhile.
            done = {"state": "done", "outcome": asdict(outcome), "due_at": now()}
            self._require(shards.update(transaction, self._shard, **done))

    def _require(self, is_current: bool) -> None:
        if not is_current:
            raise CancelledError("Another worker has taken this shard over.")
