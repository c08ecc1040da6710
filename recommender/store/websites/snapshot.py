"""Everything that a websites run reads, as frames of database ids and names."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from recommender.store import bulk
from recommender.store.database import Transaction, microseconds
from recommender.store.websites.lookups import require_campaign

_PUBLISHED = "(SELECT published_run_id FROM kind WHERE name = 'websites')"
_VISIT = {"visitor_id": pl.Int64, "site_id": pl.Int32, "session": pl.String}
_METRICS = {"impressions": pl.Int64, "clicks": pl.Int64, "revenue": pl.Float64}


@dataclass(frozen=True)
class WebsiteFrames:
    visits: pl.DataFrame  # visitor_id, site_id, session: the events that pass the filters
    # site_id, campaign_id, in_window (null without a time), counted, events, metrics: all events
    totals: pl.DataFrame
    visitors: pl.DataFrame  # visitor_id, name
    sites: pl.DataFrame  # site_id, name, topic, the loaded metrics, the published cluster
    clusters: pl.DataFrame  # cluster, name, last_number: the published ones


def read(
    transaction: Transaction, campaign: str | None, since: datetime | None, until: datetime | None
) -> WebsiteFrames:
    """`since` is the first moment that counts, and `until` the first that does not."""
    columns = _VISIT | {"campaign_id": pl.Int32} | _METRICS
    in_window = pl.lit(True)
    if since or until:
        columns["microsecond"] = pl.Int64
    if since:
        in_window &= pl.col("microsecond") >= microseconds(since)
    if until:
        in_window &= pl.col("microsecond") < microseconds(until)
    is_counted = pl.col("in_window").fill_null(False)
    if campaign is not None and transaction.value("SELECT 1 FROM event LIMIT 1"):
        require_campaign(transaction, campaign)
        chosen = transaction.value("SELECT id FROM campaign WHERE name = :name", name=campaign)
        is_counted &= pl.col("campaign_id").eq_missing(chosen)
    visits, sums = [], []
    for part in bulk.scan(transaction, "event", columns):
        events = part.with_columns(
            in_window=in_window, events=pl.lit(1, pl.Int64), revenue_squares=pl.col("revenue") ** 2
        )
        visits.append(events.filter(is_counted).select(*_VISIT))
        sums.append(_summed(events))
    totals = _summed(pl.concat(sums)).with_columns(counted=is_counted)
    named = bulk.scan(transaction, "visitor", {"id": pl.Int64, "name": pl.String})
    visitors = pl.concat(named, rechunk=True).rename({"id": "visitor_id"})
    sites = bulk.read(
        transaction,
        f"""SELECT s.id AS site_id, s.name, s.topic, c.cluster, s.impressions, s.clicks, s.revenue
        FROM site s LEFT JOIN site_cluster c ON c.site_id = s.id
            AND c.run_id = {_PUBLISHED}""",
        {"site_id": pl.Int32, "name": pl.String, "topic": pl.String, "cluster": pl.Int32}
        | _METRICS,
    )
    clusters = bulk.read(
        transaction,
        f"SELECT cluster, name, last_number FROM cluster_profile WHERE run_id = {_PUBLISHED}",
        {"cluster": pl.Int32, "name": pl.String, "last_number": pl.Int32},
    )
    return WebsiteFrames(pl.concat(visits, rechunk=True), totals, visitors, sites, clusters)


def _summed(events: pl.DataFrame) -> pl.DataFrame:
    # Narrowing fails aloud where a sum of 64 bits would wrap round.
    counts = pl.col("impressions", "clicks").cast(pl.Int128).sum().cast(pl.Int64)
    groups = events.group_by("site_id", "campaign_id", "in_window")
    return groups.agg(counts, pl.sum("events", "revenue", "revenue_squares"))
