"""Each term's nearest terms by sentence vector, in time and memory linear in the terms."""

from collections.abc import Iterator

import numpy as np

from recommender.numeric.arrays import Floats, Ints
from recommender.numeric.kernel import kernel
from recommender.numeric.work import Work
from recommender.ranking.meaning.vectors import Vectors
from recommender.ranking.top import insert

type Nearest = tuple[Ints, Floats]

NEAREST = 24
_EXACT_UP_TO = 4_096
_LEAF, _TREES = 2_048, 3
_ROWS_AT_ONCE = 192


def nearest_terms(vectors: Vectors, work: Work) -> Nearest:
    """(terms, cosines) with a row for each row of the vectors, nearest first; -1 fills a row.

    A small vocabulary is searched in full. A large one is halved along its widest direction until
    the parts are small, in a few different ways, and each part is searched.
    """
    term_of_row = np.concatenate([[-1], np.flatnonzero(vectors.row_of_term)]).astype(np.int32)
    found = np.zeros((len(term_of_row), NEAREST), np.int32)
    cosines, scales = np.zeros(found.shape, np.float32), vectors.scales
    every = np.arange(1, len(term_of_row), dtype=np.int32)

    def search(leaves: list[Ints]) -> None:
        def one(index: int) -> None:
            leaf = leaves[index]
            # Sums of products of these integers are exact in single precision.
            block, own_scales = vectors.rows[leaf].astype(np.float32), scales[leaf]
            least = cosines[leaf, -1]
            for start in range(0, len(leaf), _ROWS_AT_ONCE):
                products = block[start : start + _ROWS_AT_ONCE] @ block[: start + _ROWS_AT_ONCE].T
                _keep_nearest(products, start, leaf, own_scales, least, cosines, found)

        work.map("Comparing meanings", one, len(leaves))

    if len(every) > _EXACT_UP_TO:
        for seed in range(_TREES):
            search(list(_leaves(vectors, every, np.random.default_rng(seed))))
    elif len(every):
        search([every])
    return term_of_row[found], cosines


def _leaves(vectors: Vectors, rows: Ints, random: np.random.Generator) -> Iterator[Ints]:
    if len(rows) <= _LEAF:
        yield rows
        return
    chosen = random.choice(rows, 64)
    sample = vectors.rows[chosen] * vectors.scales[chosen, None]
    sample -= sample.mean(axis=0)
    direction = sample[0] @ sample.T @ sample @ sample.T @ sample
    order = np.argsort(vectors.rows[rows] @ direction * vectors.scales[rows], kind="stable")
    for half in np.array_split(rows[order], 2):
        yield from _leaves(vectors, half, random)


@kernel
def _keep_nearest(
    products: Floats,
    start: int,
    leaf: Ints,
    scales: Floats,
    least: Floats,
    cosines: Floats,
    found: Ints,
) -> None:
    """`products` has some of a leaf's rows, from `start` on. Each pair is met once, for both."""
    for one in range(start, start + len(products)):
        for two in range(one):
            cosine = products[one - start, two] * (scales[one] * scales[two])
            if cosine > min(least[one], least[two]):
                for own, other in ((one, two), (two, one)):
                    row, is_new = leaf[own], cosine > least[own]
                    for place in range(NEAREST * is_new):
                        is_new &= found[row, place] != leaf[other]
                    if is_new:
                        insert(cosines[row], found[row], cosine, leaf[other])
                        least[own] = cosines[row, -1]
