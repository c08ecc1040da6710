from collections import Counter

import networkx as nx
import numpy as np
import pytest

from recommender.errors import SettingsError
from recommender.mining.stems import stem_terms
from recommender.numeric.packing import pack
from recommender.synthetic.market import generate_market
from recommender.terms import normalise_term


@pytest.mark.parametrize(
    "size", [(4, 30, 50), (400, 800, 10_000), (60, 5000, 9000), (5000, 90, 60_000)]
)
def test_sizes_are_exact_and_names_distinct(size):
    market = generate_market(*size)
    context = market.context
    assert (context.advertiser_count, context.term_count, len(context.baskets.values)) == size
    assert context.baskets.sizes.min() > 0 and context.buyers.sizes.min() > 0
    assert market.advertisers == sorted(set(market.advertisers))
    assert market.terms == sorted(set(map(normalise_term, market.terms)))
    assert not {idea for idea, _, _ in market.ideas} & set(market.terms)


def test_the_seed_decides_everything():
    first, again, other = (generate_market(seed=seed) for seed in (1, 1, 2))
    assert (first.advertisers, first.terms, first.ideas) == (
        again.advertisers,
        again.terms,
        again.ideas,
    )
    assert pack(first.context) == pack(again.context) != pack(other.context)


def test_the_demo_has_a_dozen_sectors_variants_and_a_tree():
    market = generate_market()
    assert len(set(market.sector_of_term)) == 12
    stem_sets = Counter(map(tuple, stem_terms(market.terms).of_term.to_lists()))
    assert sum(count > 1 for count in stem_sets.values()) > 10
    assert nx.is_branching(nx.DiGraph((parent, term) for term, parent in market.ontology))
    assert {term for term, _ in market.ontology} <= set(market.terms)


def test_a_larger_market_has_more_sectors_and_a_long_tail():
    market = generate_market(4000, 12_000, 150_000)
    assert len(set(market.sector_of_term)) > 60
    buyers = market.context.buyers.sizes
    assert buyers.max() > 8 * np.median(buyers)


def test_skews():
    context = generate_market(2000, 6000, 50_000, skewed=True).context
    assert (context.advertiser_count, context.term_count) == (2000, 6000)
    assert context.buyers.sizes.max() == pytest.approx(1000, abs=2)
    assert context.baskets.sizes.max() == 2000
    portfolios = Counter(map(tuple, context.baskets.to_lists()))
    assert [count for _, count in portfolios.most_common(4)] == [26] * 4


@pytest.mark.parametrize("size", [(0, 10, 10), (10, 100, 50), (10, 10, 101)])
def test_impossible_sizes_are_refused(size):
    with pytest.raises(SettingsError, match="cannot make"):
        generate_market(*size)
