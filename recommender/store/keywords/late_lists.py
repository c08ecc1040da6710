"""Changes to a run that is already published."""

lazy import polars as pl

from recommender.store import kinds, results
from recommender.store.batches import batches
from recommender.store.database import Database, Queries
from recommender.store.keywords import blocks
lazy from recommender.store import bulk

# A load that brings more is a new market, which needs a recompute.
_MOST_NEWCOMERS = 20


def model_header(queries: Queries, size: int) -> bytes | None:
    found = queries.value(f"SELECT substr(data, 1, {size}) FROM ranking_model WHERE part = 0")
    return None if found is None else bytes(found)


def replace_model(database: Database, run_id: int, model: bytes, wordings: pl.DataFrame) -> None:
    with kinds.locked(database, "keywords") as transaction:
        if kinds.published_run_id(transaction, "keywords") == run_id:
            transaction.execute(
                "DELETE FROM artifact WHERE run_id = :id AND name = 'model'", id=run_id
            )
            results.put_artifact(transaction, run_id, results.MODEL, model)
            sql = "SELECT wording_id FROM wording WHERE run_id = :id"
            new = wordings.filter(~pl.col("wording_id").is_in(transaction.column(sql, id=run_id)))
            bulk.write(transaction, "wording", new.with_columns(run_id=run_id))


def last_advertiser_id(database: Database) -> int | None:
    """None if no model is published."""
    if not (database.version() and database.value("SELECT 1 FROM ranking_model WHERE part = 0")):
        return None
    return int(database.value("SELECT max(id) FROM advertiser") or 0)


def newcomers(queries: Queries, after: int) -> dict[int, str]:
    rows = queries.rows(
        f"""SELECT id, name FROM advertiser WHERE id > :after AND term_count > 0 AND NOT is_rival
        ORDER BY id LIMIT {_MOST_NEWCOMERS + 1}""",
        after=after,
    )
    return {row[0]: row[1] for row in rows} if len(rows) <= _MOST_NEWCOMERS else {}


def term_ids(queries: Queries, terms: list[str]) -> dict[str, int]:
    sql = "SELECT name, id FROM term WHERE name IN :terms"
    return {row[0]: row[1] for batch in batches(terms) for row in queries.rows(sql, terms=batch)}


def add_list(database: Database, run_id: int, advertiser_id: int, rows: pl.DataFrame) -> None:
    with kinds.locked(database, "keywords") as transaction:
        sql = "SELECT 1 FROM recommendation WHERE run_id = :run AND advertiser_id = :id LIMIT 1"
        is_served = transaction.value(sql, run=run_id, id=advertiser_id)
        if kinds.published_run_id(transaction, "keywords") == run_id and not is_served:
            bulk.write(transaction, "recommendation", rows.with_columns(run_id=run_id))
            blocks.apply(transaction, [advertiser_id])
