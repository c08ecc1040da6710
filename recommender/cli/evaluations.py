"""`evaluate`: measuring the methods on the user's own data."""

from typing import Annotated, Any, Literal

import typer

from recommender.cli.options import (
    AnyAdvertiser,
    AsFormat,
    Overrides,
    Queue,
    Seed,
    Wait,
    connect,
    group,
    pairs,
)
from recommender.cli.output import Format, say, show, show_json
from recommender.cli.tables import show_table
from recommender.records.evaluations import Evaluation
lazy from recommender.records.websites import (
    Agreement,
    ClusterEvaluation,
    EnrichedTopic,
    MethodScore,
    MetricScore,
    PairTest,
)

evaluate = group("Measure the methods on your own data.")

_ROWS_IN_A_PART = 10
_PARTS = {
    "methods": (MethodScore, "rows", "Methods, and their agreement with known topics"),
    "agreements": (Agreement, "agreements", "Agreement between methods"),
    "metrics": (MetricScore, "metrics", "Pairs of clusters that differ, beside groups by degree"),
    "tests": (PairTest, "tests", "Rank-sum tests, the most significant first"),
    "topics": (EnrichedTopic, "topics", "Enriched topics, the most significant first"),
}


def _evaluated(
    subject: str, overrides: list[str] | None, queue: bool, wait: bool, **arguments: Any
) -> Any:
    with connect(overrides) as client:
        if wait and not queue:
            raise typer.BadParameter("--wait goes with --queue")
        if not queue:
            return getattr(client, f"evaluate_{subject}")(**arguments)
        request = client.queue_evaluation(subject, **arguments)
        run_id = request.run_id
        say(f"Queued as run {run_id}. `recommender runs {run_id}` shows how it went.")
        if not wait:
            raise typer.Exit
        request.wait()
        return client.evaluation(subject)


def _show_evaluation(evaluation: Evaluation[Any], format: Format) -> None:
    if evaluation.rows:
        show(type(evaluation.rows[0]), evaluation.rows, format)
    say(evaluation.summary, is_data=format is Format.table)


@evaluate.command("rules")
def evaluate_rules(
    folds: Annotated[
        int, typer.Option(min=2, help="How many parts to split advertisers into.")
    ] = 10,
    seed: Seed = 0,
    overrides: Overrides = None,
    queue: Queue = False,
    wait: Wait = False,
    format: AsFormat = Format.table,
) -> None:
    """Test rules on advertisers that they were not mined from."""
    _show_evaluation(_evaluated("rules", overrides, queue, wait, folds=folds, seed=seed), format)


@evaluate.command("metarules")
def evaluate_metarules(
    overrides: Overrides = None,
    queue: Queue = False,
    wait: Wait = False,
    format: AsFormat = Format.table,
) -> None:
    """Give the mean support and confidence of each kind of metarule."""
    _show_evaluation(_evaluated("metarules", overrides, queue, wait), format)


@evaluate.command("ranking")
def evaluate_ranking(
    n: Annotated[int, typer.Option("-n", min=1, max=1000, help="The length of the lists.")] = 10,
    share: Annotated[float, typer.Option(help="The share of each one's terms to hide.")] = 0.2,
    seed: Seed = 0,
    overrides: Overrides = None,
    queue: Queue = False,
    wait: Wait = False,
    format: AsFormat = Format.table,
) -> None:
    """See which ranking best finds purchases that are hidden from it."""
    found = _evaluated("ranking", overrides, queue, wait, n=n, share=share, seed=seed)
    if format is not Format.table:
        _show_evaluation(found, format)
        return
    cells: dict[tuple[str, str, int], dict[str, str]] = {}
    for row in found.rows:
        estimate = f"{row.value:.3f} ±{max(row.high - row.value, row.value - row.low):.3f}"
        cells.setdefault((row.group, row.ranking, row.advertisers), {})[row.metric] = estimate
    metrics = list(dict.fromkeys(row.metric for row in found.rows))
    rows = [[*key, *map(values.get, metrics)] for key, values in cells.items()]
    show_table(["group", "ranking", "advertisers", *metrics], rows)
    say(f"\nAt {n}, with 95% intervals. {found.summary}", is_data=True)


@evaluate.command("waste")
def evaluate_waste(
    advertiser: AnyAdvertiser = None,
    splits: Annotated[int, typer.Option(min=2, help="How often to halve the clicks.")] = 20,
    seed: Seed = 0,
    overrides: Overrides = None,
    queue: Queue = False,
    wait: Wait = False,
    format: AsFormat = Format.table,
) -> None:
    """See how many conversions a cut in spend would lose."""
    arguments = {"advertiser": advertiser, "splits": splits, "seed": seed}
    _show_evaluation(_evaluated("waste", overrides, queue, wait, **arguments), format)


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
    queue: Queue = False,
    wait: Wait = False,
    format: AsFormat = Format.table,
) -> None:
    """Compare the clustering methods, and test how the clusters differ."""
    arguments = {"methods": method or (), "settings": pairs(overrides, "--set")}
    found = _evaluated("clusters", None, queue, wait, **arguments)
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
