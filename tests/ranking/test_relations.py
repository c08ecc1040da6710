from dataclasses import replace

import numpy as np

from recommender.mining.market import Market
from recommender.mining.ontology import Tree
from recommender.ranking.ranker import fit_ranker
from recommender.ranking.reasons import NO_EVIDENCE
from tests.ranking.markets import check_reasons, listed, lists_of, market_of, ranker_of

PARENTS = {"red shoe": "footwear", "sandal": "footwear", "footwear": "clothing"}
IDEAS = ["shoes red", "shoe", "big red shoe", "red hat", "kettle"]


def test_strangers_get_labelled_suggestions_best_kinds_first():
    market = market_of([["red shoe"], ["tea"], ["map"], ["oak"]], IDEAS, PARENTS)
    ranker = ranker_of(market)
    ranking = check_reasons(ranker, market.context.baskets, None)
    first, *others = listed(ranker, ranking)
    yours, within = 'your term "red shoe"', 'in the ontology "products", your term "red shoe"'
    assert [(source, reason.removeprefix(NO_EVIDENCE)) for _, source, reason in first] == [
        ("stems", f"{yours} has the same stems as shoes red"),
        ("stems", f"{yours} has every stem of shoe"),
        ("stems", f"{yours} has all its stems in big red shoe"),
        ("ontology", f"{within} falls under footwear"),
        ("ontology", f"{within} falls under clothing"),
        ("ontology", f'{within} falls under "footwear", as does sandal'),
        ("stems", f'{yours} shares the stem "red" with red hat'),
    ]
    assert ranking.is_variant.tolist() == [True] + [False] * 6
    assert others == [[], [], []]


def test_purchase_evidence_comes_before_wording():
    market = market_of([["red shoe"], ["red shoe", "tea", "red hat"]], IDEAS)
    assert lists_of(ranker_of(market), 3)[0] == [
        ("red hat", "stems", "1 of the 2 advertisers who buy red shoe also buy red hat"),
        ("tea", "pairs", "1 of the 2 advertisers who buy red shoe also buy tea"),
        (
            "shoes red",
            "stems",
            f'{NO_EVIDENCE}your term "red shoe" has the same stems as shoes red',
        ),
    ]


def test_a_variant_is_marked_for_its_own_advertiser_only():
    market = market_of([["running shoes", "x"], ["shoes running", "x"], ["x", "?"], ["x", "!"]])
    ranking = ranker_of(market).rank(market.context.baskets, None)
    variants = zip(ranking.terms.rows, ranking.terms.values, ranking.is_variant, strict=True)
    assert [(row, market.terms[term]) for row, term, flag in variants if flag] == [
        (0, "shoes running"),
        (1, "running shoes"),
    ]


def test_unknown_terms_act_through_stems():
    ranker = ranker_of(market_of([["red shoe"], ["tea"]], ["shoe"]))
    ranking = ranker.rank_terms(["shoes, red"], 5)
    assert [term for term, *_ in listed(ranker, ranking)[0]] == ["red shoe", "shoe"]
    assert ranking.is_variant.tolist() == [True, False]
    ranking = ranker.rank_terms(["zorp red shoes"], 1)
    assert listed(ranker, ranking)[0][0][2].endswith('"zorp red shoes" has every stem of red shoe')
    assert not ranking.is_variant.any()


def test_unknown_terms_act_through_the_categories_of_any_ontology():
    plain = market_of([["cheap tents"], ["tea"]])
    camping = Tree("shop", ["Camping", "Tents", "Stoves"], np.array([-1, 0, 0]), np.zeros(3, bool))
    other = replace(camping, name="other", names=["A", "B", "C"])
    market = Market.build(plain.context, plain.terms, trees=[other, camping])
    ranker = fit_ranker(market, None)
    reason = 'in the ontology "shop", your term "gas stove" falls under "Camping", as does '
    assert listed(ranker, ranker.rank_terms(["gas stove"], 5)) == [
        [("cheap tents", "ontology", f"{NO_EVIDENCE}{reason}cheap tents")]
    ]


def test_a_very_common_stem_costs_linear_space_and_hides_no_close_term():
    ideas = [f"buy w{index}" for index in range(8_000)]
    ranker = fit_ranker(market_of([["buy w7999"]], [*ideas, "buy w7999 now"]), None)
    assert len(ranker.relations.terms_of_key.values) == 2 * 8_000 + 3
    items = lists_of(ranker)[0]
    assert items[0][0] == "buy w7999 now" and 1_000 < len(items) <= 4_000


def test_one_large_account_gets_the_ideas_behind_its_own_terms():
    market = market_of([[f"pen w{index}" for index in range(500)]], ["pen refill", "tea"])
    assert [term for term, *_ in lists_of(fit_ranker(market, None))[0]] == ["pen refill"]


def test_terms_once_bought_together_are_never_said_to_lack_evidence():
    together = [f"pen w{index:03}" for index in range(200)]
    market = market_of([together[:1], together], [f"pen z{index}" for index in range(5)])
    # As on a large market, where the rule book cannot hold every co-purchase.
    ranker = fit_ranker(market, None, sources=["stems"])
    bare = replace(ranker, book=fit_ranker(market, None, sources=["basis"]).book)
    check_reasons(bare, market.context.baskets, 3)
    assert [term for term, *_ in lists_of(bare, 3)[0]] == ["pen z0", "pen z1", "pen z2"]
