"""The closed sets of a context within a band: counted, listed, or fitted to a budget."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from recommender.mining.concepts.closure_tables import (
    Table,
    close,
    merge,
    project_branches,
    transpose,
)
from recommender.mining.concepts.closure_walk import STATE, Tally, record, walk_tables
from recommender.mining.context import Context
from recommender.mining.sets import first_equal
from recommender.numeric.arrays import Ints, Ragged
from recommender.numeric.work import Work

UNBOUNDED = 2**60
# The effort of choosing a band is counted in steps of the search, which depend on the data alone.
_BASE_EFFORT = 10**9
_EFFORT_PER_SET = 10_000
_EFFORT_PER_PURCHASE = 400
_SHARDS_PER_WAVE = 16
_POPULAR = 400  # branches, in which the level does most of its rising
_BIT_COST = 1  # the higher, the longer a branch stays a table
_FIRST_ROOM = 2**22  # cells that a shard can list before it must search again with more


class Band(NamedTuple):
    support: int
    terms: int


@dataclass(frozen=True)
class Allowance:
    """A set takes one cell for each term, and with `extents` one for each advertiser too."""

    sets: int = UNBOUNDED
    cells: int = UNBOUNDED
    extents: bool = False

    def __post_init__(self) -> None:
        for name in ("sets", "cells"):
            object.__setattr__(self, name, min(getattr(self, name), UNBOUNDED))


@dataclass(frozen=True)
class ClosedSets:
    terms: Ragged
    support: Ints


@dataclass(frozen=True)
class _Outcome:
    effort: int
    level: int
    levels: Ints  # those from `level` on that hold sets
    counts: Ints  # the sets and cells of each
    found: ClosedSets


def count_closed(context: Context, band: Band, work: Work, step: str) -> int:
    """How many closed sets in the band have at least one advertiser."""
    outcomes = _Search(context, band, band, Allowance(), work).everywhere(step, listing=False)
    return sum(int(outcome.counts[:, 0].sum()) for outcome in outcomes)


def list_closed(
    context: Context, band: Band, allowance: Allowance, work: Work, step: str
) -> list[ClosedSets] | None:
    """Those sets, shard by shard, or None if they pass the allowance."""
    search = _Search(context, band, band, allowance, work)
    outcomes = search.everywhere(step, listing=True)
    return [outcome.found for outcome in outcomes] if search.absorb(outcomes) else None


def fit_band(
    context: Context, first: Band, last: Band, allowance: Allowance, work: Work, step: str
) -> Band:
    """As `try_band`, but whenever the effort runs out, it starts again from twice the level.

    The support goes at most halfway to the number of advertisers, at which no search is needed.
    """
    while True:
        band, fits = try_band(context, first, last, allowance, work, step)
        if fits:
            return band
        step_up = min(band.support, max(1, (context.advertiser_count - band.support) // 2))
        first = Band(min(band.support + step_up, last.support), min(2 * band.terms, last.terms))


def try_band(
    context: Context, first: Band, last: Band, allowance: Allowance, work: Work, step: str
) -> tuple[Band, bool]:
    """The lowest band on a path whose sets fit the allowance, and True.

    If the effort runs out: a band that is no higher than that one, and False.

    At level k of the path, each side is k held between `first` and `last`. The search starts low
    and raises the level whenever the sets met so far overflow, as top-k miners do. Popular terms
    go first, in growing waves, so the level is near its end before the bulk of the work.
    """
    effort = max(_BASE_EFFORT, _EFFORT_PER_SET * allowance.sets)
    effort += _EFFORT_PER_PURCHASE * len(context.baskets.values)
    search = _Search(context, first, last, allowance, work, min(effort, UNBOUNDED))
    done = 0
    while done == 0 or done < len(search.branches):
        size = _SHARDS_PER_WAVE + (done // 8 if done < _POPULAR else done)
        wave = search.branches[done : done + size]
        shards = min(len(wave) // 8 + 1, _SHARDS_PER_WAVE)
        reached = search.band
        if not search.absorb(search.wave(step, wave, shards, with_top=done == 0, listing=False)):
            return reached, False
        done += size
    return search.band, True


class _Search:
    def __init__(
        self,
        context: Context,
        first: Band,
        last: Band,
        allowance: Allowance,
        work: Work,
        most_effort: int = UNBOUNDED,
    ) -> None:
        first = Band(max(first.support, 1), first.terms)
        last = Band(max(last.support, 1), last.terms)
        self._first, self._last, self._work = first, last, work
        self._allowance, self._most_effort = allowance, most_effort
        self._level = self._effort = 0
        levels = 1
        if last.support > first.support:
            levels = context.advertiser_count + 2
        elif last.terms > first.terms:
            levels = context.term_count + 2
        self._histogram = np.zeros((levels, 2), np.int64)

        self._intent = np.empty(context.term_count + 1, np.int32)
        state = self._state(self._histogram, self._effort, listing=False)
        table, self._terms = _table_of(context, first.support)
        table, self._support, self._size = close(table, self._intent, 0, state[0])
        self.branches = np.empty(0, np.int64)
        self._table = table
        if self._support:
            self._table = merge(table)
            self.branches = _branches_of(self._table)
            self._rows_of = _rows_of(self._table)

    @property
    def band(self) -> Band:
        sides = zip(self._first, self._last, strict=True)
        return Band(*(min(max(first, self._level), last) for first, last in sides))

    def everywhere(self, step: str, listing: bool) -> list[_Outcome]:
        shards = min(len(self.branches), 32 + int(self._table.offsets[-1]) // 50_000, 512)
        return self.wave(step, self.branches, max(shards, 1), with_top=True, listing=listing)

    def wave(
        self, step: str, branches: Ints, shards: int, with_top: bool, listing: bool
    ) -> list[_Outcome]:
        """Search branches, dealt to shards in turn so that costly neighbours are parted.

        A shard is charged what those finished before it have used of an allowance that the level
        cannot relieve. That only hastens a failure, which discards every outcome.
        """
        finished: list[_Outcome] = []

        def shard(index: int) -> _Outcome:
            before = list(finished)
            histogram = self._histogram.copy()
            if len(histogram) == 1:
                histogram += sum(outcome.counts.sum(0) for outcome in before)
            effort = self._effort + sum(outcome.effort for outcome in before)
            own = np.ascontiguousarray(branches[index::shards])
            room = _FIRST_ROOM if listing else 0
            outcome = self._shard(own, with_top and index == 0, histogram, effort, room)
            finished.append(outcome)
            return outcome

        return self._work.map(step, shard, shards)

    def absorb(self, outcomes: Sequence[_Outcome]) -> bool:
        """Raise the level until all the sets met so far fit. False if none does."""
        for outcome in outcomes:
            self._effort += outcome.effort
            self._level = max(self._level, outcome.level)
            self._histogram[outcome.levels] += outcome.counts
        most = (self._allowance.sets, self._allowance.cells)
        self._level = max(self._level, lowest_level(self._histogram, most))
        return self._effort <= self._most_effort and self._level < len(self._histogram)

    def _state(self, histogram: Ints, effort: int, listing: bool) -> Any:
        state = np.zeros(1, STATE)
        state["level"] = self._level
        state["min_support"], state["min_terms"] = (min(side, UNBOUNDED) for side in self.band)
        state["last_support"], state["last_terms"] = (min(side, UNBOUNDED) for side in self._last)
        state["sets"], state["cells"] = map(np.sum, histogram[self._level :].T)
        state["max_sets"], state["max_cells"] = self._allowance.sets, self._allowance.cells
        state["extent_cost"] = self._allowance.extents
        state["effort_left"] = max(self._most_effort - effort, -1)
        state["listing"] = listing
        return state

    def _shard(
        self, branches: Ints, with_top: bool, histogram: Ints, effort: int, room: int
    ) -> _Outcome:
        states = self._state(histogram, effort, listing=room > 0)
        state, effort_given = states[0], int(states[0]["effort_left"])
        out = np.empty(room, np.int32)
        tally = Tally(states, histogram.copy(), self._intent.copy(), out)
        if with_top:
            _record(tally, self._support, self._size)
        if len(branches):
            self._descend(branches, tally)
        needed = int(2 * state["listed"] + state["written"])
        finished = state["effort_left"] >= 0 and not self._work.stop[0]
        if finished and needed > room:
            return self._shard(branches, with_top, histogram, effort, needed)

        sizes, support = out[::-1][: 2 * state["listed"] if finished else 0].reshape(-1, 2).T
        terms = self._terms[out[: sizes.sum()]]
        counts = tally.histogram - histogram
        levels = np.flatnonzero(counts[:, 0])
        return _Outcome(
            effort_given - int(state["effort_left"]),
            int(state["level"]),
            levels,
            counts[levels],
            ClosedSets(sorted_rows(sizes, terms), support.astype(np.int64)),
        )

    def _descend(self, branches: Ints, tally: Tally) -> None:
        state, stop = tally.state[0], self._work.stop
        pending = [(self._table, self._rows_of, branches, self._size)]
        while pending and state["effort_left"] >= 0 and not stop[0]:
            table, rows_of, branches, size = pending.pop()
            taken, batch, child, support, child_size = project_branches(
                table, rows_of, branches, tally.intent, size, state, _BIT_COST
            )
            if taken < len(branches):
                pending.append((table, rows_of, branches[taken:], size))
            added = tally.intent[size:child_size].copy()
            walk_tables(batch, size, tally, stop)
            if support:
                tally.intent[size:child_size] = added
                _record(tally, support, child_size)
                pending.append((child, _rows_of(child), _branches_of(child), child_size))


def _record(tally: Tally, support: int, size: int) -> None:
    state = tally.state[0]
    if support >= state["min_support"] and size >= state["min_terms"] and state["effort_left"] >= 0:
        record(state, tally.histogram, tally.intent, tally.out, support, size)


def lowest_level(histogram: Ints, most: Sequence[int]) -> int:
    """The first row from which on each column sums to no more than its `most`."""
    from_each = np.cumsum(histogram[::-1], axis=0)
    return int(np.count_nonzero((from_each > np.array(most)).any(axis=1)))


def sorted_rows(sizes: Ints, values: Ints) -> Ragged:
    keys = np.repeat(np.arange(len(sizes)) << 32, sizes) | values
    keys.sort()
    return Ragged.from_sizes(sizes, keys.astype(np.int32))


def _table_of(context: Context, min_support: int) -> tuple[Table, Ints]:
    """The frequent terms as columns, by rising support, and the term of each number."""
    buyers, count = context.buyers, context.advertiser_count
    twins, terms = first_equal(buyers), np.flatnonzero(buyers.sizes >= min_support)
    terms = terms[np.lexsort((twins[terms], buyers.sizes[terms]))]
    firsts = np.flatnonzero(twins[terms] == terms)
    runs = np.diff(firsts, append=len(terms)) << 32 | firsts
    offsets, cells = transpose(buyers.offsets, buyers.values, terms[firsts], count)
    return Table(offsets, cells, np.ones(count, np.int32), runs, 0), terms


def _rows_of(table: Table) -> tuple[Ints, Ints]:
    rows = np.arange(len(table.weights))
    return transpose(table.offsets, table.cells, rows, len(table.terms))


def _branches_of(table: Table) -> Ints:
    """The candidates, popular ones first."""
    return np.arange(len(table.terms) - 1, table.first - 1, -1)
