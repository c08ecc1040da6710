"""The default method: fit three kinds of blockmodel at every level, and choose among them."""

from dataclasses import dataclass

import numpy as np

from recommender.clustering.blockmodel import (
    COMMUNITIES,
    DEGREE_CORRECTED,
    PLAIN,
    Blocks,
    Network,
    dispersion,
    memberships,
    merge_closest,
    refine,
)
from recommender.clustering.communities import find_communities, merge_communities
from recommender.clustering.embedding import Spectrum, unit_rows
from recommender.clustering.fits import Choice, Fit, Model, choose, k_means
from recommender.numeric.arrays import Ints, Sparse
from recommender.numeric.work import Work

MOST_GENERAL_BLOCKS = 64


@dataclass(frozen=True)
class Candidate:
    kind: str
    labels: Ints
    count: int
    likelihood: float
    cost: float

    @classmethod
    def of(cls, network: Network, labels: Ints, blocks: Blocks) -> "Candidate":
        likelihood = blocks.likelihood() + (0 if blocks.kind == PLAIN else network.degree_saving)
        return cls(blocks.kind, labels, len(blocks.sizes), likelihood, blocks.cost())

    @property
    def saving(self) -> float:
        """How much shorter, in nats, the graph's description is than with one plain block."""
        return self.likelihood - self.cost

    @property
    def model(self) -> Model:
        return Model(self.count, self.kind, "nats saved", self.saving)


def choose_automatically(
    adjacency: Sparse, spectrum: Spectrum, dimension: int, counts: range, seed: int, work: Work
) -> Choice:
    network = Network.of(adjacency)
    communities = _communities(network, counts, seed, work)
    general = _general(network, spectrum, dimension, _best(communities), counts, seed, work)
    chosen = _choose_level(network, communities, general)
    fit = Fit(chosen.model, chosen.labels, memberships(network, chosen.kind, chosen.labels))
    return choose(fit, [candidate.model for candidate in communities + general])


def _best(candidates: list[Candidate]) -> Candidate:
    return max(candidates, key=lambda candidate: candidate.saving)


def _communities(network: Network, counts: range, seed: int, work: Work) -> list[Candidate]:
    sites = len(network.degrees)
    resolutions = 3.0 ** np.arange(int(np.log(sites) / np.log(9)) + 1)

    def search(shard: int) -> list[Candidate]:
        found = []
        for labels in find_communities(network, resolutions[shard], seed + shard):
            labels = merge_communities(network, labels, counts[-1])
            found.append(Candidate.of(network, labels, Blocks.of(network, COMMUNITIES, labels)))
        found.append(Candidate.of(network, *refine(network, COMMUNITIES, _best(found).labels)))
        return found

    return [
        one for found in work.map("finding communities", search, len(resolutions)) for one in found
    ]


def _general(
    network: Network,
    spectrum: Spectrum,
    dimension: int,
    communities: Candidate,
    counts: range,
    seed: int,
    work: Work,
) -> list[Candidate]:
    points = spectrum.embedding(dimension)
    most = min(2 * dimension + 4, MOST_GENERAL_BLOCKS, len(points))
    starts = [
        (DEGREE_CORRECTED, lambda: k_means(unit_rows(points), most, seed)),
        (PLAIN, lambda: k_means(points * np.sqrt(network.degrees)[:, None], most, seed)),
        (DEGREE_CORRECTED, lambda: merge_communities(network, communities.labels, most)),
    ]

    def descend(shard: int) -> list[Candidate]:
        kind, start = starts[shard]
        labels, found = start(), []
        while True:
            work.check()
            labels, blocks = refine(network, kind, labels)
            if len(blocks.sizes) in counts:
                found.append(Candidate.of(network, labels, blocks))
            if len(blocks.sizes) <= counts[0]:
                return found
            labels = merge_closest(blocks, labels)

    return [one for found in work.map("fitting blockmodels", descend, len(starts)) for one in found]


def _choose_level(
    network: Network, communities: list[Candidate], general: list[Candidate]
) -> Candidate:
    simple = _best(communities)
    best = _best(general)
    if simple.saving >= best.saving:
        return simple
    if dispersion(network, best.kind, best.labels) < 1.1:
        return best
    baseline = max(network.degree_saving, 0)
    return simple if simple.saving - baseline > (best.saving - baseline) / 2 else best
