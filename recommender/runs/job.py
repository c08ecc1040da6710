"""What a stage works with: settings, threads, the database, and a place for its rows and facts."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from compression import zstd
from typing import Any

import polars as pl

from recommender.numeric.arrays import Ints
from recommender.numeric.packing import digest, pack, unpack
from recommender.numeric.work import Progress, Work, indices, ranges
from recommender.runs.outcomes import Outcome, key_of
from recommender.settings import Settings
from recommender.settings.fields import chosen
from recommender.store.database import Database

type Tables = Mapping[str, pl.DataFrame | bytes]  # rows by table, or a stored artifact by name

_CELLS_PER_SHARD = 500_000


class Job(Work):
    """A stage whose inputs and settings are unchanged is not performed again, so it must rest on
    nothing else, such as the clock."""

    def __init__(
        self,
        database: Database,
        settings: Settings,
        request: Mapping[str, Any],
        progress: Progress,
        keep: Callable[[Tables], object] | None,
        published: Callable[[str], bytes] = lambda _name: b"",
    ) -> None:
        super().__init__(chosen(settings.runs.threads), progress)
        self.settings = settings
        self.request = request  # what was asked for beside settings
        self.counts: dict[str, int] = {}
        self.thresholds: dict[str, Any] = {}
        self.notes: list[str] = []
        self.written: Counter[str] = Counter()  # rows by table
        self.is_reusable = True
        self._database = database
        self._keep = keep  # None where only the stage's artifact is wanted
        self._published = published  # its stored artifacts by name; empty where there is none
        self._counting = threading.Lock()
        self._start = time.perf_counter()

    @property
    def database(self) -> Database:
        """For what outlives the run, such as a cache; inputs come through a `Source`. Keep its
        transactions short and safe to repeat. A stage that uses it is never reused."""
        self.is_reusable = False
        return self._database

    @property
    def outcome(self) -> Outcome:
        seconds = time.perf_counter() - self._start
        return Outcome(seconds, self.counts, self.thresholds, self.notes, dict(self.written))

    def store(self, tables: Tables) -> None:
        """Add rows to the run's results. The column `run_id` is filled in."""
        self.check()  # a kernel that saw the stop flag has returned a partial result
        if self._keep:
            self._keep(tables)
        with self._counting:
            self.written.update({name: len(rows) for name, rows in tables.items()})

    def cached[Result](self, step: str, inputs: Any, compute: Callable[[], Result]) -> Result:
        """A costly part of a stage, taken from the published run if its inputs were the same.

        It is stored as an artifact whose name starts with `step`.
        """
        name = f"{step} {key_of(step, self.request, [digest(inputs)])}"
        data = self._published(name)
        result: Result = unpack(zstd.decompress(data)) if data else compute()
        if self._keep:
            self.store({name: data or zstd.compress(pack(result), 1)})
        return result

    def write(self, step: str, tables: Callable[[int], Tables], count: int) -> None:
        """`store` the results of `tables(0)` to `tables(count - 1)`, computed on threads."""
        if self._keep:
            self.map(step, lambda shard: self.store(tables(shard)), count)

    def write_rows(
        self, step: str, table: str, cells: Ints, rows: Callable[[Ints], pl.DataFrame]
    ) -> None:
        """Write a long table in parts of about equal size. `cells` is the size of each row."""
        spans = ranges(cells, _CELLS_PER_SHARD)
        self.write(step, lambda shard: {table: rows(indices(spans[shard]))}, len(spans))
