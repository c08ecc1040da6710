"""Narrowing a ranked list, before its top is cut."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from typing import TypedDict, get_args

from recommender.arguments import EVERY_RANK, at_most, listed, term_of
from recommender.blocking import Blocklist
from recommender.choices import Sort, Source
from recommender.errors import SettingsError
from recommender.records.keywords import Recommendation


class Filters(TypedDict, total=False):
    include: Sequence[str]  # the term holds at least one of these words or phrases
    exclude: Sequence[str]  # and none of these
    sources: Sequence[str]
    min_confidence: float | None
    variants: bool  # False leaves out terms with the same stems as an owned one
    min_volume: int | None  # a term whose figure is not known passes none of these three
    min_cpc: float | None
    max_cpc: float | None
    sort: str  # `rank`, `volume` with the largest first, or `cpc` with the cheapest first


SORTED_AMONG = 50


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
        self._sort = filters.get("sort") or "rank"
        self._bounds = [
            (field, sign, bound)
            for field, sign, bound in (
                ("volume", 1, filters.get("min_volume")),
                ("cpc", 1, filters.get("min_cpc")),
                ("cpc", -1, filters.get("max_cpc")),
            )
            if bound is not None
        ]
        if not all(bound >= 0 for *_, bound in self._bounds):
            raise SettingsError("A limit on volume or CPC is a number from 0.")
        if self._sort not in get_args(Sort):
            raise SettingsError(f"Sort by one of: {', '.join(get_args(Sort))}.")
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
            or self._bounds
        )

    @property
    def last_rank(self) -> int:
        """How far down a stored list must be read."""
        return EVERY_RANK if self.is_filtered or self._sort != "rank" else self.n

    @property
    def pool(self) -> int:
        """How many of a basket's best items are chosen among."""
        return self.n if self._sort == "rank" else max(self.n, SORTED_AMONG)

    def passes(self, item: Recommendation) -> bool:
        confidence = -1 if item.confidence is None else item.confidence
        return (
            (not self._include or self._include.find(item.term) is not None)
            and self._exclude.find(item.term) is None
            and (not self._sources or item.source in self._sources)
            and (self._min_confidence is None or confidence >= self._min_confidence)
            and (self._variants or not item.is_variant)
            and all(
                (value := getattr(item, field)) is not None and sign * value >= sign * bound
                for field, sign, bound in self._bounds
            )
        )

    def of(self, items: Iterable[Recommendation]) -> list[Recommendation]:
        """Ranks run 1, 2, 3 again."""
        items = filter(self.passes, items) if self.is_filtered else items
        if self._sort == "volume":
            items = sorted(items, key=lambda item: (item.volume is None, -(item.volume or 0)))
        elif self._sort == "cpc":
            items = sorted(items, key=lambda item: (item.cpc is None, item.cpc or 0))
        kept = islice(items, self.n)
        return [
            item if item.rank == rank else replace(item, rank=rank)
            for rank, item in enumerate(kept, 1)
        ]
