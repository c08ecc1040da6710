"""Clusters of websites, similar sites and placements."""

from dataclasses import replace
from typing import Annotated

import typer

from recommender.cli.options import AsFormat, Limit, Top, connect, group, show_first
from recommender.cli.output import Format, say, show
from recommender.records.websites import (
    CampaignCluster,
    ClusterProfile,
    IgnoredVisitor,
    Placement,
    SimilarSite,
    SiteCluster,
)

commands = group()

_RATES = ["click_rate", "revenue_per_thousand"]
_SITES_IN_A_ROW = 4


def show_profiles(profiles: list[ClusterProfile]) -> int:
    """As a table, with few enough top sites to fit a line."""
    brief = [replace(one, top_sites=one.top_sites[:_SITES_IN_A_ROW]) for one in profiles]
    columns = ["cluster", "site_count", "events", *_RATES, "topics", "top_sites"]
    return show(ClusterProfile, brief, Format.table, columns)


@commands.command()
def clusters(
    cluster: Annotated[int | None, typer.Argument(metavar="[CLUSTER]")] = None,
    sites: Annotated[bool, typer.Option("--sites", help="Every site, with its cluster.")] = False,
    profiles: Annotated[bool, typer.Option("--profiles", help="A row a cluster.")] = False,
    ignored: Annotated[
        bool, typer.Option("--ignored", help="The placeholder ids and crawlers.")
    ] = False,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Clusters of websites, or one cluster's sites.

    A table has a profile of each cluster. CSV and JSON have every site, with its cluster.
    """
    wants_sites = sites or cluster is not None
    if wants_sites + profiles + ignored > 1:
        raise typer.BadParameter("give one of CLUSTER, --sites, --profiles and --ignored")
    with connect() as client:
        if ignored:
            show_first(IgnoredVisitor, lambda _n: client.ignored_visitors(), n, format)
        elif wants_sites or (format is not Format.table and not profiles):
            columns = ["site", "cluster", "probability", "events", *_RATES, "topic", "title"]
            show_first(SiteCluster, lambda n: client.clusters(cluster, n), n, format, columns)
        elif format is not Format.table:
            show_first(ClusterProfile, lambda _n: client.cluster_profiles(), n, format)
        elif found := client.cluster_profiles():
            shown = show_profiles(found[:n])
            first = f"These are {shown} of {len(found):,} clusters. " if shown < len(found) else ""
            say(
                f"{first}`recommender clusters {found[0].cluster}` lists a cluster's sites, and "
                "`recommender clusters --format csv` every site."
            )
        else:
            say("There are none.")


@commands.command()
def similar(
    site: Annotated[str, typer.Argument(metavar="SITE", help="A name, a host or a URL.")],
    n: Top = 10,
    format: AsFormat = Format.table,
) -> None:
    """The sites whose audience is most like one site's. Up to 20 are stored."""
    with connect() as client:
        found = client.similar(site, n)
    columns = ["rank", "similar_site", "similarity", "cluster", "topic", "title"]
    if not show(SimilarSite, found, format, columns):
        say(f"There are none: {site} shares no visitor with another site.")
    elif len(found) < n:
        say(f"No more than these {len(found)} are stored.")


@commands.command()
def placements(
    campaign: Annotated[str, typer.Argument(metavar="CAMPAIGN")],
    by_cluster: Annotated[
        bool, typer.Option("--by-cluster", help="How it has done in each cluster instead.")
    ] = False,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Unused sites in the clusters where a campaign does best."""
    with connect() as client:
        record = client.campaign_clusters(campaign)
        if by_cluster:
            columns = ["rank", "cluster", "lift", "site_count", "impressions", *_RATES]
            show_first(CampaignCluster, lambda _n: record, n, format, columns)
        else:
            columns = ["rank", "site", "cluster", "lift", "events", *_RATES, "topic", "title"]
            show_first(Placement, lambda n: client.placements(campaign, n), n, format, columns)
        if not record:
            say("The published run counted none of this campaign's events on a clustered site.")
        elif not by_cluster and not client.placements(campaign, 1):
            say(
                "The campaign has used every site of its best clusters. A run that is filtered by "
                "websites.campaign knows no other sites."
            )
        elif format is Format.table:
            measure = record[0].measure.replace("_", " ")
            caution = ", drawn towards 1 where it has had few impressions" * (measure != "events")
            say(f"Lift is the campaign's {measure} in the cluster over its own average{caution}.")
