"""Which terms predict each term: one small ridge regression per term, over its nearest terms.

EASE (Steck 2019) regresses each column of the purchase matrix on all the others. Nearly all of its
weight falls on a few similar columns, so here each term is regressed on those alone. Wording joins
in as further rows, one per stem, and meaning as the squared cosines of sentence vectors. Both also
tie in the terms that nobody has bought.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass

import numpy as np

from recommender.mining.ontology import Ontology
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Floats, Ints, Ragged
from recommender.numeric.kernel import kernel, subroutine
from recommender.numeric.primitives import lowest_one, prefetch
from recommender.numeric.work import Work, indices, ranges
from recommender.ranking.meaning.nearest import NEAREST, Nearest
from recommender.ranking.meaning.vectors import Vectors
from recommender.ranking.top import insert, product
from recommender.ranking.vocabulary import Vocabulary

NEIGHBOURS = 32
# A term may read this many cells to find its neighbours, and as many to regress on them. That keeps
# the fit linear in the input whatever its skew, and loses little: a neighbour too popular for the
# budget could only get a weight near zero.
_CELLS_PER_TERM = 4_000
_CELLS_PER_ROW = 300
_CELLS_PER_SHARD = 4_000_000
# Added to a term's squared norm, so that one chance overlap does not make a rare term a neighbour.
_SHRINKAGE = 10.0


@dataclass(frozen=True)
class Recipe:
    ridge: float
    ridge_per_buyer: float
    wording: float  # how many advertisers a shared stem counts for
    meaning: float  # and the same meaning


@dataclass(frozen=True)
class Likeness:
    """What the regressions know beside purchases."""

    rows: Ragged  # sets of terms that read alike or are one ontology family, each ascending
    vectors: Vectors
    nearest: Ints  # for each row of the vectors
    nearest_cosines: Floats

    @classmethod
    def of(cls, vocabulary: Vocabulary, nearest: Nearest, with_stems: bool = True) -> Likeness:
        wording, vectors = vocabulary.wording, vocabulary.vectors
        rows = [families_of(ontology) for ontology in vocabulary.ontologies]
        rows += [wording.of_term.transpose(len(wording.stems))] * with_stems
        return cls(Ragged.concatenate(rows), vectors, *nearest)


@dataclass(frozen=True)
class Regressions:
    """Of some consecutive terms. The last arrays have a row for each of `neighbours.values`."""

    terms: Ints
    neighbours: Ragged  # of each term, nearest first
    weights: Floats  # one column per recipe
    together: Ints  # how many advertisers bought both the term and the neighbour
    cosines: Floats  # of their sentence vectors; 0 without one


def families_of(ontology: Ontology) -> Ragged:
    """Each family's terms, with the term that heads it."""
    children = np.flatnonzero(ontology.tree.parents >= 0)
    heads = ontology.term_of_node[ontology.tree.parents[children]]
    families = ontology.families
    return from_pairs(
        np.concatenate([families.rows, ontology.family_of_node[children[heads >= 0]]]),
        np.concatenate([families.values, heads[heads >= 0]]),
        len(families),
    )


def regress[Result](
    baskets: Ragged,
    likeness: Likeness,
    recipes: Sequence[Recipe],
    use: Callable[[Regressions], Result],
    work: Work,
    neighbours: int = NEIGHBOURS,
) -> list[Result]:
    """Fit every term by every recipe, and `use` each shard, so that no weights pile up.

    The first recipe also decides which terms are near. Baskets are ascending.
    """
    vectors, usual = likeness.vectors, recipes[0]
    term_count = len(vectors.row_of_term)
    rows = Ragged.concatenate([baskets, likeness.rows])
    shortest_first = np.argsort(rows.sizes, kind="stable")
    rows, is_wording = rows.take(shortest_first), shortest_first >= len(baskets)
    columns = rows.transpose(term_count)
    pull = np.where(is_wording, usual.wording, 1).astype(np.float32)
    squared_norms = np.bincount(rows.values, np.repeat(pull, rows.sizes), term_count)
    squared_norms = squared_norms + usual.meaning * (vectors.row_of_term > 0)
    overlaps = np.zeros((term_count, 2), np.float32)
    overlaps[:, 1] = 1 / np.sqrt(squared_norms + _SHRINKAGE)
    budgets = _CELLS_PER_TERM + _CELLS_PER_ROW * columns.sizes
    settings = np.array([astuple(recipe) for recipe in recipes], np.float64)
    # Terms beyond the nearest get no credit for their meaning, so these get only what they exceed.
    squares = usual.meaning * likeness.nearest_cosines**2
    credits = (squares - 0.8 * squares[:, -1:]).astype(np.float32)
    shards, scales = ranges(budgets, _CELLS_PER_SHARD), vectors.scales

    def fit_range(index: int) -> Result:
        first, count = shards[index].start, len(shards[index])
        nearest = np.full((count, neighbours), -1, np.int32)
        _find_neighbours(
            first,
            (rows.offsets, rows.values),
            (columns.offsets, columns.values),
            (vectors.row_of_term, likeness.nearest, credits),
            pull,
            budgets,
            (overlaps.copy(), np.empty(budgets[shards[index]].max() + NEAREST, np.uint32)),
            np.empty(neighbours * 3 // 2, np.float32),
            np.empty(neighbours * 3 // 2, np.int32),
            nearest,
        )
        near = Ragged.from_sizes((nearest >= 0).sum(axis=1), nearest[nearest >= 0])
        weights = np.empty((len(near.values), len(recipes)), np.float32)
        together, cosines = np.empty_like(near.values), np.empty(len(near.values), np.float32)
        side = neighbours + 1
        _regress_terms(
            first,
            (near.offsets, near.values),
            (columns.offsets, columns.values),
            (vectors.row_of_term, vectors.rows, scales),
            settings,
            is_wording.astype(np.int64),
            np.empty((3, side, side), np.float32),
            np.empty((side, side)),
            (weights, together, cosines),
        )
        return use(Regressions(indices(shards[index]), near, weights, together, cosines))

    return work.map("Weighing terms", fit_range, len(shards))


@kernel
def _find_neighbours(
    first: int,
    rows: tuple[Ints, Ints],
    columns: tuple[Ints, Ints],
    meaning: tuple[Ints, Ints, Floats],
    pull: Floats,
    budgets: Ints,
    scratch: tuple[Floats, Ints],
    cosines: Floats,
    best: Ints,
    nearest: Ints,
) -> None:
    """Fill `nearest[i]` with the terms nearest to `first + i` by cosine that fit its budget.

    A term's rows come shortest first, and each may use an equal share of what is left of the
    budget. A longer row is read round the term's own place, where the text is most alike.
    `overlap` has each term's overlap so far beside its scale, so that one read brings both.
    """
    (row_at, row_terms), (column_at, column_rows), (overlap, touched) = rows, columns, scratch
    vector_of_term, alike, credits = meaning
    for index in range(len(nearest)):
        term = first + index
        count, left = 0, budgets[term]
        for cell in range(column_at[term], column_at[term + 1]):
            prefetch(row_terms, row_at[column_rows[min(cell + 3, len(column_rows) - 1)]])
            row = column_rows[cell]
            start, end, weight = row_at[row], row_at[row + 1], pull[row]
            share = left // (column_at[term + 1] - cell)
            while end - start > share:
                middle = (start + end) // 2
                step = min((end - start + 3) // 4, end - start - share)
                if row_terms[middle] > term:
                    end -= step
                else:
                    start += step
            left -= end - start
            for place in range(end - start):
                touched[np.uint64(count + place)] = row_terms[np.uint64(start + place)]
            for place in range(count, count + end - start):
                overlap[touched[np.uint64(place)], 0] += weight
            count += end - start
        vector = vector_of_term[term]
        for place in range(alike.shape[1]):
            if credits[vector, place] > 0:
                touched[count] = alike[vector, place]
                overlap[touched[count], 0] += credits[vector, place]
                count += 1

        overlap[term, 0] = least = np.float32(0)
        for slot in range(len(cosines)):
            cosines[slot] = 0
        for other in touched[:count]:
            cosine = overlap[other, 0] * overlap[other, 1]
            overlap[other, 0] = 0
            if cosine > least:
                insert(cosines, best, cosine, other)
                least = cosines[-1]

        taken, left = 0, budgets[term]
        for slot in range(len(best)):
            if cosines[slot] == 0:
                break
            cost = column_at[best[slot] + 1] - column_at[best[slot]]
            if cost <= left and taken < nearest.shape[1]:
                nearest[index, taken] = best[slot]
                taken, left = taken + 1, left - cost


@kernel
def _regress_terms(
    first: int,
    neighbours: tuple[Ints, Ints],
    columns: tuple[Ints, Ints],
    meaning: tuple[Ints, Ints, Floats],
    recipes: Floats,
    members: Ints,
    grams: Floats,
    system: Floats,
    results: tuple[Floats, Ints, Floats],
) -> None:
    """Solve each term's normal equations exactly. The term takes the slot after its neighbours.

    `grams` holds, for each pair of slots, the advertisers and the rows of wording that they share,
    and their cosine. `members` has a word for each row: bit 0 marks wording, and the next bits
    the slots met in the row so far, of which there may be 62.
    """
    (near_at, near), (column_at, column_rows) = neighbours, columns
    (vector_of_term, vectors, scales), (weights, together, cosines) = meaning, results
    for index in range(len(near_at) - 1):
        start = near_at[index]
        size = near_at[index + 1] - start
        for term in near[start : start + size]:
            prefetch(column_rows, column_at[term])
            for place in range(0, vectors.shape[1], 64):
                prefetch(vectors, vector_of_term[term] * vectors.shape[1] + place)
        for slot in range(size + 1):
            term = near[start + slot] if slot < size else first + index
            one = vector_of_term[term]
            for other in range(slot + 1):
                two = vector_of_term[near[start + other] if other < size else term]
                dot = product(vectors[one], vectors[two]) if one and two else 0
                grams[0, slot, other] = grams[1, slot, other] = 0
                grams[2, slot, other] = dot * scales[one] * scales[two]
            wordings = 0
            for cell in range(column_at[term], column_at[term + 1]):
                row = np.uint32(column_rows[np.uint64(cell)])
                kind, rest = members[row] & 1, members[row] >> 1
                members[row] |= 2 << slot
                wordings += kind
                while rest:
                    grams[np.uint64(kind), slot, np.uint64(lowest_one(rest))] += 1
                    rest &= rest - 1
            grams[0, slot, slot] = column_at[term + 1] - column_at[term] - wordings
            grams[1, slot, slot] = wordings
        for slot in range(size + 1):
            term = near[start + slot] if slot < size else first + index
            for cell in range(column_at[term], column_at[term + 1]):
                members[np.uint32(column_rows[np.uint64(cell)])] &= 1
        for slot in range(size):
            together[start + slot], cosines[start + slot] = (
                grams[0, size, slot],
                grams[2, size, slot],
            )

        for recipe in range(len(recipes)):
            wording, meant = recipes[recipe, 2], recipes[recipe, 3]
            for slot in range(size + 1):
                for other in range(slot + 1):
                    alike = wording * grams[1, slot, other] + meant * grams[2, slot, other] ** 2
                    system[other, slot] = grams[0, slot, other] + alike
                system[slot, slot] += recipes[recipe, 0] + recipes[recipe, 1] * grams[0, size, size]
            _solve(system, size)
            for slot in range(size):
                weights[start + slot, recipe] = system[slot, size]


@subroutine
def _solve(system: Floats, size: int) -> None:
    """Gaussian elimination on the upper triangle of a positive definite matrix, in place.

    A call to LAPACK would cost more than a system of this size does. Column `size` holds the
    right-hand side, and ends as the solution.
    """
    for pivot in range(size):
        for row in range(pivot + 1, size):
            factor = system[pivot, row] / system[pivot, pivot]
            for column in range(np.uint64(row), np.uint64(size + 1)):
                system[row, column] -= factor * system[pivot, column]
    for row in range(size - 1, -1, -1):
        for column in range(row + 1, size):
            system[row, size] -= system[row, column] * system[column, size]
        system[row, size] /= system[row, row]
