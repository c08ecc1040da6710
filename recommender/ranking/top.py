"""What the ranking's kernels share, which is mostly choosing the largest of many.

Numba's cache misses an edit here: clear it after one.
"""

import numpy as np

from recommender.numeric.arrays import Floats, Ints
from recommender.numeric.kernel import subroutine

# A code holds a term in its low bits, counted down, so that the first term wins a tie.
TERM_BITS = 24
LAST_TERM = (1 << TERM_BITS) - 1


@subroutine
def sink(heap: Ints, place: int, size: int) -> None:
    """Restore a max-heap of `size` codes below `place`."""
    code = heap[place]
    while 2 * place + 1 < size:
        left = 2 * place + 1
        child = left + (heap[min(left + 1, size - 1)] > heap[left])
        if heap[child] <= code:
            break
        heap[place], place = heap[child], child
    heap[place] = code


@subroutine
def heapify(heap: Ints, size: int) -> None:
    for place in range(size // 2 - 1, -1, -1):
        sink(heap, place, size)


@subroutine
def pop(heap: Ints, size: int) -> int:
    """The largest code. The heap then has `size - 1`."""
    code: int = heap[0]
    heap[0] = heap[size - 1]
    sink(heap, 0, size - 1)
    return code


@subroutine
def insert(keys: Floats, items: Ints, key: float, item: int) -> None:
    """Put an item into a short list of falling keys, whose last drops out."""
    slot = len(keys) - 1
    while slot and keys[slot - 1] < key:
        keys[slot], items[slot] = keys[slot - 1], items[slot - 1]
        slot -= 1
    keys[slot], items[slot] = key, item


@subroutine
def product(one: Ints, other: Ints) -> np.int32:
    """Of two vectors of 8-bit integers."""
    total = np.int32(0)
    for place in range(len(one)):
        total = np.int32(total + np.int32(one[place]) * np.int32(other[place]))
    return total
