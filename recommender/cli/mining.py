"""Concepts, sectors, rules and metarules, and their evaluation."""

from typing import Annotated, Any

import typer

from recommender.arguments import EVERY_RANK
from recommender.choices import MetaruleKind
from recommender.cli.options import (
    AnyAdvertiser,
    AsFormat,
    Limit,
    MinConfidence,
    Overrides,
    Seed,
    connect,
    group,
    pairs,
    show_first,
)
from recommender.cli.output import Format, say, show, show_table
from recommender.records.evaluations import Evaluation
from recommender.records.keywords import Concept, Metarule, Rule, Sector, SectorGap

commands = group()
evaluate = group("Measure the methods on your own data.")

Size = Annotated[int | None, typer.Option(min=0, max=EVERY_RANK, help="Mine this band now.")]


@commands.command()
def concepts(
    min_advertisers: Size = None,
    min_terms: Size = None,
    count: Annotated[bool, typer.Option("--count", help="Print only their number.")] = False,
    overrides: Overrides = None,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Groups of advertisers that all buy the same terms: the published ones, or a band."""
    if {"concepts.min_advertisers", "concepts.min_terms"} & pairs(overrides, "--set").keys():
        raise typer.BadParameter("give the band as --min-advertisers and --min-terms")
    with connect(overrides) as client:
        if count:
            say(str(client.count_concepts(min_advertisers, min_terms)), is_data=True)
        else:
            columns = ["concept_id", "advertiser_count", "term_count", "terms"]
            show_first(
                Concept,
                lambda n: client.concepts(min_advertisers, min_terms, n),
                n,
                format,
                columns,
            )


@commands.command()
def sectors(
    advertiser: AnyAdvertiser = None, n: Limit = None, format: AsFormat = Format.table
) -> None:
    """Market sectors; or an advertiser's, with the terms that it lacks in each."""
    columns = ["sector_id", "name", "advertiser_count", "term_count", "density"]
    with connect() as client:
        if advertiser is None:
            show_first(Sector, lambda n: client.sectors(None, n), n, format, [*columns, "terms"])
            return
        gaps = client.sector_gaps(advertiser)
        if format is not Format.table:
            show_first(SectorGap, lambda _n: gaps, n, format)
            return
        own = client.sectors(advertiser)
    if not show(Sector, own, format, columns):
        say(f"{advertiser} is in no sector.")
    for sector in own:
        lacking = [item for item in gaps if item.sector_id == sector.sector_id]
        if not lacking:
            say(f"\nIt buys every term in {sector.name}.", is_data=True)
            continue
        shown = lacking[: n or 10]
        say(f"\nTerms it lacks in {sector.name} ({len(shown)} of {len(lacking):,})", is_data=True)
        show(SectorGap, shown, format, ["term", "buyers", "share"])


@commands.command()
def rules(
    term: Annotated[str | None, typer.Option(help="Only rules with it on either side.")] = None,
    min_confidence: MinConfidence = None,
    reduced: Annotated[bool, typer.Option("--reduced", help="Only the reduced basis.")] = False,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """The informative basis of association rules, most confident first."""
    columns = ["antecedent", "consequent", "support", "confidence", "lift"]
    with connect() as client:
        show_first(
            Rule,
            lambda n: client.rules(term, min_confidence=min_confidence, reduced=reduced, n=n),
            n,
            format,
            columns,
        )


@commands.command()
def metarules(
    term: Annotated[str | None, typer.Option(help="Only rules with this antecedent.")] = None,
    kind: MetaruleKind | None = None,
    min_confidence: MinConfidence = None,
    n: Limit = None,
    format: AsFormat = Format.table,
) -> None:
    """Rules proposed by stems and ontologies, as measured on purchases."""
    with connect() as client:
        show_first(
            Metarule,
            lambda n: client.metarules(term, kind=kind, min_confidence=min_confidence, n=n),
            n,
            format,
        )


def show_evaluation(evaluation: Evaluation[Any], format: Format) -> None:
    if evaluation.rows:
        show(type(evaluation.rows[0]), evaluation.rows, format)
    say(evaluation.summary, is_data=format is Format.table)


@evaluate.command("rules")
def evaluate_rules(
    folds: Annotated[int, typer.Option(min=2)] = 10,
    seed: Seed = 0,
    overrides: Overrides = None,
    format: AsFormat = Format.table,
) -> None:
    """Cross-validate rules over folds of advertisers, at 1.5% and 0.9 unless others are set."""
    with connect(overrides) as client:
        show_evaluation(client.evaluate_rules(folds=folds, seed=seed), format)


@evaluate.command("metarules")
def evaluate_metarules(overrides: Overrides = None, format: AsFormat = Format.table) -> None:
    """Mean support and confidence of each kind: of all, and of those with confidence from 0.5."""
    with connect(overrides) as client:
        show_evaluation(client.evaluate_metarules(), format)


@evaluate.command("ranking")
def evaluate_ranking(
    n: Annotated[int, typer.Option("-n", min=1, max=1000, help="The length of the lists.")] = 10,
    share: Annotated[float, typer.Option(help="Of each advertiser's terms, to hide.")] = 0.2,
    seed: Seed = 0,
    overrides: Overrides = None,
    format: AsFormat = Format.table,
) -> None:
    """Hide some purchases, see how well each ranking finds them, and say which to use."""
    with connect(overrides) as client:
        found = client.evaluate_ranking(n=n, share=share, seed=seed)
    if format is not Format.table:
        show_evaluation(found, format)
        return
    cells: dict[tuple[str, str, int], dict[str, str]] = {}
    for row in found.rows:
        estimate = f"{row.value:.3f} ±{max(row.high - row.value, row.value - row.low):.3f}"
        cells.setdefault((row.group, row.ranking, row.advertisers), {})[row.metric] = estimate
    metrics = list(dict.fromkeys(row.metric for row in found.rows))
    rows = [[*key, *map(values.get, metrics)] for key, values in cells.items()]
    show_table(["group", "ranking", "advertisers", *metrics], rows)
    say(f"\nAt {n}, with 95% intervals. {found.summary}", is_data=True)
