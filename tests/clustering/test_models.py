"""Each step of the methods against a plain version of it."""

from itertools import combinations

import networkx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.mixture import GaussianMixture

from benchmarks.graphs import planted_blocks, planted_family, two_rates
from recommender.clustering.blockmodel import (
    COMMUNITIES,
    DEGREE_CORRECTED,
    PLAIN,
    Blocks,
    Network,
    dispersion,
    memberships,
)
from recommender.clustering.communities import find_communities
from recommender.clustering.dimension import profile_likelihood_elbow
from recommender.clustering.embedding import laplacian, leading_spectrum
from recommender.clustering.mixture import COVARIANCE_TYPES, VARIANCE_FLOOR, fit_mixture
from recommender.clustering.moves import closest_pair, merge, refine
from recommender.clustering.variational import icl
from recommender.numeric.work import Work

KINDS = (PLAIN, DEGREE_CORRECTED, COMMUNITIES)
seeds = st.integers(0, 10_000)


def small_graph(seed):
    return planted_blocks(two_rates(3, 0.9, 0.3), [8, 7, 6], seed=seed)


@pytest.mark.parametrize("prepare", [lambda adjacency: adjacency, laplacian])
def test_the_embedding_is_that_of_a_dense_decomposition(prepare):
    matrix = prepare(planted_blocks(two_rates(3, 0.02, 0.3), [200, 150, 100]).adjacency)
    values, vectors = np.linalg.eigh(matrix.toarray())
    order = np.argsort(-abs(values))[:3]
    expected = vectors[:, order] * np.sqrt(abs(values[order]))
    one, other = (leading_spectrum(matrix, 12, seed) for seed in (0, 1))
    assert np.sign(one.values[:3]).tolist() == [1, -1, -1]
    assert abs(one.embedding(3)) == pytest.approx(abs(expected), abs=1e-8)
    assert one.embedding(3) == pytest.approx(other.embedding(3), abs=1e-8)


@given(seeds)
def test_the_elbow_maximises_the_profile_likelihood(seed):
    scree = -np.sort(-np.random.default_rng(seed).lognormal(size=12))

    def likelihood(split):
        errors = np.concatenate([side - side.mean() for side in np.split(scree, [split])])
        return stats.norm.logpdf(errors, scale=np.sqrt(errors @ errors / 10)).sum()

    assert profile_likelihood_elbow(scree) == max(range(1, 12), key=likelihood)


@pytest.mark.parametrize("covariance", COVARIANCE_TYPES)
def test_mixtures_agree_with_scikit_learn(covariance):
    random = np.random.default_rng(0)
    labels = np.repeat([0, 1, 2], [150, 100, 50])
    means = 4 * np.eye(3, 4)
    points = means[labels] + np.einsum(
        "nd,nde->ne", random.normal(size=(300, 4)), random.normal(0, 0.5, (3, 4, 4))[labels]
    )
    model, chances = fit_mixture(points, labels, covariance, Work(), tolerance=1e-12)
    peer = GaussianMixture(
        3, covariance_type=covariance, reg_covar=VARIANCE_FLOOR, means_init=means, tol=1e-12
    )
    peer.set_params(random_state=0).fit(points)
    assert model.score == pytest.approx(-peer.bic(points), abs=0.05)
    assert chances == pytest.approx(peer.predict_proba(points), abs=0.01)


@given(seeds)
def test_icl_is_daudins_formula(seed):
    graph = small_graph(seed)
    matrix, labels = graph.adjacency.toarray(), graph.labels
    cells = {}
    for i, j in combinations(range(21), 2):
        cells.setdefault(frozenset(labels[[i, j]]), []).append(matrix[i, j])
    of_edges = sum(stats.bernoulli.logpmf(cell, np.mean(cell)).sum() for cell in cells.values())
    of_labels = np.log(np.bincount(labels)[labels] / 21).sum()
    expected = of_edges + of_labels - 3 * np.log(210) - np.log(21)
    assert icl(graph.adjacency, labels, 3) == pytest.approx(expected)


@given(seeds, st.sampled_from(KINDS))
def test_a_blockmodels_likelihood_is_the_sum_over_pairs(seed, kind):
    graph = small_graph(seed)
    network, labels = Network.of(graph.adjacency), graph.labels
    i, j = np.triu_indices(21, 1)
    weight, theta = network.adjacency.toarray()[i, j], network.activity(kind)

    def poisson(cell):
        exposure = theta[i] * theta[j]
        mean = exposure * np.bincount(cell, weight)[cell] / np.bincount(cell, exposure)[cell]
        return np.sum(weight[weight > 0] * np.log(mean[weight > 0])) - mean.sum()

    pair = 3 * np.minimum(labels[i], labels[j]) + np.maximum(labels[i], labels[j])
    cell = (labels[i] == labels[j]).astype(int) if kind == COMMUNITIES else pair
    expected = poisson(cell) - poisson(0 * cell)
    assert Blocks.of(network, kind, labels).likelihood() == pytest.approx(expected)


@given(seeds, st.sampled_from(KINDS))
def test_moves_and_mergers_keep_the_counts_true(seed, kind):
    network = Network.of(small_graph(seed).adjacency)
    start = np.arange(21) % 5
    refined = refine(network, start, Blocks.of(network, kind, start))
    merged = merge(network, *refined, closest_pair(refined[1]))
    for count, (labels, blocks) in zip((5, 4), (refined, merged), strict=True):
        members = np.eye(count)[labels]
        assert blocks.sizes.min() > 0
        assert blocks.links == pytest.approx(members.T @ network.adjacency @ members)


@pytest.mark.parametrize("kind", KINDS)
def test_refining_mends_a_spoilt_partition_and_leaves_each_site_in_its_likeliest_block(kind):
    graph = planted_blocks(two_rates(3, 0.4, 0.05), [60, 50, 40])
    network = Network.of(graph.adjacency)
    spoilt = np.where(np.arange(150) < 50, np.arange(150) % 3, graph.labels)
    labels, _ = refine(network, spoilt, Blocks.of(network, kind, spoilt), np.zeros(150))
    assert np.array_equal(labels, graph.labels)
    assert np.array_equal(memberships(network, kind, labels).argmax(axis=1), labels)


@pytest.mark.parametrize("kind", [PLAIN, DEGREE_CORRECTED])
@pytest.mark.parametrize("seed", range(5))
def test_the_closest_pair_is_the_one_that_loses_least(kind, seed):
    rates = np.random.default_rng(seed).uniform(0.02, 0.2, (5, 5))
    graph = planted_blocks(rates + rates.T, [70, 60, 50, 40, 30], seed=seed)
    network = Network.of(graph.adjacency)
    blocks = Blocks.of(network, kind, graph.labels)
    mergers = [np.where(np.arange(5) == b, a, np.arange(5)) for a, b in combinations(range(5), 2)]
    best = max(mergers, key=lambda into: merge(network, graph.labels, blocks, into)[1].likelihood())
    assert np.array_equal(closest_pair(blocks), best)


def test_the_first_partition_is_as_modular_as_networkxs():
    graph = networkx.relaxed_caveman_graph(20, 10, 0.4, seed=1)
    graph.remove_edges_from(list(networkx.selfloop_edges(graph)))
    network = Network.of(networkx.to_scipy_sparse_array(graph, dtype=float))
    labels = find_communities(network, 0, Work())[0]
    ours = [np.flatnonzero(labels == label) for label in set(labels)]
    theirs = networkx.community.louvain_communities(graph, seed=0)
    modularity = networkx.community.modularity
    assert modularity(graph, ours) >= modularity(graph, theirs) - 0.01


def test_dispersion_tells_a_true_model_from_a_false_one():
    graph = planted_family("degree-corrected")
    network = Network.of(graph.adjacency)
    assert dispersion(network, DEGREE_CORRECTED, graph.labels) == pytest.approx(1, abs=0.1)
    assert dispersion(network, PLAIN, graph.labels) > 5
    mixed = np.where(np.arange(1569) % 3, graph.labels, 0)
    assert dispersion(network, DEGREE_CORRECTED, mixed) > 1.5
