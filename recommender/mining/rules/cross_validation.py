"""How well rules hold for advertisers they were not mined from (Ignatov and Kuznetsov, Table 5)."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import numpy as np

from recommender.errors import NoDataError, SettingsError
from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.mining.rules import DEFAULT_LIMIT, mine_basis
from recommender.numeric.arrays import Flags, Floats
from recommender.numeric.work import Work


@dataclass(frozen=True)
class Fold:
    """Exact and reduced rules of the other folds, measured on this one. A mean of none is None."""

    min_support: int
    rules: int
    seen_rules: int  # somebody in the fold bought the antecedent
    seen_confidence: float | None  # their mean confidence in the fold
    confident_rules: int  # those of them with a confidence of at least 0.5 in the fold
    confident_confidence: float | None


def cross_validate(
    context: Context,
    min_support: Fraction | int,
    min_confidence: Fraction,
    *,
    folds: int = 10,
    seed: int = 0,
    limit: int = DEFAULT_LIMIT,
    work: Work | None = None,
) -> list[Fold]:
    """A `Fraction` as `min_support` is a share of the training advertisers, an `int` a count."""
    work = work or Work()
    if folds < 2:
        raise SettingsError("Cross-validation needs at least 2 folds.")
    if context.advertiser_count < folds:
        raise NoDataError(
            f"{folds} folds need at least {folds} advertisers; "
            f"there are {context.advertiser_count}."
        )
    fold_of = np.random.default_rng(seed).permutation(context.advertiser_count) % folds

    def validate(fold: int) -> Fold:
        training, test = _part(context, fold_of != fold), _part(context, fold_of == fold)
        is_share = isinstance(min_support, Fraction)
        support = ceil(min_support * (training.advertiser_count if is_share else 1))
        basis = mine_basis(training, support, min_confidence, limit=limit, work=work)
        derivation = Extents(test)
        buyers = derivation.count(basis.generators)[basis.generator[basis.is_reduced]]
        hits = derivation.count(basis.closed)[basis.target[basis.is_reduced]]
        seen = hits[buyers > 0] / buyers[buyers > 0]
        confident = seen[seen >= 0.5]
        return Fold(support, len(buyers), len(seen), _mean(seen), len(confident), _mean(confident))

    return work.map("Validating rules", validate, folds)


def _part(context: Context, advertisers: Flags) -> Context:
    baskets = context.baskets.take(np.flatnonzero(advertisers))
    return Context.from_baskets(baskets, context.term_count)


def _mean(confidences: Floats) -> float | None:
    return float(confidences.mean()) if len(confidences) else None
