"""What workers and beats do every second, straight on the database and with no message."""

import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from celery import beat, bootsteps

from recommender.errors import RecommenderError
from recommender.pipeline import queueing
from recommender.settings import Settings
from recommender.store import runs, services
from recommender.store.database import Database

log = logging.getLogger("recommender")

_SECONDS = 1.0
_ANNOUNCE_SECONDS = 3.0


class _Upkeep:
    def __init__(self, role: str, chore: Callable[[Database, Settings], None]) -> None:
        self._role = role
        self._chore = chore
        self._settings = Settings.load()
        # Little patience, as this runs in the loop that also takes messages.
        self._database = Database(self._settings.database_url.get_secret_value(), patience=2)
        # A replacement child must inherit no connection: SQLite would share its locks with it.
        os.register_at_fork(before=self._database.close)
        self._announced = -_ANNOUNCE_SECONDS
        self._trouble = ""

    def __call__(self) -> None:
        try:
            if time.monotonic() - self._announced >= _ANNOUNCE_SECONDS:
                services.announce(self._database, self._role)
                self._announced = time.monotonic()
            self._chore(self._database, self._settings)
            self._trouble = ""
        except RecommenderError as error:
            if str(error) != self._trouble:
                log.warning("%s", error)
            self._trouble = str(error)

    def close(self) -> None:
        with suppress(RecommenderError):
            services.withdraw(self._database, self._role)
        self._database.close()


class Sweeper(bootsteps.StartStopStep):  # type: ignore[misc]
    """Runs in the worker's main process, so it goes on while the child is busy or dead."""

    requires = ("celery.worker.components:Timer", "celery.worker.components:Pool")

    def start(self, worker: Any) -> None:
        self._upkeep = _Upkeep("worker", queueing.sweep)
        self._timer = worker.timer.call_repeatedly(_SECONDS, self._upkeep)

    def stop(self, worker: Any) -> None:
        if hasattr(self, "_timer"):
            self._timer.cancel()
            self._upkeep.close()


def _schedule(database: Database, settings: Settings) -> None:
    runs.recover(database, settings.runs.max_attempts)
    queueing.tick(database, settings)


class DatabaseScheduler(beat.Scheduler):  # type: ignore[misc]
    """Keeps no file: the database knows what is due, so beats can restart or run side by side.

    It only queues runs. The workers' sweeps find them.
    """

    _upkeep: _Upkeep | None = None

    def tick(self, *_arguments: Any, **_options: Any) -> float:
        self._upkeep = self._upkeep or _Upkeep("beat", _schedule)
        self._upkeep()
        return _SECONDS

    def close(self) -> None:
        if self._upkeep:
            self._upkeep.close()
