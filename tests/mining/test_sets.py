from hypothesis import given
from hypothesis import strategies as st

from recommender.mining.intersections import intersections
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
    for ours, plain in ((unions, set.union), (intersections, set.intersection)):
        expected = [sorted(plain(*(lists[row] for row in rows))) if rows else [] for rows in groups]
        assert ours(ragged(lists), ragged(groups)).to_lists() == expected
