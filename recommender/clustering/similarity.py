"""Sites that keep the same company in the co-visit graph."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommender.numeric.arrays import Floats, Ints, Ragged, Sparse
from recommender.numeric.kernel import kernel
from recommender.numeric.products import largest_products
from recommender.numeric.work import Work

MOST_LINKS = 100
MOST_PAIRS = 1_000_000_000
_STEP = "finding similar sites"


@dataclass(frozen=True)
class Neighbours:
    sites: Ragged  # for each site, the most similar first
    similarity: Floats  # in (0, 1], one for each of `sites.values`


def similar_sites(adjacency: Sparse, count: int, work: Work | None = None) -> Neighbours:
    """The `count` nearest sites of each, by the cosine of their links. An isolated site has none.

    A site counts as linked to itself, so that both a shared link and a direct one bring two sites
    closer (Xu and others, 2007). A link to a hub says little, and is divided by the root of the
    hub's degree. To bound the work, only a site's `MOST_LINKS` most telling links are compared.
    """
    work = work or Work()
    size = adjacency.shape[0]
    closed = adjacency + sparse.diags_array(adjacency.max(axis=1).toarray())
    worth = sparse.diags_array(1 / np.sqrt(np.maximum(closed.sum(axis=1), 1e-30)), format="csr")
    kept, weights = largest_products(closed.tocsr(), worth, MOST_LINKS, 0, _STEP, work)
    weights /= np.sqrt(np.bincount(kept.rows, weights**2))[kept.rows]

    # A hub that most sites link to would have every pair of them compared, for next to nothing.
    linking = np.bincount(kept.values, minlength=size)
    by_cost = np.argsort(linking, kind="stable")
    linking[by_cost[np.cumsum(linking[by_cost] ** 2) > MOST_PAIRS]] = 0
    weights[linking[kept.values] == 0] = 0
    profiles = sparse.csr_array((weights, kept.values, kept.offsets), (size, size), copy=True)
    profiles.eliminate_zeros()
    sides = profiles, profiles.T.tocsr()
    return Neighbours(
        *largest_products(*sides, count, 1e-6, _STEP, work, among="others", steps_per_unit=1e6)
    )


def shared_visitors(by_site: Sparse, neighbours: Ragged) -> Ints:
    """The visitors that each site shares with each neighbour. `by_site` is sites × visitors."""
    shared = np.zeros(len(neighbours.values), np.int32)
    seen_at = np.full(by_site.shape[1], -1, np.int32)
    _count_shared(
        by_site.indptr, by_site.indices, neighbours.offsets, neighbours.values, seen_at, shared
    )
    return shared


@kernel
def _count_shared(
    starts: Ints, visitors: Ints, offsets: Ints, neighbours: Ints, seen_at: Ints, shared: Ints
) -> None:
    for site in range(len(offsets) - 1):
        for visit in range(starts[site], starts[site + 1]):
            seen_at[visitors[visit]] = site
        for pair in range(offsets[site], offsets[site + 1]):
            other, count = neighbours[pair], 0
            for visit in range(starts[other], starts[other + 1]):
                count += seen_at[visitors[visit]] == site
            shared[pair] = count
