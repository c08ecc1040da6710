"""From a list of recommendations to a decision and an upload."""

from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

from recommender.cli.filters import with_filters
from recommender.cli.options import (
    AdvertiserName,
    AnyAdvertiser,
    AsFormat,
    Everyone,
    Limit,
    Top,
    Undo,
    connect,
    group,
    name_unknown_terms,
    show_first,
)
from recommender.cli.output import Format, say, show, show_one
from recommender.cli.websites import Whose
from recommender.filters import Filters, Selection
from recommender.records.keywords import (
    Advertiser,
    Block,
    Change,
    Competitor,
    GapTerm,
    Recommendation,
)
lazy from recommender.keywords.explanations import why_no_more
lazy from recommender.records.websites import SiteBlock

commands = group()


def _why_no_more(filters: Filters) -> str:
    return why_no_more(Selection(None, filters))


def show_recommendations(items: list[Recommendation], *, by_advertiser: bool = False) -> None:
    is_shown = {
        "advertiser": by_advertiser,
        "score": any(item.confidence not in (None, item.score) for item in items),
        "support": False,
        "is_variant": any(item.is_variant for item in items),
        "reason": False,  # it goes last
    }
    columns = [field.name for field in fields(Recommendation) if is_shown.get(field.name, True)]
    show(Recommendation, items, Format.table, [*columns, "reason"])


@commands.command()
@with_filters
def recommend(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="ADVERTISER", help="One name, quoted if it has spaces."),
    ] = None,
    everyone: Everyone = False,
    term: Annotated[
        list[str] | None,
        typer.Option("--term", metavar="TERM", help="Recommend for these terms instead."),
    ] = None,
    advertiser: Annotated[
        str | None, typer.Option(metavar="NAME", help="With --term: apply its blocks and ideas.")
    ] = None,
    n: Top = 10,
    *,
    filters: Filters,
    format: AsFormat = Format.table,
) -> None:
    """Keywords to add, best first, each with its reason."""
    if term:  # --term a b c
        term, names = [*term, *(names or ())], None
    elif advertiser:
        names = [*(names or ()), advertiser]
    if len(names or ()) + everyone + bool(term) != 1:
        raise typer.BadParameter("give one advertiser (quoted, if it has spaces), --all or --term")
    note = None
    with connect() as client:
        if names:
            items = client.recommend(names[0], n, **filters)
            note = client.why_short(names[0], n, **filters) if len(items) < n else None
        elif term:
            items = client.recommend_for(term, n, advertiser=advertiser, **filters)
            note = _why_no_more(filters) if len(items) < n else None
            name_unknown_terms(client, term, advertiser)
        elif format is Format.table:
            items = list(client.recommend_all(n, **filters))
            note = None if items else _why_no_more(filters)
        else:
            if not show(Recommendation, client.recommend_all(n, **filters), format):
                say(_why_no_more(filters))
            return
    if format is Format.table:
        show_recommendations(items, by_advertiser=everyone)
    else:
        show(Recommendation, items, format)
    if note:
        say(note)


@commands.command()
def explain(
    advertiser: AdvertiserName,
    term: Annotated[str, typer.Argument(metavar="TERM", help="Quoted, if it has spaces.")],
    format: AsFormat = Format.table,
) -> None:
    """Why a term is recommended, or why it is not."""
    with connect() as client:
        explanation = client.explain(advertiser, term)
    show_one(explanation, explanation.message, format)


@commands.command()
def gap(
    advertiser: AdvertiserName,
    rival: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Instead of the closest competitors.")
    ] = None,
    closest: Annotated[int, typer.Option(min=1, max=1000, help="How many competitors.")] = 5,
    competitors: Annotated[
        bool, typer.Option("--competitors", help="List the competitors, not the terms.")
    ] = False,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Compare an advertiser's terms with its competitors'."""
    with connect() as client:
        found = client.gap(advertiser, rival or (), closest)
    if not found.competitors:
        say(f"Nobody shares a term with {advertiser}. Name competitors with --rival.")
    if competitors or format is Format.table:
        columns = ["rival", "similarity", "shared", "missing", "unique"]
        show(Competitor, found.competitors, format, columns)
    if competitors:
        return
    if format is not Format.table:
        show(GapTerm, found.terms[:n], format)
        return
    for status in ("missing", "shared", "unique"):
        terms = [item for item in found.terms if item.status == status]
        if terms:
            shown = terms[: n or 10]
            say(f"\n{status.capitalize()} terms ({len(shown)} of {len(terms):,})", is_data=True)
            show(GapTerm, shown, format, ["term", "volume", "cpc", "rivals"])


@commands.command()
def changes(advertiser: AnyAdvertiser = None, n: Top = 10, format: AsFormat = Format.table) -> None:
    """What is new, gone, moved or bought since the previous run."""
    with connect() as client:
        items = client.changes(advertiser, n)
        is_first = any(
            item.kind == "keywords" and item.previous_run_id is None
            for item in client.status().publications
        )
    if not show(Change, items, format):
        say("There is no earlier run to compare with." if is_first else "Nothing has changed.")


@commands.command()
def dismiss(
    name: Annotated[str, typer.Argument(metavar="NAME", help="An advertiser or a campaign.")],
    terms: Annotated[list[str], typer.Argument(metavar="TERM", help="Terms or sites.")],
    advertiser: Whose = None,
    undo: Undo = False,
) -> None:
    """Hide terms from one advertiser, or sites from one campaign."""
    with connect() as client:
        if is_campaign := advertiser is not None or client.is_campaign(name):
            count = client.dismiss_sites(name, terms, advertiser=advertiser, undo=undo)
        else:
            count = client.dismiss(name, terms, undo=undo)
            if not undo:
                name_unknown_terms(client, terms, name)
    what = "Sites" if is_campaign else "Terms"
    say(f"{'Dismissals taken back' if undo else f'{what} newly dismissed'}: {count}.")


@commands.command()
def block(
    words: Annotated[list[str], typer.Argument(metavar="WORD", help="Words, phrases or sites.")],
    advertiser: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only for this one, not for all.")
    ] = None,
    undo: Undo = False,
) -> None:
    """Hide a site, or every term that holds a word or phrase."""
    with connect() as client:
        count = client.block(words, advertiser, undo=undo)
    say(
        f"Words {'unblocked' if undo else 'newly blocked'} for {advertiser or 'everyone'}: {count}."
    )


@commands.command()
def blocks(
    advertiser: AnyAdvertiser = None,
    sites: Annotated[bool, typer.Option("--sites", help="Blocked and dismissed sites.")] = False,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Blocked words, dismissals and negatives."""
    with connect() as client:
        if sites:
            show_first(SiteBlock, lambda _n: client.site_blocks(advertiser), n, format)
        else:
            show_first(Block, lambda _n: client.blocks(advertiser), n, format)


@commands.command()
def advertisers(n: Limit = None, format: AsFormat = Format.table) -> None:
    """The stored advertisers, and how many terms each buys."""
    with connect() as client:
        show_first(Advertiser, lambda _n: client.advertisers(), n, format)


@commands.command()
def report(
    out: Annotated[Path, typer.Argument(metavar="OUT.html")],
    advertiser: Annotated[
        str | None, typer.Option(metavar="NAME", help="For one client: it names no other.")
    ] = None,
) -> None:
    """Write one self-contained HTML report."""
    with connect() as client:
        say(f"Wrote {client.report(out, advertiser)}.")
