"""Narrowing a ranked list, before its top is cut."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypedDict, get_args

from recommender.arguments import EVERY_RANK, at_most, listed, term_of
from recommender.blocking import Blocklist
from recommender.choices import Source
from recommender.errors import SettingsError
from recommender.records.keywords import Recommendation


class Filters(TypedDict, total=False):
    include: Sequence[str]  # the term holds at least one of these words or phrases
    exclude: Sequence[str]  # and none of these
    sources: Sequence[str]
    min_confidence: float | None
    variants: bool  # False leaves out terms with the same stems as an owned one


def _phrases(texts: Sequence[str]) -> Blocklist:
    return Blocklist.of_phrases(map(term_of, listed(texts)))


class Selection:
    """The first `n` items that pass the filters; all of them when `n` is None."""

    def __init__(self, n: int | None, filters: Filters) -> None:
        if unknown := filters.keys() - Filters.__annotations__.keys():
            raise TypeError(f"There is no filter {unknown.pop()!r}.")
        self.n = at_most(n)
        self._include = _phrases(filters.get("include") or ())
        self._exclude = _phrases(filters.get("exclude") or ())
        self._sources = ",".join(listed(filters.get("sources") or ())).replace(",", " ").split()
        self._min_confidence = filters.get("min_confidence")
        self._variants = filters.get("variants", True)
        if unknown := set(self._sources) - set(get_args(Source)):
            known = ", ".join(get_args(Source))
            raise SettingsError(f"There is no source {unknown.pop()!r}. The sources are: {known}.")
        if not 0 <= (self._min_confidence or 0) <= 1:
            raise SettingsError("The minimum confidence is a number from 0 to 1.")
        self.is_filtered = bool(
            self._include
            or self._exclude
            or self._sources
            or self._min_confidence is not None
            or not self._variants
        )

    @property
    def last_rank(self) -> int:
        """How far down a stored list must be read."""
        return EVERY_RANK if self.is_filtered else self.n

    def passes(self, item: Recommendation) -> bool:
        confidence = -1 if item.confidence is None else item.confidence
        return (
            (not self._include or self._include.find(item.term) is not None)
            and self._exclude.find(item.term) is None
            and (not self._sources or item.source in self._sources)
            and (self._min_confidence is None or confidence >= self._min_confidence)
            and (self._variants or not item.is_variant)
        )

    def of(self, items: Iterable[Recommendation]) -> list[Recommendation]:
        """Ranks run 1, 2, 3 again."""
        kept = islice(filter(self.passes, items) if self.is_filtered else items, self.n)
        return [
            item if item.rank == rank else replace(item, rank=rank)
            for rank, item in enumerate(kept, 1)
        ]
