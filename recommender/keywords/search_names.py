"""Whose names an account's queries hold."""

import numpy as np

from recommender.guards.brands import fit_brands
from recommender.guards.names import brands_of
from recommender.guards.words import Wording
from recommender.numeric.arrays import Ragged
from recommender.store.keywords.search_snapshot import SearchAccount


def own_brand(account: SearchAccount, queries: list[str]) -> list[str]:
    """The client's names, and those of the queries that mention one."""
    texts = [*account.keywords, *queries]
    baskets = Ragged.from_lists(range(len(account.keywords)) for _ in account.names)
    brands = fit_brands(Wording(texts), baskets, account.names, ())
    mentions = brands.of_term.rows[np.isin(brands.of_term.values, brands.of_advertiser.values)]
    alone = sorted(" ".join(brand) for name in account.names for brand in brands_of(name))
    return [*alone, *(texts[row] for row in np.unique(mentions))]
