"""The co-visit graph: which sites share an audience."""

from dataclasses import dataclass
from functools import cache
from typing import get_args

import numpy as np
from scipy import sparse

from recommender.choices import GraphRule
from recommender.clustering.baskets import (
    Visits,
    find_crawlers,
    incidence,
    is_placeholder,
    longest_affordable,
    session_baskets,
    split_long,
)
from recommender.errors import BudgetError, SettingsError
from recommender.numeric.arrays import Floats, Ints, Sparse
from recommender.numeric.kernel import kernel
from recommender.numeric.primitives import prefetch
from recommender.numeric.work import Work, indices, ranges

__all__ = ["RULES", "Graph", "Visits", "covisit_graph", "is_placeholder"]

RULES: tuple[str, ...] = get_args(GraphRule)

NEIGHBOURS = 20
MOST_TIED_NEIGHBOURS = 100
MOST_PAIRS = 500_000_000
MOST_SHARED_VISITOR_EDGES = 30_000_000
_PAIRS_PER_SHARD = 3_000_000
_PAIRS_IN_MEMORY = 60_000_000  # beyond these, the projection is computed twice instead
# Shares of a basket are whole multiples of 1 / _UNIT, so their sums are the same in any order.
_UNIT = 720_720
_STRONG = 0.5  # of the typical weight


@dataclass(frozen=True)
class Graph:
    adjacency: Sparse  # symmetric and hollow, with weights in (0, 1]
    crawlers: Ints  # visitor ids
    notes: list[str]


def covisit_graph(visits: Visits, rule: str = "weighted", work: Work | None = None) -> Graph:
    """Link sites that the same people visit. Placeholder ids and crawlers make no edges.

    `shared-visitor` is Chen and Patton's rule: an edge wherever two sites share a visitor.
    `weighted` keeps each site's strongest links, with popularity taken out.
    """
    if rule not in RULES:
        raise SettingsError(f"Unknown graph rule {rule!r}. Choose from: {', '.join(RULES)}.")
    work = work or Work()
    notes = []
    counted = ~visits.is_placeholder[visits.visitor]
    if not counted.all():
        ids = len(np.unique(visits.visitor[~counted]))
        notes.append(f"Placeholder visitor ids make no edges: {ids:,} found.")
    crawlers = find_crawlers(
        incidence(visits.visitor[counted], visits.site[counted], visits.site_count)
    )
    if len(crawlers):
        counted &= ~np.isin(visits.visitor, crawlers)
        notes.append(
            f"Crawlers, which see far more sites than other visitors, make no edges: "
            f"{len(crawlers):,} found."
        )

    visitor, site = visits.visitor[counted], visits.site[counted]
    if rule == "shared-visitor":
        baskets = _linking(incidence(visitor, site, visits.site_count))
        return Graph(_shared_visitor(baskets, work), crawlers, notes)

    baskets = _linking(session_baskets(visitor, visits.session[counted], site, visits.site_count))
    sizes = np.diff(baskets.indptr)
    longest = longest_affordable(sizes, MOST_PAIRS)
    if too_long := np.count_nonzero(sizes > longest):
        baskets = _linking(split_long(baskets, longest))
        notes.append(
            f"To bound the work, sessions and visitors with more than {longest:,} sites were "
            f"split at random: {too_long:,} of them."
        )
    return Graph(_weighted(baskets, work), crawlers, notes)


def _linking(baskets: Sparse) -> Sparse:
    return baskets[np.diff(baskets.indptr) > 1]


class _Projection:
    """Sites × sites, a range of rows at a time, so that the whole is never in memory."""

    def __init__(self, baskets: Sparse) -> None:
        others = np.diff(baskets.indptr).astype(np.int64) - 1
        self.by_site = baskets.T.tocsr()
        self._baskets, self._shares = baskets, np.maximum(_UNIT // others, 1)
        self.pairs = self.by_site @ others
        self.shards = ranges(self.pairs, _PAIRS_PER_SHARD) or [range(0)]

    def rows(self, shard: int) -> Sparse:
        """Each basket adds 1 / (its sites − 1) to each of its pairs."""
        sites = self.shards[shard]
        width = self._baskets.shape[1]
        room = np.minimum(self.pairs[sites.start : sites.stop], width).sum()
        offsets, columns = np.zeros(len(sites) + 1, np.int32), np.empty(room + 1, np.int32)
        weights = np.empty(room)
        _add_shares(
            sites.start,
            (self.by_site.indptr, self.by_site.indices),
            (self._baskets.indptr, self._baskets.indices, self._shares),
            np.zeros(width, np.int64),
            (offsets, columns, weights),
        )
        block = sparse.csr_array((weights, columns[:room], offsets), (len(sites), width))
        # Sorts the columns in linear time, which fixes the order of later sums.
        return block.tocsc().tocsr()


@kernel
def _add_shares(
    first: int,
    by_site: tuple[Ints, Ints],
    baskets: tuple[Ints, Ints, Ints],
    sums: Ints,
    block: tuple[Ints, Ints, Floats],
) -> None:
    """SciPy's product takes four times as long, as it waits for each basket to be fetched."""
    (site_at, visited), (basket_at, sites, shares) = by_site, baskets
    (offsets, columns, weights), end = block, 0
    for row in range(len(offsets) - 1):
        site, start = first + row, end
        sums[site] = 1  # so that it is not listed
        for cell in range(site_at[site], site_at[site + 1]):
            later = visited[min(cell + 16, len(visited) - 1)]
            prefetch(basket_at, later), prefetch(shares, later)
            prefetch(sites, basket_at[visited[min(cell + 8, len(visited) - 1)]])
            basket = visited[cell]
            for place in range(basket_at[basket], basket_at[basket + 1]):
                other = columns[end] = sites[place]
                end += sums[other] == 0
                sums[other] += shares[basket]
        for cell in range(start, end):
            weights[cell], sums[columns[cell]] = sums[columns[cell]] / _UNIT, 0
        sums[site], offsets[row + 1] = 0, end


def _shared_visitor(baskets: Sparse, work: Work) -> Sparse:
    projection = _Projection(baskets)
    bound = int(np.minimum(projection.pairs, baskets.shape[1] - 1).sum()) // 2
    if bound > MOST_SHARED_VISITOR_EDGES:
        raise BudgetError(
            f"The shared-visitor graph could have {bound:,} edges, and the limit is "
            f"{MOST_SHARED_VISITOR_EDGES:,}. Use the weighted graph, or fewer events."
        )
    blocks = work.map(
        "linking sites", lambda shard: projection.rows(shard) > 0, len(projection.shards)
    )
    return sparse.vstack(blocks, format="csr").astype(np.float64)


def _weighted(baskets: Sparse, work: Work) -> Sparse:
    """Take popularity out of the weights, and keep each site's strong links.

    A weight loses what chance would give it, in so far as the weights at its ends are uneven or
    traffic is so heavy that all pairs meet. It is then divided by their typical weights, Σw² / Σw.
    Neither step changes a graph whose links were each seen once, so one that is given as a
    visitor per edge comes through whole.
    """
    projection = _Projection(baskets)
    count = len(projection.shards)

    rows = cache(projection.rows) if projection.pairs.sum() <= _PAIRS_IN_MEMORY else projection.rows

    def power_sums(shard: int) -> Floats:
        block = rows(shard)
        return np.stack([np.diff(block.indptr), block.sum(axis=1), block.power(2).sum(axis=1)])

    sums = np.hstack(work.map("weighing links", power_sums, count))
    links, total, squares = np.maximum(sums, 1e-30)  # no 0 / 0 at isolated sites
    typical = squares / total
    unevenness = np.maximum(1 - total / links / typical, 0).round(9)
    saturation = np.maximum(1 - 1 / typical, 0) * links / max(np.count_nonzero(links >= 1), 1)
    by_chance = total * np.sqrt(np.maximum(unevenness, saturation) / total.sum())
    room = np.maximum(np.diff(projection.by_site.indptr), MOST_TIED_NEIGHBOURS)

    def strong_links(shard: int) -> Sparse:
        block, sites = rows(shard), projection.shards[shard]
        own, others = np.repeat(indices(sites), np.diff(block.indptr)), block.indices
        excess = np.maximum(block.data - by_chance[own] * by_chance[others], 0)
        block.data = excess / np.sqrt(typical[own] * typical[others])
        for site, start, stop in zip(sites, block.indptr, block.indptr[1:], strict=False):
            _drop_weak(block.data[start:stop], room[site], site)
        block.eliminate_zeros()
        return block.copy()  # lets go of the dropped cells' memory

    chosen = sparse.vstack(work.map("linking sites", strong_links, count), format="csr")
    # Counts vary as their root, and a few heavy links would drown the many light ones.
    return chosen.maximum(chosen.T).minimum(1).sqrt()


def _drop_weak(strengths: Floats, room: int, site: int) -> None:
    """Zero all but the strongest few, those that tie with them, and any others that are strong."""
    if len(strengths) <= NEIGHBOURS:
        return
    floor = min(np.partition(strengths, -NEIGHBOURS)[-NEIGHBOURS], _STRONG)
    strengths[strengths < floor] = 0
    if np.count_nonzero(strengths) > room:
        # Ties broken by id would make hubs of the sites that come first in the alphabet.
        lots = np.random.default_rng(site).random(len(strengths))
        strengths[np.lexsort((lots, strengths))[:-room]] = 0
