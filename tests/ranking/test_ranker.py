from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from recommender.errors import SettingsError
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.mining.rules import mine_basis
from recommender.numeric.arrays import Ragged
from recommender.numeric.work import Work
from recommender.ranking import model_format
from recommender.ranking.evaluation import Split, top_terms
from recommender.ranking.holdout import ndcg
from recommender.ranking.ranker import fit_ranker
from recommender.ranking.reasons import Kind
from recommender.ranking.rules import implications, matching
from recommender.ranking.rules.qualification import Bar
from recommender.ranking.steps import SOURCES
from recommender.synthetic.market import generate_market
from tests.mining import oracles
from tests.ranking.markets import check_reasons, listed, lists_of, market_of, ranker_of
from tests.shared import purchases

PHRASES = [f"{a} {b}" for a, b in combinations(["ink", "jet", "map", "oak", "pen", "rug"], 2)]
TERMS = [*PHRASES, "ink", "rug", "u", "v", "w", "x", "y", "z"]
PARENTS = {"u": "x", "v": "x", "w": "y", "x": "z", "y": "z", "ink": "y"}


def random_market(seed, advertisers, density):
    random = np.random.default_rng(seed)
    baskets = [{term for term in TERMS if random.random() < density} for _ in range(advertisers)]
    return market_of(baskets, ideas=TERMS, parents=PARENTS)


@cache
def synthetic(advertisers=120):
    made = generate_market(advertisers, seed=3, skewed=True)
    baskets = [[made.terms[term] for term in row] for row in made.context.baskets.to_lists()]
    return market_of(baskets, [idea for idea, *_ in made.ideas], dict(made.ontology))


def one_term_source(one, other, sources):
    ancestors = {PARENTS.get(one), PARENTS.get(PARENTS.get(one))}
    are_siblings = one in PARENTS and PARENTS[one] == PARENTS.get(other)
    if "stems" in sources and set(one.split()) & set(other.split()):
        return "stems"
    return "ontology" if "ontology" in sources and (are_siblings or other in ancestors) else "pairs"


def qualified_rules(ranker, basis):
    """(antecedent, quorum, term, support, confidence), by plain counting."""
    names, baskets = ranker.vocabulary.terms, oracles.baskets_of(ranker.context)
    generators, closed = basis.generators.to_lists(), basis.closed.to_lists()
    rules = [
        ("basis", generators[generator], len(generators[generator]), term)
        for generator, target in zip(basis.generator, basis.target, strict=True)
        for term in closed[target]
    ]
    for term, voters in enumerate(ranker.book.quorums.antecedents.to_lists()):
        rules += [("quorum", set(voters), quorum + 1, term) for quorum in range(len(voters))]
        for one in range(len(names)):
            rules.append((one_term_source(names[one], names[term], ranker.sources), {one}, 1, term))
    is_paper, least = ranker.sources == ("basis",), max(3, len(baskets) / 6)
    for source, antecedent, quorum, term in {(s, frozenset(a), k, t) for s, a, k, t in rules}:
        reached = [basket for basket in baskets if len(basket & antecedent) >= quorum]
        support = sum(term in basket for basket in reached)
        qualifies = antecedent and support >= max(least, Fraction(65, 100) * len(reached))
        if source in ranker.sources and (qualifies or is_paper):
            yield antecedent, quorum, term, support, Fraction(support, len(reached))


def best_rules(rules, basket):
    """(confidence, support) by term."""
    best = {}
    for antecedent, quorum, term, support, confidence in rules:
        if term not in basket and len(basket & antecedent) >= quorum:
            best[term] = max(best.get(term, (0, 0)), (confidence, support))
    return best


def measured(ranking):
    """(term, support) of the items that a rule backs."""
    support = np.where(ranking.kind <= Kind.ONTOLOGY_PAIR, ranking.support, -1)
    supports = Ragged(ranking.terms.offsets, support).to_lists()
    return [
        [item for item in zip(terms, support, strict=True) if item[1] >= 0]
        for terms, support in zip(ranking.terms.to_lists(), supports, strict=True)
    ]


@settings(max_examples=30)
@given(
    seed=st.integers(0, 999),
    advertisers=st.sampled_from([1, 4, 12, 45]),
    density=st.sampled_from([0.2, 0.4, 0.6]),
    sources=st.just(SOURCES) | st.sets(st.sampled_from(SOURCES), min_size=1).map(tuple),
    depth=st.sampled_from([1, 3, 12]),
)
def test_qualified_rules_lead_as_by_brute_force(seed, advertisers, density, sources, depth):
    market = random_market(seed, advertisers, density)
    basis = mine_basis(market.context, max(2, advertisers // 3), Fraction(1, 2))
    ranker = fit_ranker(market, basis, sources=sources)
    rules = list(qualified_rules(ranker, basis))
    strangers = random_market(seed + 1, 3, density).context.baskets
    baskets = Ragged.concatenate([market.context.baskets, strangers])
    ranking = check_reasons(ranker, baskets, None)
    for row, items in enumerate(measured(ranking)):
        best = best_rules(rules, set(baskets[row].tolist()))
        assert [term for term, _ in items] == ranking.terms[row][: len(best)].tolist()
        assert [best[term] for term, _ in items] == sorted(best.values(), reverse=True)
        assert all(best[term][1] == support for term, support in items)
    shallow = listed(ranker, ranker.rank(baskets, depth))
    assert shallow == [items[:depth] for items in listed(ranker, ranking)]


@pytest.mark.parametrize(
    ("advertisers", "one_term", "several"), [(2, 3, 3), (60, 10, 10), (240, 30, 40), (9000, 30, 60)]
)
def test_the_bar_follows_the_size_of_the_market(advertisers, one_term, several):
    assert Bar.among(advertisers) == Bar(one_term, several, 65)


@pytest.mark.parametrize("advertisers", [63, 64, 65])
def test_the_basis_alone_gives_the_papers_ranking(advertisers):
    context = oracles.random_context(advertisers, advertisers, 9, 0.55)
    market = Market.build(context, [f"t{term}" for term in range(9)], language="none")
    ranker = ranker_of(market, 3, Fraction(3, 5), sources=["basis"])
    rules = oracles.rules(context, 3, Fraction(3, 5))
    baskets = oracles.baskets_of(context)
    for basket, items in zip(baskets, measured(ranker.rank(context.baskets, None)), strict=True):
        keys = sorted(
            (
                -Fraction(rule.support, len(oracles.extent(baskets, rule.antecedent))),
                -rule.support,
                term,
            )
            for rule in rules
            if rule.antecedent <= basket
            for term in rule.consequent - basket
        )
        firsts = {}
        for _, support, term in keys:
            firsts.setdefault(term, -support)
        assert items == list(firsts.items())


def test_row_order_threads_shards_and_packing_change_nothing(monkeypatch):
    market = synthetic()
    expected = lists_of(ranker_of(market, 8, work=Work(1)), 30)
    order = np.random.default_rng(0).permutation(market.context.advertiser_count)
    context = Context.from_baskets(market.context.baskets.take(order), len(market.terms))
    monkeypatch.setattr(implications, "_CELLS_PER_SHARD", 4_000)
    monkeypatch.setattr(matching, "_ITEMS_PER_CALL", 50)
    ranker = ranker_of(replace(market, context=context), 8, work=Work(3))
    ranker = model_format.load(model_format.dump(ranker))
    assert lists_of(ranker, 30) == [expected[row] for row in order]


@pytest.mark.parametrize("source", ["basis", "pairs", "quorum", "stems", "ontology"])
def test_each_source_states_figures_that_recount(source):
    market = random_market(0, 45, 0.7)
    ranker = ranker_of(market, 20, Fraction(7, 10), sources=[source])
    assert (check_reasons(ranker, market.context.baskets, 15).confidence > 0).any()
    assert {item[1] for items in lists_of(ranker) for item in items} == {source}


def test_learned_items_keep_their_order_and_carry_true_reasons():
    market = synthetic(60)
    ranker, baskets = ranker_of(market, 6, method="learned"), market.context.baskets
    lists, _ = ranker.learned.top(market, baskets, 150)
    ranking = check_reasons(model_format.load(model_format.dump(ranker)), baskets, 10)
    assert ranker.method == "learned" and not ranker.notes
    for row in range(len(baskets)):
        places = [lists[row].tolist().index(term) for term in ranking.terms[row]]
        assert places == sorted(places)
    unknown = f"zorp {market.terms[baskets[0][0]]} {market.terms[baskets[0][1]]}"
    assert any(unknown in item[2] for item in listed(ranker, ranker.rank_terms([unknown], 50))[0])


def test_too_little_data_to_learn_from_is_said():
    ranker = ranker_of(market_of(["ab", "abc"]), method="learned")
    assert ranker.method == "confidence" and "too little data" in ranker.notes[0]
    assert [term for term, *_ in lists_of(ranker)[0]] == ["c"]


def test_a_few_large_accounts_get_rules_though_their_pairs_are_not_counted(monkeypatch):
    random, terms = np.random.default_rng(0), [f"t{index:03}" for index in range(300)]
    market = market_of([random.choice(terms, 270, replace=False) for _ in range(5)])
    monkeypatch.setattr(implications, "_READS_PER_BUYER", 100)
    ranking = check_reasons(fit_ranker(market, None), market.context.baskets, 10)
    assert ranking.confidence.tolist() == [0.8] * 50


def test_a_rule_of_few_advertisers_is_only_a_hint():
    one, other = lists_of(ranker_of(market_of([["tent"], ["tent", "stove"]])))
    hint = 'Only a hint: 1 of the 2 advertisers who buy your "tent" also buy stove'
    assert (one, other) == ([("stove", "pairs", hint)], [])


def test_one_shared_term_among_many_is_no_evidence():
    ours, theirs = ([f"{letter}{n}" for n in range(20)] for letter in "pq")
    assert lists_of(ranker_of(market_of([[*ours, "both"], [*theirs, "both"]]))) == [[], []]


def test_thirty_advertisers_with_the_same_28_terms():
    terms = [f"k{index:02}" for index in range(1, 29)]
    *_, x, y = lists_of(ranker_of(market_of([*[terms] * 30, ["k01"], ["z"]])))
    assert [term for term, *_ in x] == terms[1:]
    assert all(reason.startswith("30 of the 31 advertisers who buy your") for *_, reason in x)
    assert y == []


def test_a_term_that_everybody_buys():
    market = market_of(["abc", "abc", "abc", "ab", "bc"])
    assert lists_of(ranker_of(market, 2, sources=["basis"]))[3:] == [
        [("c", "basis", "4 of the 5 advertisers buy c")],
        [("a", "basis", "4 of the 5 advertisers buy a")],
    ]
    reason = '4 of the 5 advertisers who buy your "b" also buy c'
    assert lists_of(ranker_of(market, 2))[3] == [("c", "pairs", reason)]
    assert lists_of(ranker_of(market, 2, Fraction(9, 10), sources=["basis"])) == [[]] * 5


def test_a_rules_support_counts_both_sides():
    market = market_of(["ab"] * 8 + ["a"] * 2)
    assert lists_of(ranker_of(market, 9, Fraction(1, 2), sources=["basis"]))[-1] == []
    expected = [("b", "pairs", '8 of the 10 advertisers who buy your "a" also buy b')]
    assert lists_of(ranker_of(market, 9, Fraction(1, 2)))[-1] == expected


def test_the_owner_of_every_term_gets_nothing_and_others_are_served():
    everything, *others = lists_of(ranker_of(market_of(["abcd", "a", "b", "cd"])))
    assert everything == [] and [len(items) for items in others] == [3, 3, 2]


def test_exact_rules_fire_for_a_new_basket():
    ranker = ranker_of(market_of(["abc", "abc", "a", "b", "d"]), 2, sources=["basis"])
    assert listed(ranker, ranker.rank_terms(["b", "a", "b"], 10**12)) == [
        [("c", "basis", '2 of the 2 advertisers who buy your "a" and "b" also buy c')]
    ]


def test_drivers_are_the_confidences_of_the_owned_terms():
    ranker = ranker_of(market_of(["ad", "a", "bd", "c"]))
    assert ranker.drivers(np.array([0, 1, 2]), 3) == [(1, 1.0), (0, 0.5)]


@pytest.mark.parametrize("baskets", [[], [[]], [["a"]]])
@pytest.mark.parametrize("method", ["confidence", "learned"])
def test_markets_with_nothing_to_recommend(baskets, method):
    ranker = fit_ranker(market_of(baskets), None, method=method)
    assert lists_of(ranker) == [[]] * len(baskets)
    assert listed(ranker, ranker.rank_terms(["b"], 5)) == [[]]


@pytest.mark.parametrize("options", [{"method": "best"}, {"sources": []}, {"sources": ["pair"]}])
def test_bad_options_are_refused(options):
    with pytest.raises(SettingsError):
        fit_ranker(market_of(["a"]), None, **options)


@cache
def overture():
    return Market.build(*purchases())


@pytest.mark.parametrize(("confidence", "served", "count"), [(0.9, 1094, 3746), (0.8, 1560, 10170)])
def test_the_papers_ranking_of_overture(confidence, served, count):
    market = overture()
    ranker = ranker_of(market, 30, Fraction(str(confidence)), sources=["basis"])
    sizes = ranker.rank(market.context.baskets, None).terms.sizes
    assert (np.count_nonzero(sizes), sizes.sum()) == (served, count)


def test_defaults_serve_all_of_overture_well():
    split = Split.draw(overture(), 0.2, seed=11)
    baskets = split.market.context.baskets
    ranker = fit_ranker(split.market, mine_basis(split.market.context))
    lists = top_terms(ranker, baskets, 10, Work())
    assert (lists.sizes == 10).mean() > 0.99
    assert ndcg(split.in_whole(lists), split.hidden, 10).mean() > 0.48
    check_reasons(ranker, baskets.take(np.arange(0, 2000, 20)), 50)
