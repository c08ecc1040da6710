"""`export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from recommender.choices import Platform
from recommender.cli.filters import with_filters
from recommender.cli.options import AnyAdvertiser, Everyone, connect, group
from recommender.cli.output import say
from recommender.cli.websites import export_placements
from recommender.filters import Filters
from recommender.records.review import SuggestionKind

commands = group()


@commands.command()
@with_filters
def export(
    out: Annotated[
        Path,
        typer.Argument(
            metavar="OUT", help="A .csv for Google or Microsoft; an .xlsx for Amazon, or to review."
        ),
    ],
    advertiser: AnyAdvertiser = None,
    everyone: Everyone = False,
    placements: Annotated[
        str | None,
        typer.Option(metavar="CAMPAIGN", help="Write its placements, not keywords."),
    ] = None,
    n: Annotated[
        int | None, typer.Option("-n", min=1, help="How many. By default 10, or every exclusion.")
    ] = None,
    negatives: Annotated[
        bool, typer.Option("--negatives", help="Write what `waste` or `exclusions` lists.")
    ] = False,
    accepted: Annotated[
        bool,
        typer.Option("--accepted", help="What was accepted in review, not the top of the list."),
    ] = False,
    platform: Annotated[
        Platform | None,
        typer.Option(case_sensitive=False, help="By default, that of the advertiser's files."),
    ] = None,
    account: Annotated[
        str | None, typer.Option(metavar="ID", help="Which, if it has several on the platform.")
    ] = None,
    enabled: Annotated[
        bool, typer.Option("--enabled", help="Do not pause the new keywords.")
    ] = False,
    review: Annotated[
        bool, typer.Option("--review", help="A workbook to review, for Amazon too.")
    ] = False,
    match_type: Annotated[
        Literal["exact", "phrase", "broad"],
        typer.Option(case_sensitive=False, help="The new keywords' match type."),
    ] = "exact",
    campaign: Annotated[str | None, typer.Option(help="For keywords that fit no ad group.")] = None,
    ad_group: Annotated[str | None, typer.Option(help="For keywords that fit no ad group.")] = None,
    *,
    filters: Filters,
) -> None:
    """Write an upload for an ad platform, or a workbook to review."""
    if accepted and (advertiser is None or placements is not None):
        raise typer.BadParameter("--accepted writes one advertiser's keywords or negatives")
    if placements is not None:
        if everyone or review or platform not in (None, "google"):
            raise typer.BadParameter("--placements writes one campaign, for Google Ads Editor")
        export_placements(out, placements, n, negatives, advertiser, ad_group)
        return
    n = n or 10
    if (advertiser is not None) == everyone:
        raise typer.BadParameter("give an advertiser or --all")
    with connect() as client:
        rows = None
        if accepted and advertiser is not None:
            kind: SuggestionKind = "negative" if negatives else "keyword"
            rows = client.accepted(advertiser, kind, platform, account)
        count = client.export(
            out,
            advertiser,
            n,
            negatives=negatives,
            platform=platform,
            account=account,
            rows=rows,
            enabled=enabled,
            review=review,
            match_type=match_type,
            campaign=campaign,
            ad_group=ad_group,
            **filters,
        )
        written = f"Keywords: {count:,}" + ("" if accepted else f", as {match_type} match")
        if negatives:
            written = f"Negatives, counted once for each campaign or ad group: {count:,}"
        elif count.platform and not enabled:
            written += ", paused"
        say(f"Wrote {out}{f' for {count.platform.title()}' if count.platform else ''}. {written}.")
        for cause, times in count.causes.items():
            example = next(row.term for row in count.left_out if row.cause == cause)
            say(f"Left out {times:,}, such as {example!r}: {cause}.")
        for note in count.notes:
            say(note)
        if (
            advertiser is not None
            and not (negatives or accepted)
            and count + len(count.left_out) < n
        ):
            say(client.why_short(advertiser, n, **filters) or "")
