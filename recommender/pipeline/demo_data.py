"""Synthetic data as the frames that a user would load."""

from typing import Any

import polars as pl

from recommender.synthetic.market import generate_market


def market_inputs(**size: Any) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """Purchases, ideas and an ontology. `size` goes to `generate_market`."""
    market = generate_market(**size)
    baskets = market.context.baskets
    purchases = {
        "advertiser": pl.Series(market.advertisers).gather(baskets.rows),
        "term": pl.Series(market.terms).gather(baskets.values),
    }
    return (
        pl.DataFrame(purchases),
        pl.DataFrame(market.ideas, ["term", "volume", "cpc"], orient="row"),
        pl.DataFrame(market.ontology, ["term", "parent"], orient="row"),
    )
