from hypothesis import given
from hypothesis import strategies as st

from recommender.mining.context import Context
from recommender.mining.extents import Extents
from recommender.mining.sets import distinct, fingerprints, subsets_within, unions
from recommender.numeric.arrays import Ragged

values = st.sets(st.integers(0, 5))
families = st.lists(values, max_size=12)


def ragged(sets):
    return Ragged.from_lists(map(sorted, sets))


@given(families)
def test_equal_rows_are_found(sets):
    rows, index = distinct(ragged(sets))
    assert rows.take(index).to_lists() == list(map(sorted, sets))
    assert len(rows) == len(set(map(frozenset, sets))) == len(set(fingerprints(ragged(sets))))


@given(families, families)
def test_subsets(sets, parts):
    expected = [[i for i, part in enumerate(parts) if part and part <= whole] for whole in sets]
    assert subsets_within(ragged(sets), ragged(parts)).to_lists() == expected


@given(st.lists(values, min_size=6, max_size=6), families)
def test_unions_and_intersections(lists, groups):
    everyone = set(range(max(set().union(*lists), default=0) + 1))
    derivation = Extents(Context.from_buyers(ragged(lists), len(everyone)))
    chosen = [[lists[row] for row in rows] for rows in groups]
    any_of = [sorted(set().union(*some)) for some in chosen]
    all_of = [sorted(everyone.intersection(*some)) for some in chosen]
    assert unions(ragged(lists), ragged(groups)).to_lists() == any_of
    assert derivation.rows(ragged(groups)).to_lists() == all_of
