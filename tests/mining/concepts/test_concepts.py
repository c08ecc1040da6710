import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.errors import BudgetError, CancelledError, SettingsError
from recommender.mining.concepts import MEMBERS_PER_CONCEPT, closures, count_concepts, mine_concepts
from recommender.mining.context import Context
from recommender.numeric.packing import pack, unpack
from recommender.numeric.work import Work
from tests.mining import oracles
from tests.shared import purchases

contexts = st.builds(
    oracles.random_context,
    seed=st.integers(0, 10**6),
    advertisers=st.sampled_from([0, 1, 2, 5, 12, 30, 63, 64, 65, 129, 300]),
    terms=st.integers(0, 9),
    density=st.sampled_from([0.1, 0.3, 0.5, 0.8, 0.95]),
)


def assert_right(found, context):
    expected = oracles.concepts(context, found.min_advertisers, found.min_terms)
    assert sorted(zip(found.intents.to_lists(), found.extents.to_lists(), strict=True)) == sorted(
        (sorted(intent), sorted(extent)) for intent, extent in expected.items()
    )


def check_band(context, min_advertisers, min_terms):
    found = mine_concepts(context, min_advertisers, min_terms)
    assert (found.min_advertisers, found.min_terms) == (min_advertisers, min_terms)
    assert_right(found, context)
    assert count_concepts(context, min_advertisers, min_terms) == len(found)


def fits(context, band, budget):
    found = oracles.concepts(context, *band)
    members = sum(len(intent) + len(extent) for intent, extent in found.items() if extent)
    return len(found) <= budget and members <= MEMBERS_PER_CONCEPT * budget


@given(contexts, st.integers(0, 6), st.integers(0, 5))
def test_a_band_equals_brute_force(context, min_advertisers, min_terms):
    check_band(context, min_advertisers, min_terms)


@pytest.mark.parametrize("advertisers", [63, 64, 65, 127, 128, 129])
def test_extents_at_the_ends_of_words(advertisers):
    bought = np.random.default_rng(advertisers).random((2 * advertisers, 10)) < 0.85
    bought[:, 0] = np.arange(2 * advertisers) < advertisers
    check_band(Context.from_matrix(bought), 0, 0)
    check_band(Context.from_matrix(bought[:advertisers]), 0, 0)


@pytest.mark.parametrize("band", [(0, 0), (40, 3), (900, 2)])
def test_copied_portfolios_and_terms_that_go_together(band):
    random = np.random.default_rng(1)
    portfolios = random.random((40, 9)) < 0.6
    bought = portfolios[random.zipf(1.3, 3000) % 40][:, random.integers(0, 9, 20)]
    check_band(Context.from_matrix(bought), *band)


@pytest.mark.parametrize("band", [(0, 0), (900, 5)])
def test_branches_that_stay_tables_give_the_same_concepts(monkeypatch, band):
    bought = np.random.default_rng(4).random((6000, 14)) < 0.7
    bought[:, 0] |= bought[:, 1] & bought[:, 2]
    bought[:, 3] &= bought[:, 4]
    context = Context.from_matrix(bought)

    def results():
        found = mine_concepts(context, *band, limit=10**7)
        return sorted(zip(found.intents.to_lists(), found.extents.sizes, strict=True))

    as_bits, auto = results(), mine_concepts(context, budget=5000)
    monkeypatch.setattr(closures, "_BIT_COST", 10**9)
    assert results() == as_bits != []
    assert mine_concepts(context, budget=5000).min_advertisers == auto.min_advertisers


@pytest.mark.parametrize("band", [(1, 0), (2, 2), (5, 1), (3, 4)])
def test_a_few_very_long_baskets(band):
    random = np.random.default_rng(2)
    bought = random.random((150, 700)) < 1.5 / np.arange(2, 702)
    bought[:2] = random.random((2, 700)) < 0.7
    check_band(Context.from_matrix(bought), *band)


@pytest.mark.parametrize(
    ("min_advertisers", "min_terms", "count"),
    [
        (0, 0, 8_950_740),
        (10, 10, 3_030_335),
        (15, 10, 759_963),
        (15, 15, 150_983),
        (15, 20, 14_226),
        (20, 15, 661),
        (20, 16, 98),
        (20, 20, 0),
    ],
)
def test_overture_counts(min_advertisers, min_terms, count):
    assert count_concepts(purchases()[0], min_advertisers, min_terms) == count


@pytest.mark.parametrize(
    ("name", "min_advertisers", "min_terms", "count"),
    [
        ("retail", 5, 1, 504_142),
        ("T10I4D100K", 10, 1, 283_397),
        ("chess", 1600, 1, 366_529),
        ("mushroom", 1, 1, 238_709),
        ("mushroom", 0, 0, 238_710),
    ],
)
def test_basket_counts(name, min_advertisers, min_terms, count):
    context, _ = purchases(f"baskets/{name}.dat.gz")
    assert count_concepts(context, min_advertisers, min_terms) == count


@pytest.mark.parametrize(
    ("name", "band"), [("overture/purchases.csv", (15, 20)), ("baskets/retail.dat.gz", (40, 2))]
)
def test_listed_concepts_of_real_data_are_distinct_and_closed(name, band):
    context, _ = purchases(name)
    found = mine_concepts(context, *band)
    assert len(set(map(tuple, found.intents.to_lists()))) == count_concepts(context, *band)
    sample = np.arange(0, len(found), 50)
    intents, extents = found.intents.take(sample), found.extents.take(sample)
    bought = context.to_matrix()
    for given_side, matrix, other in ((intents, bought.T, extents), (extents, bought, intents)):
        shared = (given_side.to_matrix(matrix.shape[0]) @ matrix).toarray()
        rows, columns = np.nonzero(shared == given_side.sizes[:, None])
        assert np.array_equal(rows, other.rows)
        assert np.array_equal(columns, other.values)


def test_one_long_concept():
    found = mine_concepts(oracles.context_of([range(16)] * 20))
    assert found.intents.to_lists() == [list(range(16))]
    assert found.extents.to_lists() == [list(range(20))]


def test_a_wide_sparse_market_needs_nothing_dense():
    terms = np.random.default_rng(0).integers(0, 300_000, 500_000)
    terms[:15] = [1, 2, 3, 4, 5] * 3
    context = Context.from_pairs(np.arange(500_000) // 5, terms, (100_000, 300_000))
    found = mine_concepts(context)
    assert (found.min_advertisers, found.min_terms) == (2, 2)
    assert [0, 1, 2] in found.extents.to_lists()


@pytest.mark.parametrize("band", [(None, None), (4, 3)])
def test_neither_threads_nor_row_order_change_the_result(band):
    context = oracles.random_context(3, 400, 40, 0.2)
    order = np.random.default_rng(0).permutation(400)
    shuffled = Context.from_baskets(context.baskets.take(order), 40)
    one = mine_concepts(context, *band, budget=2000, work=Work(1))
    other = unpack(pack(mine_concepts(shuffled, *band, budget=2000, work=Work(3))))
    assert len(one) > 100
    assert one.intents.to_lists() == other.intents.to_lists()
    assert one.extents.to_lists() == [sorted(order[rows]) for rows in other.extents.to_lists()]


def test_a_shard_that_runs_out_of_room_searches_again(monkeypatch):
    monkeypatch.setattr(closures, "_FIRST_ROOM", 3)
    check_band(oracles.random_context(0, 40, 9, 0.6), 0, 0)


@given(
    contexts,
    st.sampled_from([(None, None), (0, None), (3, None), (None, 0), (None, 3)]),
    st.integers(1, 60),
)
def test_auto_is_the_lowest_band_that_fits(context, sides, budget):
    bands = ([level if side is None else side for side in sides] for level in range(2, 999))
    expected = next(band for band in bands if fits(context, band, budget))
    found = mine_concepts(context, *sides, budget=budget)
    assert [found.min_advertisers, found.min_terms] == expected
    assert_right(found, context)


def test_auto_on_overture():
    found = mine_concepts(purchases()[0])
    assert (found.min_advertisers, found.min_terms, len(found)) == (16, 16, 40_302)


def test_auto_gives_way_where_the_search_is_huge(monkeypatch):
    monkeypatch.setattr(closures, "_BASE_EFFORT", 10**6)
    context = oracles.random_context(0, 300, 120, 0.5)
    one, other = (mine_concepts(context, budget=1000, work=Work(threads)) for threads in (1, 3))
    assert one.min_terms in (2, 4, 8)
    assert 0 < len(one) <= 1000
    with pytest.raises(BudgetError):
        mine_concepts(context, one.min_advertisers - 1, one.min_terms, limit=1000)
    assert one.intents.to_lists() == other.intents.to_lists()
    fixed = mine_concepts(context, None, 12, budget=1000)
    assert fixed.min_terms == 12
    assert len(fixed) == count_concepts(context, fixed.min_advertisers, 12) <= 1000


def test_auto_doubles_the_free_side_where_the_search_is_huge(monkeypatch):
    # Each term's branch reads the whole of the two long baskets, for two concepts in all.
    context = oracles.context_of([range(4000)] * 2 + [[t, 4000, 4001] for t in range(4000)])
    assert mine_concepts(context, None, 2, budget=200).min_advertisers == 2
    monkeypatch.setattr(closures, "_BASE_EFFORT", 0)
    found = mine_concepts(context, None, 2, budget=200)
    assert (found.min_advertisers, found.intents.to_lists()) == (4, [[4000, 4001]])


def test_auto_never_asks_for_more_advertisers_than_there_are(monkeypatch):
    for name in ("_BASE_EFFORT", "_EFFORT_PER_SET", "_EFFORT_PER_PURCHASE"):
        monkeypatch.setattr(closures, name, 1)
    context = oracles.random_context(0, 150, 400, 0.99)
    for found in (mine_concepts(context), mine_concepts(context, None, 2)):
        assert 128 < found.min_advertisers <= 150
        assert len(found) == count_concepts(context, found.min_advertisers, 2) > 0


def test_a_few_accounts_with_many_terms_keep_the_lowest_band():
    context = oracles.random_context(0, 5, 64_000, 0.9)
    found = mine_concepts(context)
    assert (found.min_advertisers, found.min_terms, len(found)) == (2, 2, 26)
    bought = context.to_matrix(bool).toarray()
    for extent, intent in zip(found.extents.to_lists(), found.intents.to_lists(), strict=True):
        assert np.flatnonzero(bought[extent].all(axis=0)).tolist() == intent


def test_tall_sparse_tables_are_counted_by_rows_alike():
    band = (3, 2)
    random = np.random.default_rng(5)
    bought = random.random((1500, 160)) < 0.02
    bought[:, :2] = random.random((1500, 2)) < 0.8
    context = Context.from_matrix(bought[random.integers(1500, size=2000)])
    intents = set(map(frozenset, context.baskets.to_lists()))
    baskets, new = list(intents), intents
    while new := {one & other for one in new for other in baskets} - intents:
        intents |= new
    matrix = context.to_matrix(bool).toarray()
    expected = [
        sorted(terms)
        for terms in intents
        if len(terms) >= band[1] and matrix[:, list(terms)].all(axis=1).sum() >= band[0]
    ]
    assert sorted(mine_concepts(context, *band).intents.to_lists()) == sorted(expected)


def test_the_limit_is_exact():
    context = oracles.random_context(0, 30, 9, 0.5)
    count = count_concepts(context, 0, 0)
    assert len(mine_concepts(context, 0, 0, limit=count)) == count
    with pytest.raises(BudgetError):
        mine_concepts(context, 0, 0, limit=count - 1)


def test_members_count_against_the_limit():
    with pytest.raises(BudgetError, match="100 members"):
        mine_concepts(oracles.context_of([range(16)] * 90), 1, 1, limit=2)


def test_the_whole_overture_lattice_is_refused_with_a_band_that_fits():
    context, _ = purchases()
    with pytest.raises(BudgetError, match=r"concepts\.limit") as refusal:
        mine_concepts(context, 0, 0)
    band = re.search(r"min_advertisers=(\d+) concepts.min_terms=(\d+)", str(refusal.value))
    assert len(mine_concepts(context, *map(int, band.groups()))) > 0


@pytest.mark.parametrize("arguments", [{"min_terms": -1}, {"budget": 0}, {"limit": 0}])
def test_bad_arguments(arguments):
    with pytest.raises(SettingsError):
        mine_concepts(oracles.context_of([[0]]), **arguments)


def test_an_endless_count_can_be_cancelled():
    def cancel(step, done, total):
        work.stop[0] = done > 0

    work = Work(2, cancel)
    with pytest.raises(CancelledError):
        count_concepts(Context.from_matrix(~np.eye(32, dtype=bool)), 0, 0, work)
