"""Synthetic graphs with planted blocks, whose right clustering is known."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommender.clustering.graph import Visits
from recommender.errors import SettingsError
from recommender.numeric.arrays import Floats, Ints, Sparse

FAMILIES = ("assortative", "core-periphery", "disassortative", "degree-corrected", "noise")


@dataclass(frozen=True)
class PlantedGraph:
    adjacency: Sparse
    labels: Ints


def planted_family(family: str, sites: int = 1569, seed: int = 0) -> PlantedGraph:
    """One of `FAMILIES`: five blocks, or one in `noise`. The default size is Chen and Patton's."""
    random = np.random.default_rng(seed)
    shares = np.array([0.30, 0.25, 0.20, 0.15, 0.10])
    activity = None
    match family:
        case "assortative":
            blocks = two_rates(5, 0.08, 0.02)
        case "core-periphery":
            tiers = np.array([0.40, 0.22, 0.11, 0.05, 0.015])
            blocks, shares = np.minimum.outer(tiers, tiers), shares[::-1]
        case "disassortative":
            blocks = two_rates(5, 0.01, 0.10)
        case "degree-corrected":
            blocks = two_rates(5, 0.08, 0.015)
            activity = np.minimum(1 + random.pareto(1.5, sites), 15)
            activity /= activity.mean()
        case "noise":
            blocks, shares = np.array([[0.03]]), np.ones(1)
        case _:
            raise SettingsError(f"Unknown family {family!r}. Choose from: {', '.join(FAMILIES)}.")
    sizes = np.diff(np.round(np.cumsum(shares) * sites).astype(np.int64), prepend=0)
    return planted_blocks(blocks, sizes, activity, int(random.integers(2**63)))


def two_rates(count: int, within: float, between: float) -> Floats:
    """A block matrix with one probability on its diagonal and another off it."""
    return np.where(np.eye(count, dtype=np.bool_), within, between)


def planted_blocks(
    blocks: Floats, sizes: Ints | list[int], activity: Floats | None = None, seed: int = 0
) -> PlantedGraph:
    """Sites i and j, in shuffled order, are linked with probability θi θj B[block i, block j]."""
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat(np.arange(len(sizes)), sizes))
    count = len(labels)
    theta = np.ones(count) if activity is None else activity
    earlier = [
        np.flatnonzero(
            random.random(site) < theta[site] * theta[:site] * blocks[labels[site], labels[:site]]
        )
        for site in range(count)
    ]
    later = np.repeat(np.arange(count), [len(row) for row in earlier])
    lower = sparse.csr_array(
        (np.ones(len(later)), (later, np.concatenate(earlier))), (count, count)
    )
    return PlantedGraph(lower + lower.T, labels)


def visits_of(adjacency: Sparse) -> Visits:
    """A graph as a log in which each edge has a visitor of its own."""
    edges = sparse.triu(adjacency, 1, format="coo")
    return Visits(
        visitor=np.tile(np.arange(edges.nnz), 2),
        session=np.full(2 * edges.nnz, -1),
        site=np.concatenate([edges.row, edges.col]),
        site_count=adjacency.shape[0],
        is_placeholder=np.zeros(edges.nnz, np.bool_),
    )
