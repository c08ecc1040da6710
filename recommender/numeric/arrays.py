"""Array types, and lists of lists held as two flat arrays."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from scipy import sparse

type Ints = NDArray[np.signedinteger[Any]]
type Floats = NDArray[np.floating[Any]]
type Flags = NDArray[np.bool_]
type Words = NDArray[np.uint64]
type Sparse = Any  # a SciPy sparse array; SciPy ships no types


def offsets_of(sizes: Ints) -> Ints:
    """Where each of some consecutive rows starts, and where the last one ends."""
    offsets = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return offsets


def spans(starts: Ints, sizes: Ints) -> Ints:
    """`range(start, start + size)` for each pair, joined."""
    offsets = offsets_of(sizes)
    return np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])


def position(names: list[str], name: str) -> int:
    """Where a name is in a sorted list, or -1."""
    index = bisect_left(names, name)
    return index if names[index : index + 1] == [name] else -1


def positions(values: Ints, ids: Ints) -> Ints:
    """Where each of some stored ids is among `ids`."""
    position_of = np.zeros(ids.max(initial=0) + 1, np.int32)
    position_of[ids] = np.arange(len(ids))
    return position_of[values]


@dataclass(frozen=True)
class Ragged:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`. Offsets are int64 and values int32."""

    offsets: Ints
    values: Ints

    @classmethod
    def from_sizes(cls, sizes: Ints, values: Ints) -> Ragged:
        return cls(offsets_of(sizes), np.ascontiguousarray(values, np.int32))

    @classmethod
    def empty(cls, rows: int) -> Ragged:
        return cls(np.zeros(rows + 1, np.int64), np.zeros(0, np.int32))

    @classmethod
    def singles(cls, values: Ints) -> Ragged:
        """A row for each value."""
        return cls.from_sizes(np.ones(len(values), np.int64), values)

    @classmethod
    def from_lists(cls, rows: Iterable[Sequence[int]]) -> Ragged:
        lists = list(rows)
        sizes = np.fromiter(map(len, lists), np.int64, len(lists))
        return cls.from_sizes(sizes, np.fromiter(chain.from_iterable(lists), np.int32))

    @classmethod
    def from_matrix(cls, matrix: Sparse) -> Ragged:
        """The columns of each row's non-zero cells, ascending."""
        rows = sparse.csr_array(matrix, copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        return cls(rows.indptr.astype(np.int64), rows.indices.astype(np.int32, copy=False))

    @classmethod
    def concatenate(cls, parts: Sequence[Ragged]) -> Ragged:
        if not parts:
            return cls.from_lists([])
        sizes = np.concatenate([part.sizes for part in parts])
        return cls.from_sizes(sizes, np.concatenate([part.values for part in parts]))

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> Ints:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    @property
    def sizes(self) -> Ints:
        return np.diff(self.offsets)

    @property
    def rows(self) -> Ints:
        """The row of each value."""
        return np.repeat(np.arange(len(self), dtype=np.int32), self.sizes)

    @property
    def places(self) -> Ints:
        """The place of each value in its row, from 0."""
        return spans(np.zeros(len(self), np.int64), self.sizes)

    def take(self, rows: Ints) -> Ragged:
        starts = self.offsets[rows]
        sizes = self.offsets[rows + 1] - starts
        return Ragged(offsets_of(sizes), self.values[spans(starts, sizes)])

    def where(self, is_kept: Flags) -> Ragged:
        """The same rows, with only the flagged values."""
        return Ragged(offsets_of(is_kept.astype(np.int64))[self.offsets], self.values[is_kept])

    def to_lists(self) -> list[list[int]]:
        return [self[row].tolist() for row in range(len(self))]

    def to_matrix(self, width: int, dtype: type = np.int32) -> Sparse:
        ones: NDArray[Any] = np.ones(len(self.values), dtype)
        return sparse.csr_array((ones, self.values, self.offsets), (len(self), width), copy=True)

    def transpose(self, width: int) -> Ragged:
        """For each value below `width`, the rows that hold it, ascending."""
        return Ragged.from_matrix(self.to_matrix(width, np.bool_).T)
