"""Communities: blocks that link to themselves more than to others."""

import numpy as np

from recommender.clustering.blockmodel import COMMUNITIES, Blocks, Network, as_kernel_input
from recommender.clustering.fits import MOST_CLUSTERS, indicator, pool_smallest
from recommender.numeric.arrays import Floats, Ints, Sparse
from recommender.numeric.kernel import kernel

_MOST_SWEEPS = 10
_ROUNDS = 3


def find_communities(network: Network, resolution: float, seed: int) -> list[Ints]:
    """Partitions from a first resolution onwards, each at the one that the last implies.

    Maximising modularity at the resolution (ω_in − ω_out) / (log ω_in − log ω_out) maximises the
    likelihood of the two-rate blockmodel (Newman, 2016).
    """
    random = np.random.default_rng(seed)
    labels: Ints = np.arange(len(network.degrees))
    found = []
    for _ in range(_ROUNDS):
        labels = _maximise_modularity(network.adjacency, labels, resolution, random)
        found.append(pool_smallest(labels, MOST_CLUSTERS))
        if labels.max() == 0:
            break
        within, between = Blocks.of(network, COMMUNITIES, found[-1]).rates()[0, :2]
        if within <= between:
            break
        overall = network.degrees.mean() / len(labels)
        resolution = (within - between) / np.log(within / between) / overall
    return found


def _maximise_modularity(
    graph: Sparse, start: Ints, resolution: float, random: np.random.Generator
) -> Ints:
    """Move sites, then whole communities, and so on upwards (Blondel and others, 2008)."""
    labels = start.astype(np.int64)
    node_of_site: Ints = np.arange(len(labels))
    while True:
        degrees = graph.sum(axis=1)
        order = random.permutation(len(labels))
        volumes = np.bincount(labels, degrees, len(labels))
        for _ in range(_MOST_SWEEPS):
            moved = _move_nodes(
                *(graph.indptr, graph.indices, graph.data, degrees),
                *(order, labels, volumes, resolution / degrees.sum()),
            )
            if moved <= len(labels) // 200:
                break
        kept, labels = np.unique(labels, return_inverse=True)
        node_of_site = labels[node_of_site]
        if len(kept) == len(labels):
            return node_of_site
        members = indicator(labels)
        graph = as_kernel_input(members.T.tocsr() @ graph @ members)
        labels = np.arange(len(kept))


def merge_communities(network: Network, labels: Ints, count: int) -> Ints:
    """Join the two communities with the most links for their size, until `count` are left."""
    blocks = Blocks.of(network, COMMUNITIES, labels)
    links, masses = blocks.links, blocks.masses
    survivor = np.arange(len(masses))
    np.fill_diagonal(links, -np.inf)
    for _ in range(len(masses) - count):
        # The small constant joins the smallest first where no links are left.
        rates = (links + 1e-9) / np.outer(masses, masses)
        kept, gone = np.unravel_index(rates.argmax(), rates.shape)
        links[kept] += links[gone]
        links[:, kept] = links[kept]
        links[gone] = links[:, gone] = -np.inf
        masses[kept] += masses[gone]
        survivor[survivor == gone] = kept
    return np.unique(survivor, return_inverse=True)[1][labels]


@kernel
def _move_nodes(
    offsets: Ints,
    neighbours: Ints,
    weights: Floats,
    degrees: Floats,
    order: Ints,
    labels: Ints,
    volumes: Floats,
    chance: float,
) -> int:
    """Move each node to the neighbouring community that raises modularity most; count the moves.

    `volumes` always holds each community's degree, and `linked` is zero between nodes.
    """
    linked = np.zeros(len(labels))
    moved = 0
    for node in order:
        for edge in range(offsets[node], offsets[node + 1]):
            if neighbours[edge] != node:
                linked[labels[neighbours[edge]]] += weights[edge]
        own = best = labels[node]
        volumes[own] -= degrees[node]
        price = chance * degrees[node]
        best_gain = linked[own] - price * volumes[own] + 1e-9
        for edge in range(offsets[node], offsets[node + 1]):
            community = labels[neighbours[edge]]
            gain = linked[community] - price * volumes[community]
            linked[community] = 0
            if gain > best_gain:
                best, best_gain = community, gain
        volumes[best] += degrees[node]
        labels[node] = best
        moved += best != own
    return moved
