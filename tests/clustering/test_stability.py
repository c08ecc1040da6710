"""Clusters follow neither the sites' names nor a few more events, but do follow a real change."""

import networkx
import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks import websites
from benchmarks.graphs import planted_blocks, two_rates
from recommender.clustering.consensus import agreement, consensus
from recommender.clustering.methods import cluster_sites
from recommender.clustering.ordering import in_structural_order
from tests.shared import shared


def matrix(graph):
    return networkx.to_scipy_sparse_array(graph, dtype=float, format="csr")


@pytest.mark.parametrize("seed", range(10))
def test_every_naming_gives_one_matrix(seed):
    """A sparse graph has twins, equal branches and symmetric parts."""
    graph = matrix(networkx.gnm_random_graph(300, 260, seed))
    renamed = np.random.default_rng(seed).permutation(300)
    one, order = in_structural_order(graph)
    assert (one != graph[order][:, order]).nnz == 0
    assert (one != in_structural_order(graph[renamed][:, renamed])[0]).nnz == 0


def test_names_do_not_change_the_clusters_of_a_hard_graph():
    shared("websites")
    graph, _ = websites.labelled_graph("drosophila_right")
    found = cluster_sites(graph).labels
    assert found.max() > 0
    for seed in range(3):
        renamed = np.random.default_rng(seed).permutation(len(found))
        other = cluster_sites(graph[renamed][:, renamed]).labels
        assert adjusted_rand_score(found[renamed], other) == 1


def test_a_boundary_that_the_fits_do_not_repeat_is_dropped():
    halves = np.arange(40) // 20
    random = np.random.default_rng(0)
    fits = [np.where(halves, 1 + random.integers(2, size=40), 0) for _ in range(5)]
    assert adjusted_rand_score(halves, consensus(fits[0], fits, 1)) == 1
    assert consensus(fits[0], fits, 3).max() == 2
    lone_dissent = [halves] * 4 + [0 * halves]
    assert adjusted_rand_score(halves, consensus(halves, lone_dissent, 1)) == 1


def test_agreement_is_the_share_of_fits():
    labels, other = np.array([0, 0, 0, 1, 1, 1]), np.array([1, 1, 0, 0, 0, 0])
    assert agreement(labels, [labels, other]).tolist() == [1, 1, 0.5, 1, 1, 1]


def test_a_few_more_links_move_few_sites_where_boundaries_are_arbitrary():
    edges = sparse.triu(matrix(networkx.random_geometric_graph(500, 0.09, seed=1)), format="coo")
    early = np.random.default_rng(0).random(edges.nnz) < 0.95
    before = sparse.csr_array((edges.data[early], (edges.row[early], edges.col[early])), (500, 500))
    first = cluster_sites(before + before.T)
    second = cluster_sites(edges + edges.T, previous=first.labels)
    assert adjusted_rand_score(first.labels, second.labels) > 0.95
    assert np.array_equal(
        cluster_sites(edges + edges.T, previous=second.labels).labels, second.labels
    )
    assert first.firmness.mean() < first.probability.mean()


@pytest.mark.parametrize(
    "previous",
    [
        lambda truth: np.where(truth == 5, -1, truth),  # a new audience
        lambda truth: np.minimum(truth, 4),  # one that has split
        lambda truth: np.where((truth == 5) & (np.arange(300) % 2 == 0), 6, truth),  # merged
        lambda truth: np.arange(300) % 4,  # other data altogether
    ],
)
def test_a_real_change_is_followed(previous):
    graph = planted_blocks(two_rates(6, 0.4, 0.02), [50] * 6)
    found = cluster_sites(graph.adjacency, previous=previous(graph.labels))
    assert adjusted_rand_score(graph.labels, found.labels) == 1
