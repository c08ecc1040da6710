"""Search terms: `python -m benchmarks.search_terms [waste] [scale]`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.datasets import DATA
from benchmarks.measure import isolated, table
from recommender import Client
from recommender.synthetic.frames import market_inputs
from recommender.synthetic.search_terms import search_term_inputs

ADVERTISERS = 12


def waste(folder):
    with Client(f"sqlite:///{folder}/waste.db") as client:
        client.load_search_terms(DATA / "agency" / "search_terms.csv.gz")
        for model in (client.settings.meaning.model, "none"):
            found = client.evaluate_waste(splits=40, settings={"meaning.model": model})
            table(
                f"Conversions lost by cutting a fifth of the spend; model: {model}",
                ["Account", "Pooled", "Standard error", "Usual rule", "Ratio"],
                ([r.advertiser, r.pooled, r.error, r.usual_rule, r.ratio] for r in found.rows),
            )


def _call(url, method, *arguments):
    with Client(url) as client:
        getattr(client, method)(*arguments)


def _afresh(url):
    with Client(url, settings={"runs.reuse": False}) as client:
        client.recompute("keywords")


def _steps(folder, rows):
    """An agency's worth of accounts, in which most rows are distinct queries."""
    purchases = market_inputs(advertisers=rows // 25)[0]
    purchases.write_csv(folder / "purchases.csv")
    clients = (purchases["advertiser"].rank("dense") % ADVERTISERS).cast(str)
    keywords = purchases.with_columns(advertiser="client " + clients)
    queries = search_term_inputs(keywords, rows)
    queries.write_csv(folder / "queries.csv")
    changed = queries.filter(Account="client 0").with_columns(Clicks=pl.col("Clicks") + 1)
    changed.write_csv(folder / "changed.csv")
    other, url = (f"sqlite:///{folder}/{name}{rows}.db" for name in ("purchases", "queries"))
    for step, arguments in {
        "load purchases": (other, "load_purchases", folder / "purchases.csv"),
        "load search-terms": (url, "load_search_terms", folder / "queries.csv"),
        "the same file again": (url, "load_search_terms", folder / "queries.csv"),
        "first recompute": (url, "recompute", "keywords"),
        "load one account's new report": (url, "load_search_terms", folder / "changed.csv"),
        "recompute after that": (url, "recompute", "keywords"),
        "waste": (url, "waste", "client 0"),
    }.items():
        yield [step, rows, *isolated(_call, *arguments)[:2]]
    yield ["recompute, reusing nothing", rows, *isolated(_afresh, url)[:2]]


def scale(folder):
    table(
        "Synthetic search terms on SQLite",
        ["Step", "Rows", "Seconds", "Peak MB"],
        (row for rows in (100_000, 1_000_000) for row in _steps(folder, rows)),
    )


if __name__ == "__main__":
    parts = {"waste": waste, "scale": scale}
    with TemporaryDirectory() as scratch:
        for name in [name for name in sys.argv[1:] if name in parts] or parts:
            parts[name](Path(scratch))
