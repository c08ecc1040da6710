import pytest

from recommender.prefetching import prefetched


def test_an_error_comes_after_the_items_before_it():
    def items():
        yield from range(3)
        raise ValueError("row 4")

    seen = []
    with pytest.raises(ValueError, match="row 4"):
        seen.extend(prefetched(items(), 6))
    assert seen == [0, 1, 2]


def test_only_so_many_items_are_made_ahead():
    source = iter(range(100))
    stream = prefetched(source, 2)
    next(stream)
    stream.close()
    assert next(source) <= 4
