"""The sentence vectors of terms, on a scale that holds for any model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recommender.mining.sets import scrambled
from recommender.numeric.arrays import Floats, Ints
from recommender.numeric.vectors import unit_rows
from recommender.ranking.meaning.wording import subjects

type Embed = Callable[[Sequence[str]], Floats | None]

BUDGET = 50_000
_ROWS_AT_ONCE = 500  # which stay in the processor's cache
# Pairs from one trade that share few words. Models differ in the cosine that they give such a pair,
# so these set the scale: terms are close if they are as close as these are on average.
_YARDSTICK = """
    wedding photographer, bridal photography, dog grooming, pet groomer, accounting software,
    bookkeeping app, garden shed, wooden storage shed, guitar lessons, learn guitar, office chair,
    ergonomic desk seat, divorce lawyer, family law attorney, running shoes, trail trainers,
    emergency plumber, burst pipe repair, baby stroller, pushchair for newborn, coffee machine,
    espresso maker, ski holiday, snowboard resort, tooth implants, dental crowns, self storage,
    storage unit rental, birthday cake, custom cupcakes, language course, spanish classes,
    roof repair, roofing contractor, gaming laptop, desktop computer, gold ring, diamond jewelry,
    moving van, house removals
"""


@dataclass(frozen=True)
class Vectors:
    """Integers, so that every product is exact, whatever the order of its sum."""

    row_of_term: Ints  # row 0 is all zeros, for the terms that have no vector
    rows: Ints
    centre: Floats  # what all of the model's vectors have in common
    limit: float  # the least cosine of two terms that are close
    model: str = ""  # its name, for embedding the terms of a basket

    @classmethod
    def none(cls, term_count: int) -> Vectors:
        rows = np.zeros((1, 0), np.int8)
        return cls(np.zeros(term_count, np.int32), rows, np.zeros(0, np.float32), 0.0)

    @classmethod
    def of(
        cls, terms: Sequence[str], buyers: Ints, language: str, embed: Embed, budget: int = BUDGET
    ) -> Vectors:
        """Beyond the budget, vectors go to the terms of which purchases say least."""
        texts = subjects(terms, language)
        wanted = np.flatnonzero([bool(text) for text in texts])
        # An idea is found only through bought terms, so it must not crowd those out.
        order = np.lexsort((scrambled(wanted), np.maximum(buyers[wanted], 1)))
        wanted = np.sort(wanted[order[:budget]])
        yardstick = [text.strip() for text in _YARDSTICK.split(",")]
        found = embed(yardstick + [texts[term] for term in wanted]) if len(wanted) else None
        if found is None:
            return cls.none(len(terms))
        known, found = found[: len(yardstick)], found[len(yardstick) :]
        centre, is_read = known.mean(axis=0), found.any(axis=1)
        pairs = unit_rows(known - centre)
        row_of_term = np.zeros(len(terms), np.int32)
        row_of_term[wanted[is_read]] = 1 + np.arange(is_read.sum())
        parts = np.array_split(np.flatnonzero(is_read), len(found) // _ROWS_AT_ONCE + 1)
        zeros = np.zeros((1, len(centre)), np.int8)
        rows = np.vstack([zeros, *(integers(found[part] - centre) for part in parts)])
        return cls(row_of_term, rows, centre, float((pairs[::2] * pairs[1::2]).sum(axis=1).mean()))

    def __bool__(self) -> bool:
        return len(self.rows) > 1

    @cached_property
    def scales(self) -> Floats:
        """One over the length of each row, and 0 for the first."""
        squares = np.einsum("ij,ij->i", self.rows, self.rows, dtype=np.int32)
        scales: Floats = ((squares > 0) / np.sqrt(np.maximum(squares, 1))).astype(np.float32)
        return scales

    def rows_of(self, vectors: Floats) -> Ints:
        """For some of the model's vectors, as they would be kept here."""
        return integers((vectors - self.centre) * vectors.any(axis=1, keepdims=True))

    def cosines(self, row: Ints) -> Floats:
        """Of a row to each term; NaN where either has no vector."""
        cosines = np.full(len(self.rows), np.nan, np.float32)
        if row.any():
            products = np.einsum("ij,j", self.rows, row, dtype=np.int32)
            cosines[1:] = (products * self.scales)[1:] / np.linalg.norm(row)
        return cosines[self.row_of_term]


def integers(vectors: Floats) -> Ints:
    peaks = np.maximum(np.abs(vectors).max(axis=1, keepdims=True, initial=0), 1e-9)
    rounded: Ints = np.rint(vectors * (127 / peaks)).astype(np.int8)
    return rounded
