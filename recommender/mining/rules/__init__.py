"""Exact rules and the informative basis of association rules (Bastide et al., 2000)."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

import numpy as np

from recommender.errors import BudgetError, SettingsError
from recommender.mining.concepts.closures import (
    UNBOUNDED,
    Allowance,
    Band,
    fit_band,
    list_closed,
    try_band,
)
from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.mining.rules.generators import find_generators
from recommender.mining.rules.iceberg import Iceberg, Threshold, ThresholdError
from recommender.mining.sets import distinct
from recommender.numeric.arrays import Flags, Floats, Ints, Ragged
from recommender.numeric.kernel import kernel
from recommender.numeric.work import Work

CELLS_PER_RULE = 40  # terms on both sides, on average, that a budget or a limit allows
DEFAULT_BUDGET = 250_000
DEFAULT_LIMIT = 2_000_000
_LOWEST_AUTO_SUPPORT = 2
_RULES_PER_SET = 8  # a first guess, which changes only the time taken
_SETS_PER_SHARD = 4096
_CELLS_PER_SHARD = 1_000_000


@dataclass(frozen=True)
class Basis:
    """Rule `r` is `generators[generator[r]] -> closed[target[r]]` less that generator.

    Rules are sorted by generator, and terms within a set ascend. A generator may be empty: its
    rules hold for everybody.
    """

    min_support: int
    generators: Ragged
    generator_support: Ints
    closed: Ragged
    closed_support: Ints
    generator: Ints
    target: Ints
    is_reduced: Flags  # exact, or in the transitive reduction

    def __len__(self) -> int:
        return len(self.generator)

    @property
    def support(self) -> Ints:
        return self.closed_support[self.target]

    @property
    def confidence(self) -> Floats:
        return self.support / self.generator_support[self.generator]

    @property
    def is_exact(self) -> Flags:
        return np.equal(self.support, self.generator_support[self.generator])

    def consequents(self, rules: Ints) -> Ragged:
        closed = self.closed.take(self.target[rules])
        antecedents = self.generators.take(self.generator[rules])
        sizes = closed.sizes - antecedents.sizes
        rests = Ragged.from_sizes(sizes, np.empty(sizes.sum(), np.int32))
        _subtract(
            closed.offsets, closed.values, antecedents.offsets, antecedents.values, rests.values
        )
        return rests

    def lift(self, context: Context, rules: Ints) -> Floats:
        """Confidence over the share of advertisers who buy the whole consequent."""
        return self.measured(context, rules)[2]

    def measured(self, context: Context, rules: Ints) -> tuple[Ragged, Ints, Floats]:
        """The rules' distinct consequents, which of them each rule has, and each rule's lift."""
        consequents, index = distinct(self.consequents(rules))
        expected = Extents(context).count(consequents) / context.advertiser_count
        support = self.closed_support[self.target[rules]]
        confidence = support / self.generator_support[self.generator[rules]]
        return consequents, index, confidence / expected[index]


def mine_basis(
    context: Context,
    min_support: int | None = None,
    min_confidence: Fraction = Fraction(4, 5),
    *,
    budget: int = DEFAULT_BUDGET,
    limit: int = DEFAULT_LIMIT,
    work: Work | None = None,
) -> Basis:
    """Every rule from a minimal generator to a closed set that holds it, within the thresholds.

    With no `min_support`, the lowest from 2 on at which rules, generators and closed sets each
    number at most `budget`. A support that is given may yield up to `limit` of each.
    """
    work = work or Work()
    if min_support is not None and min_support < 1:
        raise SettingsError("rules.min_support must be at least 1.")
    if not 0 <= min_confidence <= 1:
        raise SettingsError("rules.min_confidence must be between 0 and 1.")
    if min(budget, limit) < 1:
        raise SettingsError("The budget and the limit of rules must be at least 1.")
    # Through text, so that a float 0.8 is 4/5 and not the binary number just above it.
    confidence = Fraction(str(min_confidence))
    if min_support is None:
        return _fit_basis(context, _LOWEST_AUTO_SUPPORT, confidence, budget, work)
    try:
        return _mine(context, min_support, confidence, limit, work, may_rise=False)
    except ThresholdError:
        fitting = _fit_basis(context, min_support + 1, confidence, min(budget, limit), work)
        raise BudgetError(
            f"Support {min_support} gives more than {limit:,} rules, generators or closed sets, "
            f"or more than {CELLS_PER_RULE * limit:,} terms in them. "
            f"Try rules.min_support={fitting.min_support}, or raise rules.limit."
        ) from None


def _fit_basis(context: Context, lowest: int, confidence: Fraction, most: int, work: Work) -> Basis:
    """Rules often outnumber closed sets many times, so a fraction of the sets is tried first.

    If their rules already overflow, the support rises to where all the sets would have taken it.
    """
    first, last, step = Band(lowest, 0), Band(UNBOUNDED, 0), "Choosing the rules' support"
    sets = most // _RULES_PER_SET
    while 0 < sets < most:
        allowance = Allowance(sets, CELLS_PER_RULE * most)
        band, fits = try_band(context, first, last, allowance, work, step)
        if not fits:
            break
        basis = _mine(context, band.support, confidence, most, work, may_rise=True)
        if basis.min_support > band.support or band == first:
            return basis
        sets = 2 * sets * most // max(len(basis), 1)
    band = fit_band(context, first, last, Allowance(most, CELLS_PER_RULE * most), work, step)
    return _mine(context, band.support, confidence, most, work, may_rise=True)


def _mine(
    context: Context, min_support: int, confidence: Fraction, most: int, work: Work, may_rise: bool
) -> Basis:
    allowance = Allowance(most, CELLS_PER_RULE * most)
    parts = list_closed(context, Band(min_support, 0), allowance, work, "Finding closed sets")
    if parts is None:
        raise ThresholdError
    threshold = Threshold(min_support, context.advertiser_count, allowance, may_rise)
    iceberg = Iceberg.from_parts(parts, context.term_count)
    # Each closed set has a generator, so each pair of closed sets gives at least one rule.
    above = _confident_supersets(iceberg, confidence, threshold, work)
    threshold.start_again()
    generators, closure = find_generators(iceberg.cut(threshold.support), threshold, work)

    threshold.start_again()
    support, sizes = iceberg.support, iceberg.terms.sizes
    has_exact_rule = generators.sizes < sizes[closure]
    exact = closure[has_exact_rule]
    threshold.count(support[exact], cells=sizes[exact])
    copies = np.bincount(closure, minlength=len(above))[above.rows]
    threshold.count(support[above.values], copies, copies * sizes[above.values])

    closed = np.arange(int(iceberg.count_from(threshold.support)))
    kept = np.flatnonzero(closure < len(closed))
    generators, closure = generators.take(kept), closure[kept]
    above = above.where(above.values < len(closed))
    generator, target, is_reduced = _rules(closure, has_exact_rule[kept], above)
    return Basis(
        threshold.support,
        generators,
        support[closure],
        iceberg.terms.take(closed),
        support[closed],
        generator,
        target,
        is_reduced,
    )


def _confident_supersets(
    iceberg: Iceberg, confidence: Fraction, threshold: Threshold, work: Work
) -> Ragged:
    """For each closed set, the larger ones that keep this share of its support, ascending."""
    supports, inverse = np.unique(iceberg.support, return_inverse=True)
    least = np.array([ceil(confidence * count) for count in supports.tolist()], np.int64)[inverse]
    sizes, step = iceberg.terms.sizes, "Finding rules"

    def count(closed: Ints) -> tuple[Ints, Ints]:
        return closed, iceberg.count_above(closed, np.maximum(least[closed], threshold.support))

    def find(closed: Ints) -> tuple[Ints, Ragged]:
        return closed, iceberg.above(
            closed, np.maximum(least[closed], threshold.support), room[closed]
        )

    found, room = np.zeros((2, len(iceberg)), np.int64)
    parts = [np.zeros(0, np.int32)]
    support, every, ones = iceberg.support, np.arange(len(found)), np.ones_like(found)
    # Counting first bounds what each shard lists.
    for closed, counts in threshold.waves(step, count, every, support, ones, _SETS_PER_SHARD, work):
        room[closed] = counts
        lists = threshold.waves(step, find, closed, support[closed], counts, _CELLS_PER_SHARD, work)
        for some, above in lists:
            threshold.count(support[above.values], cells=sizes[above.values])
            above = above.where(support[above.values] >= threshold.support)
            found[some] = above.sizes
            parts.append(above.values)
    return Ragged.from_sizes(found, np.concatenate(parts))


def _rules(closure: Ints, has_exact_rule: Flags, above: Ragged) -> tuple[Ints, Ints, Flags]:
    """The generator, target and reduction flag of each rule. A generator's exact rule is first."""
    covers = np.empty(len(above.values), np.bool_)
    _mark_covers(above.offsets, above.values, np.full(len(above), -1), covers)
    pairs = Ragged(above.offsets, np.arange(len(covers))).take(closure)
    exact = np.flatnonzero(has_exact_rule)
    places = pairs.offsets[exact]
    return (
        np.insert(pairs.rows, places, exact),
        np.insert(above.values[pairs.values], places, closure[exact]),
        np.insert(covers[pairs.values], places, True),
    )


@kernel
def _mark_covers(offsets: Ints, above: Ints, reached_from: Ints, covers: Flags) -> None:
    """Flag the supersets with no closed set in between.

    Supersets come by falling support, so those in between come first, and one of them is a cover.
    The step from that cover is at least as confident as the whole way, so it is in `above`.
    """
    for closed in range(len(offsets) - 1):
        for pair in range(offsets[closed], offsets[closed + 1]):
            superset = above[pair]
            covers[pair] = reached_from[superset] != closed
            if covers[pair]:
                for further in range(offsets[superset], offsets[superset + 1]):
                    reached_from[above[further]] = closed


@kernel
def _subtract(offsets: Ints, terms: Ints, part_offsets: Ints, parts: Ints, rests: Ints) -> None:
    """Each ascending row of `terms` without the same row of `parts`, which it holds."""
    taken = 0
    for row in range(len(offsets) - 1):
        for cell in range(offsets[row], offsets[row + 1]):
            if taken < part_offsets[row + 1] and parts[taken] == terms[cell]:
                taken += 1
            else:
                rests[cell - taken] = terms[cell]
