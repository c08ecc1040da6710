import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from recommender.readers import cells

PIECES = ["w", "www", "www.", ".", "-", "a", "1", "A", " ", "/", "+", "com", "é"]


@pytest.mark.parametrize("function", cells._SETTLED, ids=lambda function: function.__name__)
@given(texts=st.lists(st.lists(st.sampled_from(PIECES), max_size=5).map("".join), min_size=30))
def test_a_text_that_passes_for_settled_is_left_as_it_is(function, texts):
    column = pl.Series(texts)
    settled = column.filter(column.str.contains(cells._SETTLED[function])).to_list()
    assert list(map(function, settled)) == settled
