"""The hot loops of the search for closed sets.

Terms are ordered by rising support. A branch takes one term, may add later ones (candidates) and
must not end up with an earlier one (excluded) in its closure, so each closed set is met once.
Large branches are tables of rows, reduced as in LCM (Uno, Kiyomi and Arimura, 2004); once that is
cheaper, they become bit columns and are walked depth first, as in Close-by-One (Kuznetsov, 1993).
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from recommender.mining.bits import count_ones, lowest_one
from recommender.numeric.arrays import Flags, Ints
from recommender.numeric.kernel import kernel


def _integers(names: str) -> np.dtype[Any]:
    return np.dtype([(name, np.int64) for name in names.split()], align=True)


# The band rises with `level`, up to `last_support` × `last_terms`, whenever the sets or cells in it
# pass their maximum. A set's cells are its terms plus `extent_cost` for each advertiser.
STATE = _integers(
    "level min_support min_terms last_support last_terms sets cells max_sets max_cells"
    " extent_cost effort_left listing listed written"
)
# A bit column stands for `terms` equal ones: those of its `origin` and of its `twin`, if any.
_COLUMN = _integers("support terms origin twin")
# A frame's columns are `order[start:end]`; those before `next` are excluded.
_FRAME = _integers("start next end free terms reach")


class Table(NamedTuple):
    """Weighted rows of ascending columns. The columns from `first` on are candidates."""

    offsets: Ints
    cells: Ints
    weights: Ints
    terms: Ints  # of each column
    first: int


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


@kernel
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
    for row in rows:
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
    terms = np.empty(seen, np.int32)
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
        for row in range(rows):
            weight = weights[row]
            support += weight
            for cell in range(offsets[row], offsets[row + 1]):
                counts[np.uint32(cells[np.uint64(cell)])] += weight
        kept = excluded = 0
        for column in range(columns):
            count, counts[column] = counts[column], -1
            if count == support:
                if column < first:
                    return table, 0, size
                intent[size] = terms[column]
                size += 1
            elif count >= state.min_support:
                counts[column], terms[kept] = kept, terms[column]
                kept += 1
                excluded += column < first
        columns, first, missing = kept, excluded, state.min_terms - size
        if support < state.min_support or columns - first < missing:
            return table, 0, size
        kept = filled = end = 0
        for row in range(rows):
            start, end = end, offsets[row + 1]
            for cell in range(start, end):
                number = counts[np.uint32(cells[np.uint64(cell)])]
                cells[np.uint64(filled)] = number
                filled += number >= 0
            place = filled - max(missing, 1)
            if place >= offsets[kept] and cells[place] >= first:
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


@kernel
def _to_bits(table: Table, spare: int) -> tuple[Ints, Ints]:
    """Bit columns, one more that is full, `spare` unset ones, and the shift of each word.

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
    shifts = np.zeros(width, np.int64)
    for column in range(len(terms) + 1):
        for word in range(width):
            bits[column, word] = -(column == len(terms))
    place = shift = 0
    while heaviest >> shift:
        for row in range(len(weights)):
            for _ in range((weights[row] >> shift) & 3):
                word, bit = place >> 6, 1 << (place & 63)
                shifts[word] = shift
                for cell in range(offsets[row], offsets[row + 1]):
                    bits[np.uint32(cells[np.uint64(cell)]), word] |= bit
                place += 1
        place = (place + 63) & -64
        shift += 2
    return bits, shifts


@kernel
def _unfold(columns: Any, terms: Ints, intent: Ints, size: int, column: int) -> None:
    """Write the terms that a column stands for at `intent[size:]`."""
    intent[size], end = column, size + 1
    while size < end:
        column = intent[size]
        if column < len(terms):
            intent[size] = terms[column]
            size += 1
        else:
            intent[size] = columns[column].origin
            if columns[column].twin >= 0:
                intent[end] = columns[column].twin
                end += 1


@kernel
def _walk(table: Table, support: int, size: int, tally: Tally, stop: Flags) -> None:
    """Record a table's closed set and all that extend it.

    Invariant: a frame's candidates are distinct, ascend in support and lie within no excluded
    column, so each is the extent of a new closed set. A column's sketch is the union of its words:
    one column can lie within another only if its sketch does, and sketches compare many at a time.
    """
    state, histogram, intent, out = tally.state[0], tally.histogram, tally.intent, tally.out
    terms = table.terms
    count = len(terms)
    bits, shifts = _to_bits(table, 3 * count + 1)
    width = len(shifts)
    columns = np.empty(len(bits), _COLUMN)
    order, sketches = np.empty(len(bits), np.int64), np.empty(len(bits), np.int64)
    frames = np.empty(count + 2, _FRAME)
    # The table's own set is the full column, which sits between the excluded and the candidates.
    for column in range(count + 1):
        place = table.first if column == count else column + (column >= table.first)
        order[place], sketches[place] = column, 0
        for word in range(width):
            sketches[place] |= bits[column, word]
        columns[column].support, columns[column].terms = support, column < count
    frame = frames[0]
    frame.start, frame.next, frame.end, frame.free = 0, table.first, count + 1, count + 1
    frame.terms, frame.reach = size, size + count - table.first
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
            extent = order[taken]
            support, min_support = columns[extent].support, state.min_support
            size = frame.terms + columns[extent].terms
            frame.next = taken + 1 if depth else end
            frame.reach -= columns[extent].terms
            if support < min_support:
                continue
            if state.listing and depth:
                _unfold(columns, terms, intent, frame.terms, extent)

            # Narrow the later candidates to this extent. The full ones close the set.
            top, reach = free, 0
            for place in range(taken + 1, end):
                other = np.uint32(order[np.uint64(place)])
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
                new.origin, new.twin = other, -1
                top += shared >= min_support
                reach += new.terms * (shared >= min_support)
            state.effort_left -= 30 + (end - taken) * (2 + width // 4)
            if size >= state.min_terms:
                record(state, histogram, intent, out, support, size)

            # Insert each by support, unless an excluded column holds it or it has a twin.
            first = last = free + taken - start
            for column in range(free, top):
                if size + reach < state.min_terms:
                    break
                new, sketch, suspects = columns[column], 0, 0
                origin = new.origin
                for word in range(width):
                    bits[column, word] = bits[extent, word] & bits[origin, word]
                    sketch |= bits[column, word]
                for place in range(start, taken):
                    suspects += sketch & ~sketches[np.uint64(place)] == 0
                place = taken
                while suspects and width > 1:
                    place -= 1
                    if sketch & ~sketches[place] == 0:
                        if _lies_within(bits, column, order[place]):
                            break
                        suspects -= 1
                state.effort_left -= 10 + (taken - start) // 4 + last - first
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

            # A lone candidate needs no excluded column, and weeding them pays only for several.
            kept = first
            if last - first > 2:
                for place in range(taken - 1, start - 1, -1):
                    other = np.uint32(order[np.uint64(place)])
                    sketch = bits[extent, 0] & bits[other, 0]
                    shared = count_ones(sketch) << shifts[0]
                    for word in range(1, width):
                        both = bits[extent, word] & bits[other, word]
                        shared += count_ones(both) << shifts[word]
                        sketch |= both
                    order[kept - 1], sketches[kept - 1] = other, sketch
                    kept -= shared >= min_support
                state.effort_left -= (taken - start) * (2 + width // 4)
            elif last - first == 2:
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


@kernel
def _lies_within(bits: Ints, column: int, other: int) -> bool:
    word = 0
    while word < bits.shape[1] and not bits[column, word] & ~bits[other, word]:
        word += 1
    return bool(word == bits.shape[1])


@kernel
def _suits_bits(table: Table) -> bool:
    """Whether a table's branches cost less as bit columns than as tables of their own."""
    rows, columns = len(table.weights), len(table.terms)
    length = table.offsets[rows] / max(rows, 1)
    as_bits = (columns - table.first) * columns * (2 + rows / 256)
    as_tables = 50_000 + (columns - table.first) * 1500 + 2 * rows * length * length
    return bool(rows <= 256 or as_bits < as_tables)


@kernel
def transpose(offsets: Ints, cells: Ints, order: Ints, width: int) -> tuple[Ints, Ints]:
    """For each column, the places in `order` of the rows that hold it, ascending."""
    ends = np.zeros(width + 2, np.int64)
    for row in order:
        for cell in range(offsets[row], offsets[row + 1]):
            ends[cells[cell] + 2] += 1
    for column in range(width):
        ends[column + 2] += ends[column + 1]
    places = np.empty(ends[width + 1], np.int32)
    for place in range(len(order)):
        for cell in range(offsets[order[place]], offsets[order[place] + 1]):
            places[ends[cells[cell] + 1]] = place
            ends[cells[cell] + 1] += 1
    return ends[: width + 1], places


@kernel
def search_branches(
    table: Table, rows_of: tuple[Ints, Ints], branches: Ints, size: int, tally: Tally, stop: Flags
) -> tuple[int, Table, int]:
    """Search branches of a table whose intent is `tally.intent[:size]`, until one stays a table.

    Returns that branch's place, its table and the size of its intent, which is recorded. The place
    is `len(branches)` when none is left.
    """
    state = tally.state[0]
    scratch = np.zeros((3, len(table.terms) + 1), np.int32)
    for place in range(len(branches)):
        if state.effort_left < 0 or stop[0]:
            break
        branch = branches[place]
        rows = rows_of[1][rows_of[0][branch] : rows_of[0][branch + 1]]
        support = 0
        for row in rows:
            support += table.weights[row]
        if support < state.min_support:
            continue
        child = _project(table, rows, branch, scratch, state)
        child, support, child_size = close(child, tally.intent, size, state)
        if support == 0:
            continue
        if len(child.weights) > 64:
            child = merge(child)
        if _suits_bits(child):
            _walk(child, support, child_size, tally, stop)
            continue
        if child_size >= state.min_terms:
            record(state, tally.histogram, tally.intent, tally.out, support, child_size)
        return place, child, child_size
    return len(branches), table, size
