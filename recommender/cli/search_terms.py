"""`search-terms`, `harvest` and `waste`."""

from functools import partial
from typing import Annotated

import typer

from recommender.cli.options import AdvertiserName, AsFormat, Limit, connect, group, show_first
from recommender.cli.output import Format, say
from recommender.records.search_terms import NegativeSuggestion, SearchTerm

commands = group()

_OF_TERMS = ("term", "clicks", "cost", "currency", "conversions", "conversion_rate", "state")
_OF_NEGATIVES = ("rank", "term", "match_type", "campaign", "confidence", "reason", "examples")


@commands.command("search-terms")
def search_terms(
    advertiser: AdvertiserName,
    phrase: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Those that this negative would block.")
    ] = None,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """An advertiser's queries, the costliest first."""
    with connect() as client:
        fetch = partial(client.search_terms, advertiser, phrase=phrase)
        show_first(SearchTerm, fetch, n, format, _OF_TERMS)


@commands.command()
def harvest(advertiser: AdvertiserName, n: Limit = None, format: AsFormat = Format.table) -> None:
    """The recommended keywords that have converted as search terms."""
    with connect() as client:
        show_first(SearchTerm, partial(client.harvest, advertiser), n, format, _OF_TERMS[:-1])


@commands.command()
def waste(
    advertiser: AdvertiserName,
    unsure: Annotated[
        bool, typer.Option("--unsure", help="Those with too little evidence so far, instead.")
    ] = False,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Words and phrases to exclude. None blocks a live keyword or a query that converts well."""
    with connect() as client:
        fetch = partial(client.waste, advertiser, unsure=unsure)
        show_first(NegativeSuggestion, fetch, n, format, _OF_NEGATIVES)
        if unsure:
            return
        if note := client.waste_note(advertiser):
            say(note)
        if doubtful := ", ".join(one.term for one in client.waste(advertiser, 5, unsure=True)):
            say(f"Too early to tell, so judge for yourself (--unsure has the figures): {doubtful}.")
