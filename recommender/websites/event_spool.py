"""Holding a load's events on disk, so that a log of any length can be checked before storing."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from recommender.errors import OutputError

_ROWS_AT_ONCE = 500_000
_BUCKETS = 1 << 16
_DAY = 86_400_000_000  # microseconds
# Events that name no visitor count in metrics, under an id that is a placeholder.
_NO_VISITOR = ""


class Spool:
    """Events on disk, dealt into parts that fit in memory and that keep each visitor whole.

    Equal events have one visitor, so they meet in one part, wherever they were in the files.
    """

    def __init__(self, folder: Path, batches: Iterable[pl.DataFrame]) -> None:
        self._folder = folder
        self._files: list[Path] = []
        self._clocked: set[int] = set()  # sources that tell the time, not only the date
        self._rows = 0
        self.names = {name: pl.Series(name, dtype=pl.String) for name in ("site", "campaign")}
        with ThreadPoolExecutor(1) as pool:  # writes while the next rows are read
            list(pool.map(self._write, _gathered(batches), buffersize=1))
        self.part_count = min(-(-self._rows // _ROWS_AT_ONCE), _BUCKETS)

    def _write(self, events: pl.DataFrame) -> None:
        events = events.with_columns(
            pl.col("visitor").fill_null(_NO_VISITOR), microsecond=pl.col("time").dt.epoch("us")
        ).drop("time")
        self._rows += events.height
        for name, known in self.names.items():
            self.names[name] = known.append(events[name].drop_nulls().unique()).unique()
        self._clocked.update(events["source"].filter(events["microsecond"] % _DAY != 0).unique())
        self._files.append(self._folder / f"{len(self._files)}.parquet")
        # Sorted into small row groups, so that reading a part skips the others.
        buckets = (events["visitor"].hash() % _BUCKETS).cast(pl.UInt16)
        order = np.argsort(buckets.to_numpy(), kind="stable")
        dealt = events.with_columns(bucket=buckets).rechunk()[order]
        try:
            dealt.write_parquet(self._files[-1], compression="lz4", row_group_size=25_000)
        except (OSError, pl.exceptions.ComputeError) as error:
            raise OutputError(
                f"Events cannot be held in {self._folder}: {error}. Set TMPDIR to a larger disk."
            ) from None

    def part(self, index: int) -> pl.DataFrame:
        first, stop = (at * _BUCKETS // self.part_count for at in (index, index + 1))
        is_timed = pl.col("microsecond").is_not_null() & pl.col("source").is_in(self._clocked)
        return (
            pl.scan_parquet(self._files, glob=False)
            .filter(pl.col("bucket").is_between(first, stop - 1))
            .drop("bucket")
            .with_columns(may_repeat=~is_timed & pl.col("event_id").is_null())
            .collect()
        )


def _gathered(batches: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    waiting: list[pl.DataFrame] = []
    for batch in batches:
        waiting.append(batch)
        if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
            yield pl.concat(waiting)
            waiting = []
    if waiting:
        yield pl.concat(waiting)
