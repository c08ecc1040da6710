"""Poisson blockmodels of a weighted graph, scored by how much they shorten its description.

The weight between sites i and j has the mean θi θj ω[block i, block j]. Three kinds are fitted:

- `plain`: θ = 1, so blocks may differ in popularity alone.
- `degree-corrected`: θ is the degree, so only whom a site links to matters (Karrer, Newman, 2011).
- `communities`: the same with two rates, one within blocks and one between them (Newman, 2016).
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import gammaln, xlogy

from recommender.clustering.fits import indicator, likeliest
from recommender.numeric.arrays import Floats, Ints, Sparse
from recommender.numeric.kernel import kernel

PLAIN, DEGREE_CORRECTED, COMMUNITIES = "plain", "degree-corrected", "communities"

_MOST_SWEEPS = 12
_SITES_AT_ONCE = 4096


@dataclass(frozen=True)
class Network:
    """A graph with no isolated site, its weights scaled to vary as counts do."""

    adjacency: Sparse
    degrees: Floats
    degree_saving: float  # what knowing each site's own θ saves, after paying for it

    @classmethod
    def of(cls, adjacency: Sparse) -> "Network":
        """Divides by variance / mean, so that the unit of weight has no bearing on any score."""
        sites, total, squares = adjacency.shape[0], adjacency.data.sum(), np.sum(adjacency.data**2)
        variation = max(squares - total**2 / (sites * (sites - 1)), squares / 4)
        scaled = as_kernel_input(adjacency * (total / variation))
        degrees = scaled.sum(axis=1)
        return cls(scaled, degrees, _degree_saving(degrees))

    def activity(self, kind: str) -> Floats:
        return np.ones(len(self.degrees)) if kind == PLAIN else self.degrees / self.degrees.mean()


def as_kernel_input(matrix: Sparse) -> Sparse:
    """One index type, so that each kernel compiles once."""
    indices, offsets = (
        part.astype(np.int32, copy=False) for part in (matrix.indices, matrix.indptr)
    )
    return sparse.csr_array((matrix.data, indices, offsets), matrix.shape)


def _degree_saving(degrees: Floats) -> float:
    """The log odds of gamma-distributed θ, at the likeliest shape, against θ = 1."""
    mean = degrees.mean()
    odds = max(
        np.sum(
            gammaln(degrees + shape)
            - gammaln(shape)
            + shape * np.log(shape)
            - (degrees + shape) * np.log(mean + shape)
            + mean
        )
        for shape in np.geomspace(0.25, 4096, 29)
    )
    return float(odds - np.log(len(degrees)) / 2)


@dataclass(frozen=True)
class Blocks:
    """All that a blockmodel needs to know of a partition."""

    kind: str
    links: Floats  # weight between each two blocks, each edge counted from both ends
    masses: Floats  # sum of θ
    sizes: Ints

    @classmethod
    def of(cls, network: Network, kind: str, labels: Ints) -> "Blocks":
        graph, sizes = network.adjacency, np.bincount(labels)
        links = np.zeros((len(sizes), len(sizes)))
        _add_links(graph.indptr, graph.indices, graph.data, labels, links)
        return cls(kind, links, np.bincount(labels, network.activity(kind)), sizes)

    def rates(self) -> Floats:
        """ω, drawn slightly towards the overall rate so that none is zero."""
        exposure = np.outer(self.masses, self.masses)
        links = self.links
        if self.kind == COMMUNITIES:
            links, exposure = _pooled(links), _pooled(exposure)
        rates: Floats = (links + 0.5) / (exposure + 0.5 * self.masses.sum() ** 2 / self.links.sum())
        return rates

    def likelihood(self) -> float:
        """The log likelihood ratio against one block."""
        shares = self.masses / self.masses.sum()
        links, chance = self.links, np.outer(shares, shares) * self.links.sum()
        if self.kind == COMMUNITIES:
            return float(
                xlogy(links, _pooled(links) / np.maximum(_pooled(chance), 1e-300)).sum() / 2
            )
        return float(xlogy(links, links / chance).sum() / 2)

    def cost(self) -> float:
        """The nats that it takes to state the blocks and their rates (Peixoto, 2017)."""
        count, sites, edges = len(self.sizes), self.sizes.sum(), self.links.sum() / 2
        rates = min(count, 2) if self.kind == COMMUNITIES else count * (count + 1) / 2
        of_labels = gammaln(sites + 1) - gammaln(self.sizes + 1).sum() - gammaln(count + 1)
        of_sizes = _log_binomial(sites - 1, count - 1)
        return float(of_labels + of_sizes + _log_binomial(edges + rates - 1, rates - 1))


def _pooled(cells: Floats) -> Floats:
    """The diagonal's sum on the diagonal, and the sum of the rest elsewhere."""
    within = np.trace(cells)
    return np.where(np.eye(len(cells), dtype=np.bool_), within, max(cells.sum() - within, 0))


def _log_binomial(total: float, chosen: float) -> float:
    return float(gammaln(total + 1) - gammaln(chosen + 1) - gammaln(total - chosen + 1))


def refine(network: Network, kind: str, labels: Ints) -> tuple[Ints, Blocks]:
    """Move sites to their likeliest blocks and fit the rates again, in turn. No block empties."""
    graph, activity, labels = network.adjacency, network.activity(kind), labels.astype(np.int64)
    blocks = Blocks.of(network, kind, labels)
    for _ in range(_MOST_SWEEPS):
        rates = blocks.rates()
        moved = _sweep(
            *(graph.indptr, graph.indices, graph.data, activity, labels, blocks.sizes.copy()),
            *(np.log(rates), rates @ blocks.masses, np.log(blocks.sizes)),
        )
        if moved:
            blocks = Blocks.of(network, kind, labels)
        if moved <= len(labels) // 200:
            break
    return labels, blocks


def merge_closest(blocks: Blocks, labels: Ints) -> Ints:
    """Join the two blocks whose union loses the least likelihood."""
    links, masses = blocks.links, blocks.masses
    first, second = np.triu_indices(len(masses), 1)
    own = np.diag(links)
    one, other, across = own[first], own[second], links[first, second]
    degrees = links.sum(axis=1)

    def spread(weights: Floats) -> Floats:
        return np.asarray(xlogy(weights, weights))

    rows = spread(links).sum(axis=1)
    before = rows[first] + rows[second] - (spread(one) + spread(other)) / 2 - spread(across)
    after = spread(links[first] + links[second]).sum(axis=1)
    after += spread(one + other + 2 * across) / 2 - spread(one + across) - spread(other + across)
    volumes = degrees * np.log(masses)
    before -= volumes[first] + volumes[second]
    after -= (degrees[first] + degrees[second]) * np.log(masses[first] + masses[second])
    best = np.argmax(after - before)
    joined = np.where(labels == second[best], first[best], labels)
    return joined - (joined > second[best])


def memberships(network: Network, kind: str, labels: Ints) -> Sparse:
    """The probability of each site's likeliest blocks, given the blocks of all other sites."""
    blocks = Blocks.of(network, kind, labels)
    rates, activity = blocks.rates(), network.activity(kind)
    log_rates, expected = np.log(rates), rates @ blocks.masses
    linked = network.adjacency @ indicator(labels)
    parts = [slice(at, at + _SITES_AT_ONCE) for at in range(0, len(labels), _SITES_AT_ONCE)]
    return sparse.vstack(
        [
            likeliest(
                linked[part] @ log_rates - np.outer(activity[part], expected) + np.log(blocks.sizes)
            )
            for part in parts
        ],
        format="csr",
    )


def dispersion(network: Network, kind: str, labels: Ints) -> float:
    """How much the sites of a block differ, over what chance allows: at most about 1 if the model
    is true. This is the larger of that ratio for whom they link to and, if plain, for how much."""
    degrees, members = network.degrees, indicator(labels)
    linked = (network.adjacency @ members).toarray()
    links = members.T @ linked
    shares = links / links.sum(axis=1, keepdims=True)
    # A link's variance is its mean times the typical weight between its two blocks.
    squares = (members.T @ (network.adjacency.power(2) @ members)).toarray()
    typical = np.divide(squares, links, np.ones_like(links), where=links > 0)
    errors = (linked - shares[labels] * degrees[:, None]) ** 2 / typical[labels]
    allowed = np.sum(1 - np.sum(shares**2, axis=1)[labels])
    of_whom = np.sum(errors.sum(axis=1) / degrees) / max(allowed, 1)
    if kind != PLAIN:
        return float(of_whom)
    sizes = np.bincount(labels)
    errors = (degrees - (links.sum(axis=1) / sizes)[labels]) ** 2
    return float(max(of_whom, np.mean(errors / (squares.sum(axis=1) / sizes)[labels])))


@kernel
def _add_links(
    offsets: Ints, neighbours: Ints, weights: Floats, labels: Ints, links: Floats
) -> None:
    for site in range(len(labels)):
        for edge in range(offsets[site], offsets[site + 1]):
            links[labels[site], labels[neighbours[edge]]] += weights[edge]


@kernel
def _sweep(
    offsets: Ints,
    neighbours: Ints,
    weights: Floats,
    activity: Floats,
    labels: Ints,
    sizes: Ints,
    log_rates: Floats,
    expected: Floats,
    log_prior: Floats,
) -> int:
    """One pass of iterated conditional modes (Besag, 1986) at fixed rates. Returns the moves made.

    Sites move one at a time, as moving all at once swings between two states on sparse graphs.
    """
    count = len(sizes)
    linked, odds = np.zeros(count), np.zeros(count)
    moved = 0
    for site in range(len(labels)):
        own = best = labels[site]
        if sizes[own] == 1:
            continue
        for edge in range(offsets[site], offsets[site + 1]):
            linked[labels[neighbours[edge]]] += weights[edge]
        for block in range(count):
            odds[block] = log_prior[block] - activity[site] * expected[block]
        for other in range(count):
            weight = linked[other]
            if weight > 0:
                linked[other] = 0
                for block in range(count):
                    odds[block] += weight * log_rates[other, block]
        for block in range(count):
            if odds[block] > odds[best]:
                best = block
        if best != own:
            sizes[own] -= 1
            sizes[best] += 1
            labels[site] = best
            moved += 1
    return moved
