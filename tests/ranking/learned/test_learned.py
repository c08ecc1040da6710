from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_limits

from recommender.errors import CancelledError
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.numeric.arrays import Ragged
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Work
from recommender.ranking import top
from recommender.ranking.holdout import hide, ndcg
from recommender.ranking.learned import features, fit_learned, network, training_data
from recommender.ranking.learned.item_neighbours import QUORUM, link_terms
from recommender.ranking.meaning.nearest import nearest_terms
from recommender.ranking.sparse_ease import Likeness
from recommender.ranking.vocabulary import Vocabulary
from recommender.synthetic.market import generate_market
from tests.ranking.markets import market_of
from tests.shared import purchases

TRADES = {
    "tent": ["stove", "lantern"],
    "guitar": ["amplifier", "drum"],
    "kayak": ["paddle", "canoe"],
}
WAYS = ["cheap", "used", "best", "hire", "repair", "shop"]


def planted_baskets(advertisers=60):
    """Each advertiser buys most of one trade's terms."""
    random = np.random.default_rng(0)
    trades = [
        [f"{way} {thing}" for way in WAYS for thing in [trade, *things]]
        for trade, things in TRADES.items()
    ]
    return [random.choice(trades[at % 3], 12, replace=False).tolist() for at in range(advertisers)]


def trade_of(term):
    thing = term.split()[-1]
    return next(trade for trade, things in TRADES.items() if thing in [trade, *things])


def known_of(market):
    vocabulary = Vocabulary.of(market)
    nearest = nearest_terms(vocabulary.vectors, Work())
    return market.context, vocabulary, Likeness.of(vocabulary, nearest), Work()


def baskets_of(market, *lists):
    return Ragged.from_lists(sorted(market.terms.index(term) for term in row) for row in lists)


@pytest.fixture(scope="module")
def planted():
    market = market_of(planted_baskets(), ideas=["blue tent", "blue guitar"])
    return market, fit_learned(market, Work(1))


@pytest.fixture(scope="module")
def skewed():
    made = generate_market(150, 600, skewed=True)
    market = Market.build(made.context, made.terms)
    return market, fit_learned(market)


def test_stored_and_unseen_baskets_get_their_own_trade(planted):
    market, learned = planted
    unseen = baskets_of(market, ["used drum"], ["cheap tent", "best stove"])
    baskets = Ragged.concatenate([market.context.baskets, unseen])
    lists, _ = learned.top(market, baskets, 5)
    for basket, found in zip(baskets.to_lists(), lists.to_lists(), strict=True):
        assert len(found) == 5 and not set(found) & set(basket)
        assert len({trade_of(market.terms[term]) for term in basket + found}) == 1


def test_an_idea_ranks_higher_where_its_stems_fit(planted):
    market, learned = planted
    lists, _ = learned.top(market, baskets_of(market, ["cheap tent", "used tent"]), 10**18)
    ideas = [market.terms[term] for term in lists[0] if market.terms[term].startswith("blue")]
    assert ideas[0] == "blue tent"


def test_an_ontology_ties_in_terms_that_share_no_word_or_buyer():
    parents = {"used drum": "percussion", "bongo": "percussion", "tarp": "shelter"}
    market = market_of(planted_baskets(), parents=parents)
    learned, basket = fit_learned(market), baskets_of(market, ["used drum"])
    found = {market.terms[term] for term in learned.top(market, basket, 1_000)[0][0]}
    assert {"bongo", "percussion"} <= found and "tarp" not in found


def test_drivers_are_the_owned_terms_of_the_same_trade(planted):
    market, learned = planted
    basket = baskets_of(market, ["cheap tent", "used stove", "best guitar"])[0]
    drivers = learned.drivers(market, basket, market.terms.index("used tent"))
    terms, shares = zip(*drivers, strict=True)
    assert {market.terms[term] for term in terms[:2]} == {"cheap tent", "used stove"}
    assert list(shares) == sorted(shares, reverse=True) and sum(shares) == pytest.approx(1)
    assert learned.drivers(market, basket[:0], 0) == []


def test_a_list_depends_on_neither_its_depth_nor_its_batch(skewed):
    market, learned = skewed
    baskets = market.context.baskets
    whole, scores = learned.top(market, baskets, 10**9)
    assert whole.sizes.max() > 2 * training_data.SHORTLIST
    assert (np.diff(scores)[np.diff(whole.rows) == 0] <= 0).all()
    assert scores.min() > 0 and scores.max() <= 1
    for row in range(0, len(baskets), 7):
        assert len({*whole[row], *baskets[row]}) == len(whole[row]) + len(baskets[row])
        for depth in (0, 10, training_data.SHORTLIST + 1):
            alone, own_scores = learned.top(market, baskets.take(np.array([row])), depth)
            assert alone[0].tolist() == whole[row][:depth].tolist()
            assert own_scores.tolist() == scores[whole.rows == row][:depth].tolist()


def test_threads_change_nothing_and_packing_loses_nothing(planted):
    market = planted[0]

    with threadpool_limits(1):
        stored, learned = pack(fit_learned(market, Work(3))), fit_learned(market, Work(1))
    assert stored == pack(learned)
    baskets = market.context.baskets
    assert pack(unpack(stored).top(market, baskets, 9)) == pack(learned.top(market, baskets, 9))


def test_fitting_can_be_cancelled(planted):
    def stop_in_training(step, done, total):
        work.stop[0] = step == "Training the ranking"

    work = Work(1, stop_in_training)
    with pytest.raises(CancelledError):
        fit_learned(planted[0], work)


@pytest.mark.parametrize(
    "baskets",
    [
        [],
        [["a", "b"]] * 9,
        planted_baskets(4),
        [[f"t{at % 5}"] for at in range(200)],
    ],
    ids=["empty", "tiny", "four advertisers", "single terms"],
)
def test_too_little_data_gives_no_model(baskets):
    assert fit_learned(market_of(baskets)) is None


def test_identical_portfolios_complete_a_part_and_add_nothing_to_the_whole():
    market = market_of([["a", "b", "c", "+"]] * 40)
    baskets = baskets_of(market, ["a", "b", "+"], market.terms)
    lists, scores = fit_learned(market).top(market, baskets, 10)
    assert lists.to_lists() == [[market.terms.index("c")], []] and np.isfinite(scores).all()


def test_a_market_that_is_split_once_is_learned_too(monkeypatch):
    monkeypatch.setattr(training_data, "_PURCHASES_IN_ALL_SPLITS", 1)
    monkeypatch.setattr(training_data, "_ADVERTISERS_IN_ALL_SPLITS", 100)
    monkeypatch.setattr(training_data, "_BASKETS_PER_SHARD", 30)
    market = market_of(planted_baskets(150))
    lists, _ = fit_learned(market).top(market, baskets_of(market, ["used drum", "best drum"]), 5)
    assert {trade_of(market.terms[term]) for term in lists[0]} == {"guitar"}


def test_hidden_purchases_do_not_reach_the_evidence_that_is_to_find_them():
    # Nobody shares a term, so evidence for a hidden one could only come from the purchase itself.
    market = market_of([[f"r{row} t{at}" for at in range(10)] for row in range(30)])
    examples = training_data.collect_examples(*known_of(market))
    assert examples.is_hidden.any()  # found through their stems
    assert not examples.rows[examples.is_hidden, features.SUPPORT].any()


def test_the_evidence_equals_a_recount(planted):
    market = planted[0]
    links = link_terms(*known_of(market))
    bought = market.context.to_matrix().toarray()
    stems = [set(row) for row in links.stems.to_lists()]
    unseen = baskets_of(market, ["cheap tent", "hire drum", "blue tent"])
    baskets = Ragged.concatenate([market.context.baskets.take(np.arange(3)), unseen])
    found, rows = features.describe(market.context, links, baskets, 100)
    assert found.sizes.min() > 30
    for row, index, term in zip(rows, found.rows, found.values, strict=True):
        basket, near = baskets[index], links.neighbours[term]
        owned = np.isin(near, basket)
        weights = links.weights[slice(*links.neighbours.offsets[term : term + 2])]
        confidences = bought[:, term] @ bought[:, near] / (bought[:, near].sum(axis=0) + 3)
        quorum = owned[:QUORUM].sum()
        applies = bought[:, near[:QUORUM]].sum(axis=1) >= quorum
        overlaps = bought[:, basket].sum(axis=1)
        alike = overlaps**2 / bought.sum(axis=1) / len(basket)
        if index < 3:
            alike[index] = 0
        counts = [sum(stem in stems[other] for other in basket) for stem in stems[term]]
        expected = {
            features.WEIGHT: weights[owned, 0].sum(),
            features.CONFIDENCE: confidences[owned].sum(),
            features.BEST_CONFIDENCE: confidences[owned].max(initial=0),
            features.OWNED: owned.sum(),
            features.QUORUM_SIZE: quorum,
            features.QUORUM_CONFIDENCE: quorum
            and bought[applies, term].sum() / (applies.sum() + 1),
            features.NEW_STEMS: counts.count(0),
            features.LEAST_COUNT: min(counts),
            features.SUPPORT: bought[:, term].sum(),
            features.PEERS: alike @ bought[:, term] / alike.sum(),
            features.IS_STORED: float(index < 3),
        }
        assert row[list(expected)] == pytest.approx(list(expected.values()), abs=1e-5)
        assert (np.diff(weights[:, 0]) <= 0).all()


@given(st.lists(st.integers(0, 20), max_size=40))
def test_the_heap_agrees_with_sorting(numbers):
    heap = np.array(numbers, np.int64)
    top.heapify(heap, len(heap))
    assert [top.pop(heap, size) for size in range(len(heap), 0, -1)] == sorted(numbers)[::-1]


def random_network(random, width=5, units=4):
    shapes = [(width, units), units, units, width, 1]
    return network.Network(*(random.normal(size=shape) / 2 for shape in shapes))


def plain_forward(net, rows):
    return np.maximum(rows @ net.inner + net.bias, 0) @ net.outer + rows @ net.linear + net.level


def test_the_mean_of_networks_gives_the_mean_of_their_plain_outputs():
    random = np.random.default_rng(0)
    networks, rows = [random_network(random) for _ in range(3)], random.normal(size=(70, 5))
    expected = np.mean([plain_forward(net, rows) for net in networks], axis=0)
    assert network.Network.mean_of(networks).forward(rows)[1] == pytest.approx(expected)


def test_gradients_agree_with_finite_differences():
    random = np.random.default_rng(1)
    net, batch = random_network(random), Ragged.from_lists([range(6), range(6, 10)])
    is_hidden, counts = np.isin(np.arange(10), [0, 3, 7]), np.array([3, 1])
    stands_for = np.where(is_hidden, 1, random.uniform(1, 3, 10))
    rows = random.normal(size=(10, 5))
    examples = network.Examples(batch, rows, is_hidden, stands_for, counts)

    def loss(net):
        odds, total = np.exp(plain_forward(net, rows)), 0
        for cells, count in zip(batch.to_lists(), counts, strict=True):
            found = odds[cells][is_hidden[cells]]
            rivals = (odds * stands_for * ~is_hidden)[cells].sum()
            logistic = (np.log1p(odds) * stands_for)[cells].sum() - np.log(found).sum()
            listwise = np.log1p(rivals / found).sum()
            total += (listwise + network._POINTWISE_SHARE * logistic) / count**0.6
        return total / 2

    gradients = network._gradients(net, examples, batch, counts)
    for (name, value), gradient in zip(vars(net).items(), gradients, strict=True):
        nudge = random.normal(size=value.shape) * 1e-7
        change = loss(replace(net, **{name: value + nudge})) - loss(net)
        assert change == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_it_beats_ease_on_200_overture_advertisers():
    context, terms = purchases()
    kept, hidden = hide(context.baskets.take(np.arange(0, 2_000, 10)), 0.2, seed=0)
    market = Market.build(Context.from_baskets(kept, len(terms)), terms)
    learned = ndcg(fit_learned(market).top(market, kept, 10)[0], hidden, 10).mean()

    bought = kept.to_matrix(len(terms), float).toarray()
    seen = np.flatnonzero(bought.any(axis=0))
    bought = bought[:, seen]
    for ridge in (3, 10, 30):
        inverse = np.linalg.inv(bought.T @ bought + ridge * np.eye(len(seen)))
        scores = np.where(bought, -np.inf, -bought @ inverse / np.diag(inverse))
        lists = Ragged.from_lists(seen[np.argsort(-scores)[:, :10]])
        assert learned > 1.3 * ndcg(lists, hidden, 10).mean()
