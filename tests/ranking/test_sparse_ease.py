import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.mining.context import Context
from recommender.numeric.arrays import Ragged
from recommender.numeric.packing import pack
from recommender.numeric.vectors import unit_rows
from recommender.numeric.work import Work
from recommender.ranking import sparse_ease as weights
from recommender.ranking.learned.ease import MOST_TERMS, RIDGES, Ease
from recommender.ranking.meaning.nearest import nearest_terms
from recommender.ranking.meaning.vectors import Vectors
from recommender.ranking.sparse_ease import Likeness, Recipe, Regressions, regress
from recommender.ranking.vocabulary import Vocabulary
from tests.ranking.markets import market_of

RECIPES = [Recipe(7, 0, 2, 3), Recipe(0.5, 0.25, 0, 0)]


def fitted(bought, wording, neighbours=weights.NEIGHBOURS, threads=1, vectors=None):
    vectors = vectors or Vectors.none(bought.shape[1])
    likeness = Likeness(Ragged.from_matrix(wording), vectors, *nearest_terms(vectors, Work(1)))
    baskets = Ragged.from_matrix(bought)
    parts = regress(baskets, likeness, RECIPES, lambda fit: fit, Work(threads), neighbours)
    terms, near, *figures = zip(*(vars(part).values() for part in parts), strict=True)
    return Regressions(
        np.concatenate(terms), Ragged.concatenate(near), *map(np.concatenate, figures)
    )


def ridge(gram, near, term, penalty):
    return np.linalg.solve(gram[np.ix_(near, near)] + penalty * np.eye(len(near)), gram[near, term])


@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 20), st.integers(1, 8))
def test_each_term_is_regressed_exactly_on_its_nearest_terms(seed, advertisers, terms, neighbours):
    random = np.random.default_rng(seed)
    bought = (random.random((advertisers, terms)) < random.random()).astype(int)
    wording = (random.random((4, terms)) < 0.2).astype(int)
    rows = np.pad(random.integers(1, 127, (terms, 6)), ((1, 0), (0, 0))).astype(np.int8)
    vectors = Vectors(np.arange(1, terms + 1, dtype=np.int32), rows, np.zeros(6), 0.5)
    fit = fitted(bought, wording, neighbours, vectors=vectors)
    meaning = (unit_rows(rows[1:]) @ unit_rows(rows[1:]).T) ** 2
    grams = [
        bought.T @ bought + recipe.wording * wording.T @ wording + recipe.meaning * meaning
        for recipe in RECIPES
    ]
    cosines = grams[0] / np.sqrt(np.diag(grams[0]) + weights._SHRINKAGE)
    np.fill_diagonal(cosines, 0)
    for term in range(terms):
        near, cells = fit.neighbours[term], slice(*fit.neighbours.offsets[term : term + 2])
        best = np.sort(cosines[term])[::-1][:neighbours]
        assert cosines[term, near] == pytest.approx(best[best > 0], rel=1e-5)
        assert fit.together[cells].tolist() == (bought[:, term] @ bought[:, near]).tolist()
        for index, recipe in enumerate(RECIPES):
            penalty = recipe.ridge + recipe.ridge_per_buyer * bought[:, term].sum()
            expected = ridge(grams[index], near, term, penalty)
            assert fit.weights[cells, index] == pytest.approx(expected, abs=1e-5)


def test_the_budget_bounds_the_neighbours_but_their_weights_stay_exact(monkeypatch):
    monkeypatch.setattr(weights, "_CELLS_PER_TERM", 40)
    monkeypatch.setattr(weights, "_CELLS_PER_ROW", 10)
    bought = (np.random.default_rng(0).random((200, 300)) < 0.02).astype(int)
    bought[0], bought[::2, 0] = 1, 1
    fit, gram = fitted(bought, np.zeros((0, 300))), bought.T @ bought
    supports = bought.sum(axis=0)
    for term in range(300):
        near, cells = fit.neighbours[term], slice(*fit.neighbours.offsets[term : term + 2])
        assert 0 < supports[near].sum() <= 40 + 10 * supports[term]
        assert fit.weights[cells, 0] == pytest.approx(ridge(gram, near, term, 7), abs=1e-5)


def test_shards_and_threads_change_nothing(monkeypatch):
    random = np.random.default_rng(1)
    bought, wording = random.random((60, 90)) < 0.1, random.random((20, 90)) < 0.1
    whole = pack(fitted(bought, wording))
    monkeypatch.setattr(weights, "_CELLS_PER_SHARD", 30_000)
    assert pack(fitted(bought, wording, threads=3)) == whole


def test_a_term_is_predicted_by_its_companion_and_an_idea_by_its_stems():
    baskets = [["red tent", "camp stove"]] * 20 + [["red tent", "map"], ["blue kayak", "map"]]
    market = market_of(baskets, ideas=["blue kayaks", "zither"])
    vocabulary = Vocabulary.of(market)
    likeness = Likeness.of(vocabulary, nearest_terms(vocabulary.vectors, Work()))
    [fit] = regress(
        market.context.baskets, likeness, [Recipe(50, 0, 5, 0)], lambda fit: fit, Work()
    )
    table = np.zeros((len(market.terms),) * 2)
    table[fit.neighbours.rows, fit.neighbours.values] = fit.weights[:, 0]
    assert not table.diagonal().any()
    rows = dict(zip(market.terms, table, strict=True))
    assert market.terms[rows["camp stove"].argmax()] == "red tent"
    assert market.terms[rows["blue kayaks"].argmax()] == "blue kayak"
    assert not rows["zither"].any()


def test_ease_scores_as_its_formula_over_the_most_bought_terms():
    random = np.random.default_rng(2)
    bought = random.random((80, MOST_TERMS + 20)) < random.random(MOST_TERMS + 20)
    context = Context.from_matrix(bought)
    ease = Ease.fit(context)
    supports = bought.sum(axis=0)
    assert supports[ease.terms].min() >= np.delete(supports, ease.terms).max()
    scores = ease.scores(context.baskets, Ragged.from_matrix(np.ones_like(bought)))
    columns = bought[:, ease.terms].astype(float)
    for index, penalty in enumerate(RIDGES):
        inverse = np.linalg.inv(columns.T @ columns + penalty * np.eye(MOST_TERMS))
        expected = np.zeros(bought.shape)
        expected[:, ease.terms] = columns @ (np.eye(MOST_TERMS) - inverse / np.diag(inverse))
        assert np.allclose(scores[:, index], expected.ravel(), atol=1e-4)
