"""The branches of the search for closed sets, as tables of rows.

Terms are ordered by rising support. A branch takes one term, may add later ones (candidates) and
must not end up with an earlier one (excluded) in its closure, so each closed set is met once.
Tables are reduced as in LCM (Uno, Kiyomi and Arimura, 2004). `state` is a `closure_walk.STATE`.
Indices are unsigned in the hottest loops, which spares Numba's test for negative ones.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from recommender.numeric.arrays import Ints
from recommender.numeric.kernel import kernel, subroutine
from recommender.numeric.primitives import lowest_one, prefetch

_EFFORT_PER_BATCH = 500_000


class Table(NamedTuple):
    """Weighted rows of ascending columns. The columns from `first` on are candidates.

    A column stands for all the terms that have the same buyers. Those are numbered consecutively,
    and `terms` holds the first number in its low 32 bits and how many there are above them.
    """

    offsets: Ints
    cells: Ints
    weights: Ints
    terms: Ints
    first: int


@subroutine
def _project(table: Table, rows: Ints, branch: int, scratch: Ints, state: Any) -> Table:
    """The given rows, with only those columns that may be frequent in them.

    Very long rows that are too few to make a column frequent are searched instead of read.
    `scratch` is three rows as wide as the table, of which the first is zero between calls.
    """
    offsets, cells, weights = table.offsets, table.cells, table.weights
    counts, touched, marks = scratch[0], scratch[1], scratch[2]
    longest, unread = 64, state.min_support
    while 2 * unread > state.min_support:
        longest, unread = 2 * longest, 0
        for row in rows:
            unread += weights[row] * (offsets[row + 1] - offsets[row] > longest)
    seen = total = 0
    for place, row in enumerate(rows):
        prefetch(cells, offsets[rows[min(place + 8, len(rows) - 1)]])
        total += offsets[row + 1] - offsets[row]
        if offsets[row + 1] - offsets[row] <= longest:
            state.effort_left -= offsets[row + 1] - offsets[row]
            weight = weights[row]
            for cell in range(offsets[row], offsets[row + 1]):
                column = np.uint32(cells[np.uint64(cell)])
                touched[np.uint64(seen)] = column
                seen += counts[column] == 0
                counts[column] += weight
    words = (len(table.terms) + 31) >> 5
    for word in range(words):
        marks[word] = 0
    for place in range(seen):
        column = touched[place]
        marks[column >> 5] |= (counts[column] + unread >= state.min_support) << (column & 31)
        counts[column] = 0
    terms = np.empty(seen, np.int64)
    kept = first = 0
    for word in range(words):
        rest = marks[word] & 0xFFFFFFFF
        while rest:
            column = 32 * word + lowest_one(rest)
            rest &= rest - 1
            touched[kept], terms[kept] = column, table.terms[column]
            kept += 1
            counts[column] = kept
            first += column < branch

    new_offsets = np.empty(len(rows) + 1, np.int64)
    new_cells = np.empty(min(total, kept * len(rows)) + 1, np.int32)
    new_weights = np.empty(len(rows), np.int32)
    new_offsets[0] = filled = 0
    for place in range(len(rows)):
        start, end = offsets[rows[place]], offsets[rows[place] + 1]
        if end - start < 16 * kept:
            for cell in range(start, end):
                number = counts[np.uint32(cells[np.uint64(cell)])]
                new_cells[np.uint64(filled)] = number - 1
                filled += number > 0
        else:
            for number in range(kept):
                span = end - start
                while span > 1:
                    half = span >> 1
                    start += half * (cells[start + half] <= touched[number])
                    span -= half
                new_cells[filled] = number
                filled += cells[start] == touched[number]
        new_offsets[place + 1], new_weights[place] = filled, weights[rows[place]]
    for number in range(kept):
        counts[touched[number]] = 0
    state.effort_left -= 200 + words // 4 + 4 * filled
    return Table(new_offsets, new_cells, new_weights, terms[:kept], first)


@kernel
def close(table: Table, intent: Ints, size: int, state: Any) -> tuple[Table, int, int]:
    """Move full columns to `intent[:size]`, and drop rare columns and rows with too few terms.

    Returns the table, changed in place, with its support and the intent's new size. The support
    is 0 if nothing in the band is left, or if an excluded column is full.
    """
    offsets, cells, weights, terms, first = table
    rows, columns = len(weights), len(terms)
    counts = np.empty(columns, np.int64)
    while True:
        support = 0
        for column in range(columns):
            counts[column] = 0
        # Most rows weigh 1, and one long loop is faster than a short one for each row.
        for cell in range(offsets[rows]):
            counts[np.uint32(cells[cell])] += 1
        for row in range(rows):
            extra = weights[row] - 1
            support += 1 + extra
            if extra:
                for cell in range(offsets[row], offsets[row + 1]):
                    counts[np.uint32(cells[np.uint64(cell)])] += extra
        kept = excluded = reach = 0
        for column in range(columns):
            count, counts[column] = counts[column], -1
            if count == support:
                if column < first:
                    return table, 0, size
                for copy in range(terms[column] >> 32):
                    intent[size] = terms[column] + copy
                    size += 1
            elif count >= state.min_support:
                reach += (terms[column] >> 32) * (column >= first)
                counts[column], terms[kept] = kept, terms[column]
                kept += 1
                excluded += column < first
        columns, first, missing = kept, excluded, state.min_terms - size
        if support < state.min_support or reach < missing:
            return table, 0, size
        kept = filled = end = 0
        for row in range(rows):
            start, end = end, offsets[row + 1]
            for cell in range(start, end):
                number = counts[np.uint32(cells[np.uint64(cell)])]
                cells[np.uint64(filled)] = number
                filled += number >= 0
            place, wanted = filled - 1, max(missing, 1)
            while wanted > 0 and place >= offsets[kept] and cells[place] >= first:
                wanted -= terms[cells[place]] >> 32
                place -= 1
            if wanted <= 0:
                weights[kept] = weights[row]
                kept += 1
                offsets[kept] = filled
            filled = offsets[kept]
        state.effort_left -= 2 * end
        # A row with no candidate counts for this set alone; a row that cannot reach the band
        # counts for nothing, and without it more columns may be rare or full.
        if missing <= 0 or kept == rows:
            closed = Table(offsets[: kept + 1], cells, weights[:kept], terms[:columns], first)
            return closed, support, size
        rows = kept


@kernel
def merge(table: Table) -> Table:
    """Merge rows with the same candidates, in place, keeping the excluded columns they share."""
    offsets, cells, weights, terms, first = table
    rows, places = len(weights), 64
    while places < 2 * rows:
        places *= 2
    row_at = np.zeros(places, np.int32)  # open addressing; a row's number plus one
    splits = np.empty((rows, 2), np.int64)  # where excluded columns end, and candidates start
    for row in range(rows):
        split, end, code = offsets[row + 1], offsets[row + 1], 0
        while split > offsets[row] and cells[split - 1] >= first:
            split -= 1
            code = (code + cells[split] + 1) * 0x2545F4914F6CDD1D
        splits[row, 0] = splits[row, 1] = split
        place = (code >> 32) & (places - 1)
        while row_at[place]:
            other = row_at[place] - 1
            same = offsets[other + 1] - splits[other, 1] == end - split
            cell = split
            while same and cell < end:
                same = cells[cell] == cells[splits[other, 1] + cell - split]
                cell += 1
            if same:
                weights[other] += weights[row]
                weights[row] = 0
                mine, theirs, filled = offsets[row], offsets[other], offsets[other]
                while mine < split and theirs < splits[other, 0]:
                    my_column, their_column = cells[mine], cells[theirs]
                    cells[filled] = their_column
                    filled += my_column == their_column
                    mine += my_column <= their_column
                    theirs += their_column <= my_column
                splits[other, 0] = filled
                break
            place = (place + 1) & (places - 1)
        if weights[row]:
            row_at[place] = row + 1
    kept = filled = end = 0
    for row in range(rows):
        start, end = end, offsets[row + 1]
        if weights[row]:
            for cell in range(start, end):
                cells[np.uint64(filled)] = cells[np.uint64(cell)]
                filled += (cell < splits[row, 0]) | (cell >= splits[row, 1])
            weights[kept] = weights[row]
            kept += 1
            offsets[kept] = filled
    return Table(offsets[: kept + 1], cells, weights[:kept], terms, first)


@subroutine
def _suits_bits(table: Table, bit_cost: int) -> bool:
    """Whether a table's branches cost less as bit columns than as tables of their own."""
    rows, columns = len(table.weights), len(table.terms)
    candidates, length = columns - table.first, table.offsets[rows] / max(rows, 1)
    as_bits = bit_cost * candidates * columns * (2 + rows / 256)
    as_tables = 200_000 + 6000 * candidates + 8 * rows * length * length
    return bool(rows <= 256 or as_bits < as_tables)


@kernel
def transpose(offsets: Ints, cells: Ints, order: Ints, width: int) -> tuple[Ints, Ints]:
    """For each column, the places in `order` of the rows that hold it, ascending."""
    ends = np.zeros(width + 2, np.int64)
    for row in order:
        for cell in range(offsets[row], offsets[row + 1]):
            ends[np.uint32(cells[np.uint64(cell)] + 2)] += 1
    for column in range(width):
        ends[column + 2] += ends[column + 1]
    places = np.empty(ends[width + 1], np.int32)
    for place in range(len(order)):
        for cell in range(offsets[order[place]], offsets[order[place] + 1]):
            end = np.uint32(cells[np.uint64(cell)] + 1)
            places[np.uint64(ends[end])] = place
            ends[end] += 1
    return ends[: width + 1], places


@kernel
def project_branches(
    table: Table,
    rows_of: tuple[Ints, Ints],
    branches: Ints,
    intent: Ints,
    size: int,
    state: Any,
    bit_cost: int,
) -> tuple[int, Any, Table, int, int]:
    """Make tables of the first few branches of a table whose intent is `intent[:size]`.

    Returns how many branches were taken, and the (table, support, added terms) of those that suit
    bit columns. Then the table, support and intent size of the last, if it does not: else its
    support is 0.
    """
    scratch = np.zeros((3, len(table.terms) + 1), np.int32)
    batch = List()
    enough = state.effort_left - _EFFORT_PER_BATCH - 8 * len(table.terms)
    taken = 0
    while taken < len(branches) and state.effort_left > enough:
        branch = branches[taken]
        taken += 1
        rows = rows_of[1][rows_of[0][branch] : rows_of[0][branch + 1]]
        support = 0
        for row in rows:
            support += table.weights[row]
        if support < state.min_support:
            continue
        child = _project(table, rows, branch, scratch, state)
        child, support, child_size = close(child, intent, size, state)
        if support == 0:
            continue
        if len(child.weights) > 64:
            child = merge(child)
        if not _suits_bits(child, bit_cost):
            return taken, batch, child, support, child_size
        batch.append((child, support, intent[size:child_size].copy()))
    return taken, batch, table, 0, size
