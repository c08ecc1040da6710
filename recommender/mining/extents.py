"""Which rows of a context hold every term of a set, for many sets at once."""

import numpy as np

from recommender.mining.context import Context
from recommender.numeric.arrays import Ints, Ragged, offsets_of
from recommender.numeric.kernel import kernel
from recommender.numeric.primitives import bisect, count_ones, lowest_one
from recommender.numeric.work import Work, indices, ranges

_STEPS_PER_SHARD = 10_000_000


class Extents:
    """The derivation operator of a context. `between` limits each set to a range of rows."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._by_support = np.argsort(context.buyers.sizes, kind="stable")
        self._everyone = np.arange(context.advertiser_count, dtype=np.int32)
        self._rank = np.argsort(self._by_support).astype(np.int32)

    def count(self, sets: Ragged, between: tuple[Ints, Ints] | None = None) -> Ints:
        return self._find(sets, np.zeros(len(sets), np.int64), between)[0]

    def count_in_shards(self, sets: Ragged, step: str, work: Work) -> Ints:
        shards = ranges((self._most(sets) + 1) * sets.sizes, _STEPS_PER_SHARD)
        counts = work.map(step, lambda i: self.count(sets.take(indices(shards[i]))), len(shards))
        return np.concatenate([np.zeros(0, np.int64), *counts])

    def rows(
        self, sets: Ragged, most: Ints | None = None, between: tuple[Ints, Ints] | None = None
    ) -> Ragged:
        """The extent of each set, ascending. `most` bounds its size."""
        most = self._most(sets) if most is None else most
        counts, rows = self._find(sets, most, between)
        return rows if np.array_equal(counts, most) else rows.where(rows.places < counts[rows.rows])

    def first(self, sets: Ragged, between: tuple[Ints, Ints] | None = None) -> Ints:
        """The first row of each set's extent, or -1."""
        counts, rows = self._find(sets, np.ones(len(sets), np.int64), between)
        return np.where(counts > 0, rows.values, -1)

    def _anchors(self, sets: Ragged) -> Ints:
        """The rarest term of each set, or -1."""
        anchors = np.full(len(sets), -1)
        filled = np.flatnonzero(sets.sizes)
        rarest = np.minimum.reduceat(self._rank[sets.values], sets.offsets[filled])
        anchors[filled] = self._by_support[rarest]
        return anchors

    def _most(self, sets: Ragged) -> Ints:
        return np.append(self._context.buyers.sizes, len(self._everyone))[self._anchors(sets)]

    def _find(
        self, sets: Ragged, room: Ints, between: tuple[Ints, Ints] | None
    ) -> tuple[Ints, Ragged]:
        baskets, buyers = self._context.baskets, self._context.buyers
        low, high = between or (np.zeros_like(room), np.full(len(room), len(baskets)))
        anchors, offsets = self._anchors(sets), offsets_of(room)
        found = Ragged(offsets, np.empty(offsets[-1], np.int32))
        counts = np.zeros(len(sets), np.int64)
        _intersect(
            (baskets.offsets, baskets.values),
            (buyers.offsets, buyers.values),
            (sets.offsets, sets.values),
            (low.astype(np.int64), high.astype(np.int64)),
            anchors,
            np.argsort(anchors, kind="stable"),
            self._everyone,
            np.full(len(buyers), -1, np.int32),
            (found.offsets, found.values),
            counts,
        )
        return counts, found


@kernel
def _intersect(
    baskets: tuple[Ints, Ints],
    buyers: tuple[Ints, Ints],
    sets: tuple[Ints, Ints],
    between: tuple[Ints, Ints],
    anchors: Ints,
    order: Ints,
    everyone: Ints,
    column_of: Ints,
    found: tuple[Ints, Ints],
    counts: Ints,
) -> None:
    """Count the rows of each set's extent, and list as many as `found` has room for.

    Sets with the same rarest term (their anchor) share bit columns over that term's buyers. No
    column has fewer buyers than the anchor, so the bits never outnumber the purchases.
    """
    basket_offsets, basket_terms = baskets
    set_offsets, set_terms = sets
    low, high = between
    found_offsets, found_rows = found
    needed = np.empty(len(column_of), np.int64)
    group_end = 0
    while group_end < len(order):
        group_start, anchor = group_end, anchors[order[group_end]]
        columns, lowest, highest = 0, len(everyone), 0
        while group_end < len(order) and anchors[order[group_end]] == anchor:
            index = order[group_end]
            group_end += 1
            lowest, highest = min(lowest, low[index]), max(highest, high[index])
            for cell in range(set_offsets[index], set_offsets[index + 1]):
                if column_of[set_terms[cell]] < 0:
                    column_of[set_terms[cell]] = columns
                    needed[columns] = set_terms[cell]
                    columns += 1

        rows, start, end = everyone, 0, len(everyone)
        if anchor >= 0:
            rows, start, end = buyers[1], buyers[0][anchor], buyers[0][anchor + 1]
        start = bisect(rows, start, end, lowest)
        end = bisect(rows, start, end, highest)
        width = (end - start + 63) >> 6
        bits = np.zeros((columns + 1, width), np.int64)  # the last takes the terms not needed
        for place in range(end - start):
            row = rows[start + place]
            first, last = basket_offsets[row], basket_offsets[row + 1]
            word, bit = place >> 6, 1 << (place & 63)
            if last - first < 16 * columns:
                for cell in range(first, last):
                    bits[column_of[basket_terms[cell]], word] |= bit
                continue
            for column in range(columns):
                cell = bisect(basket_terms, first, last, needed[column])
                if cell < last and basket_terms[cell] == needed[column]:
                    bits[column, word] |= bit

        common = bits[columns]
        for member in range(group_start, group_end):
            index = order[member]
            first, last = 0, end - start
            if low[index] > lowest or high[index] < highest:
                first = bisect(rows, start, end, low[index]) - start
                last = bisect(rows, start, end, high[index]) - start
            if first >= last:
                continue
            skipped, words = first >> 6, ((last + 63) >> 6) - (first >> 6)
            for word in range(words):
                common[word] = -1
            common[0] = -1 << (first & 63)
            common[words - 1] &= ~(-2 << ((last - 1) & 63))
            for cell in range(set_offsets[index], set_offsets[index + 1]):
                column = column_of[set_terms[cell]]
                for word in range(words):
                    common[word] &= bits[column, np.uint64(skipped + word)]
            count, written = 0, found_offsets[index]
            for word in range(words):
                rest = common[word]
                count += count_ones(rest)
                while rest and written < found_offsets[index + 1]:
                    found_rows[written] = rows[start + 64 * (skipped + word) + lowest_one(rest)]
                    written += 1
                    rest &= rest - 1
            counts[index] = count
        for column in range(columns):
            column_of[needed[column]] = -1
