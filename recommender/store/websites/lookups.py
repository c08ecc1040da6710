"""Lookups of clusters and similar sites. They read only the views."""

from collections import defaultdict
from dataclasses import replace

from recommender.errors import NotFoundError
from recommender.store.database import Queries
from recommender.store.keywords.recommendations import published_run
from recommender.store.names import near
from recommender.store.websites.advice import is_campaign
lazy from recommender.records.websites import (
    CampaignCluster,
    ClusterProfile,
    IgnoredVisitor,
    SimilarSite,
    SiteCluster,
)


def clusters(queries: Queries, cluster: int | None, n: int) -> list[SiteCluster]:
    """By cluster, the most visited first, with the unassigned last."""
    published_run(queries, "websites")
    if cluster is not None:
        numbers = queries.column("SELECT cluster FROM website_profiles")
        if cluster not in numbers:
            raise NotFoundError(
                f"There is no cluster {cluster}. `recommender clusters` lists them."
            )
    return queries.records(
        SiteCluster,
        f"""website_clusters {"" if cluster is None else "WHERE cluster = :cluster"}
        ORDER BY cluster NULLS LAST, events DESC, site LIMIT :n""",
        cluster=cluster,
        n=n,
    )


def profiles(queries: Queries) -> list[ClusterProfile]:
    published_run(queries, "websites")
    return queries.records(ClusterProfile, "website_profiles ORDER BY cluster")


def ignored_visitors(queries: Queries) -> list[IgnoredVisitor]:
    published_run(queries, "websites")
    return queries.records(IgnoredVisitor, "ignored_visitors ORDER BY events DESC, visitor")


def similar(queries: Queries, seeds: list[list[str]], n: int) -> list[SimilarSite]:
    """By their mean similarity to the seeds, each of which is given by its possible spellings."""
    names = list(dict.fromkeys(_clustered(queries, spellings) for spellings in seeds))
    found = queries.records(
        SimilarSite, "similar_sites WHERE site IN :names ORDER BY rank, site", names=names
    )
    by_site = defaultdict[str, list[SimilarSite]](list)
    for one in found:
        if one.similar_site not in names:
            by_site[one.similar_site].append(one)
    merged = [
        replace(
            max(ones, key=lambda one: one.similarity),
            similarity=round(sum(one.similarity for one in ones) / len(names), 6),
        )
        for ones in by_site.values()
    ]
    merged.sort(key=lambda one: -one.similarity)
    return [replace(one, rank=rank) for rank, one in enumerate(merged[:n], 1)]


def _clustered(queries: Queries, spellings: list[str]) -> str:
    """The first spelling that the published run has."""
    known = queries.column(
        "SELECT site FROM website_clusters WHERE site IN :names", names=spellings
    )
    if known:
        return next(name for name in spellings if name in known)
    published_run(queries, "websites")
    if stored := queries.value("SELECT site FROM sites WHERE site IN :names", names=spellings):
        raise NotFoundError(
            f"The published run counted no event on {stored!r}. Load some, or widen the campaign "
            "or time filter, and recompute."
        )
    names = queries.column("SELECT site FROM website_clusters")
    raise NotFoundError(f"There is no site {spellings[0]!r}.", near(spellings[0], names))


def require_campaign(queries: Queries, name: str) -> None:
    if not is_campaign(queries, name):
        names = queries.column("SELECT campaign FROM campaigns ORDER BY campaign")
        cause = "" if names else " No event names a campaign."
        raise NotFoundError(
            f"There is no campaign {name!r}.{cause}", near(name, names) or names[:5]
        )


def campaign_clusters(queries: Queries, campaign: str) -> list[CampaignCluster]:
    require_campaign(queries, campaign)
    published_run(queries, "websites")
    return queries.records(
        CampaignCluster, "campaign_clusters WHERE campaign = :name ORDER BY rank", name=campaign
    )
