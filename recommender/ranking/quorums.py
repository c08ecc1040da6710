"""Quorum rules: advertisers who buy at least k of these m terms also buy t."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from recommender.mining.context import Context
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Ints, Ragged, Sparse
from recommender.numeric.kernel import kernel
from recommender.numeric.work import Work, ranges

_MOST_TERMS = 10
# Every term of an antecedent counts as one vote, so weak predictors would only dilute the strong.
_LEAST_WEIGHT = 0.3
# A far more popular term gives a confidence near zero at the price of reading all its buyers.
_MOST_BUYERS_PER_BUYER = 200
_CELLS_PER_SHARD = 1_000_000


@dataclass(frozen=True)
class Quorums:
    """The counts of term t's rule with quorum k are at `antecedents.offsets[t] + k - 1`."""

    antecedents: Ragged  # ascending; empty for a term with no rules
    antecedent_support: Ints
    support: Ints
    votes: Ragged  # for each term, the terms whose antecedent holds it

    @classmethod
    def none(cls, term_count: int) -> Quorums:
        rows = Ragged.empty(term_count)
        return cls(rows, rows.values, rows.values, rows)


def count_quorums(context: Context, weights: Sparse, floor: int, work: Work) -> Quorums:
    """The rules of each term with `floor` buyers. Row t of `weights` says what predicts t."""
    buyers, popularity = context.buyers, context.buyers.sizes
    shards = ranges(np.diff(weights.indptr) + popularity, _CELLS_PER_SHARD)

    def count(index: int) -> tuple[Ragged, Ints]:
        first, end = shards[index].start, shards[index].stop
        antecedents = _antecedents(weights[first:end], popularity[first:end], popularity, floor)
        counts = np.zeros((2, len(antecedents.values)), np.int32)
        _count_votes(
            first,
            (antecedents.offsets, antecedents.values),
            (buyers.offsets, buyers.values),
            np.zeros(context.advertiser_count, np.uint8),
            counts,
        )
        return antecedents, counts

    parts = work.map("counting quorums", count, len(shards))
    if not parts:
        return Quorums.none(context.term_count)
    antecedents = Ragged.concatenate([part[0] for part in parts])
    reached, support = np.concatenate([part[1] for part in parts], axis=1)
    return Quorums(antecedents, reached, support, antecedents.transpose(context.term_count))


def _antecedents(weights: Sparse, own_buyers: Ints, popularity: Ints, floor: int) -> Ragged:
    """Each row's strongest predictors that somebody has bought: two at least, or none."""
    rows, terms = np.repeat(np.arange(len(own_buyers)), np.diff(weights.indptr)), weights.indices
    usable = (weights.data > 0) & (popularity[terms] > 0) & (own_buyers[rows] >= floor)
    usable &= popularity[terms] <= _MOST_BUYERS_PER_BUYER * own_buyers[rows]
    rows, terms, strengths = rows[usable], terms[usable], weights.data[usable]
    order = np.lexsort((-strengths, rows))
    ranked = Ragged.from_sizes(np.bincount(rows, minlength=len(own_buyers)), terms[order])
    places, strengths = ranked.places, strengths[order]
    strong = strengths >= _LEAST_WEIGHT * strengths[ranked.offsets[rows]]
    kept = (strong | (places < 2)) & (places < _MOST_TERMS) & (ranked.sizes[rows] >= 2)
    return from_pairs(rows[kept], ranked.values[kept], len(own_buyers))


@kernel
def _count_votes(
    first: int, antecedents: tuple[Ints, Ints], buyers: tuple[Ints, Ints], votes: Ints, counts: Ints
) -> None:
    """Count the advertisers who reach each quorum, and those of them who bought the term."""
    (antecedent_at, terms), (buyer_at, advertisers) = antecedents, buyers
    for index in range(len(antecedent_at) - 1):
        start, end = antecedent_at[index], antecedent_at[index + 1]
        for place in range(start, end):
            for cell in range(buyer_at[terms[place]], buyer_at[terms[place] + 1]):
                counts[0, start + votes[advertisers[cell]]] += 1
                votes[advertisers[cell]] += 1
        for cell in range(buyer_at[first + index], buyer_at[first + index + 1]):
            for place in range(start, start + votes[advertisers[cell]]):
                counts[1, place] += 1
        for place in range(start, end):
            for cell in range(buyer_at[terms[place]], buyer_at[terms[place] + 1]):
                votes[advertisers[cell]] = 0
