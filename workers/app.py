"""`celery -A recommender_workers.app worker`, and likewise `beat`.

`run` reads a run's inputs, and performs a small run itself. A large one goes on in waves: each is
a group with a chain `shard | advance` for every shard that is ready, and `advance` sends the next.
The database, not a chord's counter in Redis, knows when a stage is complete, so losing Redis loses
nothing, and no stage waits for one that it does not need.
"""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from celery import chain, group
from kombu.exceptions import OperationalError

from recommender.errors import RecommenderError
from recommender.runs import broker
from recommender.settings import Settings
from recommender.store.database import Database
lazy from recommender.runs import runner, shared

from .upkeep import IDLE_LIMIT, Sweeper

log = logging.getLogger("recommender")

# Priorities, of which Redis takes the lowest first. What others wait for must not wait itself.
_AT_ONCE, _SOON, _LATER = 0, 3, 6

try:
    settings = Settings.load()
    database = Database(settings.database_url.get_secret_value(), idle_limit=IDLE_LIMIT)
    app = broker.celery_app(settings)
except RecommenderError as error:
    sys.exit(f"Error: {error}")  # Celery would wrap an exception in a traceback
app.conf.update(
    beat_scheduler=f"{__package__}.upkeep:DatabaseScheduler",
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    # A run uses every core through threads; add workers on other machines, not children.
    worker_concurrency=1,
    # A busy worker must not reserve a message that an idle one could take.
    task_acks_late=True,
    worker_prefetch_multiplier=1,
    # There is no result to wait for from a child that has died.
    worker_lost_wait=0.1,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    worker_send_task_events=True,
)
app.steps["consumer"].add(Sweeper)


@contextmanager
def _logged(run_id: int) -> Iterator[None]:
    """The run's row records any failure, so none is raised for Celery to retry."""
    try:
        yield
    except RecommenderError as error:
        log.error("Run %s: %s", run_id, error, exc_info=error.__cause__)


def _send(run_id: int, ready: list[tuple[str, int, bool]]) -> None:
    wave = group(
        chain(
            shard.si(run_id, stage, number).set(priority=_SOON if is_awaited else _LATER),
            advance.si(run_id).set(priority=_AT_ONCE),
        )
        for stage, number, is_awaited in ready
    )
    try:
        wave.apply_async()
    except OperationalError:
        log.warning("Run %d waits for the broker. Its shards will be sent again.", run_id)


def _run(run_id: int) -> None:
    with _logged(run_id):
        runner.perform_queued(database, settings, _send, run_id)


def _shard(run_id: int, stage: str, number: int) -> None:
    with _logged(run_id):
        shared.perform_shard(database, settings, _send, run_id, stage, number)


def _advance(run_id: int) -> None:
    with _logged(run_id):
        shared.advance(database, run_id, _send)


run = app.task(_run, name=broker.TASK)
shard = app.task(_shard, name="recommender.shard")
advance = app.task(_advance, name="recommender.advance")
