from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.mining.concepts import mine_concepts
from recommender.mining.context import Context
from recommender.mining.lattice import sector_lattice
from recommender.mining.market import Market
from recommender.mining.sectors import find_sectors, seeds
from recommender.numeric import products
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Work
from recommender.synthetic.market import generate_market
from tests.mining import oracles
from tests.mining.markets import market_of
from tests.shared import purchases

contexts = st.builds(
    oracles.random_context,
    st.integers(0, 1000),
    st.integers(1, 14),
    st.integers(1, 9),
    st.sampled_from([0.0, 0.2, 0.5, 0.9, 1.0]),
)
with_and_without_a_band = pytest.mark.parametrize("band", [None, (1, 1), (2, 2)])


@cache
def overture():
    return Market.build(*purchases())


def sectors_of(market, band=None):
    return find_sectors(market, band and mine_concepts(market.context, *band))


def term_sets(market, sectors):
    return [{market.terms[term] for term in row} for row in sectors.terms.to_lists()]


def homes(market, sectors, terms):
    """The sector in which each term has the most buyers."""
    cells = [np.flatnonzero(sectors.terms.values == market.terms.index(term)) for term in terms]
    return [sectors.terms.rows[own[sectors.buyer_counts[own].argmax()]] for own in cells]


def test_overtures_20_by_15_band_is_four_markets():
    market = overture()
    concepts = mine_concepts(market.context, 20, 15)
    sectors = find_sectors(market, concepts)
    assert len(sectors) == 4
    for word in ("hosting", "hotel", "business", "casino"):
        assert sum(word in name for name in sectors.names) == 1
    advertisers, terms = (
        list(map(set, rows.to_lists())) for rows in (sectors.advertisers, sectors.terms)
    )
    for extent, intent in zip(
        concepts.extents.to_lists(), concepts.intents.to_lists(), strict=True
    ):
        assert (
            sum(
                a >= set(extent) and t >= set(intent)
                for a, t in zip(advertisers, terms, strict=True)
            )
            == 1
        )


def test_overture_has_dozens_of_markets_by_default():
    market = overture()
    sectors = sectors_of(market)
    assert 36 <= len(sectors) <= 80
    markets = {
        "hosting": ["hosting web", "cheap hosting"],
        "hotel": ["dallas hotel", "hotel seattle"],
        "distance": ["distance long", "cheap distance long"],
        "phentermine": ["buy phentermine", "adipex online"],
        "cartridge": ["cartridge ink", "toner"],
        "mortgage": ["mortgage", "home loan"],
    }
    found = [set(homes(market, sectors, terms)) for terms in markets.values()]
    assert len(set.union(*found)) == len(markets)
    for word, (sector,) in zip(markets, found, strict=True):
        assert word in sectors.names[sector]


@pytest.mark.parametrize("skewed", [False, True])
def test_planted_sectors_are_found_and_not_mixed(skewed):
    planted = generate_market(1500, seed=3, skewed=skewed)
    sectors = sectors_of(Market.build(planted.context, planted.terms))
    votes = [np.bincount(planted.sector_of_term[row] + 1) for row in sectors.terms.to_lists()]
    assert {row.argmax() - 1 for row in votes} == set(planted.sector_of_term) - {-1}
    assert sum(row.max() for row in votes) > 0.95 * len(sectors.terms.values)
    assert len(sectors) < 4 * len(set(planted.sector_of_term))


@with_and_without_a_band
@pytest.mark.parametrize("copies", [2, 20])
def test_one_popular_term_does_not_fuse_two_markets(band, copies):
    tea, bikes = {"green tea", "tea", "offers"}, {"bikes", "road bikes", "offers"}
    market = market_of([tea] * (copies + 1) + [bikes] * copies)
    sectors = sectors_of(market, band)
    assert term_sets(market, sectors) == [tea, bikes]
    assert sectors.names == ["tea", "bikes"]
    assert sectors.advertisers.sizes.tolist() == [copies + 1, copies]
    assert sectors.density.tolist() == [1, 1]


@with_and_without_a_band
def test_an_advertiser_of_everything_does_not_fuse_markets(band):
    blocks = [{f"{name} {size}" for size in "abcde"} for name in ("bikes", "tea", "tents")]
    market = market_of([*blocks * 3, set.union(*blocks)])
    assert term_sets(market, sectors_of(market, band)) == blocks


@with_and_without_a_band
def test_advertisers_with_nothing_in_common_make_no_sector(band):
    assert len(sectors_of(market_of([[f"{a}1", f"{a}2"] for a in "abcd"]), band)) == 0


def test_long_portfolios_that_hardly_overlap_meet_in_what_they_share():
    common = {f"shared {number}" for number in range(5)}
    own = [{f"{name} {number}" for number in range(1500)} for name in "abc"]
    market = market_of([own[0] | common, own[1] | common, own[2]], language="none")
    assert term_sets(market, sectors_of(market)) == [common]


def test_an_agencys_clients_with_long_portfolios_fall_into_their_trades():
    trades = np.arange(24)[:, None] % 6 == np.arange(9000) % 6
    bought = np.random.default_rng(0).random(trades.shape) < np.where(trades, 0.4, 0.004)
    market = Market.build(Context.from_matrix(bought), [f"{term:04}" for term in range(9000)])
    found = sorted(sectors_of(market).advertisers.to_lists())
    assert found == [list(range(trade, 24, 6)) for trade in range(6)]


def test_chance_makes_hardly_any_sectors():
    context = oracles.random_context(0, 5000, 3000, 0.004)
    sectors = sectors_of(Market.build(context, [f"{term:04}" for term in range(3000)]))
    assert len(sectors.advertisers.values) < 100


@with_and_without_a_band
@given(context=contexts)
def test_every_figure_is_a_plain_count(band, context):
    market = Market.build(
        context, [f"tea{'s' * (t % 2)}{'!' * t}" for t in range(context.term_count)]
    )
    sectors = unpack(pack(sectors_of(market, band)))
    assert len(set(sectors.names)) == len(sectors.advertisers) == len(sectors.terms)
    bought, counts, totals = context.to_matrix().toarray(), [], []
    for sector in range(len(sectors)):
        block = bought[np.ix_(sectors.advertisers[sector], sectors.terms[sector])]
        assert min(block.sum(axis=1)) >= 2 and min(block.sum(axis=0)) >= 1 and len(block) >= 2
        assert sectors.density[sector] == pytest.approx(block.mean())
        assert np.array_equal(sectors.context(context, sector).to_matrix().toarray(), block)
        counts += block.sum(axis=0).tolist()
        totals.append(block.sum())
    assert sectors.buyer_counts.tolist() == counts
    assert totals == sorted(totals, reverse=True)


def test_sectors_do_not_depend_on_shards_or_threads(monkeypatch):
    whole = find_sectors(overture(), None, Work(threads=1))
    monkeypatch.setattr(seeds, "_BUYERS_PER_SHARD", 9_000)
    monkeypatch.setattr(products, "_STEPS_PER_SHARD", 90_000)
    split = find_sectors(overture(), None, Work(threads=3))
    assert (split.names, split.terms.to_lists()) == (whole.names, whole.terms.to_lists())


@given(contexts, st.integers(1, 15))
def test_the_lattice_holds_the_largest_concepts_and_their_covers(context, most):
    lattice, every = sector_lattice(context, most), oracles.concepts(context, 1)
    intents = list(map(frozenset, lattice.intents.to_lists()))
    assert [every[intent] for intent in intents] == list(map(frozenset, lattice.extents.to_lists()))
    assert len(set(intents)) == len(intents)
    assert lattice.extents.sizes.tolist() == sorted(map(len, every.values()), reverse=True)[:most]
    assert set(zip(lattice.upper, lattice.lower, strict=True)) == {
        (upper, lower)
        for upper, above in enumerate(intents)
        for lower, below in enumerate(intents)
        if above < below and not any(above < between < below for between in every)
    }
