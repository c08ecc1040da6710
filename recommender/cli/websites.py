"""Events and sites in; clusters, similar sites and placements out."""

import re
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Annotated, Literal

import typer

from recommender.cli.inputs import load, remove, show_load
from recommender.cli.mining import evaluate
from recommender.cli.options import (
    AsFormat,
    Columns,
    DryRun,
    Files,
    Limit,
    Overrides,
    Top,
    connect,
    group,
    pairs,
    show_first,
)
from recommender.cli.output import Format, say, show, show_json
from recommender.records.websites import (
    Agreement,
    CampaignCluster,
    ClusterEvaluation,
    ClusterProfile,
    EnrichedTopic,
    IgnoredVisitor,
    MethodScore,
    MetricScore,
    PairTest,
    Placement,
    SimilarSite,
    SiteCluster,
)

commands = group()

_RATES = ["click_rate", "revenue_per_thousand"]
_SITES_IN_A_ROW = 4
_ROWS_IN_A_PART = 10
_UNITS = {"": "days", "d": "days", "h": "hours", "w": "weeks"}
_PARTS = {
    "methods": (MethodScore, "rows", "Methods, and their agreement with known topics"),
    "agreements": (Agreement, "agreements", "Agreement between methods"),
    "metrics": (MetricScore, "metrics", "Pairs of clusters that differ, beside groups by degree"),
    "tests": (PairTest, "tests", "Rank-sum tests, the most significant first"),
    "topics": (EnrichedTopic, "topics", "Enriched topics, the most significant first"),
}


@load.command("events")
def load_events(
    files: Files,
    column: Columns = None,
    date_order: Annotated[
        Literal["dmy", "mdy"] | None, typer.Option(help="For dates such as 01/02/2026.")
    ] = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """Visits to sites: a visitor and a site, and any time, session, campaign, clicks, revenue."""
    with connect() as client:
        summary = client.load_events(
            *files, columns=pairs(column, "--column"), date_order=date_order, dry_run=dry_run
        )
    show_load(summary, format)


@load.command("sites")
def load_sites(
    files: Files, column: Columns = None, dry_run: DryRun = False, format: AsFormat = Format.table
) -> None:
    """Each site's topic, title, and total impressions, clicks and revenue."""
    with connect() as client:
        summary = client.load_sites(*files, columns=pairs(column, "--column"), dry_run=dry_run)
    show_load(summary, format)


@remove.command("visitor")
def remove_visitor(visitor: Annotated[str, typer.Argument(metavar="VISITOR")]) -> None:
    """A visitor's id, and all their events."""
    with connect() as client:
        say(f"Removed the visitor. Events removed: {client.remove_visitor(visitor):,}.")


def _time(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter("write it like 2026-03-01 or 2026-03-01T14:30+01:00") from None


def _age(text: str) -> timedelta:
    if not (parts := re.fullmatch(r"(\d{1,5}) ?([dhw]?)", text.lower())):
        raise typer.BadParameter("write it like 90d, 12h or 4w")
    return timedelta(**{_UNITS[parts[2]]: int(parts[1])})


@remove.command("events")
def remove_events(
    before: Annotated[
        datetime | None,
        typer.Option(parser=_time, metavar="TIME", help="A date or time, in UTC unless it says."),
    ] = None,
    older_than: Annotated[
        timedelta | None, typer.Option(parser=_age, metavar="AGE", help="Such as 90d, 12h or 4w.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Also those without a time.")] = False,
) -> None:
    """Old events, and the ids of visitors who have no others."""
    if (before is not None) + (older_than is not None) + every != 1:
        raise typer.BadParameter("give one of --before, --older-than and --all")
    with connect() as client:
        removed = client.remove_events(before=before, older_than=older_than, every=every)
    say(f"Events removed: {removed:,}.")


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
    """Sites that a campaign has not used, in the clusters where it does best."""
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


@evaluate.command("clusters")
def evaluate_clusters(
    method: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Compare only with these methods.")
    ] = None,
    part: Annotated[
        Literal["methods", "agreements", "metrics", "tests", "topics"] | None,
        typer.Option(help="One table, in full. CSV has `methods` unless you choose."),
    ] = None,
    overrides: Overrides = None,
    format: AsFormat = Format.table,
) -> None:
    """Compare the methods, and test whether clusters differ in metrics and in topics."""
    with connect() as client:
        found = client.evaluate_clusters(methods=method or (), settings=pairs(overrides, "--set"))
    if part or format is Format.csv:
        record, field, _title = _PARTS[part or "methods"]
        show(record, getattr(found, field), format)
    elif format is Format.json:
        show_json(found)
    else:
        _show_parts(found)
    say(found.summary, is_data=format is Format.table)


def _show_parts(found: ClusterEvaluation) -> None:
    for name, (record, field, title) in _PARTS.items():
        rows = getattr(found, field)
        if name in ("tests", "topics"):
            rows = sorted(rows, key=lambda row: row.adjusted_p_value)
        if len(rows) > _ROWS_IN_A_PART:
            title += f" ({_ROWS_IN_A_PART} of {len(rows):,}; `--part {name}` lists all)"
        if rows:
            say(title, is_data=True)
            show(record, rows[:_ROWS_IN_A_PART], Format.table)
            say("", is_data=True)
