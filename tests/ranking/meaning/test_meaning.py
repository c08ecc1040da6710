import numpy as np
import pytest

from recommender.numeric.vectors import unit_rows
from recommender.numeric.work import Work
from recommender.ranking.meaning import nearest
from recommender.ranking.meaning.vectors import Vectors, integers
from recommender.ranking.meaning.wording import Wording
from recommender.ranking.vocabulary import Accounts, Vocabulary
from tests.ranking.markets import listed, lists_of, market_of, ranker_of


def clustered(count):
    random = np.random.default_rng(0)
    points = random.normal(size=(20, 32))[random.integers(20, size=count)]
    rows = np.pad(integers(points + 0.6 * random.normal(size=points.shape)), ((1, 0), (0, 0)))
    return Vectors(np.arange(1, count + 1, dtype=np.int32), rows, np.zeros(32), 0.5)


@pytest.mark.parametrize(("exact_up_to", "least_found"), [(1000, 0.999), (100, 0.9)])
def test_nearest_terms_are_those_of_a_full_search(monkeypatch, exact_up_to, least_found):
    monkeypatch.setattr(nearest, "_EXACT_UP_TO", exact_up_to)
    monkeypatch.setattr(nearest, "_LEAF", 200)
    vectors = clustered(700)
    cosines = unit_rows(vectors.rows[1:]) @ unit_rows(vectors.rows[1:]).T - 2 * np.eye(700)
    terms, found = (part[1:] for part in nearest.nearest_terms(vectors, Work(2)))
    assert np.allclose(found, np.take_along_axis(cosines, terms, 1), atol=1e-5)
    assert all(len(set(row)) == nearest.NEAREST for row in terms.tolist())
    assert (found >= np.sort(cosines)[:, [-nearest.NEAREST]] - 1e-5).mean() > least_found


def test_the_budget_goes_to_the_terms_with_fewest_buyers():
    def embed(texts):
        return unit_rows(np.random.default_rng(0).normal(size=(len(texts), 8)))

    terms, buyers = ["tent", "stove", "tarp", "1234"], np.array([9, 1, 0, 0])
    found = Vectors.of(terms, buyers, "english", embed, budget=2)
    assert (found.row_of_term > 0).tolist() == [False, True, True, False]


def test_variants_ignore_order_plurals_and_fillers_but_not_signs():
    terms = ["c# course", "c++ course", "courses for c++", "cheap c++ course", "men's", "men’s"]
    wording = Wording.of(terms, "english")
    assert wording.variant.tolist() == [0, 1, 1, 3, 4, 4]
    assert wording.spelling.tolist() == [0, 1, 2, 3, 4, 4]


def test_without_a_model_shared_words_relate_terms_and_stop_words_do_not():
    baskets = [["red boots"], ["best dentist near me"]]
    ideas = ["walking boots", "boots walking", "best plumber near me"]
    boots, dentist = lists_of(ranker_of(market_of(baskets, ideas)))
    assert boots == [("boots walking", "stems", 'Shares its main words with your "red boots"')]
    assert dentist == []


def test_an_ontology_relates_siblings_and_ancestors():
    ranker = ranker_of(market_of([["tent"]], parents={"tent": "camping", "stove": "camping"}))
    expected = {
        'Related to your "tent": both fall under "camping" in the ontology "products"',
        'Related to your "tent": it falls under this term in the ontology "products"',
    }
    assert {reason for _, source, reason in lists_of(ranker)[0] if source == "ontology"} == expected


def test_a_private_term_is_never_found_or_listed_for_another():
    market = market_of([["red boots"], ["blue boots"]])
    accounts = Accounts.unnamed(2)
    accounts = Accounts(
        ["a", "b"], type(accounts.ideas).from_lists([[2], []]), *list(vars(accounts).values())[2:]
    )
    vocabulary = Vocabulary.of(market, ["secret boots"])
    ranker = ranker_of(market, vocabulary=vocabulary, accounts=accounts)
    own, other = listed(ranker, ranker.rank(market.context.baskets, None, np.arange(2)))
    assert "secret boots" in str(own) and "secret" not in str(other)
    assert "secret boots" not in str(listed(ranker, ranker.rank_terms(["boots secret"], None)))
