"""What some sorted lists have in common, for many groups of lists at once.

For groups that seldom share a list and often have nothing in common, where giving up early is
faster than the bit columns that `Holders` builds for overlapping sets of terms.
"""

import numpy as np

from recommender.numeric.arrays import Ints, Ragged
from recommender.numeric.kernel import kernel
from recommender.numeric.primitives import bisect
from recommender.numeric.work import Work, indices, ranges

_STEPS_PER_SHARD = 10_000_000


def intersections(lists: Ragged, groups: Ragged) -> Ragged:
    """For each group of rows of `lists`, the values that all of them hold; none for no rows."""
    sizes = np.zeros(len(groups), np.int64)
    values = np.empty(_shortest(lists, groups).sum(), np.int32)
    _intersect(lists.offsets, lists.values, groups.offsets, groups.values, sizes, values)
    return Ragged.from_sizes(sizes, values[: sizes.sum()].copy())


def intersection_sizes(lists: Ragged, groups: Ragged, step: str, work: Work) -> Ints:
    """`intersections(lists, groups).sizes`, a shard at a time."""
    shards = ranges((_shortest(lists, groups) + 1) * groups.sizes, _STEPS_PER_SHARD)

    def measure(shard: int) -> Ints:
        return intersections(lists, groups.take(indices(shards[shard]))).sizes.astype(np.int32)

    return np.concatenate([np.zeros(0, np.int32), *work.map(step, measure, len(shards))])


def _shortest(lists: Ragged, groups: Ragged) -> Ints:
    shortest = np.zeros(len(groups), np.int64)
    filled = groups.sizes > 0
    shortest[filled] = np.minimum.reduceat(lists.sizes[groups.values], groups.offsets[:-1][filled])
    return shortest


@kernel
def _intersect(
    offsets: Ints, values: Ints, group_offsets: Ints, members: Ints, sizes: Ints, found: Ints
) -> None:
    """Look up each value of a group's shortest list in its other lists, until one lacks it.

    Lists are ascending. The work follows the shortest list, so a term that half of all
    advertisers buy costs a binary search and no scan.
    """
    count = 0
    for group in range(len(sizes)):
        first, end = group_offsets[group], group_offsets[group + 1]
        start, stop = 0, 0
        for cell in range(first, end):
            row = members[cell]
            if cell == first or offsets[row + 1] - offsets[row] < stop - start:
                start, stop = offsets[row], offsets[row + 1]
        for position in range(start, stop):
            value = values[position]
            cell = first
            while cell < end:
                last = offsets[members[cell] + 1]
                place = bisect(values, offsets[members[cell]], last, value)
                if place == last or values[place] != value:
                    break
                cell += 1
            if cell == end:
                found[count] = value
                count += 1
                sizes[group] += 1
