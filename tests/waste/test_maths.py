"""Rates, cuts and proposals against plain restatements and planted answers."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.numeric.cuts import Results, halves, lost_share
from recommender.numeric.work import Work
from recommender.synthetic.search_terms import WASTE, search_term_inputs
from recommender.waste.evaluation import lost_shares, usual_worth
from recommender.waste.evidence import by_meaning, by_results
from recommender.waste.phrases import phrases_in
from recommender.waste.prior import Prior
from recommender.waste.proposals import Account, Candidates
from recommender.waste.rates import Features, can_estimate, choose_widths, estimate_rates

PRODUCTS = [f"{kind} {thing}" for kind in ("sea", "river", "folding", "red") for thing in "abcde"]
TEXTS = st.lists(
    st.sampled_from(["kayak", "kayaks", "jobs", "sea", "free"]), min_size=1, max_size=3
)


def features(queries):
    return Features.of(queries, "english", np.zeros(0, int), np.zeros((0, 1)))


def synthetic(rows, seed=0):
    keywords = pl.DataFrame({"advertiser": "a", "term": PRODUCTS})
    report = search_term_inputs(keywords, rows, seed).drop("Account")
    totals = report.group_by("Search term").sum().sort("Search term")
    return totals["Search term"].to_list(), Results(*totals[:, 1:].to_numpy().T.astype(float))


def firm(queries, results, kept=()):
    rates = estimate_rates(features(queries), results, np.array([0.15, 0.25, 0.7]))
    found = by_results(Account(queries, results.cost, kept), results, rates)
    return [one for one in found if one.basis == "results"]


def proposed(queries, results, kept=()):
    return [one.term for one in firm(queries, results, kept)]


def many_words(seed, duds=0.0, burst=1):
    """An account with 400 words beside its products. Also each query's true rate over the mean."""
    random = np.random.default_rng(seed)
    pairs = np.unique(random.integers((400, len(PRODUCTS)), size=(1500, 2)), axis=0)
    queries = [f"{PRODUCTS[product]} word{word}" for word, product in pairs]
    clicks = np.minimum(random.zipf(1.5, len(queries)), 60)
    rates = 0.1 * random.lognormal(0, 0.25, len(queries))
    rates *= (random.random(400) >= duds)[pairs[:, 0]]
    won = burst * random.binomial(clicks, rates / burst)
    return (
        queries,
        Results(1.0 * clicks, 1.0 * clicks, 1.0 * won),
        rates / np.average(rates, 0, clicks),
    )


@given(st.lists(st.tuples(st.integers(1, 30), st.floats(0, 40)), min_size=1), st.integers(0, 99))
def test_the_halves_add_up_and_conversions_go_with_clicks(rows, seed):
    clicks, conversions = np.array(rows).T
    whole = Results(clicks, 2 * clicks, conversions)
    first, second = halves(whole, np.random.default_rng(seed))
    for name, values in vars(whole).items():
        assert getattr(first, name) + getattr(second, name) == pytest.approx(values)
    assert not first.conversions[first.clicks == 0].any()


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 5)), min_size=1, max_size=8))
def test_a_cut_loses_what_cutting_unit_by_unit_does(rows):
    cost, conversions = np.array(rows, float).T
    results = Results(cost, 5 * cost, conversions)
    units = [lost / (5 * size) for size, lost in rows for _ in range(5 * size)]
    expected = sum(units[: len(units) // 5]) / conversions.sum()
    assert lost_share(np.arange(len(rows)), results) == pytest.approx(expected)
    assert lost_share(np.zeros(len(rows)), results) == pytest.approx(0.2)


def test_the_usual_rule_goes_by_the_most_clicks_without_a_conversion():
    results = Results(np.array([9.0, 4, 2, 1]), np.ones(4), np.array([1.0, 0, 0, 0]))
    phrases = phrases_in(["sea kayak", "kayak jobs", "sea jobs", "kayak sea"], 2)[1]
    assert usual_worth(phrases, results).tolist() == [0, -6, -6, -1]


def test_the_rates_are_the_mode_of_the_stated_posterior():
    queries, results = synthetic(300)
    vectors = np.random.default_rng(0).normal(size=(len(queries), 8)) / 3
    known = Features.of(queries, "english", np.arange(len(queries)), vectors)
    widths = np.array([0.3, 0.2, 0.5])
    rates = estimate_rates(known, results, widths)
    # At the mode, the log rates are a constant plus the prior's covariance times the residuals.
    stems, centred = known.stems.toarray(), vectors - vectors.mean(axis=0)
    parts = (stems @ stems.T, np.eye(len(queries)), centred @ centred.T)
    residuals = results.conversions - rates * results.clicks
    effects = sum(width**2 * part for width, part in zip(widths, parts, strict=True)) @ residuals
    assert np.ptp(np.log(rates) - effects) < 0.05
    assert residuals.sum() == pytest.approx(0, abs=0.05)


def test_a_query_without_clicks_takes_the_rate_of_those_that_mean_the_same():
    results = Results(np.array([500.0, 500, 0, 0]), np.ones(4), np.array([50.0, 0, 0, 0]))
    vectors = np.array([[1.0, 0], [0, 1], [1, 0], [0, 1]])
    known = Features.of(["buy", "jobs", "order", "careers"], "english", np.arange(4), vectors)
    rates = estimate_rates(known, results)
    assert rates[2] > 3 * rates[3]


def test_the_priors_widen_where_words_matter_and_not_where_they_do_not():
    queries, results = synthetic(3000)
    flat = np.random.default_rng(0).binomial(results.clicks.astype(int), 0.05).astype(float)
    unmoved = choose_widths(features(queries), Results(results.clicks, results.cost, flat))
    assert choose_widths(features(queries), results)[0] > 0.15 >= unmoved[0]


def test_planted_waste_is_proposed_and_nothing_else():
    queries, results = synthetic(2000)
    assert sorted(proposed(queries, results, PRODUCTS)) == sorted(WASTE)
    shares = lost_shares(queries, features(queries), results, 3, 0, Work(1))
    assert shares.shape == (3, 2)
    assert shares[:, 0].mean() < 0.08


@pytest.mark.parametrize("burst", [1, 3])
def test_the_unluckiest_of_many_words_are_not_taken_for_waste(burst):
    found = [proposed(*many_words(seed, burst=burst)[:2], PRODUCTS) for seed in range(3)]
    assert sum(map(len, found)) <= 1


def test_firm_proposals_are_right_as_often_as_they_say():
    said, right = [], []
    for seed in range(3):
        queries, results, truth = many_words(seed, duds=0.15)
        for one in firm(queries, results, PRODUCTS):
            said.append(one.confidence)
            right.append(np.average(truth[one.blocked], 0, results.clicks[one.blocked]) < 0.5)
    assert len(said) > 50
    assert np.mean(right) == pytest.approx(np.mean(said), abs=0.06)


def test_the_chance_of_waste_is_that_of_drawing_from_the_model():
    random, due, price = np.random.default_rng(0), 3.0, 0.75
    weights = np.zeros_like(Prior.fit(np.zeros(0), np.zeros(0)).weights)
    weights[6, 1, 1, 1] = 1  # mean 0.71, shape 4, 13% duds and 10% stars
    mean, part = 2**-0.5, random.choice(3, 200_000, p=[0.9 - 0.4 / 3, 0.4 / 3, 0.1])
    shapes = np.array([4, 1, 2])[part]
    factors = random.gamma(shapes, mean * np.array([1, 0.1, 5])[part] / shapes)
    fruitless = factors[random.poisson(due * factors) == 0]
    (chance,) = Prior(weights).chance_of_waste(np.array([due]), np.array([price]))
    assert chance == pytest.approx(np.mean(fruitless < mean * price / 2), abs=0.01)


def test_a_query_that_has_converted_is_never_blocked():
    queries = ["kayak", "kayak jobs", "canoe jobs", "raft jobs"]
    clicks = np.array([9000.0, 900, 800, 700])
    results = Results(clicks, clicks, np.array([600.0, 1, 0, 0]))
    assert proposed(queries, results, ["kayak"]) == ["canoe jobs", "raft jobs"]


def test_one_good_query_narrows_a_word_to_phrases():
    queries = ["kayak", "free kayak plans", "free canoe plans", "free trial", "kayak free delivery"]
    clicks = np.array([900.0, 150, 140, 160, 10])
    results = Results(clicks, clicks, np.array([60.0, 0, 0, 0, 2]))
    assert proposed(queries, results, ["kayak"]) == ["plans", "free trial"]


def test_dear_clicks_that_may_well_convert_are_no_waste():
    results = Results(np.array([900.0, 2]), np.array([900.0, 300]), np.array([60.0, 0]))
    assert proposed(["kayak", "kayak quote"], results) == []


@given(st.lists(TEXTS, min_size=1, max_size=8, unique_by=tuple), st.lists(TEXTS, max_size=2))
def test_a_proposal_blocks_what_it_says_and_nothing_that_is_kept(queries, kept):
    queries, kept = list(map(" ".join, queries)), list(map(" ".join, kept))
    spend = np.arange(1.0, len(queries) + 1)

    def blocks(proposal, text):
        is_exact = proposal.match_type == "exact"
        return proposal.term == text if is_exact else f" {proposal.term} " in f" {text} "

    found = Candidates.of(Account(queries, spend, kept)).best(lambda groups: spend @ groups)
    assert found or kept
    for one in found:
        assert one.blocked.tolist() == [i for i, text in enumerate(queries) if blocks(one, text)]
        assert not any(blocks(one, text) for text in kept)
        assert not any(blocks(one, text.replace("kayaks", "kayak")) for text in kept)


@given(
    st.lists(
        st.tuples(TEXTS, st.integers(0, 10**6), st.floats(0, 1e6), st.floats(0, 2)),
        min_size=1,
        max_size=6,
        unique_by=lambda row: tuple(row[0]),
    )
)
def test_any_results_give_rates_that_add_up_to_the_conversions(rows):
    queries = [" ".join(row[0]) for row in rows]
    clicks, cost, rates = np.array([row[1:] for row in rows], float).T
    results = Results(clicks, cost.round(2), (clicks * rates / 2).round(2))
    if can_estimate(results):
        rates = estimate_rates(features(queries), results)
        assert rates @ results.clicks == pytest.approx(results.conversions.sum(), abs=0.1)
        for one in by_results(Account(queries, results.cost, []), results, rates):
            assert 0 < one.confidence < 1 + 1e-9
            assert not results.conversions[one.blocked].any()


def test_meaning_alone_proposes_only_what_is_known_to_be_far():
    queries = ["kayak hire", "pizza", "no vector", "каяк", "tax form", "tax return", "tax office"]
    nearness = np.array([0.8, 0.1, np.nan, 0.1, 0.4, 0.4, 0.4])
    found = by_meaning(Account(queries, np.ones(7), ["kayak"]), nearness)
    assert [(one.term, one.match_type) for one in found] == [("tax", "phrase"), ("pizza", "exact")]
