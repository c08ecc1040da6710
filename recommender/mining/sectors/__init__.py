"""Market sectors: overlapping concepts merged into distinct, named markets."""

from dataclasses import dataclass
from math import log10

import numpy as np

from recommender.mining.concepts import Concepts
from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.mining.market import Market
from recommender.mining.sectors.names import name_sectors
from recommender.mining.sectors.seeds import seed_concepts
from recommender.mining.sectors.terms import group_terms, joined, membership, nearest
from recommender.mining.sets import from_pairs
from recommender.numeric.arrays import Floats, Ints, Ragged
from recommender.numeric.work import Work

# An advertiser in more sectors than this has no say in what else each one buys; reading its
# portfolio once for each of them would be quadratic.
_GENERALIST = 20


@dataclass(frozen=True)
class Sectors:
    """Most purchases first. An advertiser, and a popular term, may be in several sectors."""

    names: list[str]
    advertisers: Ragged  # ascending
    terms: Ragged  # ascending
    buyer_counts: Ints  # for each of `terms.values`, how many of the sector's advertisers buy it
    density: Floats  # the share of a sector's advertiser × term cells that are bought

    def __len__(self) -> int:
        return len(self.names)

    def context(self, whole: Context, sector: int) -> Context:
        """The sector's own purchases. Ids are positions in its `advertisers` and its `terms`."""
        rows = whole.baskets.take(self.advertisers[sector]).to_matrix(whole.term_count)
        return Context.from_matrix(rows[:, self.terms[sector]])


def find_sectors(market: Market, concepts: Concepts | None, work: Work | None = None) -> Sectors:
    """Merge the concepts of a band or, given None, a concept grown round every term.

    A band sees only the markets that are large enough for it, and keeps to its own terms and
    advertisers. The sectors found without one take in every term and advertiser that fits them.
    """
    work = work or Work()
    context = market.context
    if concepts is not None:
        context, concepts = _within_band(context, concepts)
    if not len(context.baskets.values):
        nothing = Ragged.from_lists([])
        return Sectors([], nothing, nothing, nothing.values, np.zeros(0))
    if concepts is None:
        # The more advertisers there are, the more of them have a few terms in common by chance.
        scale = log10(context.advertiser_count)
        min_homes, min_members = max(1, round(scale)), max(2, round(scale**2 / 2))
        groups = group_terms(context, *seed_concepts(context, work), min_homes, work)
    else:
        min_members = 2
        groups = group_terms(context, concepts.intents, concepts.extents.sizes, 1, work)

    def members_of(groups: Ints) -> Ragged:
        if concepts is None:
            return _regular_buyers(context, groups)
        return _merged_extents(context, concepts, groups, work)

    groups = _corners_absorbed(context, groups, members_of(groups), work)
    members = members_of(groups)
    kept = np.flatnonzero(members.sizes >= min_members)
    terms = _sector_terms(context, groups, members)
    return _described(market, members.take(kept), terms.take(kept), work)


def _within_band(context: Context, concepts: Concepts) -> tuple[Context, Concepts]:
    """The band without single rows and columns, and the purchases of its advertisers and terms."""
    proper = np.flatnonzero((concepts.extents.sizes > 1) & (concepts.intents.sizes > 1))
    if len(proper) < len(concepts):
        concepts = Concepts(2, 2, concepts.extents.take(proper), concepts.intents.take(proper))
    rows, terms = context.baskets.rows, context.baskets.values
    inside = np.isin(rows, concepts.extents.values) & np.isin(terms, concepts.intents.values)
    shape = (context.advertiser_count, context.term_count)
    return Context.from_pairs(rows[inside], terms[inside], shape), concepts


def _regular_buyers(context: Context, groups: Ints) -> Ragged:
    """Who buys two or more of a group's terms, being a fifth of its portfolio or half the group."""
    bought = (context.to_matrix(np.float32) @ membership(groups)).tocoo()
    of_portfolio = 5 * bought.data >= context.baskets.sizes[bought.row]
    of_group = 2 * bought.data >= np.bincount(groups[groups >= 0])[bought.col]
    bought.data = (bought.data >= 2) & (of_portfolio | of_group)
    return Ragged.from_matrix(bought.T)


def _merged_extents(context: Context, concepts: Concepts, groups: Ints, work: Work) -> Ragged:
    """The advertisers of the concepts that have two or more terms, and most, in each group."""
    intents, of_term = concepts.intents.to_matrix(context.term_count), membership(groups)
    owners = membership(nearest(intents, of_term, np.maximum(2, concepts.intents.sizes / 2), work))
    owners.resize(len(concepts), of_term.shape[1])
    extents = concepts.extents.to_matrix(context.advertiser_count, np.bool_)
    return Ragged.from_matrix(owners.T.tocsr().astype(np.bool_) @ extents)


def _sector_terms(context: Context, groups: Ints, members: Ragged) -> Ragged:
    """A group's terms, and any other that most of the sector's advertisers buy."""
    buyers = members.to_matrix(context.advertiser_count)
    buyers.data[np.bincount(members.values)[members.values] > _GENERALIST] = 0
    buyers.eliminate_zeros()
    counts = (buyers @ context.to_matrix()).tocoo()
    common = 2 * counts.data > members.sizes[counts.row]
    own = np.flatnonzero(groups >= 0)
    return from_pairs(
        np.concatenate([groups[own], counts.row[common]]),
        np.concatenate([own, counts.col[common]]),
        len(members),
    )


def _corners_absorbed(context: Context, groups: Ints, members: Ragged, work: Work) -> Ints:
    """A sector joins a larger one that has most of its terms and most of its advertisers."""
    terms = _sector_terms(context, groups, members)
    most = (terms.sizes + 1) / 2
    targets = nearest(terms.to_matrix(context.term_count), membership(groups), most, work)
    for sector in np.flatnonzero((targets >= 0) & (targets < np.arange(len(targets)))).tolist():
        if 2 * np.isin(members[sector], members[targets[sector]]).sum() <= len(members[sector]):
            targets[sector] = -1
    return joined(groups, np.where(targets < np.arange(len(targets)), targets, -1))


def _described(market: Market, members: Ragged, terms: Ragged, work: Work) -> Sectors:
    """Counted, ordered and named, without the terms that no member buys."""
    rows = np.column_stack([terms.rows, len(members) + terms.values])
    pairs = Ragged.from_sizes(np.full(len(rows), 2), rows.ravel())
    lists = Ragged.concatenate([members, market.context.buyers])
    derivation = Extents(Context.from_buyers(lists, market.context.advertiser_count))
    counts = terms.to_matrix(len(market.terms))
    counts.data[:] = derivation.count_in_shards(pairs, "Measuring sectors", work)
    counts.eliminate_zeros()
    purchases = counts.sum(axis=1)
    order = np.argsort(-purchases, kind="stable")
    counts = counts[order]
    members, terms = members.take(order), Ragged.from_matrix(counts)
    names = name_sectors(market, terms, counts.data, work)
    return Sectors(
        names, members, terms, counts.data, purchases[order] / (members.sizes * terms.sizes)
    )
