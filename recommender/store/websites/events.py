"""Adding events, such that none is counted twice and no distinct one is lost."""

from collections.abc import Iterable, Iterator, Mapping

import polars as pl

from recommender.prefetching import prefetched
from recommender.store import bulk
from recommender.store.database import Transaction

_EVENT = {
    "visitor_id": pl.Int64,
    "site_id": pl.Int32,
    "microsecond": pl.Int64,
    "impressions": pl.Int64,
    "clicks": pl.Int64,
    "revenue": pl.Float64,
    "campaign_id": pl.Int32,
    "session": pl.String,
    "event_id": pl.String,
    "detail": pl.Int64,
}
_DAY = 86_400_000_000  # microseconds
# An event with an id may be sent again later. But many logs number their rows from 1 in every
# file, so a short number marks one event only within a day.
_MOMENT = (
    pl.when(pl.col("event_id").is_null())
    .then("microsecond")
    .when(pl.col("event_id").str.contains(r"^\d{1,9}$"))
    .then(pl.col("microsecond") // _DAY)
    .alias("moment")
)
_KEY = [name for name in _EVENT if name not in ("microsecond", "detail")] + ["moment"]
_COLUMN_SET = pl.col("detail") // 2**32


def add_events(
    transaction: Transaction, parts: Iterable[pl.DataFrame], names: Mapping[str, pl.Series]
) -> Iterator[pl.DataFrame]:
    """Store the new events. A part holds all those of some visitors, and `names` the sites and
    campaigns of all parts.

    Equal rows are one event, except within a source where `may_repeat`. Yields for each part and
    `source` how many rows were `distinct` within this load, and how many of those were `added`.
    """
    known = {table: bulk.ids_of(transaction, table, column) for table, column in names.items()}

    def prepared(events: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """All that needs no database. For now, a visitor's id is its row among the visitors."""
        visitors = events.select(name=pl.col("visitor").unique().sort()).with_row_index("id")
        for table, ids in (known | {"visitor": visitors}).items():
            found = events.select(name=table).join(
                ids, on="name", how="left", maintain_order="left"
            )
            events = events.drop(table).with_columns(found["id"].alias(f"{table}_id"))
        return visitors, _distinct(events.with_columns(_MOMENT)).sort("visitor_id")

    for visitors, rows in prefetched(map(prepared, parts)):
        last_known = transaction.value("SELECT coalesce(max(id), 0) FROM visitor")
        ids = bulk.ids_of(transaction, "visitor", visitors["name"]).sort("name")["id"]
        yield _add(transaction, rows.with_columns(visitor_id=ids[rows["visitor_id"]]), last_known)


def _add(transaction: Transaction, rows: pl.DataFrame, last_known: int) -> pl.DataFrame:
    stored = _stored(transaction, rows.filter(pl.col("visitor_id") <= last_known))
    new = _unmatched(rows, stored, [*_KEY, "detail"])
    if last_known:
        new = _adopt_old(transaction, new, stored)
    # Details are comparable only between logs with the same columns. Else rows pair one for one.
    added = [new.clear()]
    for columns in new.select(_COLUMN_SET.unique().sort()).to_series():
        known = pl.concat([stored, *(part.select(stored.columns) for part in added)])
        others = known.filter(_COLUMN_SET.ne(columns))
        added.append(_unmatched(new.filter(_COLUMN_SET.eq(columns)), others, _KEY))
    new = pl.concat(added)
    _write(transaction, new)
    return (
        rows["source"]
        .value_counts(name="distinct")
        .join(new["source"].value_counts(name="added"), on="source", how="left")
        .fill_null(0)
    )


def _write(transaction: Transaction, events: pl.DataFrame) -> None:
    filled = [name for name in _EVENT if events[name].count()]
    if filled:
        bulk.write(transaction, "event", events.select(filled))


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    """Each event once. The earliest is kept."""
    # Most rows differ in these three columns already, which are far quicker to compare.
    is_alike = rows.select("visitor_id", "site_id", "moment").hash_rows().is_duplicated()
    key = [*_KEY, "detail"]
    alike = rows.filter(is_alike).sort("microsecond", "source", nulls_last=True)
    copy = pl.int_range(pl.len()).over("source", *key) if alike["may_repeat"].any() else 0
    alike = alike.with_columns(copy=pl.col("may_repeat") * copy)
    once = alike.unique([*key, "copy"], keep="first").drop("copy")
    return rows if once.height == alike.height else pl.concat([rows.filter(~is_alike), once])


def _unmatched(rows: pl.DataFrame, others: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    """The rows that are left when each of the others has taken one with its key."""
    if others.is_empty() or rows.is_empty():
        return rows
    counted = rows.join(others.group_by(key).len("taken"), on=key, how="left", nulls_equal=True)
    is_left = pl.int_range(pl.len()).over(key) >= pl.col("taken").fill_null(0)
    return counted.filter(is_left).drop("taken")


def _adopt_old(transaction: Transaction, new: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """Events that version 0.1.0 stored have no detail, and some have the wrong visitor or no time.
    Each gives way to one of the new rows that it was read from. Returns the other new rows."""
    new = new.with_row_index()
    old = stored.filter(pl.col("detail").is_null())
    new = _replace(transaction, old, new, new)
    misread = new.filter(pl.col("old_visitor").is_not_null() | pl.col("was_untimed"))
    if misread.height:
        with bulk.staged(transaction, "staged", misread.select("old_visitor").unique()):
            query = "SELECT name AS old_visitor, id FROM staged JOIN visitor ON name = old_visitor"
            ids = bulk.read(transaction, query, {"old_visitor": pl.String, "id": pl.Int64})
        misread = misread.join(ids, on="old_visitor", how="left").with_columns(
            visitor_id=pl.coalesce("id", "visitor_id"),
            microsecond=pl.when(~pl.col("was_untimed")).then("microsecond"),
        )
        old = _stored(transaction, misread, "detail IS NULL")
        new = _replace(transaction, old, misread.with_columns(_MOMENT), new)
    return new.drop("index")


def _replace(
    transaction: Transaction, old: pl.DataFrame, as_old: pl.DataFrame, new: pl.DataFrame
) -> pl.DataFrame:
    """`as_old` holds rows of `new` as 0.1.0 read them. Returns those that replaced nothing."""
    if old.is_empty():
        return new
    paired = as_old.join(_unmatched(as_old, old, _KEY), on="index", how="anti")
    if paired.is_empty():
        return new
    # Events have no key, so all the old ones of these visitors are written again.
    with bulk.staged(transaction, "staged", paired.select("visitor_id").unique()):
        theirs = "event WHERE detail IS NULL AND visitor_id IN (SELECT visitor_id FROM staged)"
        old = bulk.read(transaction, f"SELECT {', '.join(_EVENT)} FROM {theirs}", _EVENT)
        transaction.execute(f"DELETE FROM {theirs}")
    _write(transaction, _unmatched(old.with_columns(_MOMENT), paired, _KEY))
    _write(transaction, new.join(paired, on="index", how="semi"))
    return new.join(paired, on="index", how="anti")


def _stored(transaction: Transaction, rows: pl.DataFrame, only: str = "true") -> pl.DataFrame:
    """The stored events that any of `rows` could equal."""
    if rows.is_empty():
        return pl.DataFrame(schema=_EVENT).with_columns(_MOMENT)
    times = rows["microsecond"]
    alike = {
        "event_id IS NOT NULL": rows["event_id"].count(),
        "microsecond IS NULL": times.null_count(),
        f"microsecond BETWEEN {times.min()!s} AND {times.max()!s}": times.count(),
    }
    with bulk.staged(transaction, "staged", rows.select("visitor_id").unique()):
        return bulk.read(
            transaction,
            f"""SELECT {", ".join(_EVENT)} FROM event
            WHERE visitor_id IN (SELECT visitor_id FROM staged) AND {only}
            AND ({" OR ".join(condition for condition, count in alike.items() if count)})""",
            _EVENT,
        ).with_columns(_MOMENT)
