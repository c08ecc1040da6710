"""Whose names an account's queries hold."""

import numpy as np

from recommender.guards.brands import fit_brands
from recommender.guards.names import brands_of, is_coined
from recommender.guards.words import Wording, plain_words
from recommender.numeric.arrays import Floats, Ragged
from recommender.store.keywords.search_snapshot import SearchAccount
from recommender.waste.phrases import JOINING

_NEW_WORD, _NAME = 0.7, 1 / 3


def own_brand(account: SearchAccount, queries: list[str]) -> list[str]:
    """The client's names, and those of the queries that mention one."""
    texts = [*account.keywords, *queries]
    baskets = Ragged.from_lists(range(len(account.keywords)) for _ in account.names)
    brands = fit_brands(Wording(texts), baskets, account.names, ())
    mentions = brands.of_term.rows[np.isin(brands.of_term.values, brands.of_advertiser.values)]
    alone = sorted(" ".join(brand) for name in account.names for brand in brands_of(name))
    return [*alone, *(texts[row] for row in np.unique(mentions))]


def familiarity(account: SearchAccount, queries: list[str]) -> Floats:
    """1 for a query in the account's own words, and less for each word that it never uses.

    Such a word may be something that it does not sell. One that no dictionary holds is likely
    another firm's name, so it takes more conversions to come as high.
    """
    texts = (*account.keywords, *account.names, *JOINING)
    own = {word.removesuffix("s") for text in texts for word in plain_words(text)}

    def of(query: str) -> float:
        new = [word for word in plain_words(query) if word.removesuffix("s") not in own]
        has_name = any(is_coined(word.strip("0123456789")) for word in new)
        return _NEW_WORD ** len(new) * _NAME**has_name

    return np.array([of(query) for query in queries], np.float64)
