from dataclasses import astuple
from fractions import Fraction
from statistics import mean

import pytest

from recommender.errors import NoDataError, SettingsError
from recommender.mining.rules.cross_validation import cross_validate
from recommender.numeric.work import Work
from tests.mining import oracles
from tests.shared import purchases


def test_leaving_one_out_equals_brute_force():
    context = oracles.random_context(5, 12, 6, 0.6)
    baskets = oracles.baskets_of(context)
    expected = []
    for row, basket in enumerate(baskets):
        training = oracles.context_of(baskets[:row] + baskets[row + 1 :], 6)
        rules = [rule for rule in oracles.rules(training, 2, Fraction(3, 5)) if rule.is_reduced]
        hits = [rule.consequent <= basket for rule in rules if rule.antecedent <= basket]
        means = sum(hits) / len(hits) if hits else None, 1.0 if any(hits) else None
        expected.append((2, len(rules), len(hits), means[0], sum(hits), means[1]))
    folds = cross_validate(context, 2, Fraction(3, 5), folds=12)
    assert sorted(map(astuple, folds)) == sorted(expected)


def test_a_share_is_of_the_training_advertisers_and_exact():
    context = oracles.random_context(0, 50, 4, 0.5)
    folds = cross_validate(context, Fraction(28, 100), Fraction(1, 2), folds=2)
    assert [fold.min_support for fold in folds] == [7, 7]


def test_folds_follow_the_seed_and_not_the_threads():
    context = oracles.random_context(0, 60, 8, 0.5)
    one, same, other = (
        cross_validate(context, 3, Fraction(1, 2), seed=seed, work=Work(threads))
        for seed, threads in ((0, 1), (0, 3), (1, 1))
    )
    assert one == same != other


def test_overture_rules_hold_as_in_the_paper():
    context, _ = purchases()
    folds = [
        fold
        for seed in range(3)
        for fold in cross_validate(context, Fraction(15, 1000), Fraction(9, 10), seed=seed)
    ]
    assert {fold.min_support for fold in folds} == {27}
    assert mean(fold.seen_confidence for fold in folds) == pytest.approx(0.87, abs=0.04)
    assert mean(fold.confident_confidence for fold in folds) == pytest.approx(0.92, abs=0.04)
    assert mean(fold.rules for fold in folds) == pytest.approx(115_885, rel=0.15)


def test_too_few_folds_or_advertisers():
    context = oracles.context_of([[0]] * 4)
    with pytest.raises(SettingsError):
        cross_validate(context, 1, Fraction(1), folds=1)
    with pytest.raises(NoDataError, match="there are 4"):
        cross_validate(context, 1, Fraction(1))
