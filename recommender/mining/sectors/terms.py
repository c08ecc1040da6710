"""Merging overlapping concepts into disjoint groups of terms, one for each market.

Each term starts in its largest concept. A group's profile says how much of it each advertiser
buys. In each round groups with like profiles merge, weak groups dissolve, and every term moves to
the profile nearest to its buyers, as in spherical k-means. A term is in one group only and is a
small part of its profile, so a term that everyone buys cannot fuse two markets.

`groups[term]` is -1 for a term in no group. Groups are numbered from the one with most terms.
"""

import numpy as np
from scipy import sparse

from recommender.mining.context import Context
from recommender.mining.sets import fingerprints
from recommender.numeric.arrays import Floats, Ints, Ragged, Sparse, offsets_of
from recommender.numeric.products import largest_products
from recommender.numeric.work import Work

# Cosines: of two profiles that are one market, of a term to the profile that it may join, and of a
# group's terms to each other's profile if the group is more than a coincidence.
_MERGE, _JOIN, _COHESION = 0.4, 0.15, 0.08
_ROUNDS = 8
# Before this round a market may still be in pieces, none of them anyone's main one.
_FIRST_PRUNING = 2
# An advertiser counts towards its largest groups only: as many as keep a round within the steps.
_STEPS_PER_ROUND, _GROUPS_PER_ADVERTISER = 30_000_000, 6


def group_terms(
    context: Context, intents: Ragged, extent_sizes: Ints, min_homes: int, work: Work
) -> Ints:
    """The group of each term. A group must be the main market of `min_homes` advertisers."""
    vectors = _term_vectors(context)
    breadth = max(_GROUPS_PER_ADVERTISER, _STEPS_PER_ROUND // len(context.buyers.values))
    groups = _largest_concepts(intents, extent_sizes, context.term_count)
    for number in range(_ROUNDS):
        before = groups
        groups = _merged(vectors, groups, breadth, work)
        homes = min_homes if number >= _FIRST_PRUNING else 0
        groups = _moved(vectors, groups, breadth, homes, work)
        if number >= _FIRST_PRUNING and np.array_equal(groups, before):
            break
    return _merged(vectors, groups, breadth, work)


def membership(groups: Ints) -> Sparse:
    """The items × groups matrix of ones."""
    rows = Ragged.singles(groups).where(groups >= 0)
    return rows.to_matrix(int(groups.max(initial=-1)) + 1, np.float32)


def joined(groups: Ints, targets: Ints) -> Ints:
    """Each group merged into its target, if it has one that stays put: chains would drift."""
    moves = (targets >= 0) & (targets[targets] < 0)
    return _renumbered(np.append(np.where(moves, targets, np.arange(len(targets))), -1)[groups])


def nearest(
    left: Sparse, right: Sparse, floor: float | Floats, work: Work, *, earlier: bool = False
) -> Ints:
    """The first column with each row's top score in `left @ right`, or -1 below the floor.

    With `earlier`, only columns before the row's number count.
    """
    sides = left.astype(np.float32, copy=False), right.astype(np.float32, copy=False)
    found, _ = largest_products(
        *sides, 1, floor, "Merging sectors", work, among="earlier" if earlier else "all"
    )
    best = np.full(len(found), -1)
    best[found.rows] = found.values
    return best


def _term_vectors(context: Context) -> Sparse:
    """A unit row of buyers for each term. Each distinct portfolio has the same say in all, so
    neither a reseller of everything nor a chain's thousand copies make unrelated terms alike."""
    prints = fingerprints(context.baskets)
    _, portfolio, copies = np.unique(prints, return_inverse=True, return_counts=True)
    weights = 1 / np.maximum(context.baskets.sizes * copies[portfolio], 1)
    vectors = context.buyers.to_matrix(context.advertiser_count, np.float32)
    vectors.data[:] = np.sqrt(weights[vectors.indices] / (vectors @ weights)[context.buyers.rows])
    # A term with one buyer is in no shared concept, and would pull a profile towards that buyer.
    vectors.data[context.buyers.sizes[context.buyers.rows] == 1] = 0
    vectors.eliminate_zeros()
    return vectors


def _largest_concepts(intents: Ragged, extent_sizes: Ints, term_count: int) -> Ints:
    ranks = np.argsort(np.argsort(extent_sizes * intents.sizes, kind="stable"))
    groups = np.full(term_count, -1)
    np.maximum.at(groups, intents.values, np.repeat(ranks, intents.sizes))
    return _renumbered(groups)


def _renumbered(groups: Ints) -> Ints:
    labels, first, sizes = np.unique(groups[groups >= 0], return_index=True, return_counts=True)
    numbers = np.full(groups.max() + 2, -1)
    numbers[labels[np.lexsort((first, -sizes))]] = np.arange(len(labels))
    return numbers[groups]


def _profiles(vectors: Sparse, groups: Ints) -> tuple[Sparse, Floats]:
    """The advertisers × groups matrix whose columns sum their terms' vectors, and their lengths."""
    profiles = (membership(groups).T.tocsr() @ vectors).T.tocsr()
    return profiles, np.sqrt(np.bincount(profiles.indices, profiles.data**2, profiles.shape[1]))


def _directions(profiles: Sparse, lengths: Floats, breadth: int) -> Sparse:
    """Unit profiles, less all but each advertiser's `breadth` largest cells."""
    sizes = np.diff(profiles.indptr)
    cells, sizes = np.flatnonzero(np.repeat(sizes > breadth, sizes)), sizes[sizes > breadth]
    rows = np.repeat(np.arange(len(sizes)), sizes)
    # Positive floats order as their bits do, and one sort of integers is the fastest there is.
    order = np.argsort(rows << 32 | profiles.data[cells].view(np.int32), kind="stable")
    is_small = np.arange(len(rows)) < offsets_of(sizes)[rows + 1] - breadth
    directions = profiles.copy()
    directions.data *= (1 / lengths).astype(np.float32)[profiles.indices]
    directions.data[cells[order[is_small]]] = 0
    directions.eliminate_zeros()
    return directions


def _merged(vectors: Sparse, groups: Ints, breadth: int, work: Work) -> Ints:
    """Each group joins the nearest larger one, if that is near enough."""
    directions = _directions(*_profiles(vectors, groups), breadth)
    return joined(groups, nearest(directions.T.tocsr(), directions, _MERGE, work, earlier=True))


def _moved(vectors: Sparse, groups: Ints, breadth: int, min_homes: int, work: Work) -> Ints:
    """Each term in its nearest group, of those that hold together and are home to enough."""
    profiles, lengths = _profiles(vectors, groups)
    sizes = np.bincount(groups[groups >= 0])
    homes = nearest(profiles, sparse.diags_array(1 / np.sqrt(sizes), format="csr"), 0, work)
    is_home = np.bincount(homes[homes >= 0], minlength=len(sizes)) >= min_homes
    kept = is_home & ((lengths**2 - sizes) / (sizes * lengths) >= _COHESION)
    directions = _directions(profiles[:, kept], lengths[kept], breadth)
    return _renumbered(nearest(vectors, directions, _JOIN, work))
