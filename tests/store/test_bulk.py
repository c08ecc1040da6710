import polars as pl
import pytest

from recommender.store import bulk, schema
from recommender.store.database import Database
from recommender.store.dialects import postgresql, sqlite


@pytest.fixture
def transaction(database_url, monkeypatch):
    monkeypatch.setattr(sqlite, "_ROWS_PER_SCAN", 70)
    monkeypatch.setattr(postgresql, "_PAGES_PER_SCAN", 1)
    database = Database(database_url)
    schema.create_if_absent(database)
    with database.write(keep=False) as opened:
        yield opened
    database.close()


@pytest.mark.parametrize("height", [0, 1, 71, 1000])
def test_a_scan_gives_back_each_row_once(transaction, height):
    number = pl.col("number")
    rows = pl.select(number=pl.int_range(height)).with_columns(
        large=pl.when(number % 3 > 0).then(number + 2**60),
        amount=pl.when(number % 5 > 0).then(number / 8),
        label=pl.when(number % 7 > 0).then(pl.format('"{}" \\ é', number)),
    )
    with bulk.staged(transaction, "staged", rows):
        parts = list(bulk.scan(transaction, "staged", rows.schema))
    assert pl.concat(parts).sort("number").equals(rows)
    assert len(parts) > 1 or height < 1000


def test_a_scan_by_a_key_that_repeats_loses_no_row(transaction):
    rows = pl.select(owner=pl.int_range(500) // 90, item=pl.int_range(500))
    with bulk.staged(transaction, "staged", rows):
        parts = list(bulk.scan(transaction, "staged", rows.schema, "owner"))
    assert pl.concat(parts).sort("item").equals(rows)
