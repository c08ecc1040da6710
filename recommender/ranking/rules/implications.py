"""Rules that need their whole antecedent, laid out for ranking."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recommender.mining.context import Context
from recommender.mining.rules import Basis
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Ints, Ragged
from recommender.numeric.kernel import kernel
from recommender.numeric.work import Work, indices, ranges
from recommender.ranking.rules.qualification import NO_BAR, Bar
from recommender.ranking.top import LAST_TERM, TERM_BITS, heapify, pop

# Antecedents share this many rules, each keeping its strongest.
RULE_BUDGET = 4_000_000
_LEAST_RULES = 32
_CELLS_PER_SHARD = 5_000_000
# Co-purchases are counted for the terms whose buyers have the fewest terms, up to this much work.
_READS, _READS_PER_PURCHASE, _READS_PER_BUYER = 20_000_000, 150, 4_096
HINTS, LEAST_HINT = 16, 0.05


@dataclass(frozen=True)
class Implications:
    """Row `r` gives the rules `antecedents[r] -> t` for each `t` of `consequents[r]`."""

    antecedents: Ragged
    antecedent_support: Ints
    consequents: Ragged
    support: Ints  # for each of `consequents.values`

    @classmethod
    def concatenate(cls, parts: Sequence[Implications]) -> Implications:
        none = np.zeros(0, np.int32)
        return cls(
            Ragged.concatenate([part.antecedents for part in parts]),
            np.concatenate([none, *(part.antecedent_support for part in parts)], dtype=np.int32),
            Ragged.concatenate([part.consequents for part in parts]),
            np.concatenate([none, *(part.support for part in parts)], dtype=np.int32),
        )

    @classmethod
    def of_pairs(cls, buyers: Ints, antecedents: Ints, terms: Ints, support: Ints) -> Implications:
        """One-term rules, with a row for each distinct antecedent."""
        codes, cells = np.unique(antecedents.astype(np.int64) << 32 | terms, return_index=True)
        firsts, sizes = np.unique(codes >> 32, return_counts=True)
        consequents = Ragged.from_sizes(sizes, terms[cells])
        reached, support = buyers[firsts].astype(np.int32), support[cells].astype(np.int32)
        return cls(Ragged.singles(firsts), reached, consequents, support)

    def __len__(self) -> int:
        return len(self.antecedents)

    def triggers(self, context: Context) -> Ragged:
        """For each term, the rows whose rarest term it is. A last row has the empty ones."""
        terms = self.antecedents.values
        rarest = np.full(len(self), 1 << 62 | context.term_count)
        np.minimum.at(rarest, self.antecedents.rows, context.buyers.sizes[terms] << 32 | terms)
        return from_pairs(rarest & 0x7FFFFFFF, np.arange(len(self)), context.term_count + 1)


def from_basis(basis: Basis, term_count: int, bar: Bar, work: Work) -> Implications:
    """For each generator its best terms, each with the support of its best rule.

    That rule leads to the closure of the generator and the term, so it has their joint support.
    Under a bar, a rule that applies to everybody is left out: it says nothing of the advertiser.
    """
    generator, target, limit = basis.generator, basis.target, term_count
    if bar != NO_BAR:
        sizes = basis.generators.sizes[generator]
        kept = bar.admits(basis.closed_support[target], basis.generator_support[generator], sizes)
        kept &= sizes > 0
        generator, target = generator[kept], target[kept]
        limit = min(max(RULE_BUDGET // max(len(basis.generators), 1), _LEAST_RULES), limit)
    rule_at = np.searchsorted(generator, np.arange(len(basis.generators) + 1))
    cells = np.bincount(generator, basis.closed.sizes[target], len(basis.generators))
    # Of two equally good reasons the earlier is given, so short ones come first.
    order = np.argsort(basis.generators.sizes, kind="stable")
    order = order[cells[order] > 0]
    bounds = np.minimum(cells[order].astype(np.int64), limit)
    shards = ranges(cells[order].astype(np.int64), _CELLS_PER_SHARD)
    rules = (rule_at, target.astype(np.int32), basis.closed_support.astype(np.int64))

    def unfold(index: int) -> Implications:
        part = indices(shards[index])
        antecedents, support = basis.generators.take(order[part]), basis.generator_support
        limits = np.stack([np.ones_like(part), np.ones_like(part), bounds[part], bounds[part]], 1)
        found = _strongest(antecedents, order[part], rules, basis.closed, limits, term_count)
        return Implications(antecedents, support[order[part]], *found)

    return Implications.concatenate(work.map("Reading the basis", unfold, len(shards)))


def co_purchases(context: Context, bar: Bar, work: Work) -> Implications:
    """Each term's strongest one-term rules: those that qualify, and a few more as hints."""
    baskets, buyers, sizes = context.baskets, context.buyers, context.buyers.sizes
    costs = np.bincount(buyers.rows, baskets.sizes[buyers.values], len(sizes)).astype(np.int64)
    each = costs / np.maximum(sizes, 1)
    order = np.argsort(each, kind="stable")
    is_paid = np.cumsum(costs[order]) <= _READS + _READS_PER_PURCHASE * len(buyers.values)
    terms = np.sort(order[is_paid & (each[order] <= _READS_PER_BUYER) & (sizes[order] > 1)])
    counts = sizes[terms]
    qualified = np.maximum(-(-bar.percent * counts // 100), bar.support)
    most = np.maximum(counts * RULE_BUDGET // max(len(buyers.values), 1), _LEAST_RULES)
    most = np.where(counts >= bar.support, most, HINTS)
    hinted = np.maximum(np.ceil(LEAST_HINT * counts), 2).astype(np.int64)
    limits = np.stack([hinted, qualified, np.full(len(terms), HINTS), most], 1)
    limits[:, 3] = np.minimum(limits[:, 3], np.minimum(costs[terms], len(sizes)))
    shards = ranges(costs[terms], _CELLS_PER_SHARD)
    every_buyer = (buyers.offsets, buyers.values, np.zeros(0, np.int64))

    def count(index: int) -> Implications:
        part = indices(shards[index])
        antecedents = Ragged.singles(terms[part])
        found = _strongest(antecedents, terms[part], every_buyer, baskets, limits[part], len(sizes))
        return Implications(antecedents, counts[part], *found)

    return Implications.concatenate(work.map("Counting pairs", count, len(shards)))


def _strongest(
    antecedents: Ragged,
    rows: Ints,
    sets_of_row: tuple[Ints, Ints, Ints],
    sets: Ragged,
    limits: Ints,
    term_count: int,
) -> tuple[Ragged, Ints]:
    sizes, codes = np.zeros(len(rows), np.int64), np.empty(limits[:, 3].sum(), np.int64)
    _count_terms(
        rows,
        (antecedents.offsets, antecedents.values),
        sets_of_row,
        (sets.offsets, sets.values),
        limits,
        (np.zeros(term_count, np.int64), np.empty(term_count + 1, np.int64)),
        sizes,
        codes,
    )
    codes = codes[: sizes.sum()]
    terms = Ragged.from_sizes(sizes, LAST_TERM - (codes & LAST_TERM))
    return terms, (codes >> TERM_BITS).astype(np.int32)


@kernel
def _count_terms(
    rows: Ints,
    antecedents: tuple[Ints, Ints],
    sets_of_row: tuple[Ints, Ints, Ints],
    sets: tuple[Ints, Ints],
    limits: Ints,
    scratch: tuple[Ints, Ints],
    sizes: Ints,
    codes: Ints,
) -> None:
    """Write each row's terms by falling support, without its antecedent.

    A term's support is the largest of the row's sets that hold it, or their number if the sets
    have no supports. A row of `limits` has the least support of any term and of a strong one, and
    the most terms that are written unless they are strong, and in all.
    """
    (antecedent_at, antecedent_terms), (set_at, set_terms) = antecedents, sets
    (row_at, row_sets, set_supports), (supports, heap) = sets_of_row, scratch
    used = 0
    for index, row in enumerate(rows):
        count = 0
        for member in row_sets[row_at[row] : row_at[row + 1]]:
            for term in set_terms[set_at[member] : set_at[member + 1]]:
                heap[count], before = term, supports[term]
                count += before == 0
                supports[term] = (
                    max(before, set_supports[member]) if len(set_supports) else before + 1
                )
        for term in antecedent_terms[antecedent_at[index] : antecedent_at[index + 1]]:
            supports[term] = 0
        size = 0
        for term in heap[:count]:
            if supports[term] >= limits[index, 0]:
                heap[size] = supports[term] << TERM_BITS | LAST_TERM - term
                size += 1
            supports[term] = 0
        heapify(heap, size)
        while sizes[index] < min(size, limits[index, 3]):
            code = pop(heap, size - sizes[index])
            if sizes[index] >= limits[index, 2] and code >> TERM_BITS < limits[index, 1]:
                break
            codes[used] = code
            sizes[index] += 1
            used += 1
