import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from recommender.numeric.products import largest_products
from recommender.numeric.work import Work


@given(
    seed=st.integers(0, 1000),
    size=st.integers(1, 12),
    count=st.integers(1, 5),
    floor=st.integers(0, 6),
    among=st.sampled_from(["all", "others", "earlier"]),
)
def test_the_largest_cells_are_those_of_the_dense_product(seed, size, count, floor, among):
    left, right = np.random.default_rng(seed).choice([0.0, 0, 0, 1, 2], (2, size, size))
    sides = sparse.csr_array(left), sparse.csr_array(right)
    columns, values = largest_products(*sides, count, floor, "", Work(1), among=among)
    expected = []
    for row, cells in enumerate(left @ right):
        barred = {"all": [], "others": [row], "earlier": range(row, size)}[among]
        kept = [at for at in range(size) if cells[at] >= max(floor, 1) and at not in barred]
        expected.append(sorted(kept, key=lambda at: -cells[at])[:count])
    assert columns.to_lists() == expected
    assert values.tolist() == (left @ right)[columns.rows, columns.values].tolist()
