from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from benchmarks.graphs import FAMILIES, planted_family, visits_of
from recommender.clustering import graph as graph_module
from recommender.clustering.baskets import longest_affordable
from recommender.clustering.graph import RULES, Visits, covisit_graph, is_placeholder
from recommender.clustering.methods import cluster_sites
from recommender.errors import BudgetError, SettingsError
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Work
from recommender.synthetic.visits import CRAWLER, generate_visits


def log(baskets, sites, placeholders=(), sessions=None):
    """Visitor i sees the sites `baskets[i]`."""
    visitor = np.repeat(np.arange(len(baskets)), [len(basket) for basket in baskets])
    site = np.array([site for basket in baskets for site in basket], np.int64)
    session = np.full(len(site), -1) if sessions is None else np.array(sessions)
    return Visits(visitor, session, site, sites, np.isin(np.arange(len(baskets)), placeholders))


def edges(graph):
    return {(i, j) for i, j in zip(*graph.adjacency.nonzero(), strict=True) if i < j}


def same(one, other):
    return (one != other).nnz == 0


small_logs = st.lists(st.lists(st.integers(0, 8), max_size=6), max_size=12)
CLIQUES = [range(10), range(10, 20), [20]]


@given(small_logs)
def test_shared_visitor_links_every_pair_with_a_common_visitor(baskets):
    graph = covisit_graph(log(baskets, 9), "shared-visitor")
    assert edges(graph) == {pair for b in baskets for pair in combinations(sorted(set(b)), 2)}
    assert set(graph.adjacency.data) <= {1}


@given(small_logs)
def test_weighted_follows_its_formula(baskets):
    shared = np.zeros((9, 9))
    for basket in map(set, baskets):
        for i, j in combinations(basket, 2):
            shared[i, j] = shared[j, i] = shared[i, j] + 1 / (len(basket) - 1)
    found = covisit_graph(log(baskets, 9)).adjacency.toarray()
    linked = shared.any(axis=1)
    assert np.array_equal(found.any(axis=1), linked)
    shared = shared[linked][:, linked]
    total, links = shared.sum(axis=1), (shared > 0).sum(axis=1)
    typical = (shared**2).sum(axis=1) / total
    discount = np.maximum(1 - total / links / typical, (1 - 1 / typical) * links / len(links))
    chance = total * np.sqrt(discount.clip(0) / total.sum())
    strength = (shared - np.outer(chance, chance)) / np.sqrt(np.outer(typical, typical))
    assert found[linked][:, linked] ** 2 == pytest.approx(strength.clip(0, 1), abs=1e-6)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_visitor_for_each_edge_gives_the_graph_back(family):
    adjacency = planted_family(family, 600).adjacency
    graph = covisit_graph(visits_of(adjacency))
    assert same(graph.adjacency, adjacency)
    assert graph.notes == []


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("pair_budget", [10**9, 30_000])
def test_order_repeats_numbering_and_threads_change_nothing(rule, pair_budget, monkeypatch):
    monkeypatch.setattr(graph_module, "MOST_PAIRS", pair_budget)
    monkeypatch.setattr(graph_module, "_PAIRS_PER_SHARD", 5_000)
    visits, random = generate_visits(200, 20_000).visits, np.random.default_rng(1)
    rows = random.permutation(np.r_[0:20_000, 0:5_000])
    renamed = random.permutation(len(visits.is_placeholder))
    shuffled = Visits(
        renamed[visits.visitor[rows]],
        visits.session.max() - visits.session[rows],
        visits.site[rows],
        200,
        visits.is_placeholder[renamed.argsort()],
    )
    graph = covisit_graph(visits, rule, Work(1))
    assert same(graph.adjacency, covisit_graph(shuffled, rule, Work(3)).adjacency)
    assert same(graph.adjacency, unpack(pack(graph)).adjacency.T)
    assert any("split" in note for note in graph.notes) == (
        rule == "weighted" and pair_budget < 10**9
    )


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "baskets", [CLIQUES, [pair for sites in CLIQUES for pair in combinations(sites, 2)]]
)
def test_crawlers_and_placeholders_make_no_edges_and_are_reported(rule, baskets):
    clean = covisit_graph(log(baskets, 21), rule)
    assert (len(edges(clean)), clean.notes) == (90, [])
    crawled = covisit_graph(log([*baskets, range(21)], 21), rule)
    assert same(crawled.adjacency, clean.adjacency)
    assert crawled.crawlers.tolist() == [len(baskets)]
    assert "Crawlers" in crawled.notes[0]
    anonymous = covisit_graph(log([range(21), *baskets], 21, placeholders=[0]), rule)
    assert same(anonymous.adjacency, clean.adjacency)
    assert "Placeholder" in anonymous.notes[0]


def test_the_only_crawler_found_in_a_synthetic_log_is_the_planted_one():
    assert covisit_graph(generate_visits().visits).crawlers.tolist() == [CRAWLER]


@pytest.mark.parametrize(
    "name",
    ["0", "", " ", "-", "-1", "00000000-0000-0000-0000-000000000000", "NULL", r"\N", "Opt-Out"],
)
def test_placeholder_names(name):
    assert is_placeholder(name)


@pytest.mark.parametrize("name", ["1", "10", "007", "nullable", "ff", "u0", "访客"])
def test_real_names(name):
    assert not is_placeholder(name)


def test_sessions_part_a_visitors_sites_unless_each_has_one_site():
    assert edges(covisit_graph(log([[0, 1, 2, 3]], 4, sessions=[5, 5, 6, 6]))) == {(0, 1), (2, 3)}
    assert edges(covisit_graph(log([[0, 1, 2, 3]], 4, sessions=[5, 5, 6, -1]))) == {(0, 1), (2, 3)}
    assert len(edges(covisit_graph(log([[0, 1, 2, 3]], 4, sessions=[5, 6, 7, 8])))) == 6
    assert edges(covisit_graph(log([[0, 1], [2, 3]], 4, sessions=[5] * 4))) == {(0, 1), (2, 3)}


@pytest.mark.parametrize(("loyalty", "clusters"), [(0.3, 4), (0, 1)])
def test_faint_topics_show_in_traffic_so_heavy_that_all_pairs_meet(loyalty, clusters):
    random = np.random.default_rng(2)
    anywhere = random.integers(100, size=(30_000, 6))
    at_home = anywhere // 4 * 4 + random.integers(4, size=(30_000, 1))
    baskets = np.where(random.random(anywhere.shape) < loyalty, at_home, anywhere)
    labels = cluster_sites(covisit_graph(log(baskets, 100)).adjacency).labels
    assert adjusted_rand_score(np.arange(100) % clusters, labels) == 1


def test_one_long_visit_cannot_fill_the_graph():
    degrees = np.diff(covisit_graph(log([range(1000)], 1000)).adjacency.indptr)
    assert 100 <= degrees.min() <= degrees.max() < 250


@given(st.lists(st.integers(2, 30), min_size=1), st.integers(0, 2000))
def test_longest_affordable_is_the_longest_that_fits(sizes, budget):
    fitting = [
        cap
        for cap in range(2, max(sizes) + 1)
        if sum(size * (min(size, cap) - 1) for size in sizes) <= budget
    ]
    assert longest_affordable(np.array(sizes), budget) == max(fitting, default=2)


def test_too_many_shared_visitor_edges_are_refused_before_they_are_made():
    with pytest.raises(BudgetError, match="weighted"):
        covisit_graph(log([range(50_000)], 50_000), "shared-visitor")


def test_an_unknown_rule_names_the_known_ones():
    with pytest.raises(SettingsError, match="shared-visitor"):
        covisit_graph(log(CLIQUES, 21), "paper")
