import numpy as np
import pytest

from benchmarks.graphs import planted_family
from recommender.errors import SettingsError
from recommender.synthetic.visits import CRAWLER, PLACEHOLDER, generate_visits


def test_a_planted_graph_has_its_shares_and_densities():
    graph = planted_family("core-periphery")
    members = np.eye(5)[graph.labels]
    sizes = members.sum(axis=0)
    densities = members.T @ graph.adjacency @ members / np.outer(sizes, sizes)
    assert sizes / 1569 == pytest.approx([0.10, 0.15, 0.20, 0.25, 0.30], abs=0.001)
    assert densities[0] == pytest.approx([0.40, 0.22, 0.11, 0.05, 0.015], rel=0.1)
    assert not graph.adjacency.diagonal().any()


@pytest.mark.parametrize(("sites", "events"), [(10, 20), (300, 60_000), (5_000, 50_000)])
def test_a_log_has_the_size_asked_for_and_distinct_sorted_names(sites, events):
    log = generate_visits(sites, events)
    assert len(log.site) == len(log.time) == len(log.revenue) == events
    assert log.site_names == sorted(set(log.site_names))
    assert len(log.site_names) == len(set(log.site[log.visitor == CRAWLER])) == sites
    assert len(set(log.topic_names)) == len(set(log.topic))
    assert (log.clicks <= log.impressions).all()


def test_topics_differ_and_campaigns_leave_sites_untried():
    log = generate_visits()
    topic = log.topic[log.site]
    click_rates = np.bincount(topic, log.clicks) / np.bincount(topic, log.impressions)
    assert click_rates.max() > 3 * click_rates.min()
    assert all(100 < len(set(log.site[log.campaign == campaign])) < 200 for campaign in range(4))
    assert (log.visitor == PLACEHOLDER).any()


def test_the_seed_decides_the_log():
    assert np.array_equal(generate_visits(seed=1).site, generate_visits(seed=1).site)
    assert not np.array_equal(generate_visits(seed=1).site, generate_visits(seed=2).site)


def test_impossible_requests():
    with pytest.raises(SettingsError):
        generate_visits(300, 100)
    with pytest.raises(SettingsError):
        planted_family("ring")
