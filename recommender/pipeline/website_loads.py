"""Loading events and sites. All is read and checked before anything is written."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from recommender.errors import OutputError
from recommender.pipeline.loading import loading
from recommender.readers.events import read_events
from recommender.readers.sites import read_sites
from recommender.readers.summary import FileSummary
from recommender.readers.times import DateOrder
from recommender.records.runs import LoadSummary
from recommender.store import website_inputs
from recommender.store.database import Database

_ROWS_AT_ONCE = 500_000
_BUCKETS = 1 << 16
_DAY = 86_400_000_000  # microseconds
# Events that name no visitor count in metrics, under an id that is a placeholder.
_NO_VISITOR = ""


class _Spool:
    """Events on disk, dealt into parts that fit in memory and that keep each visitor whole.

    Equal events have one visitor, so they meet in one part, wherever they were in the files.
    """

    def __init__(self, folder: Path, batches: Iterable[pl.DataFrame]) -> None:
        self._folder = folder
        self._files: list[Path] = []
        self._clocked: set[int] = set()  # sources that tell the time, not only the date
        self._rows = 0
        waiting: list[pl.DataFrame] = []
        for batch in batches:
            waiting.append(batch)
            if sum(map(len, waiting)) >= _ROWS_AT_ONCE:
                self._write(pl.concat(waiting))
                waiting = []
        if waiting:
            self._write(pl.concat(waiting))
        self.part_count = min(-(-self._rows // _ROWS_AT_ONCE), _BUCKETS)

    def _write(self, events: pl.DataFrame) -> None:
        events = events.with_columns(
            pl.col("visitor").fill_null(_NO_VISITOR), microsecond=pl.col("time").dt.epoch("us")
        ).drop("time")
        self._rows += events.height
        self._clocked.update(events["source"].filter(events["microsecond"] % _DAY != 0).unique())
        self._files.append(self._folder / f"{len(self._files)}.parquet")
        # Sorted into small row groups, so that reading a part skips the others.
        dealt = events.with_columns(bucket=pl.col("visitor").hash() % _BUCKETS).sort("bucket")
        try:
            dealt.write_parquet(self._files[-1], compression="lz4", row_group_size=10_000)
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


def load_events(
    database: Database,
    sources: Sequence[Any],
    columns: Mapping[str, str] | None,
    date_order: DateOrder | None,
    dry_run: bool,
    progress: Callable[[str, int, int], None],
) -> LoadSummary:
    files = read_events(sources, columns=columns, date_order=date_order, progress=progress)
    distinct, added = Counter[int](), Counter[int]()
    with TemporaryDirectory(prefix="recommender-") as folder:
        spool = _Spool(Path(folder), files.batches())
        with loading(database, "websites", dry_run=dry_run) as (transaction, changes):
            for index in range(spool.part_count):
                progress("Storing events", index, spool.part_count)
                for source, *counts in website_inputs.add_events(
                    transaction, spool.part(index)
                ).rows():
                    distinct[source] += counts[0]
                    added[source] += counts[1]
            changes["events added"] = added.total()
    summaries = (
        _accounted(summary, distinct[source], added[source])
        for source, summary in enumerate(files.summaries)
    )
    return LoadSummary(tuple(summaries), changes, dry_run)


def _accounted(summary: FileSummary, distinct: int, added: int) -> FileSummary:
    """Split the rows that were read as events by what became of them."""
    fates = {
        "event": added,
        "repeated": summary.counts["event"] - distinct,
        "already stored": distinct - added,
    }
    return replace(summary, counts=summary.counts | fates)


def load_sites(
    database: Database, sources: Sequence[Any], columns: Mapping[str, str] | None, dry_run: bool
) -> LoadSummary:
    files = read_sites(sources, columns=columns)
    with loading(database, "websites", dry_run=dry_run) as (transaction, changes):
        changes["sites described"] = website_inputs.describe_sites(transaction, files.sites)
    return LoadSummary(files.summaries, changes, dry_run)
