"""The websites half: pictures of the clustering, and each cluster's metrics."""

from dataclasses import dataclass
from math import ceil

from recommender.records.runs import Run
from recommender.records.websites import CampaignCluster, ClusterProfile, SiteCluster
from recommender.report import figures
from recommender.report.tables import Column, Link, Listing, Phrase, Table, first_of
from recommender.store.database import Queries
from recommender.store.websites import lookups
from recommender.store.websites import report as report_websites

_POINTS, _SITES, _CAMPAIGNS = 1500, 5000, 500
_SITES_IN_A_ROW = 3
_CLUSTER = Column("Cluster", "id", filter="pick")
_RATES = (
    Column("Click rate", "rate"),
    Column("RPM", "decimal", "Revenue per thousand impressions"),
)


@dataclass(frozen=True)
class Websites:
    adjacency: str
    embedding: str
    points: int
    scree: str
    models: str
    criterion: str
    clusters: Listing
    sites: Listing
    campaigns: Listing


def describe(queries: Queries, run: Run) -> Websites | None:
    """None after a run on no events."""
    profiles = lookups.profiles(queries)
    if not profiles:
        return None
    points = report_websites.points(queries, ceil(run.counts["sites"] / _POINTS))
    models = report_websites.models(queries)
    return Websites(
        adjacency=figures.adjacency(*report_websites.adjacency(queries)),
        embedding=figures.embedding(points),
        points=len(points),
        scree=figures.scree(report_websites.scree(queries)),
        models=figures.model_scores(models),
        criterion=models[0].criterion,
        clusters=_clusters(profiles),
        sites=_sites(report_websites.most_visited(queries, _SITES), run.counts["sites"]),
        campaigns=_campaigns(*report_websites.best_clusters(queries, _CAMPAIGNS)),
    )


def to_cluster(cluster: int | None) -> Link | None:
    return None if cluster is None else Link(str(cluster), "clusters", "Cluster", str(cluster))


def _clusters(profiles: list[ClusterProfile]) -> Listing:
    columns = (
        _CLUSTER,
        Column("Name", "key"),
        Column("Topics", "text", "The most over-represented first"),
        Column("Sites", "count"),
        Column("Events", "count"),
        Column("Impressions", "count"),
        Column("Clicks", "count"),
        Column("Revenue", "decimal"),
        *_RATES,
        Column("Most visited", "phrase"),
    )
    # Without a column of impressions, each event counts as one.
    has_impressions = any(one.impressions != one.events for one in profiles)
    rows = (
        (
            one.cluster,
            one.name,
            ", ".join(one.topics) or None,
            Link(f"{one.site_count:,}", "sites", "Cluster", str(one.cluster)),
            one.events,
            one.impressions if has_impressions else None,
            one.clicks,
            one.revenue,
            one.click_rate,
            one.revenue_per_thousand,
            Phrase(terms=one.top_sites[:_SITES_IN_A_ROW]),
        )
        for one in sorted(profiles, key=lambda one: -one.site_count)
    )
    return first_of(Table(columns, 500).fill(rows), len(profiles), "largest", "clusters")


def _sites(sites: list[SiteCluster], total: int) -> Listing:
    columns = (
        Column("Site", "key"),
        Column("Title", "text"),
        _CLUSTER,
        Column("Topic", "text"),
        Column("Events", "count"),
        *_RATES,
    )
    rows = (
        (
            s.site,
            s.title,
            to_cluster(s.cluster),
            s.topic,
            s.events,
            s.click_rate,
            s.revenue_per_thousand,
        )
        for s in sites
    )
    return first_of(Table(columns, 1000).fill(rows), total, "most visited", "clusters --sites")


def _campaigns(best: list[CampaignCluster], total: int) -> Listing:
    columns = (
        Column("Campaign", "key"),
        Column("Best cluster", "id"),
        Column("Lift", "decimal", "The campaign's result in the cluster, over its own average"),
        Column("Measured by", "text"),
        *_RATES,
    )
    rows = (
        (
            one.campaign,
            to_cluster(one.cluster),
            one.lift,
            one.measure.replace("_", " "),
            one.click_rate,
            one.revenue_per_thousand,
        )
        for one in best
    )
    table = Table(columns, 100).fill(rows)
    return Listing(table, f"These are {len(table):,} of {total:,}." if len(table) < total else "")
