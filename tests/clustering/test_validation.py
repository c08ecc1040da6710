from itertools import combinations, product
from math import comb

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.clustering import validation


@given(st.lists(st.floats(0, 1)))
def test_holm_is_the_step_down_rule(p_values):
    ordered = sorted(p_values)
    expected = [
        min(1, max((len(ordered) - at) * q for at, q in enumerate(ordered) if q <= p))
        for p in p_values
    ]
    assert validation.holm(np.array(p_values)).tolist() == pytest.approx(expected)


@given(st.lists(st.tuples(st.sampled_from([-1, 0, 2, 5]), st.sampled_from([0, 1, 2.5, np.nan]))))
def test_effects_count_wins_and_losses(sites):
    labels = np.array([label for label, _ in sites], int)
    found = validation.rank_sums(labels, np.array([value for _, value in sites], float))
    samples = {}
    for label, value in sorted(site for site in sites if site[0] >= 0 and site[1] >= 0):
        samples.setdefault(label, []).append(value)
    pairs = list(combinations(samples, 2))
    assert list(zip(found.first, found.second, strict=True)) == pairs
    signs = [[np.sign(x - y) for x, y in product(samples[a], samples[b])] for a, b in pairs]
    assert found.effect.tolist() == pytest.approx([np.mean(one) for one in signs])
    assert found.second_median.tolist() == [np.median(samples[b]) for _, b in pairs]
    assert ((found.p_value > 0) & (found.p_value <= found.adjusted) & (found.adjusted <= 1)).all()


def test_among_dozens_of_clusters_only_the_shifted_one_differs():
    labels = np.repeat(np.arange(40), 30)
    values = np.random.default_rng(1).normal(size=len(labels)) + 3 * (labels == 7)
    found = validation.rank_sums(labels, values)
    is_planted = (found.first == 7) | (found.second == 7)
    assert (found.p_value[~is_planted] < 0.05).any()
    assert ((found.adjusted < 0.05) == is_planted).all()


def test_degree_quantiles_are_even_and_ordered():
    groups = validation.degree_quantiles(np.array([9, 0, 1, 5, 2, 6, 8]), 3)
    assert groups.tolist() == [2, -1, 0, 1, 0, 1, 2]


def test_enrichment_is_the_hypergeometric_tail():
    labels = np.array([3] * 6 + [8] * 6 + [-1, 3])
    topics = np.array([0] * 5 + [1] * 7 + [0, -1])
    counts = validation.count_topics(labels, topics)
    assert list(zip(counts.cluster, counts.topic, counts.sites, strict=True)) == [
        (3, 0, 5),
        (3, 1, 1),
        (8, 1, 6),
    ]
    assert (counts.share[0], counts.lift[0]) == pytest.approx((5 / 6, 2))
    tail = comb(7, 1) / comb(12, 6)
    assert validation.enrichment(counts).tolist() == pytest.approx([4 * tail, 1, 4 * tail])


def test_agreement_leaves_out_what_is_unknown():
    labels = np.array([0, 0, 1, 1, -1, 1])
    assert validation.agreement(labels, np.array([5, 5, 2, 2, 2, -1])) == pytest.approx((1, 1))
    assert validation.agreement(labels, np.full(6, -1)) is None
