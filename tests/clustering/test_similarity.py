import numpy as np
import pytest
from scipy import sparse

from benchmarks.graphs import planted_blocks, two_rates
from recommender.clustering import similarity


def test_neighbours_are_the_nearest_by_a_dense_cosine():
    linked = planted_blocks(two_rates(2, 0.5, 0.05), [20, 20]).adjacency
    found = similarity.similar_sites(sparse.block_diag([linked, [[0]]], format="csr"), 5)

    closed = linked.toarray() + np.eye(40)
    rows = closed / np.sqrt(closed.sum(axis=0))
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    cosines = rows @ rows.T - np.eye(40)
    assert found.sites.sizes.tolist() == [5] * 40 + [0]
    assert found.similarity == pytest.approx(-np.sort(-cosines)[:, :5].ravel(), abs=1e-6)
    assert found.similarity == pytest.approx(
        cosines[found.sites.rows, found.sites.values], abs=1e-6
    )


def test_a_hub_too_costly_to_compare_by_is_passed_over(monkeypatch):
    monkeypatch.setattr(similarity, "MOST_PAIRS", 1000)
    pairs = sparse.kron(sparse.eye_array(25), 1 - np.eye(2))
    graph = sparse.block_array([[pairs, np.ones((50, 1))], [np.ones((1, 50)), None]], format="csr")
    found = similarity.similar_sites(graph, 5)
    assert found.sites.to_lists()[:50] == [[site ^ 1, 50] for site in range(50)]
