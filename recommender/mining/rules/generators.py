"""The minimal generators of frequent closed sets, level by level.

A set is a minimal generator when each subset one term smaller (a face) is a minimal generator with
more support, as in Pascal (Bastide et al., 2000). Supports are read from the closed sets.
"""

from dataclasses import dataclass, fields

import numpy as np

from recommender.mining.concepts.closures import sorted_rows
from recommender.mining.rules.iceberg import Iceberg, Threshold
from recommender.numeric.arrays import Ints, Ragged, Sparse
from recommender.numeric.work import Work

_CANDIDATES_PER_SHARD = 200_000


@dataclass(frozen=True)
class _Level:
    """Generators of one size, in lexical order of their terms' ranks; rare terms rank first."""

    ranks: Ints  # a row for each generator
    faces: Ints  # for each of its terms, the generator without it in the level below
    closure: Ints

    def take(self, rows: Ints) -> _Level:
        return _Level(self.ranks[rows], self.faces[rows], self.closure[rows])


def find_generators(iceberg: Iceberg, threshold: Threshold, work: Work) -> tuple[Ragged, Ints]:
    """The generators, smaller ones first, and their closures. Raises the threshold to fit them."""
    holding = iceberg.as_context.buyers
    terms = np.flatnonzero(holding.sizes)
    closure = holding.values[holding.offsets[terms]]
    # A term of the top set is bought by all, and adds nothing to the empty generator.
    order = np.argsort(-closure, kind="stable")[: np.count_nonzero(closure)]
    terms, closure = terms[order], closure[order]

    nothing = np.zeros((min(len(iceberg), 1), 0), np.int32)
    ranks = np.arange(len(terms), dtype=np.int32)[:, None]
    levels = [_Level(nothing, nothing, np.zeros(len(nothing), np.int32))]
    levels.append(_Level(ranks, np.zeros_like(ranks), closure))
    for level in levels:
        threshold.count(iceberg.support[level.closure], cells=level.ranks.shape[1])
    closed = iceberg.terms.to_matrix(len(holding), np.bool_)[:, terms]
    closed.sort_indices()
    while len(levels[-1].closure):
        levels.append(_Extension(levels[-1], iceberg, closed, terms, threshold).next_level(work))

    levels = [
        level.take(np.flatnonzero(iceberg.support[level.closure] >= threshold.support))
        for level in levels
    ]
    sizes = np.repeat(np.arange(len(levels)), [len(level.closure) for level in levels])
    members = terms[np.concatenate([level.ranks.ravel() for level in levels])]
    return sorted_rows(sizes, members), np.concatenate([level.closure for level in levels])


class _Extension:
    """The step from one level to the next. `closed` is the matrix of closed sets × ranks."""

    def __init__(
        self, level: _Level, iceberg: Iceberg, closed: Sparse, terms: Ints, threshold: Threshold
    ) -> None:
        self._level, self._iceberg, self._closed = level, iceberg, closed
        self._terms, self._threshold = terms, threshold
        self._support = iceberg.support[level.closure]
        self._parent, self._last = level.faces[:, -1], level.ranks[:, -1]
        self._keys = self._key(self._parent, self._last)
        self._children = Ragged.from_sizes(np.bincount(self._parent), self._last)
        self._size = level.ranks.shape[1]

    def next_level(self, work: Work) -> _Level:
        nothing = np.zeros((0, self._size + 1), np.int32)
        parts = [_Level(nothing, nothing, np.zeros(0, np.int32))]
        for part in self._threshold.waves(
            "Finding generators",
            self._extend,
            np.arange(len(self._support)),
            self._support,
            self._most_candidates(),
            _CANDIDATES_PER_SHARD,
            work,
        ):
            support = self._iceberg.support[part.closure]
            self._threshold.count(support, cells=self._size + 1)
            parts.append(part.take(np.flatnonzero(support >= self._threshold.support)))
        names = [field.name for field in fields(_Level)]
        return _Level(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))

    def _key(self, parent: Ints, rank: Ints) -> Ints:
        return parent.astype(np.int64) * len(self._terms) + rank

    def _most_candidates(self) -> Ints:
        rows = np.arange(len(self._parent))
        later_siblings: Ints = self._children.offsets[self._parent + 1] - rows - 1
        if self._size > 1:
            return later_siblings
        sizes, holding = np.diff(self._closed.indptr).astype(np.int64), self._closed.T
        beyond_closure = holding @ sizes - holding.sum(axis=1) * sizes[self._level.closure]
        return np.asarray(np.minimum(later_siblings, beyond_closure))

    def _candidates(self, rows: Ints) -> tuple[Ints, Ints]:
        """Pairs of a generator and a later rank, outside its closure, that may extend it.

        Siblings with one closure share the work: copied portfolios make thousands of them.
        """
        closure = self._level.closure[rows]
        kinds = self._parent[rows].astype(np.int64) * len(self._iceberg) + closure
        _, examples, kind = np.unique(kinds, return_index=True, return_inverse=True)
        if self._size > 1:
            siblings = self._children.take(self._parent[rows[examples]])
            options = siblings.to_matrix(len(self._terms), np.bool_)
        else:
            holding = self._iceberg.as_context.buyers.take(self._terms[rows[examples]])
            options = holding.to_matrix(len(self._iceberg), np.bool_) @ self._closed
            options.sort_indices()
        ranks = Ragged.from_matrix(options > self._closed[closure[examples]]).take(kind)
        generators = rows[ranks.rows]
        later = ranks.values > self._last[generators]
        return generators[later], ranks.values[later]

    def _extend(self, rows: Ints) -> _Level:
        level, min_support = self._level, self._threshold.support
        generators, ranks = self._candidates(rows)
        faces: list[Ints] = []
        for place in range(self._size):
            keys = self._key(level.faces[generators, place], ranks)
            face = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
            kept = np.flatnonzero((self._keys[face] == keys) & (self._support[face] > min_support))
            generators, ranks = generators[kept], ranks[kept]
            faces = [column[kept] for column in (*faces, face)]
        all_faces = np.column_stack([*faces, generators]).astype(np.int32)
        all_ranks = np.column_stack([level.ranks[generators], ranks])

        sizes = np.full(len(ranks), self._size + 1)
        sets = Ragged.from_sizes(sizes, self._terms[all_ranks.ravel()])
        bound = self._support[all_faces].min(axis=1)
        closure = self._iceberg.closures(sets, bound, min_support)
        is_minimal = (closure >= 0) & (self._iceberg.support[closure] < bound)
        return _Level(all_ranks, all_faces, closure).take(np.flatnonzero(is_minimal))
