import networkx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from benchmarks import websites
from benchmarks.graphs import (
    FAMILIES,
    planted_blocks,
    planted_family,
    two_rates,
    visits_of,
)
from recommender.clustering.graph import covisit_graph
from recommender.clustering.methods import METHODS, cluster_sites
from recommender.errors import CancelledError, InputError, NoDataError, SettingsError
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Work
from recommender.synthetic.visits import generate_visits
from tests.shared import shared

SEARCHING = ("auto", "ase", "lap", "icl")
THREE_BLOCKS = planted_blocks(two_rates(3, 0.5, 0.02), [50, 50, 50])


def cluster(adjacency, method="auto", **options):
    return cluster_sites(covisit_graph(visits_of(adjacency)).adjacency, method, **options)


def ari(graph, method="auto"):
    return adjusted_rand_score(graph.labels, cluster(graph.adjacency, method).labels)


def cliques(*sizes):
    return sparse.block_diag([sparse.coo_array(1 - np.eye(size)) for size in sizes], "csr")


@pytest.mark.parametrize("family", FAMILIES)
def test_auto_recovers_each_planted_family(family):
    assert np.mean([ari(planted_family(family, seed=seed)) for seed in (1, 2)]) >= 0.97


@pytest.mark.parametrize(("method", "floor"), [("ase", 0.82), ("lap", 0.85)])
def test_the_papers_methods_do_as_well_as_graspologic(method, floor):
    assert np.mean([ari(planted_family(family), method) for family in FAMILIES[:4]]) >= floor


@pytest.mark.parametrize("family", ["assortative", "core-periphery", "disassortative", "noise"])
def test_icl_recovers_plain_blockmodels(family):
    assert ari(planted_family(family), "icl") >= 0.97


def test_auto_keeps_the_finer_level_of_a_hierarchy_that_fits():
    blocks = np.kron(np.eye(2), two_rates(4, 0.25, 0.08)) + 0.005
    assert ari(planted_blocks(blocks, [120] * 8)) >= 0.97


def test_auto_finds_more_communities_than_modularity_can_resolve():
    ring = networkx.to_scipy_sparse_array(networkx.ring_of_cliques(80, 6))
    found = cluster(ring)
    assert adjusted_rand_score(np.arange(480) // 6, found.labels) == 1
    assert found.notes == []


def test_auto_does_not_take_hubs_for_a_cluster():
    hubs = networkx.to_scipy_sparse_array(networkx.barabasi_albert_graph(600, 4, seed=1))
    assert cluster(hubs).labels.max() == 0
    club = networkx.karate_club_graph()
    found = cluster(networkx.to_scipy_sparse_array(club)).labels
    assert adjusted_rand_score([club.nodes[member]["club"] for member in club], found) > 0.7


def test_auto_on_the_labelled_graphs():
    shared("websites")
    graphs = map(websites.labelled_graph, websites.LABELLED_GRAPHS)
    assert np.mean([adjusted_rand_score(y, cluster(a).labels) for a, y in graphs]) >= 0.62


def test_auto_finds_wikispeedias_subjects():
    shared("websites")
    visits, subjects = websites.wikispeedia()
    found = cluster_sites(covisit_graph(visits).adjacency)
    assert adjusted_mutual_info_score(subjects, found.labels) >= 0.26


def test_auto_parts_office_from_developer_tools_and_support_on_msweb():
    shared("websites")
    visits, names = websites.msweb()
    label = dict(zip(names, cluster_sites(covisit_graph(visits).adjacency).labels, strict=True))
    areas = ["/msword /excel /outlook", "/vbasic /visualc /msdn", "/support /kb /iesupport"]
    found = [{label[name] for name in area.split()} for area in areas]
    assert sum(map(len, found)) == len(set.union(*found)) == 3


def test_auto_finds_the_topics_of_a_synthetic_log():
    log = generate_visits()
    found = cluster_sites(covisit_graph(log.visits).adjacency)
    assert adjusted_rand_score(log.topic, found.labels) >= 0.97


@pytest.mark.parametrize("method", METHODS)
def test_two_cliques_and_a_lone_site(method):
    found = cluster(cliques(10, 1, 10), method)
    assert found.labels.tolist() == [0] * 10 + [-1] + [1] * 10
    assert found.probability == pytest.approx([1] * 10 + [0] + [1] * 10, abs=1e-3)
    assert found.blocks.tolist() == [[1, 0], [0, 1]]
    assert found.embedding.shape == (21, found.dimension)
    assert np.isfinite(found.embedding).all()
    assert found.notes == ["Sites that share no visitor with another are unassigned: 1."]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("sizes", [(2, 1, 1, 1), (1, 1)])
def test_too_little_data(method, sizes):
    with pytest.raises(NoDataError, match=r"^Too little data"):
        cluster(cliques(*sizes), method)


@pytest.mark.parametrize("method", METHODS)
def test_three_blocks(method):
    found = cluster(THREE_BLOCKS.adjacency, method)
    assert adjusted_rand_score(THREE_BLOCKS.labels, found.labels) == 1
    assert found.blocks == pytest.approx(two_rates(3, 0.5, 0.02), abs=0.04)
    assert np.array_equal(found.memberships.argmax(axis=1), found.labels)
    assert [model.clusters for model in found.models if model.chosen] == [3]
    assert found.notes == []


@pytest.mark.parametrize("method", METHODS)
def test_results_do_not_depend_on_threads_and_shards_can_be_sent_away(method):
    class Packing(Work):
        def map(self, step, shard, count):
            return super().map(step, lambda index: unpack(pack(shard(index))), count)

    adjacency = planted_family("degree-corrected", 500).adjacency
    one, other = (cluster_sites(adjacency, method, work=work) for work in (Work(1), Packing(3)))
    assert np.array_equal(one.labels, other.labels)
    assert np.array_equal(one.embedding, other.embedding)
    assert np.array_equal(one.probability, other.probability)
    assert one.models == unpack(pack(other)).models


@pytest.mark.parametrize("method", SEARCHING)
def test_a_limit_that_binds_is_noted(method):
    found = cluster(THREE_BLOCKS.adjacency, method, max_clusters=2)
    assert found.labels.max() == 1
    assert "largest tried" in found.notes[-1]


@pytest.mark.parametrize("method", SEARCHING)
def test_clusters_and_dimension_can_be_fixed(method):
    found = cluster(THREE_BLOCKS.adjacency, method, clusters=2, dimension=4)
    assert (found.labels.max(), found.embedding.shape[1], found.notes) == (1, 4, [])
    assert {model.clusters for model in found.models} == {2}


def test_louvain_says_that_it_ignores_a_number_of_clusters():
    assert "no effect" in cluster(THREE_BLOCKS.adjacency, "louvain", clusters=2).notes[0]


@pytest.mark.parametrize("method", METHODS)
def test_stray_components_do_not_hide_the_blocks(method):
    adjacency = sparse.block_diag([THREE_BLOCKS.adjacency, cliques(*[2, 3, 1] * 40)], "csr")
    found = cluster(adjacency, method)
    assert adjusted_rand_score(THREE_BLOCKS.labels, found.labels[:150]) == 1
    assert not set(found.labels[:150]) & set(found.labels[150:])


def test_auto_pools_components_only_to_keep_to_a_limit():
    assert cluster(cliques(*[2] * 30)).labels.max() == 29
    pooled = cluster(cliques(*[2] * 30), max_clusters=5)
    assert pooled.labels.max() == 4
    assert "pooled" in pooled.notes[0]


def test_the_unit_of_weight_does_not_matter():
    for scale in (1e-4, 1e4):
        found = cluster_sites(THREE_BLOCKS.adjacency * scale)
        assert adjusted_rand_score(THREE_BLOCKS.labels, found.labels) == 1


@settings(max_examples=100)
@given(
    arrays(float, (9, 9), elements=st.sampled_from([0, 0, 0, 1, 1, 0.01, 50])),
    st.sampled_from(METHODS),
    st.sampled_from([{}, {"clusters": 4}, {"max_clusters": 1}, {"dimension": 4}]),
)
def test_any_small_graph_gives_a_well_formed_result(weights, method, options):
    upper = np.triu(weights, 1)
    linked = (upper + upper.T).any(axis=1)
    assume(linked.sum() >= 4 and np.count_nonzero(upper) >= 3)
    found = cluster_sites(sparse.csr_array(upper + upper.T), method, **options)
    sizes = np.bincount(found.labels[linked])
    assert np.array_equal(found.labels >= 0, linked)
    assert np.array_equal(found.probability > 0, linked)
    assert sizes.min() > 0
    assert sizes.tolist() == sorted(sizes, reverse=True)
    assert found.memberships.shape == (9, len(sizes))
    assert found.memberships.sum(axis=1).max() <= 1 + 1e-6
    assert sum(model.chosen for model in found.models) == 1
    for values in (found.embedding, found.scree, found.blocks, [m.score for m in found.models]):
        assert np.isfinite(values).all()


@pytest.mark.parametrize(
    "options",
    [{"method": "kmeans"}, {"clusters": 0}, {"clusters": 9}, {"dimension": 9}, {"max_clusters": 0}],
)
def test_impossible_options(options):
    with pytest.raises(SettingsError):
        cluster(cliques(4, 4), **options)


@pytest.mark.parametrize("matrix", [np.triu(np.ones((5, 5))), -np.ones((5, 5)), np.ones((5, 6))])
def test_a_matrix_that_is_no_undirected_graph(matrix):
    with pytest.raises(InputError, match="symmetric"):
        cluster_sites(sparse.csr_array(matrix))


def test_cancelling():
    work = Work(progress=lambda *_: work.stop.fill(True))
    with pytest.raises(CancelledError):
        cluster_sites(THREE_BLOCKS.adjacency, work=work)
