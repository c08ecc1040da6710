"""What a market says about each pair of near terms: weights, rule counts, wording and meaning."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from recommender.mining.context import Context
from recommender.numeric.arrays import Floats, Ints, Ragged, Sparse
from recommender.numeric.work import Work
from recommender.ranking.fitting import recipe_for
from recommender.ranking.learned.ease import Ease
from recommender.ranking.sparse_ease import (
    NEIGHBOURS,
    Likeness,
    Recipe,
    Regressions,
    families_of,
    regress,
)
from recommender.ranking.vocabulary import Vocabulary

# For a usual market, one that wording alone explains, and one whose wording says nothing. The
# network learns their mix.
RECIPES = (Recipe(800, 0, 100, 550), Recipe(60, 1, 0, 0))
QUORUM = 10
# More neighbours are a little more accurate, but in a large market they are most of the model.
_MOST_NEIGHBOURS = 48
_LINKS_IN_ALL = 8_000_000
_FAINTEST_LEAD = 0.003
_MOST_LEADS = 500


@dataclass(frozen=True)
class Neighbours:
    neighbours: Ragged  # of each term, heaviest first; the next four arrays run beside its values
    weights: Floats  # one column per recipe
    together: Floats  # advertisers who bought both
    shared_stems: Ints
    cosines: Floats
    quorums: Floats  # [t, k]: the confidence of "k of t's first QUORUM neighbours → t"
    leads: Ragged  # the terms that each term suggests
    lead_strengths: Floats
    supports: Floats
    ease: Ease
    stems: Ragged  # of each term
    stem_sizes: Ints
    stem_supports: Floats  # purchases of all the terms with each stem
    families: Ragged  # the ontology families of each term
    family_sizes: Ints


def link_terms(
    context: Context, vocabulary: Vocabulary, likeness: Likeness, work: Work
) -> Neighbours:
    stems, count = vocabulary.wording.of_term, context.term_count
    supports = context.buyers.sizes.astype(np.float32)
    by_stem = stems.transpose(len(vocabulary.wording.stems))
    families = Ragged.concatenate([families_of(ontology) for ontology in vocabulary.ontologies])
    width = int(np.clip(_LINKS_IN_ALL // count, NEIGHBOURS, _MOST_NEIGHBOURS))
    stem_matrix = stems.to_matrix(len(by_stem))
    buyer_matrix = context.buyers.to_matrix(context.advertiser_count, np.int8)

    def describe(fit: Regressions) -> tuple[Ragged, Floats, Floats, Ints, Floats, Floats, Floats]:
        terms, cells = fit.terms, _strongest_first(fit.neighbours, fit.weights[:, 0])
        near = Ragged(fit.neighbours.offsets, fit.neighbours.values[cells])
        weights, together = fit.weights[cells], fit.together[cells].astype(np.float32)
        shared = stem_matrix[terms[near.rows]].multiply(stem_matrix[near.values]).sum(axis=1)
        strengths = np.maximum(weights[:, 0], 0) + 0.1 * together / (supports[near.values] + 3)
        quorums = _quorums(near, buyer_matrix[terms], buyer_matrix)
        return (
            near,
            weights,
            together,
            shared.astype(np.int16),
            fit.cosines[cells],
            quorums,
            strengths,
        )

    parts = regress(
        context.baskets,
        likeness,
        [recipe_for(len(context.baskets)), *RECIPES],
        describe,
        work,
        width,
    )
    columns = zip(*parts, strict=True)
    near = Ragged.concatenate(next(columns))
    weights, together, shared, cosines, quorums, strengths = map(np.concatenate, columns)
    leads, lead_strengths = _leads(near, strengths)
    stem_purchases = supports[by_stem.values]
    return Neighbours(
        neighbours=near,
        weights=weights,
        together=together,
        shared_stems=shared,
        cosines=cosines,
        quorums=quorums,
        leads=leads,
        lead_strengths=lead_strengths,
        supports=supports,
        ease=Ease.fit(context),
        stems=stems,
        stem_sizes=by_stem.sizes,
        stem_supports=np.bincount(by_stem.rows, stem_purchases, len(by_stem)).astype(np.float32),
        families=families.transpose(count),
        family_sizes=families.sizes,
    )


def _strongest_first(lists: Ragged, strengths: Floats) -> Ints:
    return np.lexsort((-strengths, lists.rows))


def _quorums(near: Ragged, own_buyers: Sparse, all_buyers: Sparse) -> Floats:
    """Confidences, with one more advertiser in each denominator to temper small supports."""
    first = near.places < QUORUM
    twos = np.full(first.sum(), 2, np.int8)
    shape = (len(near), all_buyers.shape[0])
    voters = sparse.csr_array((twos, (near.rows[first], near.values[first])), shape)
    # Twice the number of neighbours that an advertiser bought, plus one for the term itself.
    codes = (voters @ all_buyers + own_buyers).tocoo()
    width = 2 * (QUORUM + 1)
    exactly = np.bincount(codes.row * width + codes.data, minlength=len(near) * width)
    at_least = exactly.reshape(len(near), QUORUM + 1, 2)[:, ::-1].cumsum(axis=1)[:, ::-1]
    confidences: Floats = (at_least[:, :, 1] / (at_least.sum(axis=2) + 1)).astype(np.float32)
    confidences[:, 0] = 0
    return confidences


def _leads(neighbours: Ragged, strengths: Floats) -> tuple[Ragged, Floats]:
    """The links turned round, without the faintest. A term with very many keeps its strongest."""
    count = len(neighbours)
    clear = strengths * (strengths > _FAINTEST_LEAD)
    matrix = sparse.csr_array((clear, neighbours.values, neighbours.offsets), (count, count))
    matrix = matrix.T.tocsr()
    for term in np.flatnonzero(np.diff(matrix.indptr) > _MOST_LEADS):
        row = matrix.data[matrix.indptr[term] : matrix.indptr[term + 1]]
        row[np.argsort(-row, kind="stable")[_MOST_LEADS:]] = 0
    matrix.eliminate_zeros()
    return Ragged.from_sizes(np.diff(matrix.indptr), matrix.indices), matrix.data
