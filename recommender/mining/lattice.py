"""The top of a concept lattice, small enough to draw."""

from dataclasses import dataclass

import numpy as np

from recommender.mining.context import Context
from recommender.numeric.arrays import Ints, Ragged


@dataclass(frozen=True)
class Lattice:
    """Concepts from the top down. Edge `i` says that `upper[i]` covers `lower[i]`."""

    extents: Ragged
    intents: Ragged
    upper: Ints
    lower: Ints


def sector_lattice(context: Context, most: int = 15) -> Lattice:
    """The concepts with the most advertisers, best first, and their Hasse diagram.

    Whatever lies above a chosen concept is chosen too, so the edges are those of the whole lattice.
    """
    extents: list[Ints] = []
    intents: list[Ints] = []
    # `narrowed[concept, term]` is the extent's size once the term is added; 0 if already found.
    narrowed = np.zeros((most, context.term_count), np.int32)
    is_above = np.zeros((most, most), np.bool_)
    extent: Ints = np.arange(context.advertiser_count)
    for concept in range(most):
        bought = context.baskets.take(extent).values
        narrowed[concept] = np.bincount(bought, minlength=context.term_count)
        in_intent = narrowed[concept] == len(extent)
        is_above[:concept, concept] = [in_intent[intent].all() for intent in intents]
        extents.append(extent)
        intents.append(np.flatnonzero(in_intent))
        for row in [*np.flatnonzero(is_above[:, concept]), concept]:
            narrowed[row, in_intent & (narrowed[row] == len(extent))] = 0
        if not narrowed.any():
            break
        parent, term = divmod(int(narrowed.argmax()), context.term_count)
        extent = np.intersect1d(extents[parent], context.buyers[term])
    upper, lower = np.nonzero(is_above & ~(is_above @ is_above))
    return Lattice(
        Ragged.from_lists(row.tolist() for row in extents),
        Ragged.from_lists(row.tolist() for row in intents),
        upper,
        lower,
    )
