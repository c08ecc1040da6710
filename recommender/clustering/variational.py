"""A Bernoulli blockmodel fitted by variational EM and chosen by integrated classification
likelihood (Daudin, Picard and Robin, 2008). A step costs edges × clusters: nothing is dense."""

import numpy as np
from scipy.special import softmax, xlogy

from recommender.clustering.embedding import unit_rows
from recommender.clustering.fits import Choice, Model, k_means, search_counts
from recommender.numeric.arrays import Floats, Ints, Sparse
from recommender.numeric.work import Work

_MOST_STEPS = 40
_TINY = 1e-10


def choose_by_icl(
    adjacency: Sparse, points: Floats, counts: range, seed: int, work: Work
) -> Choice:
    """A weight counts as that fraction of an edge, the largest as a whole one."""
    edges = adjacency / adjacency.data.max()
    # Blocks may differ in whom they link to, or only in how much.
    views = [unit_rows(points), points * np.sqrt(edges.sum(axis=1))[:, None]]

    def fit(count: int) -> list[tuple[Model, Floats]]:
        return [_fit(edges, k_means(view, count, seed, starts=2), work) for view in views]

    return search_counts("fitting blockmodels", fit, counts, work)


def _fit(edges: Sparse, start: Ints, work: Work) -> tuple[Model, Floats]:
    count = int(start.max()) + 1
    chances = np.eye(count)[start]
    for _ in range(_MOST_STEPS):
        work.check()
        log_odds = _log_odds(edges, chances)
        step = softmax(log_odds, axis=1) - chances
        if np.abs(step).sum() < 1e-3 * len(start):
            break
        # All sites move at once, and a full step can swing between two states for ever.
        chances += 0.8 * step
    labels = log_odds.argmax(axis=1)
    model = Model(count, "bernoulli", "ICL", icl(edges, labels, count))
    return model, softmax(log_odds, axis=1)


def _densities(chances: Floats, linked: Floats) -> tuple[Floats, Floats]:
    """The share of pairs that are linked, and the ordered pairs, between each two blocks."""
    sizes = chances.sum(axis=0)
    pairs = np.outer(sizes, sizes) - chances.T @ chances
    return np.clip(chances.T @ linked / np.maximum(pairs, _TINY), _TINY, 1 - _TINY), pairs


def _log_odds(edges: Sparse, chances: Floats) -> Floats:
    linked = edges @ chances
    density, _ = _densities(chances, linked)
    sizes = chances.sum(axis=0)
    unlinked = sizes - chances - linked
    odds: Floats = np.log(sizes + _TINY) + linked @ np.log(density) + unlinked @ np.log1p(-density)
    return odds


def icl(edges: Sparse, labels: Ints, count: int) -> float:
    """log P(edges, labels) − K (K + 1) / 4 × log(pairs of sites) − (K − 1) / 2 × log(sites)."""
    sites = len(labels)
    members = np.eye(count)[labels]
    density, pairs = _densities(members, edges @ members)
    sizes = members.sum(axis=0)
    of_edges = np.sum(pairs * (density * np.log(density) + (1 - density) * np.log1p(-density))) / 2
    penalty = count * (count + 1) / 4 * np.log(sites * (sites - 1) / 2)
    return float(
        of_edges + xlogy(sizes, sizes / sites).sum() - penalty - (count - 1) / 2 * np.log(sites)
    )
