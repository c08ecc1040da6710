"""`load` and `remove`."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

import typer

from recommender.cli.options import AdvertiserName, AsFormat, Terms, connect, group, pairs
from recommender.cli.output import Format, say, show, show_json
from recommender.cli.websites import CampaignName, Whose
from recommender.readers.summary import FileSummary
from recommender.records.runs import LoadSummary

load = group("Load keywords, search terms and other files. A load is kept whole or not at all.")
remove = group("Remove stored inputs.")

_UNITS = {"": "days", "d": "days", "h": "hours", "w": "weeks"}

Files = Annotated[list[Path], typer.Argument(metavar="FILE", help="Files or folders.")]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column", metavar="ROLE=HEADER", help="Name a column, as in --column term=Suchbegriff."
    ),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change; store nothing.")]
AccountName = Annotated[
    str | None, typer.Option(metavar="NAME", help="The account that the files belong to.")
]
FromFilename = Annotated[
    bool, typer.Option("--advertiser-from-filename", help="Each file is named for its account.")
]
Owner = Annotated[
    str | None,
    typer.Option("--advertiser", metavar="NAME", help="Its own ideas, not those open to all."),
]
Period = Annotated[
    tuple[datetime, datetime] | None,
    typer.Option(
        formats=["%Y-%m-%d"], metavar="FIRST LAST", help="For a report that states no dates."
    ),
]
DateOrder = Annotated[
    Literal["dmy", "mdy"] | None, typer.Option(help="For dates such as 01/02/2026.")
]
SomeFiles = Annotated[list[Path] | None, typer.Argument(metavar="FILE", help="Files or folders.")]


def _show_load(summary: LoadSummary, format: Format) -> None:
    if format is Format.json:
        show_json(summary)
    elif format is Format.csv:
        show(FileSummary, summary.files, format)
    else:
        for file in summary.files:
            counts = ", ".join(f"{count:,} {fate}" for fate, count in file.counts.items() if count)
            rows = f"{file.rows:,} row{'' if file.rows == 1 else 's'}"
            lines = [f"{file.source} ({file.layout}): {rows}{counts and ': '}{counts}", *file.notes]
            say("\n  ".join(lines), is_data=True)
    changes = ", ".join(f"{name}: {count:,}" for name, count in summary.changes.items() if count)
    changes = changes[:1].upper() + changes[1:] or "Nothing was added or removed"
    if summary.is_dry_run:
        outcome = f"Dry run: nothing is stored. A real one would say: {changes}."
    elif any(summary.changes.values()):
        outcome = f"{changes}. Run `recommender recompute` to use them."
    else:
        outcome = f"{changes}."
    say(outcome, is_data=format is Format.table)


@load.command("purchases")
def load_purchases(
    files: SomeFiles = None,
    advertiser: AccountName = None,
    advertiser_from_filename: FromFilename = False,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop what these accounts no longer have.")
    ] = False,
    rival_of: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="These are this client's competitors, and get no lists."),
    ] = None,
    query: Annotated[str | None, typer.Option(metavar="SQL", help="Load a query's rows.")] = None,
    from_url: Annotated[
        str | None, typer.Option("--from", metavar="URL", help="Run the query in this database.")
    ] = None,
    column: Columns = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """Keywords and negatives, from account exports, lists or a query."""
    if not (files or query) or (from_url and not query):
        raise typer.BadParameter("give files, or --query SQL with an optional --from URL")
    with connect() as client:
        summary = client.load_purchases(
            *files or (),
            advertiser=advertiser,
            advertiser_from_filename=advertiser_from_filename,
            columns=pairs(column, "--column"),
            replace=replace,
            rival_of=rival_of,
            dry_run=dry_run,
            query=query,
            from_url=from_url,
        )
    _show_load(summary, format)


@load.command("ideas")
def load_ideas(
    files: Files,
    advertiser: Owner = None,
    column: Columns = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """Candidate keywords, as from Keyword Planner or Ahrefs."""
    with connect() as client:
        summary = client.load_ideas(
            *files, advertiser=advertiser, columns=pairs(column, "--column"), dry_run=dry_run
        )
    _show_load(summary, format)


@load.command("ontology")
def load_ontology(
    files: SomeFiles = None,
    name: Annotated[str | None, typer.Option(help="By default, the file's name.")] = None,
    wordnet: Annotated[
        bool, typer.Option("--wordnet", help="Build it from WordNet, for the stored terms.")
    ] = False,
    column: Columns = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """A tree of categories or keywords. It replaces any of the same name."""
    if bool(files) == wordnet:
        raise typer.BadParameter("give files or --wordnet")
    with connect() as client:
        if files:
            columns = pairs(column, "--column")
            summary = client.load_ontology(*files, name=name, columns=columns, dry_run=dry_run)
        else:
            summary = client.load_wordnet(name or "wordnet", dry_run=dry_run)
    _show_load(summary, format)


@remove.command("advertiser")
def remove_advertiser(advertiser: AdvertiserName) -> None:
    """An advertiser, with its purchases, negatives and dismissals."""
    with connect() as client:
        say(f"Removed {advertiser}. Purchases removed: {client.remove_advertiser(advertiser):,}.")


@remove.command("purchase")
def remove_purchase(advertiser: AdvertiserName, terms: Terms) -> None:
    """Some of an advertiser's keywords."""
    with connect() as client:
        say(f"Purchases removed: {client.remove_purchases(advertiser, terms):,}.")


@remove.command("negative")
def remove_negative(advertiser: AdvertiserName, terms: Terms) -> None:
    """Some of an advertiser's negatives, of every match type."""
    with connect() as client:
        say(f"Negatives removed: {client.remove_negatives(advertiser, terms):,}.")


@remove.command("idea")
def remove_idea(
    terms: Annotated[list[str] | None, typer.Argument(metavar="TERM")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every idea.")] = False,
    advertiser: Owner = None,
) -> None:
    """Some ideas, or all of them."""
    if bool(terms) == every:
        raise typer.BadParameter("give terms or --all")
    with connect() as client:
        say(f"Ideas removed: {client.remove_ideas(terms or None, advertiser):,}.")


@remove.command("ontology")
def remove_ontology(name: Annotated[str, typer.Argument(metavar="NAME")]) -> None:
    """An ontology, by its name."""
    with connect() as client:
        say(f"Nodes removed: {client.remove_ontology(name):,}.")


@load.command("events")
def load_events(
    files: Files,
    column: Columns = None,
    date_order: DateOrder = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """A log of visits to sites."""
    with connect() as client:
        summary = client.load_events(
            *files, columns=pairs(column, "--column"), date_order=date_order, dry_run=dry_run
        )
    _show_load(summary, format)


@load.command("sites")
def load_sites(
    files: Files, column: Columns = None, dry_run: DryRun = False, format: AsFormat = Format.table
) -> None:
    """Each site's topic, title, impressions, clicks and revenue."""
    with connect() as client:
        summary = client.load_sites(*files, columns=pairs(column, "--column"), dry_run=dry_run)
    _show_load(summary, format)


@load.command("placements")
def load_placements(
    files: Files,
    advertiser: Annotated[
        str | None, typer.Option(metavar="NAME", help="The client that the campaigns belong to.")
    ] = None,
    campaign: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a report without a Campaign column.")
    ] = None,
    period: Period = None,
    column: Columns = None,
    date_order: DateOrder = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """Reports of cost and conversions by campaign and site."""
    with connect() as client:
        summary = client.load_placements(
            *files,
            advertiser=advertiser,
            campaign=campaign,
            period=period and (period[0].date(), period[1].date()),
            columns=pairs(column, "--column"),
            date_order=date_order,
            dry_run=dry_run,
        )
    _show_load(summary, format)


@remove.command("placements")
def remove_placements(campaign: CampaignName, advertiser: Whose = None) -> None:
    """A campaign's placement reports."""
    with connect() as client:
        say(f"Rows removed: {client.remove_placements(campaign, advertiser=advertiser):,}.")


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


@load.command("search-terms")
def load_search_terms(
    files: Files,
    advertiser: AccountName = None,
    advertiser_from_filename: FromFilename = False,
    period: Period = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Drop these advertisers' other search terms.")
    ] = False,
    column: Columns = None,
    date_order: DateOrder = None,
    dry_run: DryRun = False,
    format: AsFormat = Format.table,
) -> None:
    """What people typed, with clicks, cost and conversions."""
    with connect() as client:
        summary = client.load_search_terms(
            *files,
            advertiser=advertiser,
            advertiser_from_filename=advertiser_from_filename,
            columns=pairs(column, "--column"),
            period=period and (period[0].date(), period[1].date()),
            date_order=date_order,
            replace=replace,
            dry_run=dry_run,
        )
    _show_load(summary, format)


@remove.command("search-terms")
def remove_search_terms(advertiser: AdvertiserName) -> None:
    """All of an advertiser's search terms."""
    with connect() as client:
        say(f"Search term rows removed: {client.remove_search_terms(advertiser):,}.")
