"""The largest cells in each row of a sparse product, found without forming the product."""

from typing import Literal

import numpy as np

from recommender.numeric.arrays import Floats, Ints, Ragged, Sparse, offsets_of
from recommender.numeric.kernel import kernel
from recommender.numeric.work import Work, ranges

_STEPS_PER_SHARD = 2_000_000

type _Rows = tuple[Ints, Ints, Floats]


def largest_products(
    left: Sparse,
    right: Sparse,
    count: int,
    floor: float | Floats,
    step: str,
    work: Work,
    *,
    among: Literal["all", "others", "earlier"] = "all",
    steps_per_unit: float = 0,
) -> tuple[Ragged, Floats]:
    """The columns and values of the `count` largest cells in each row of `left @ right`.

    Both are CSR with positive cells. None is below the floor, and of equals the first column comes
    first. `among` compares columns with the row's number. `steps_per_unit` rounds the values.
    """
    kind = np.result_type(left.dtype, right.dtype)
    rows, columns = _rows(left, kind), _rows(right, kind)
    steps = offsets_of(np.diff(right.indptr)[left.indices])[left.indptr]
    shards, (height, width) = (
        ranges(np.diff(steps), _STEPS_PER_SHARD),
        (left.shape[0], right.shape[1]),
    )
    tops, best = np.empty((height, count), kind), np.full((height, count), width, np.int32)
    tops.T[:] = floor
    barred = {"all": 0, "others": 1, "earlier": width}[among]

    def search(shard: int) -> None:
        scratch, span = (np.zeros(width, kind), np.empty(width + 1, np.uint32)), shards[shard]
        _search(
            rows, columns, span.start, span.stop, barred, float(steps_per_unit), scratch, tops, best
        )

    work.map(step, search, len(shards))
    is_found = best < width
    return Ragged.from_sizes(is_found.sum(axis=1), best[is_found]), tops[is_found]


def _rows(matrix: Sparse, kind: np.dtype) -> _Rows:
    """Unsigned indices spare Numba's test for negative ones."""
    cells = matrix.indices.astype(np.uint32), matrix.data.astype(kind, copy=False)
    return matrix.indptr.astype(np.uint64), *cells


@kernel
def _search(
    left: _Rows,
    right: _Rows,
    start: int,
    stop: int,
    barred: int,
    steps_per_unit: float,
    scratch: tuple[Floats, Ints],
    tops: Floats,
    best: Ints,
) -> None:
    """So many columns are `barred`, from the row's own number on."""
    (offsets, middles, weights), (right_offsets, columns, values) = left, right
    (sums, touched), last = scratch, best.shape[1] - 1
    for row in range(start, stop):
        count = 0
        for cell in range(offsets[row], offsets[row + 1]):
            middle, weight = middles[cell], weights[cell]
            for other in range(right_offsets[middle], right_offsets[middle + 1]):
                column = touched[np.uint64(count)] = columns[other]
                count += sums[column] == 0
                sums[column] += weight * values[other]
        least = tops[row, last]
        for place in range(count):
            column = touched[place]
            score, sums[column] = sums[column], 0
            if steps_per_unit:
                score = np.rint(score * steps_per_unit) / steps_per_unit
            if score < least or 0 <= column - row < barred:
                continue
            slot = last
            while slot >= 0 and (
                score > tops[row, slot] or (score == tops[row, slot] and column < best[row, slot])
            ):
                if slot < last:
                    tops[row, slot + 1], best[row, slot + 1] = tops[row, slot], best[row, slot]
                tops[row, slot], best[row, slot] = score, column
                slot -= 1
            least = tops[row, last]
