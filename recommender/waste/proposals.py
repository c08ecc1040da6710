"""Choosing negative keywords that block wasteful queries, and nothing that must stay."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
from scipy import sparse

from recommender.blocking import Blocklist, negative
from recommender.numeric.arrays import Flags, Floats, Ints, Sparse
from recommender.waste.phrases import can_stand_alone, phrases_in

MOST_PROPOSALS = 200
_MOST_TRIED = 1_000
_LONGEST = 3
_SPREAD = 0.15  # the least share of a phrase's spend that must lie outside its costliest query

# For a matrix of queries by groups, each group's expected saving, which is 0 if it is no waste.
type Saving = Callable[[Sparse], Floats]


@dataclass(frozen=True)
class Proposal:
    term: str
    match_type: str
    blocked: Ints  # the queries
    basis: str = "meaning"
    confidence: float | None = None


@dataclass(frozen=True)
class Account:
    queries: list[str]
    spend: Floats  # 0 for a query that is already blocked
    kept: Sequence[str]  # what no proposal may block
    platform: str | None = None


@dataclass(frozen=True)
class Candidates:
    """The phrases and single queries of an account that may be proposed."""

    account: Account
    own_words: frozenset[str]
    names: list[tuple[str, str]]  # each one's text and match type
    groups: Sparse  # queries × candidates

    @classmethod
    def of(cls, account: Account) -> Candidates:
        paid = np.flatnonzero(account.spend)
        texts = [account.queries[row] for row in paid]
        kept, whole = frozenset(phrases_in(account.kept, _LONGEST)[0]), set(account.kept)
        phrases, held = phrases_in(texts, _LONGEST)
        alone = sparse.eye_array(len(account.queries), format="csc")[:, paid]
        held = sparse.csc_array(alone @ held)
        spent = held.multiply(account.spend[:, None])
        most = spent.max(axis=0).toarray() if phrases else 0
        shared = [
            column
            for column in np.flatnonzero(most <= (1 - _SPREAD) * spent.sum(axis=0))
            if phrases[column] not in kept and can_stand_alone(phrases[column])
        ]
        single = [column for column, text in enumerate(texts) if text not in whole]
        names = [(phrases[column], "phrase") for column in shared]
        names += [(texts[column], "exact") for column in single]
        groups = sparse.hstack([held[:, shared], alone[:, single]], "csc")
        return cls(account, kept, names, groups)

    def by_kind(self) -> list[Candidates]:
        """Words, longer phrases and single queries. A phrase with a word's queries goes with it."""
        kinds = np.array([2 if how == "exact" else " " in text for text, how in self.names], int)
        marks = _marks(self.groups)
        kinds[np.isin(marks, marks[kinds == 0])] = 0
        return [
            replace(self, names=[self.names[one] for one in some], groups=self.groups[:, some])
            for some in (np.flatnonzero(kinds == kind) for kind in range(3))
        ]

    def distinct_groups(self, without: Sequence[Proposal]) -> Sparse:
        groups = sparse.csc_array(self.groups.multiply(self._is_left(without)[:, None]))
        return groups[:, np.unique(_marks(groups), return_index=True)[1]]

    def best(self, saving: Saving, earlier: Sequence[Proposal] = ()) -> list[Proposal]:
        """The greatest saving first. Most of each one's spend is blocked by none before it."""
        account, chosen = self.account, []
        left = account.spend * self._is_left(earlier)

        def is_new(one: Proposal) -> bool:
            return bool(2 * left[one.blocked].sum() > account.spend[one.blocked].sum())

        ranked = list(islice(filter(is_new, self._ranked(saving)), _MOST_TRIED))
        # Nobody would exclude `panel` while `panels` sells, so plurals are spared everywhere.
        for one, harmed in zip(ranked, _matches(ranked, account.kept, "amazon"), strict=True):
            if not len(harmed) and is_new(one):
                chosen.append(one)
                left[one.blocked] = 0
        # So far words were only split at spaces, which is quick. A platform may match more.
        chosen, paid = chosen[:MOST_PROPOSALS], np.flatnonzero(account.spend)
        found = _matches(chosen, (account.queries[row] for row in paid), account.platform)
        chosen = [replace(one, blocked=paid[rows]) for one, rows in zip(chosen, found, strict=True)]
        savings = saving(membership(chosen, len(account.spend)))
        return [one for one, saved in zip(chosen, savings, strict=True) if saved > 0]

    def _is_left(self, earlier: Sequence[Proposal]) -> Flags:
        is_left: Flags = membership(earlier, len(self.account.spend)).sum(axis=1) == 0
        return is_left

    def _ranked(self, saving: Saving) -> Iterator[Proposal]:
        savings, ranked, groups = saving(self.groups), [], self.groups
        for column in np.flatnonzero(savings > 0):
            text = self.names[column][0]
            # Of equals: `heat resistant` before `heat`, but `jobs` before `kayak jobs`.
            own = sum(word in self.own_words for word in text.split())
            ranked.append((-round(savings[column], 6), own, -len(text), text, column))
        for *_, column in sorted(ranked):
            rows = groups.indices[groups.indptr[column] : groups.indptr[column + 1]]
            yield Proposal(*self.names[column], rows)


def _marks(groups: Sparse) -> Ints:
    """Equal for groups with the same queries."""
    keys = np.random.default_rng(0).integers(1 << 62, size=groups.shape[0])
    marks: Ints = keys @ groups.astype(np.int64)
    return marks


def membership(proposals: Sequence[Proposal], queries: int) -> Sparse:
    """A matrix of queries by proposals."""
    rows = np.concatenate([np.zeros(0, np.int64), *(one.blocked for one in proposals)])
    starts = np.cumsum([0, *(len(one.blocked) for one in proposals)])
    return sparse.csc_array((np.ones(len(rows)), rows, starts), (queries, len(proposals)))


def _matches(
    proposals: Sequence[Proposal], texts: Iterable[str], platform: str | None
) -> list[Ints]:
    """The texts that each proposal blocks, as the platform matches it."""
    found: dict[tuple[str, str], set[int]] = {
        (one.term, one.match_type): set() for one in proposals
    }
    blocklist = Blocklist(negative(*one, platform) for one in found)
    for row, text in enumerate(texts if found else ()):
        for block, _ in blocklist.matching(text):
            found[block.term, block.match_type].add(row)
    return [np.array(sorted(rows), np.int64) for rows in found.values()]
