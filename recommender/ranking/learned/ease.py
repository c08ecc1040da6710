"""EASE in full, among the few most bought terms.

A term's nearest neighbours are the ones bought with it. Only here can a term count against another
that is never bought with it, which matters where common terms are alternatives.
"""

from dataclasses import dataclass

import numpy as np

from recommender.mining.context import Context
from recommender.numeric.arrays import Floats, Ints, Ragged

MOST_TERMS = 192
RIDGES = (2, 100)


@dataclass(frozen=True)
class Ease:
    terms: Ints  # most bought first
    place_of_term: Ints  # in `terms`; every other term has the one place after them
    weights: Floats  # [owned, candidate, ridge], by place; zero at that last place

    @classmethod
    def fit(cls, context: Context) -> Ease:
        terms = np.argsort(-context.buyers.sizes, kind="stable")[:MOST_TERMS]
        place_of_term = np.full(context.term_count, len(terms), np.int16)
        place_of_term[terms] = np.arange(len(terms))
        buyers = context.buyers.take(terms).to_matrix(context.advertiser_count)
        gram = (buyers @ buyers.T).toarray()
        weights = np.stack([_ease(gram, ridge) for ridge in RIDGES], axis=2).astype(np.float32)
        return cls(terms, place_of_term, np.pad(weights, ((0, 1), (0, 1), (0, 0))))

    def scores(self, baskets: Ragged, candidates: Ragged) -> Floats:
        """One row for each candidate of each basket, and one column per ridge."""
        places = len(self.weights)
        owned = Ragged(baskets.offsets, self.place_of_term[baskets.values])
        sums = owned.to_matrix(places, np.float32) @ self.weights.reshape(places, -1)
        table: Floats = sums.reshape(len(baskets), places, len(RIDGES))
        return table[candidates.rows, self.place_of_term[candidates.values]]


def _ease(gram: Ints, ridge: float) -> Floats:
    """Steck's closed form."""
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
    weights: Floats = np.eye(len(gram)) - inverse / np.diag(inverse)
    return weights
