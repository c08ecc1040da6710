"""Loading events, sites and placement reports. All is checked before anything is written."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from recommender.readers.inputs.events import read_events
from recommender.readers.inputs.placements import Given, read_placements
from recommender.readers.inputs.sites import read_sites
from recommender.readers.summary import FileSummary
from recommender.readers.times import DateOrder
from recommender.records.runs import LoadSummary
from recommender.runs.loading import loading
from recommender.store.database import Database
from recommender.store.websites.events import add_events
from recommender.store.websites.placements import add_reports
from recommender.store.websites.sites import describe_sites
from recommender.websites.event_spool import Spool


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
        spool = Spool(Path(folder), files.batches())
        with loading(database, "websites", dry_run=dry_run) as (transaction, changes):
            parts = map(spool.part, range(spool.part_count))
            progress("Storing events", 0, spool.part_count)
            for done, counts in enumerate(add_events(transaction, parts, spool.names), 1):
                progress("Storing events", done, spool.part_count)
                distinct.update(dict(counts.select("source", "distinct").rows()))
                added.update(dict(counts.select("source", "added").rows()))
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
        changes["sites described"] = describe_sites(transaction, files.sites)
    return LoadSummary(files.summaries, changes, dry_run)


def load_placements(
    database: Database,
    sources: Sequence[Any],
    given: Given,
    columns: Mapping[str, str] | None,
    dry_run: bool,
) -> LoadSummary:
    files = read_placements(sources, given, columns)
    titles = (
        files.placements.select("site", "title")
        .drop_nulls()
        .sort("title")
        .unique("site", keep="first")
    )
    with loading(database, "websites", dry_run=dry_run) as (transaction, changes):
        changes.update(add_reports(transaction, files.placements))
        describe_sites(transaction, titles)
    return LoadSummary(files.summaries, changes, dry_run)
