"""Long computations as independent shards, with progress and a way to stop."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from recommender.errors import CancelledError
from recommender.numeric.arrays import Ints

type Progress = Callable[[str, int, int], None]

_this_thread = threading.local()


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ranges(costs: Ints, cost_per_shard: int) -> list[range]:
    """Split items into consecutive ranges of about equal cost. No items give no range."""
    shard_of_item = (np.cumsum(costs) - costs) // cost_per_shard
    starts = np.flatnonzero(np.diff(shard_of_item, prepend=-1)).tolist()
    return [range(*ends) for ends in zip(starts, [*starts[1:], len(costs)], strict=False)]


def indices(span: range) -> Ints:
    return np.arange(span.start, span.stop)


class Work:
    """Runs shards on threads. How work is cut into shards must depend on the data alone, never on
    the thread count or the clock, so that results do not either."""

    def __init__(self, threads: int | None = None, progress: Progress | None = None) -> None:
        self.threads = threads or available_cores()
        self.progress: Progress = progress or (lambda step, done, total: None)
        # An array, so that a long kernel can poll it.
        self.stop = np.zeros(1, np.bool_)

    def check(self) -> None:
        if self.stop[0]:
            raise CancelledError("The work was cancelled.")

    def map[Result](self, step: str, shard: Callable[[int], Result], count: int) -> list[Result]:
        """`[shard(0), ..., shard(count - 1)]`."""
        nested = self.inside_shard
        finished: list[int] = []

        def run(index: int) -> Result:
            self.check()
            _this_thread.inside_shard = True
            try:
                result = shard(index)
            finally:
                _this_thread.inside_shard = nested
            # A kernel that saw the stop flag has returned a partial result.
            self.check()
            finished.append(index)
            if not nested:
                self.progress(step, len(finished), count)
            return result

        if nested or count <= 1:
            return [run(index) for index in range(count)]
        self.progress(step, 0, count)
        return self._on_threads(run, range(count))

    @property
    def inside_shard(self) -> bool:
        """Shards within a shard run one after another, as the cores are already busy."""
        return getattr(_this_thread, "inside_shard", False)

    def _on_threads[Result](
        self, run: Callable[[int], Result], indices: Sequence[int]
    ) -> list[Result]:
        with ThreadPoolExecutor(self.threads) as pool:
            try:
                return list(pool.map(run, indices))
            except KeyboardInterrupt:
                self.stop[0] = True
                raise
