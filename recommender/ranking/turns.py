"""Sharing a list between a long harvest and the ideas that it would otherwise push out."""

import numpy as np

from recommender.numeric.arrays import Flags, Floats, Ints

_LEADING = 10
_FOR_EACH_IDEA = 2


def take_turns(rows: Ints, is_query: Flags, scores: Floats, depth: int) -> tuple[Ints, Floats]:
    """The items to list, in order, and their scores, which never rise within a list.

    After the leading search terms, every third place goes to another idea while there are any.
    """
    order, scores = np.arange(len(rows)), scores.copy()
    for row in np.flatnonzero(np.bincount(rows[is_query]) > _LEADING):
        start, end = np.searchsorted(rows, [row, row + 1])
        start += np.flatnonzero(is_query[start:end])[_LEADING]
        late = is_query[start:end]
        turns = np.where(late, (np.cumsum(late) - 0.5) / _FOR_EACH_IDEA, np.cumsum(~late))
        order[start:end] = start + np.argsort(turns, kind="stable")
        scores[start:end] = np.minimum.accumulate(scores[order[start:end]])
    is_kept = np.arange(len(rows)) - np.searchsorted(rows, rows) < depth
    return order[is_kept], scores[is_kept]
