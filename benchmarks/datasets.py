"""The public data sets as contexts, read without the product's readers or a database."""

import gzip
from pathlib import Path

import polars as pl

from recommender.mining.context import Context

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


def purchases(relative="overture/purchases.csv"):
    """(context, terms) of an `advertiser,term` file or a basket file. Terms are in text order."""
    path = DATA / relative
    if path.name.endswith(".dat.gz"):
        baskets = [
            line.split() for line in gzip.decompress(path.read_bytes()).decode().splitlines()
        ]
        frame = pl.DataFrame({"term": baskets}).with_row_index("advertiser").explode("term")
    else:
        frame = pl.read_csv(path, infer_schema=False)
    return context_of(frame.drop_nulls())


def context_of(frame):
    """(context, terms) of a frame with the columns `advertiser` and `term`."""
    advertisers, terms = (
        frame[name].rank("dense").to_numpy() - 1 for name in ("advertiser", "term")
    )
    shape = (int(advertisers.max()) + 1, int(terms.max()) + 1)
    return Context.from_pairs(advertisers, terms, shape), frame["term"].unique().sort().to_list()
