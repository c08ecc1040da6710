"""Formal concepts within a band of extent and intent sizes (the job of D-Miner)."""

from dataclasses import dataclass

import numpy as np

from recommender.errors import BudgetError, SettingsError
from recommender.mining.concepts.closures import (
    UNBOUNDED,
    Allowance,
    Band,
    count_closed,
    fit_band,
    list_closed,
    try_band,
)
from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.numeric.arrays import Ragged
from recommender.numeric.work import Work

MEMBERS_PER_CONCEPT = 50  # advertisers and terms, on average, that a budget or a limit allows
_SMALLEST_SIDE = 2
_TERM_CAPS = (UNBOUNDED, 8, 4)
_CHOOSING = "Choosing the band of concepts"


@dataclass(frozen=True)
class Concepts:
    """Concept `i` is the advertisers `extents[i]` and the terms `intents[i]`, both ascending."""

    min_advertisers: int
    min_terms: int
    extents: Ragged
    intents: Ragged

    def __len__(self) -> int:
        return len(self.intents)


def count_concepts(
    context: Context, min_advertisers: int, min_terms: int, work: Work | None = None
) -> int:
    """How many concepts the band holds. At 0 × 0 that is the lattice, with top and bottom."""
    _check_band(min_advertisers, min_terms)
    band = Band(min_advertisers, min_terms)
    count = count_closed(context, band, work or Work(), "Counting concepts")
    return count + _has_unbought_bottom(context, band)


def mine_concepts(
    context: Context,
    min_advertisers: int | None = None,
    min_terms: int | None = None,
    *,
    budget: int = 100_000,
    limit: int = 1_000_000,
    work: Work | None = None,
) -> Concepts:
    """Every concept with at least so many advertisers and terms, with its members.

    A side that is None is chosen as low as `budget` concepts allow. A band given in full may hold
    up to `limit` concepts. The order depends neither on the threads nor on the order of rows.
    """
    work = work or Work()
    _check_band(min_advertisers, min_terms)
    if min(budget, limit) < 1:
        raise SettingsError("The budget and the limit of concepts must be at least 1.")
    allowance = Allowance()
    if min_advertisers is None and min_terms is None:
        band = _choose_both(context, Band(_SMALLEST_SIDE, _SMALLEST_SIDE), budget, work)
    elif min_advertisers is None or min_terms is None:
        band = _choose_one(context, min_advertisers, min_terms, budget, work)
    else:
        band = Band(min_advertisers, min_terms)
        allowance = _allowance(context, band, limit)
    parts = list_closed(context, band, allowance, work, "Finding concepts")
    if parts is None:
        start = Band(*(max(side, _SMALLEST_SIDE) for side in band))
        fitting = _choose_both(context, start, min(budget, limit), work)
        raise BudgetError(
            f"The band {band.support} × {band.terms} holds more than {limit:,} concepts or "
            f"{allowance.cells:,} members. Try concepts.min_advertisers={fitting.support} "
            f"concepts.min_terms={fitting.terms}, or raise concepts.limit."
        )

    derivation = Extents(context)
    extents = work.map(
        "Listing the advertisers of concepts",
        lambda shard: derivation.rows(parts[shard].terms, parts[shard].support),
        len(parts),
    )
    intents = [part.terms for part in parts]
    if _has_unbought_bottom(context, band):
        extents.append(Ragged.from_lists([[]]))
        intents.append(Ragged.from_lists([range(context.term_count)]))
    return Concepts(*band, Ragged.concatenate(extents), Ragged.concatenate(intents))


def _check_band(*sides: int | None) -> None:
    if any(side is not None and side < 0 for side in sides):
        raise SettingsError("concepts.min_advertisers and concepts.min_terms cannot be negative.")


def _has_unbought_bottom(context: Context, band: Band) -> bool:
    """Whether the band holds the concept of all terms and no advertiser, which no search meets."""
    return (
        band.support == 0
        and band.terms <= context.term_count
        and not np.any(context.baskets.sizes == context.term_count)
    )


def _allowance(context: Context, band: Band, concepts: int) -> Allowance:
    sets = concepts - _has_unbought_bottom(context, band)
    return Allowance(sets, MEMBERS_PER_CONCEPT * concepts, extents=True)


def _choose_both(context: Context, first: Band, budget: int, work: Work) -> Band:
    """The lowest k × k that fits; if that takes too long to find, k × 8, k × 4 or k × 2.

    The fewer terms a band asks for, the fewer sets the search passes through for nothing.
    """
    allowance = _allowance(context, first, budget)
    for cap in _TERM_CAPS:
        start = Band(first.support, min(first.terms, cap))
        band, fits = try_band(context, start, Band(UNBOUNDED, cap), allowance, work, _CHOOSING)
        if fits:
            return band
    start, last = Band(first.support, _SMALLEST_SIDE), Band(UNBOUNDED, _SMALLEST_SIDE)
    return fit_band(context, start, last, allowance, work, _CHOOSING)


def _choose_one(
    context: Context, min_advertisers: int | None, min_terms: int | None, budget: int, work: Work
) -> Band:
    def band_at(free: int) -> Band:
        return Band(*(free if side is None else side for side in (min_advertisers, min_terms)))

    first, last = band_at(_SMALLEST_SIDE), band_at(UNBOUNDED)
    band = fit_band(context, first, last, _allowance(context, first, budget), work, _CHOOSING)
    return band_at(band.support if min_advertisers is None else band.terms)
