"""The frequent closed sets in order of support, and a threshold that rises to fit a budget."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from recommender.mining.concepts.closures import Allowance, ClosedSets, lowest_level
from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.numeric.arrays import Ints, Ragged
from recommender.numeric.work import Work, ranges

_SHARDS_PER_WAVE = 8


class ThresholdError(Exception):
    """A threshold that may not rise would have to."""


class Threshold:
    """The lowest support at which all that was counted so far fits.

    What is frequent at one support is a part of what is frequent at a lower one, so whatever was
    found before the threshold rose stays right, and only has to be filtered.
    """

    def __init__(
        self, support: int, advertisers: int, allowance: Allowance, may_rise: bool
    ) -> None:
        self.support = support
        self._most = (allowance.sets, allowance.cells)
        self._may_rise = may_rise
        self._histogram = np.zeros((advertisers + 1, 2), np.int64)

    def count(self, support: Ints, items: Ints | int = 1, cells: Ints | int = 0) -> None:
        np.add.at(self._histogram[:, 0], support, items)
        np.add.at(self._histogram[:, 1], support, cells)
        lowest = lowest_level(self._histogram, self._most)
        if lowest > self.support and not self._may_rise:
            raise ThresholdError
        self.support = max(self.support, lowest)

    def start_again(self) -> None:
        """Count another kind of item, from the support reached."""
        self._histogram[:] = 0

    def waves[Result](
        self,
        step: str,
        shard: Callable[[Ints], Result],
        items: Ints,
        support: Ints,
        costs: Ints,
        cost_per_shard: int,
        work: Work,
    ) -> Iterator[Result]:
        """`shard(some items)` in order, a few shards at a time. Items of no cost are skipped.

        An item yields nothing as frequent as its own `support`. The caller counts each result, so
        later waves leave out the items that the threshold has reached.
        """
        left = np.flatnonzero(costs)
        while len(left := left[support[left] > self.support]):
            parts = ranges(costs[left], cost_per_shard)[:_SHARDS_PER_WAVE]
            shards = [items[left[part.start : part.stop]] for part in parts]
            left = left[parts[-1].stop :]
            yield from _map_over(step, shard, shards, work)


def _map_over[Result](
    step: str, shard: Callable[[Ints], Result], parts: Sequence[Ints], work: Work
) -> list[Result]:
    return work.map(step, lambda index: shard(parts[index]), len(parts))


class Iceberg:
    """Closed sets by falling support, so that a set's closure is the first of them to hold it."""

    def __init__(self, sets: ClosedSets, term_count: int) -> None:
        self.terms, self.support = sets.terms, sets.support
        self.as_context = Context.from_baskets(self.terms, term_count)
        self._extents = Extents(self.as_context)

    @classmethod
    def from_parts(cls, parts: Sequence[ClosedSets], term_count: int) -> Iceberg:
        support = np.concatenate([part.support for part in parts])
        order = np.argsort(-support, kind="stable")
        terms = Ragged.concatenate([part.terms for part in parts])
        return cls(ClosedSets(terms.take(order), support[order]), term_count)

    def __len__(self) -> int:
        return len(self.support)

    def count_from(self, support: Ints | int) -> Ints:
        """How many sets have at least this support. They are the first ones."""
        return np.asarray(np.searchsorted(-self.support, -support, side="right"))

    def cut(self, min_support: int) -> Iceberg:
        kept = np.arange(int(self.count_from(min_support)))
        if len(kept) == len(self):
            return self
        sets = ClosedSets(self.terms.take(kept), self.support[kept])
        return Iceberg(sets, self.as_context.term_count)

    def closures(self, sets: Ragged, most_support: Ints, min_support: int) -> Ints:
        """The closure of each set, whose support has this bound, or -1 if it is too rare."""
        end = np.full(len(sets), self.count_from(min_support))
        return self._extents.first(sets, (self.count_from(most_support + 1), end))

    def count_above(self, closed: Ints, min_support: Ints) -> Ints:
        return self._extents.count(self.terms.take(closed), self._between(closed, min_support))

    def above(self, closed: Ints, min_support: Ints, most: Ints) -> Ragged:
        """For each of some closed sets, its strict supersets with at least its `min_support`."""
        return self._extents.rows(self.terms.take(closed), most, self._between(closed, min_support))

    def _between(self, closed: Ints, min_support: Ints) -> tuple[Ints, Ints]:
        return self.count_from(self.support[closed]), self.count_from(min_support)
