"""The depth-first search for the closed sets of a table, on bit columns.

It is Close-by-One (Kuznetsov, 1993), with candidates sorted and equal ones merged at each step.
"""

from typing import Any, NamedTuple

import numpy as np

from recommender.mining.concepts.closure_tables import Table
from recommender.numeric.arrays import Flags, Ints
from recommender.numeric.kernel import kernel, subroutine
from recommender.numeric.primitives import count_ones, lowest_one

_FEW_CANDIDATES = 8
_ROW_COST, _CELL_COST = 12, 1  # of counting by rows, in words of a bit column


def _integers(names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in names.split()], align=True)


# The band rises with `level`, up to `last_support` × `last_terms`, whenever the sets or cells in it
# pass their maximum. A set's cells are its terms plus `extent_cost` for each advertiser.
STATE = _integers(
    "level min_support min_terms last_support last_terms sets cells max_sets max_cells"
    " extent_cost effort_left listing listed written"
)
# A bit column stands for `terms` equal ones: those of its `origin` and of its `twin`, if any.
# `base` is the table's column that it was narrowed from.
_COLUMN = _integers("support terms origin twin base")
# A frame's columns are `order[start:end]`; those before `next` are excluded.
_FRAME = _integers("start next end free terms reach")


class Tally(NamedTuple):
    state: Any  # one STATE
    histogram: Ints  # the sets and cells of each level
    intent: Ints  # the terms of the current set
    out: Ints  # the listed sets' terms from the front, and sizes and supports from the back


@kernel
def record(state: Any, histogram: Ints, intent: Ints, out: Ints, support: int, size: int) -> None:
    """Count a closed set, list it while there is room, and raise the level if need be."""
    if state.listing:
        start, state.listed, state.written = state.written, state.listed + 1, state.written + size
        if state.written + 2 * state.listed <= len(out):
            out[-2 * state.listed], out[1 - 2 * state.listed] = support, size
            for place in range(size):
                out[np.uint64(start + place)] = intent[place]
    level = len(histogram) - 1
    level = min(level, support) if support < state.last_support else level
    level = min(level, size) if size < state.last_terms else level
    cells = size + support * state.extent_cost
    histogram[level, 0] += 1
    histogram[level, 1] += cells
    state.sets += 1
    state.cells += cells
    while state.sets > state.max_sets or state.cells > state.max_cells:
        state.sets -= histogram[state.level, 0]
        state.cells -= histogram[state.level, 1]
        state.level += 1
        state.min_support = min(max(state.min_support, state.level), state.last_support)
        state.min_terms = min(max(state.min_terms, state.level), state.last_terms)
        if state.level == len(histogram):
            state.effort_left = -1


@subroutine
def _to_bits(table: Table, spare: int) -> tuple[Ints, Ints, Ints]:
    """Bit columns, with a full one and `spare` unset ones; each word's shift; each bit's row.

    A bit counts for `1 << shift` rows: a row has as many bits as its weight's digits in base 4.
    """
    offsets, cells, weights, terms, _ = table
    heaviest = width = shift = 0
    while shift == 0 or heaviest >> shift:
        copies = 0
        for weight in weights:
            copies += (weight >> shift) & 3
            heaviest |= weight
        width += (copies + 63) >> 6
        shift += 2
    width = ((width + 6) & -8) + 1 if width > 4 else width  # one word, then whole vectors
    bits = np.empty((len(terms) + 1 + spare, width), np.int64)
    shifts, row_of_bit = np.zeros(width, np.int64), np.empty(64 * width, np.int64)
    for column in range(len(terms) + 1):
        for word in range(width):
            bits[column, word] = -(column == len(terms))
    place = shift = 0
    while heaviest >> shift:
        for row in range(len(weights)):
            for _ in range((weights[row] >> shift) & 3):
                word, bit = place >> 6, 1 << (place & 63)
                shifts[word], row_of_bit[place] = shift, row
                for cell in range(offsets[row], offsets[row + 1]):
                    bits[np.uint32(cells[np.uint64(cell)]), word] |= bit
                place += 1
        place = (place + 63) & -64
        shift += 2
    return bits, shifts, row_of_bit


@subroutine
def _unfold(columns: Any, terms: Ints, intent: Ints, size: int, column: Any) -> None:
    """Write the terms that a column stands for at `intent[size:]`.

    The columns still to unfold are a stack in the places that their terms will take.
    """
    top = size + columns[column].terms - 1
    end, intent[top] = top + 1, column
    while size < end:
        column = intent[top]
        if column < len(terms):
            top += 1
            for copy in range(terms[column] >> 32):
                intent[size] = terms[column] + copy
                size += 1
        else:
            intent[top] = columns[column].origin
            if columns[column].twin >= 0:
                top -= 1
                intent[top] = columns[column].twin


@subroutine
def _walk(table: Table, support: int, size: int, tally: Tally, stop: Flags) -> None:
    """Record a table's closed set and all that extend it.

    Invariant: a frame's candidates are distinct, ascend in support and lie within no excluded
    column, so each is the extent of a new closed set. A column's sketch is the union of its words:
    one column can lie within another only if its sketch does, and sketches compare many at a time.
    """
    state, histogram, intent, out = tally.state[0], tally.histogram, tally.intent, tally.out
    terms = table.terms
    count = len(terms)
    bits, shifts, row_of_bit = _to_bits(table, 3 * count + 1)
    width, offsets, cells = len(shifts), table.offsets, table.cells
    row_cost = _ROW_COST + _CELL_COST * offsets[-1] // max(len(table.weights), 1)
    counts = np.empty(count, np.int32)
    columns = np.empty(len(bits), _COLUMN)
    order, sketches = np.empty(len(bits), np.int64), np.empty(len(bits), np.int64)
    frames = np.empty(count + 2, _FRAME)
    reach = size
    # The table's own set is the full column, which sits between the excluded and the candidates.
    for column in range(count + 1):
        place = table.first if column == count else column + (column >= table.first)
        order[place], sketches[place] = column, 0
        for word in range(width):
            sketches[place] |= bits[column, word]
        columns[column].support, columns[column].base = support, column
        columns[column].terms = terms[column] >> 32 if column < count else 0
        reach += columns[column].terms * (column >= table.first)
    frame = frames[0]
    frame.start, frame.next, frame.end, frame.free = 0, table.first, count + 1, count + 1
    frame.terms, frame.reach = size, reach
    depth = 0
    while True:
        while True:
            frame = frames[depth]
            start, taken, end, free = frame.start, frame.next, frame.end, frame.free
            if taken == end or frame.reach < state.min_terms:
                if depth == 0:
                    return
                depth -= 1
                continue
            if free + end - start > len(order):
                break
            if state.effort_left < 0 or stop[0]:
                return
            extent = np.uint32(order[taken])
            support, min_support = columns[extent].support, state.min_support
            size = frame.terms + columns[extent].terms
            frame.next = taken + 1 if depth else end
            frame.reach -= columns[extent].terms
            if support < min_support:
                continue
            if state.listing and depth:
                _unfold(columns, terms, intent, frame.terms, extent)

            # A small extent in a tall table is counted from its rows, against all columns at once.
            by_rows = depth > 0 and support * row_cost + count < (end - start) * (width - 1)
            if by_rows:
                for column in range(count):
                    counts[column] = 0
                for word in range(width):
                    rest, weight = bits[extent, word], 1 << shifts[word]
                    while rest:
                        row = np.uint64(row_of_bit[np.uint64(64 * word + lowest_one(rest))])
                        rest &= rest - 1
                        for cell in range(offsets[row], offsets[row + np.uint64(1)]):
                            counts[np.uint32(cells[np.uint64(cell)])] += weight

            # Narrow the later candidates to this extent. The full ones close the set.
            top, reach = free, 0
            for place in range(taken + 1, end):
                other = np.uint32(order[np.uint64(place)])
                if by_rows:
                    shared = np.int64(counts[np.uint32(columns[other].base)])
                    if shared < min_support:
                        continue
                else:
                    shared = count_ones(bits[extent, 0] & bits[other, 0]) << shifts[0]
                    for word in range(1, width):
                        shared += count_ones(bits[extent, word] & bits[other, word]) << shifts[word]
                if shared == support:
                    if state.listing:
                        _unfold(columns, terms, intent, size, other)
                    size += columns[other].terms
                    continue
                new = columns[top]
                new.support, new.terms = shared, columns[other].terms
                new.origin, new.twin, new.base = other, -1, columns[other].base
                top += shared >= min_support
                reach += new.terms * (shared >= min_support)
            state.effort_left -= 30 + (end - taken) * (2 + width // 4)
            if size >= state.min_terms:
                record(state, histogram, intent, out, support, size)

            if top == free or size + reach < state.min_terms:
                continue

            # Weeding out the excluded columns that are rare here pays only for several candidates.
            kept = first = last = free + taken - start
            is_weeded, low, high = by_rows or top - free > _FEW_CANDIDATES, start, taken
            if is_weeded:
                for place in range(taken - 1, start - 1, -1):
                    other = np.uint32(order[np.uint64(place)])
                    if by_rows and counts[np.uint32(columns[other].base)] < min_support:
                        continue
                    sketch = bits[extent, 0] & bits[other, 0]
                    shared = count_ones(sketch) << shifts[0]
                    for word in range(1, width):
                        both = bits[extent, word] & bits[other, word]
                        shared += count_ones(both) << shifts[word]
                        sketch |= both
                    order[kept - 1], sketches[kept - 1] = other, sketch
                    kept -= shared >= min_support
                low, high = kept, first
                state.effort_left -= (taken - start) * (2 + width // 4)

            # Insert each by support, unless an excluded column holds it or it has a twin.
            for column in range(free, top):
                if size + reach < state.min_terms:
                    break
                new, sketch, suspects = columns[column], 0, 0
                origin = new.origin
                for word in range(width):
                    bits[column, word] = bits[extent, word] & bits[origin, word]
                    sketch |= bits[column, word]
                for place in range(low, high):
                    suspects += sketch & ~sketches[np.uint64(place)] == 0
                place = high
                while suspects and width > 1:
                    place -= 1
                    if sketch & ~sketches[place] == 0:
                        if _lies_within(bits, column, order[place]):
                            break
                        suspects -= 1
                state.effort_left -= 10 + (high - low) // 4 + last - first
                if suspects:
                    reach -= new.terms
                    continue
                place = last
                while place > first and columns[order[place - 1]].support > new.support:
                    place -= 1
                for rival in range(place - 1, first - 1, -1):
                    twin = columns[order[rival]]
                    if twin.support < new.support:
                        break
                    if sketch == sketches[rival] and _lies_within(bits, column, order[rival]):
                        new.twin, twin.twin, place = twin.twin, column, -1
                        twin.terms += new.terms
                        break
                if place >= 0:
                    for later in range(last, place, -1):
                        order[later], sketches[later] = order[later - 1], sketches[later - 1]
                    order[place], sketches[place] = column, sketch
                    last += 1
            if last == first or size + reach < state.min_terms:
                continue

            if not is_weeded and last - first > 1:  # a lone candidate needs no excluded column
                kept = free
                for place in range(taken - start):
                    order[np.uint64(free + place)] = order[np.uint64(start + place)]
                    sketches[np.uint64(free + place)] = sketches[np.uint64(start + place)]
            depth += 1
            frame = frames[depth]
            frame.start, frame.next, frame.end, frame.free = kept, first, last, max(top, last)
            frame.terms, frame.reach = size, size + reach
        old_bits, old_columns, old_order, old_sketches = bits, columns, order, sketches
        room = 2 * len(order)
        bits, columns = np.empty((room, width), np.int64), np.empty(room, _COLUMN)
        order, sketches = np.empty(room, np.int64), np.empty(room, np.int64)
        for column in range(free):
            columns[column] = old_columns[column]
            order[column], sketches[column] = old_order[column], old_sketches[column]
            for word in range(width):
                bits[column, word] = old_bits[column, word]


@subroutine
def _lies_within(bits: Ints, column: int, other: int) -> bool:
    word = 0
    while word < bits.shape[1] and not bits[column, word] & ~bits[other, word]:
        word += 1
    return bool(word == bits.shape[1])


@kernel
def walk_tables(batch: Any, size: int, tally: Tally, stop: Flags) -> None:
    """Walk each (table, support, terms added to `tally.intent[:size]`)."""
    for table, support, added in batch:
        for place in range(len(added)):
            tally.intent[size + place] = added[place]
        _walk(table, support, size + len(added), tally, stop)
