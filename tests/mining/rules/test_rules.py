import re
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.errors import BudgetError, SettingsError
from recommender.mining import rules
from recommender.mining.context import Context
from recommender.mining.rules import CELLS_PER_RULE, generators, mine_basis
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Work
from tests.mining import oracles
from tests.shared import purchases

contexts = st.builds(
    oracles.random_context,
    seed=st.integers(0, 10**6),
    advertisers=st.sampled_from([0, 1, 2, 5, 12, 30, 63, 64, 65, 140]),
    terms=st.integers(0, 7),
    density=st.sampled_from([0.2, 0.5, 0.8, 0.95]),
)
confidences = st.sampled_from([Fraction(0), Fraction(1, 2), Fraction(4, 5), Fraction(1)])


def listed(basis):
    """The rules in the oracle's form, in the basis's order."""
    buyers = basis.generator_support[basis.generator].tolist()
    return [
        oracles.Rule(frozenset(left), frozenset(right), support, Fraction(support, count), reduced)
        for left, right, support, count, reduced in zip(
            basis.generators.take(basis.generator).to_lists(),
            basis.consequents(np.arange(len(basis))).to_lists(),
            basis.support.tolist(),
            buyers,
            basis.is_reduced.tolist(),
            strict=True,
        )
    ]


def assert_right(basis, context, confidence):
    found = listed(basis)
    assert len(found) == len(set(found))
    assert set(found) == oracles.rules(context, basis.min_support, confidence)
    assert np.all(np.diff(basis.generator) >= 0)
    assert basis.is_exact.tolist() == [rule.confidence == 1 for rule in found]
    closed = oracles.concepts(context, basis.min_support)
    for sets, support, expected in (
        (basis.generators, basis.generator_support, oracles.generators(context, basis.min_support)),
        (basis.closed, basis.closed_support, {terms: len(rows) for terms, rows in closed.items()}),
    ):
        assert sorted(zip(sets.to_lists(), support, strict=True)) == sorted(
            (sorted(terms), count) for terms, count in expected.items()
        )


def needed_budget(context, support, confidence):
    kinds = (
        [rule.antecedent | rule.consequent for rule in oracles.rules(context, support, confidence)],
        oracles.generators(context, support),
        oracles.concepts(context, support),
    )
    return max(max(len(sets), -(-sum(map(len, sets)) // CELLS_PER_RULE)) for sets in kinds)


@given(contexts, st.integers(1, 5), confidences)
def test_the_basis_equals_brute_force(context, support, confidence):
    basis = mine_basis(context, support, confidence)
    assert basis.min_support == support
    assert_right(basis, context, confidence)


@pytest.mark.parametrize("budget", [40, 300, 10_000])
def test_many_small_shards_and_terms_that_go_together(monkeypatch, budget):
    monkeypatch.setattr(generators, "_CANDIDATES_PER_SHARD", 2)
    monkeypatch.setattr(rules, "_SETS_PER_SHARD", 3)
    monkeypatch.setattr(rules, "_CELLS_PER_SHARD", 2)
    bought = np.random.default_rng(0).random((25, 7)) < 0.65
    context = Context.from_matrix(bought[:, [0, 1, 2, 3, 4, 5, 6, 0, 0, 3]])
    basis = mine_basis(context, None, Fraction(1, 2), budget=budget)
    assert_right(basis, context, Fraction(1, 2))
    lower = basis.min_support - 1
    assert lower == 1 or needed_budget(context, lower, Fraction(1, 2)) > budget


@given(contexts, confidences, st.integers(1, 150))
def test_auto_is_the_lowest_support_that_fits(context, confidence, budget):
    basis = mine_basis(context, None, confidence, budget=budget)
    assert_right(basis, context, confidence)
    support = basis.min_support
    assert needed_budget(context, support, confidence) <= budget
    assert support == 2 or needed_budget(context, support - 1, confidence) > budget


@given(contexts, confidences)
def test_lift_equals_a_direct_count(context, confidence):
    basis = mine_basis(context, 1, confidence)
    baskets = oracles.baskets_of(context)
    expected = [
        float(rule.confidence * len(baskets) / len(oracles.extent(baskets, rule.consequent)))
        for rule in listed(basis)[::-3]
    ]
    assert basis.lift(context, np.arange(len(basis))[::-3]).tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("confidence", "informative", "reduced", "largest_support"),
    [(Fraction(9, 10), 137_435, 101_391, 86), (Fraction(4, 5), 401_729, 144_073, 109)],
)
def test_overture_counts(confidence, informative, reduced, largest_support):
    basis = mine_basis(purchases()[0], 30, confidence)
    assert np.count_nonzero(basis.closed.sizes) == 38_845
    assert np.count_nonzero(basis.generators.sizes) == 43_017
    assert basis.is_exact.sum() == 22_176
    assert len(basis) == 22_176 + informative
    assert basis.is_reduced.sum() == reduced
    assert basis.support[~basis.is_exact].max() == largest_support


def test_the_papers_examples():
    context, terms = purchases()
    basis = mine_basis(context, 31)
    pairs = np.flatnonzero(basis.closed.sizes[basis.target] == 2)
    found = {
        tuple(terms[term] for term in (*basis.generators[basis.generator[rule]], *right)): (
            basis.closed_support[basis.target[rule]],
            basis.generator_support[basis.generator[rule]],
        )
        for rule, right in zip(pairs, basis.consequents(pairs).to_lists(), strict=True)
    }
    assert found["e vitamin", "c vitamin"] == (31, 36)
    assert found["gift graduation", "anniversary gift"] == (41, 50)


def test_a_long_shared_portfolio_lists_no_subsets():
    basis = mine_basis(oracles.context_of([range(28)] * 30 + [[0], [28]]))
    rule = oracles.Rule(frozenset({0}), frozenset(range(1, 28)), 30, Fraction(30, 31), True)
    assert rule in listed(basis)
    assert len(basis.generators) == 29


def test_thousands_of_terms_that_always_go_together():
    basis = mine_basis(oracles.context_of([range(3000)] * 3 + [[3000]] * 3))
    assert (basis.min_support, len(basis), basis.is_exact.all()) == (2, 3000, True)


def test_support_counts_both_sides():
    context = oracles.context_of([[0, 1]] * 8 + [[0]] * 2 + [[2]])
    basis = mine_basis(context, 9, Fraction(1, 2))
    assert all(1 not in rule.consequent for rule in listed(basis))


@pytest.mark.parametrize("confidence", [Fraction(4, 5), 0.8])
def test_a_term_that_all_buy_gives_rules_from_the_empty_generator(confidence):
    context = oracles.context_of([[0, 1, 2]] * 3 + [[0, 1], [1, 2]])

    def for_everybody(basis):
        found = [rule for rule in listed(basis) if not rule.antecedent]
        return {tuple(sorted(rule.consequent)): rule.confidence for rule in found}

    expected = {(1,): 1, (0, 1): Fraction(4, 5), (1, 2): Fraction(4, 5)}
    assert for_everybody(mine_basis(context, 2, confidence)) == expected
    assert for_everybody(mine_basis(context, 2, Fraction(9, 10))) == {(1,): 1}


def test_generators_explode_while_closed_sets_are_few():
    # Each of 8 advertisers lacks its own 30 terms: 255 closed sets, and 30^k generators for each.
    context = Context.from_matrix(np.repeat(~np.eye(8, dtype=bool), 30, axis=1))
    basis = mine_basis(context)
    assert (basis.min_support, len(basis.generators)) == (6, 1 + 8 * 30 + 28 * 30**2)
    with pytest.raises(BudgetError, match=r"rules\.min_support=6,"):
        mine_basis(context, 1)


def test_the_limit_is_exact():
    context = oracles.random_context(0, 30, 7, 0.7)
    limit = needed_budget(context, 2, Fraction(4, 5))
    assert mine_basis(context, 2, limit=limit).min_support == 2
    with pytest.raises(BudgetError):
        mine_basis(context, 2, limit=limit - 1)


def test_a_low_support_on_overture_is_refused_with_one_that_fits():
    context, _ = purchases()
    with pytest.raises(BudgetError, match=r"rules\.limit") as refusal:
        mine_basis(context, 2)
    support = int(re.search(r"rules\.min_support=(\d+)", str(refusal.value))[1])
    assert len(mine_basis(context, support)) <= 250_000 < len(mine_basis(context, support - 1))


def test_neither_threads_nor_row_order_change_the_result():
    context = oracles.random_context(3, 300, 40, 0.2)
    order = np.random.default_rng(0).permutation(300)
    shuffled = Context.from_baskets(context.baskets.take(order), 40)
    one = mine_basis(context, budget=5000, work=Work(1))
    other = unpack(pack(mine_basis(shuffled, budget=5000, work=Work(3))))
    assert len(one) > 10
    assert listed(one) == listed(other)


@pytest.mark.parametrize(
    "arguments", [{"min_support": 0}, {"min_confidence": Fraction(3, 2)}, {"budget": 0}]
)
def test_bad_arguments(arguments):
    with pytest.raises(SettingsError):
        mine_basis(oracles.context_of([[0]]), **arguments)
