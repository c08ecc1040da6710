"""Hiding purchases, and scoring lists by how many of them they find again."""

import numpy as np

from recommender.numeric.arrays import Flags, Floats, Ints, Ragged


def hide(baskets: Ragged, share: float, seed: int) -> tuple[Ragged, Ragged]:
    """(kept, hidden): a random share of each basket is hidden, at least one term but never all.

    So a basket of one term hides nothing, and belongs in no mean. Rows keep their order.
    """
    sizes, rows = baskets.sizes, baskets.rows
    counts = np.minimum(np.maximum(np.rint(share * sizes), 1), np.maximum(sizes - 1, 0))
    counts = counts.astype(np.int64)
    draws = np.random.default_rng(seed).integers(1 << 32, size=len(rows))
    shuffled = np.argsort(rows.astype(np.int64) << 32 | draws, kind="stable")
    is_hidden = np.empty(len(rows), np.bool_)
    is_hidden[shuffled] = baskets.places < counts[rows]
    return baskets.where(~is_hidden), baskets.where(is_hidden)


def hits(lists: Ragged, hidden: Ragged, n: int) -> Flags:
    """For each value of `lists`, whether it is among the first `n` of its row and was hidden."""
    listed, wanted = (part.rows.astype(np.int64) << 32 | part.values for part in (lists, hidden))
    return np.isin(listed, wanted) & (lists.places < n)


def ndcg(lists: Ragged, hidden: Ragged, n: int) -> Floats:
    """Each advertiser's NDCG at `n`; 0 with no list or with nothing hidden."""
    found = hits(lists, hidden, n)
    gains = np.bincount(lists.rows[found], _discount(lists.places[found]), len(lists))
    findable = np.clip(hidden.sizes, 1, n)
    ideal: Floats = np.cumsum(_discount(np.arange(findable.max(initial=1))))[findable - 1]
    return gains / ideal


def _discount(places: Ints) -> Floats:
    return 1 / np.log2(places + 2)
