"""The events that a run counts, as arrays. Ids follow the names, not the order of loading."""

from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from recommender.clustering.graph import Visits, is_placeholder
from recommender.errors import NoDataError
from recommender.numeric.arrays import Flags, Ints
from recommender.settings.websites import WebsiteSettings
from recommender.store import kinds, runs
from recommender.store.database import Transaction, now
from recommender.store.websites import snapshot as website_snapshot
from recommender.terms import clean_text

METRICS = ("impressions", "clicks", "revenue")
_SHAPING = ("method", "graph", "clusters", "max_clusters", "dimension", "campaign")

type Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class WebsiteSnapshot:
    visits: Visits
    visitor_ids: Ints  # in the database
    names: list[str]  # of each site
    topics: list[str | None]
    # site_id, previous (the published cluster, or 0), events and METRICS (NaN where unknown)
    site_columns: Columns
    # campaign_id, site_id, events and METRICS, for each site that a campaign has ever used
    campaign_columns: Columns
    published: pl.DataFrame  # cluster, name, last_number
    is_continued: bool  # whether the published clusters were found with the same settings
    notes: list[str]

    @property
    def size(self) -> int:
        return len(self.visits.site)

    @property
    def last_number(self) -> int:
        """The highest number that a cluster has had."""
        numbers = self.published["last_number"].fill_null(self.published["cluster"])
        return max(numbers.to_list(), default=0)

    @property
    def sites(self) -> pl.DataFrame:
        """`site_columns`, with the name and topic."""
        return pl.DataFrame(self.site_columns, nan_to_null=True).with_columns(
            pl.col("clicks").cast(pl.Int64),
            name=pl.Series(self.names, dtype=pl.String),
            topic=pl.Series(self.topics, dtype=pl.String),
        )


def with_unknown_as_null(totals: pl.DataFrame, group: str | None = None) -> pl.DataFrame:
    """Clicks or revenue that are zero throughout were not logged, and are no evidence."""
    for name in ("clicks", "revenue"):
        is_logged = (pl.col(name) != 0).any()
        totals = totals.with_columns(
            pl.when(is_logged.over(group) if group else is_logged).then(name).alias(name)
        )
    return totals


def read_snapshot(transaction: Transaction, wanted: WebsiteSettings) -> WebsiteSnapshot:
    campaign, since = clean_text(wanted.campaign or "") or None, first_moment(wanted)
    frames = website_snapshot.read(transaction, campaign, since, wanted.until)
    notes = _account(frames.totals, _describe_filter(campaign, since, wanted.until))

    sums = frames.totals.filter("counted").group_by("site_id").agg(pl.sum("events", *METRICS))
    sites = frames.sites.join(with_unknown_as_null(sums), on="site_id", suffix="_logged").sort(
        "name"
    )
    if notes and any(sites[name].count() for name in METRICS):
        notes.append("The totals from `load sites` are used as they are, whatever the filter.")
    site_columns = sites.select(
        "site_id",
        "events",
        *(pl.coalesce(name, f"{name}_logged") for name in METRICS),
        previous=pl.col("cluster").fill_null(0),
    )
    campaigns = (
        frames.totals.drop_nulls("campaign_id")
        .join(sites, on="site_id", how="semi")
        .group_by("campaign_id", "site_id")
        .agg(pl.col("events", *METRICS, "revenue_squares").filter("in_window").sum())
        .sort("campaign_id", "site_id")
    )

    visitors = frames.visitors.join(frames.visits, on="visitor_id", how="semi").sort("name")
    visits = Visits(
        visitor=_positions(frames.visits["visitor_id"], visitors["visitor_id"]),
        session=_session_codes(frames.visits["session"]),
        site=_positions(frames.visits["site_id"], sites["site_id"]),
        site_count=sites.height,
        is_placeholder=_are_placeholders(visitors["name"]),
    )
    return WebsiteSnapshot(
        visits,
        visitors["visitor_id"].to_numpy(),
        sites["name"].to_list(),
        sites["topic"].to_list(),
        _columns(site_columns),
        _columns(campaigns),
        frames.clusters,
        _is_continued(transaction, wanted),
        notes,
    )


def _is_continued(transaction: Transaction, wanted: WebsiteSettings) -> bool:
    run_id = kinds.published_run_id(transaction, "websites")
    if run_id is None or not wanted.keep_clusters:
        return False
    published = runs.get(transaction, run_id).settings
    return all(published[f"websites.{key}"] == getattr(wanted, key) for key in _SHAPING)


def _are_placeholders(names: pl.Series) -> Flags:
    # Most ids have a digit that no placeholder has, or several.
    suspects = names.filter(~names.str.contains(r"[2-9]|1.*[01]|0.*1"))
    return names.is_in([name for name in suspects if is_placeholder(name)]).to_numpy()


def _session_codes(sessions: pl.Series) -> Ints:
    """Only one visitor's sessions must be told apart, which 30 bits of a hash do. -1 is none."""
    return (
        (sessions.hash() // 2**34)
        .cast(pl.Int32)
        .scatter(sessions.is_null().arg_true(), -1)
        .to_numpy()
    )


def codes(texts: pl.Series) -> Ints:
    """Each text's place among the distinct ones, in order, and -1 for none."""
    return _positions(texts, texts.unique().drop_nulls().sort())


def _positions(values: pl.Series, among: pl.Series) -> Ints:
    """By hashing, as a visitor's id may be too large to index an array."""
    places = pl.Series(np.arange(len(among), dtype=np.int32))
    return values.replace_strict(among, places, default=-1, return_dtype=pl.Int32).to_numpy()


def _columns(frame: pl.DataFrame) -> Columns:
    # The last digits of a sum depend on the order of its terms.
    rounded = frame.with_columns(pl.col("^revenue.*$").round(9))
    return {column.name: column.to_numpy() for column in rounded}


def first_moment(wanted: WebsiteSettings) -> datetime | None:
    """A window starts at a midnight, so that every run of one day counts the same events."""
    if wanted.window_days is None:
        return wanted.since
    today = datetime.combine(now().date(), time(), UTC)
    days = min(wanted.window_days, (today - datetime.fromtimestamp(0, UTC)).days)
    start = today - timedelta(days)
    return max(start, wanted.since or start)


def _describe_filter(campaign: str | None, since: datetime | None, until: datetime | None) -> str:
    parts = [f"of the campaign {campaign!r}"] if campaign else []
    for word, moment in (("from", since), ("before", until)):
        if moment:
            parts.append(f"{word} {moment:%Y-%m-%d %H:%M:%S} UTC")
    return " and ".join(parts)


def _account(totals: pl.DataFrame, described: str) -> list[str]:
    """What the filter left out. It is an error for it to leave nothing of something."""
    stored = int(totals["events"].sum())
    if not stored or not described:
        return []
    counted = int(totals.filter("counted")["events"].sum())
    untimed = int(totals.filter(pl.col("in_window").is_null())["events"].sum())
    if untimed == stored:
        raise NoDataError(
            f"No stored event has a time, so none is {described}. Unset websites.since, .until "
            "and .window_days, or load events with a time column."
        )
    caveat = f" Events without a time are left out: {untimed:,}." if untimed else ""
    if not counted:
        raise NoDataError(
            f"None of the {stored:,} stored events is {described}.{caveat} Widen "
            "websites.campaign, .since, .until or .window_days."
        )
    return [f"Counted {counted:,} of {stored:,} events: those {described}.{caveat}"]
