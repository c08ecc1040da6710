"""Search terms reports: what people typed, with clicks, cost and conversions."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from recommender.errors import InputError
from recommender.readers.cells import as_spelt, is_total, map_distinct, names, terms
from recommender.readers.formats.sheets import ROW
from recommender.readers.formats.sources import Progress, Source, list_inputs
from recommender.readers.headers import Request
from recommender.readers.inputs import accounts
from recommender.readers.inputs.purchases import check_row_count
from recommender.readers.quantities import Quantity
from recommender.readers.summary import FileSummary
from recommender.readers.tables import Table, open_tables
from recommender.readers.times import DateOrder, Times
from recommender.terms import normalise_term

_OUTCOMES = ("search term", "product id", "total", "no search term")
_PRODUCT_ID = r"^b0[0-9a-z]{8}$"
_BOOK_ID = r"^\d{9}[\dx]$"
_TARGET = r"^(\*|(close|loose)-match|substitutes|complements|[a-z-]+=.*)$"
_SIGNS = {"US$": "USD", "CA$": "CAD", "A$": "AUD", "R$": "BRL", "€": "EUR", "£": "GBP", "₹": "INR"}
_NOT_DAILY = re.compile(r"(?im)^report aggregation: *+(?!daily|day\b)")
_KEPT = ("term", "first_day", "last_day", "campaign", "ad_group", "keyword", "currency", "state")
_RESULTS = ("clicks", "cost", "conversions")


@dataclass(frozen=True)
class SearchTermFiles:
    # `report`, which numbers the sources, accounts.WHOSE, _KEPT and _RESULTS. The days are null
    # where unknown. `state` is 1 for added, 2 for excluded, 3 for both, and null if not stated.
    rows: pl.DataFrame
    summaries: tuple[FileSummary, ...]


def read_search_terms(
    sources: Sequence[Source],
    *,
    advertiser: str | None = None,
    advertiser_from_filename: bool = False,
    columns: Mapping[str, str] | None = None,
    period: tuple[date, date] | None = None,
    date_order: DateOrder | None = None,
    progress: Progress | None = None,
) -> SearchTermFiles:
    """Read every source, or raise InputError at the first fault.

    `period` is for the reports that state none. Advertisers are named as for purchases.
    """
    advertiser = accounts.chosen_name(advertiser, advertiser_from_filename)
    request, frames, summaries = Request("search-terms", columns or {}), [], []
    for index, item in enumerate(list_inputs(sources)):
        counts = Counter(dict.fromkeys(_OUTCOMES, 0))
        with open_tables(item, request, progress) as reading:
            kept = [_queries(table, counts, period, date_order) for table in reading.tables]
            named = accounts.with_advertisers(reading, kept, advertiser, advertiser_from_filename)
        frames += [rows.with_columns(report=pl.lit(index, pl.Int32)) for rows in named]
        summaries.append(reading.summary(counts))
    shared = accounts.namesakes(frames)
    wanted = ["report", *accounts.WHOSE, *_KEPT, *_RESULTS]
    rows = pl.concat(accounts.told_apart(rows, shared).select(wanted) for rows in frames)
    return SearchTermFiles(rows, tuple(summaries))


def _queries(
    table: Table, counts: Counter[str], period: tuple[date, date] | None, order: DateOrder | None
) -> pl.DataFrame:
    """The rows that hold a query. Every row is counted."""
    _check_results(table)
    every = table.whole()
    check_row_count(table, every)
    rows = every.filter(~is_total(table, every, "term"))
    counts["total"] += every.height - rows.height
    rows = rows.with_columns(terms(table, rows))
    is_blank = rows["term"].fill_null("*") == "*"
    ids = f"{_PRODUCT_ID}|{_BOOK_ID}" if table.layout.platform == "amazon" else _PRODUCT_ID
    is_id = rows["term"].str.contains(ids).fill_null(False)
    rows = rows.filter(~is_blank & ~is_id)
    counts.update({"no search term": int(is_blank.sum()), "product id": int(is_id.sum())})
    counts["search term"] += rows.height
    keywords = names(table, rows, "keyword", normalise_term)
    return rows.select(
        ROW,
        "term",
        *accounts.identity(table, rows),
        *accounts.account_columns(table, rows),
        *_days(table, rows, period, order),
        names(table, rows, "campaign", as_spelt),
        names(table, rows, "ad_group", as_spelt),
        keywords.scatter(keywords.str.contains(_TARGET).arg_true(), None),
        _currencies(table, rows).alias("currency"),
        _states(rows).alias("state"),
        *_results(table, rows),
    )


def _check_results(table: Table) -> None:
    absent = [role for role in _RESULTS if role not in table.columns]
    if "clicks" in absent and "cost" in absent:
        raise InputError(
            f"{table.sheet.name}: there is no column of clicks or cost. Name one with --column "
            "clicks=HEADER, or load bare queries with `recommender load ideas --advertiser NAME`."
        )
    for role in absent:
        table.note(f"There is no column of {role}. If there is, use --column {role}=HEADER.")


def _results(table: Table, rows: pl.DataFrame) -> list[pl.Series]:
    """Without their column, conversions are unknown, which is not the same as none."""
    clicks, cost, conversions = (
        Quantity(table, role, whole=role == "clicks").read(rows) for role in _RESULTS
    )
    for values in (cost, conversions):
        table.refuse(rows, values < 0, values.name, "is negative.")
    if table.columns.get("cost", [""])[0].endswith("micros"):
        cost /= 1e6
    is_tracked = "conversions" in table.columns
    return [
        clicks.fill_null(0),
        cost.fill_null(0),
        conversions.fill_null(0) if is_tracked else conversions,
    ]


def _days(
    table: Table, rows: pl.DataFrame, period: tuple[date, date] | None, order: DateOrder | None
) -> list[pl.Expr]:
    """A row's own day where it has one, or else the period of the whole report."""
    times = Times(table, order or ("mdy" if table.layout.platform == "microsoft" else None))

    def read(role: str) -> pl.Series:
        # Under the name that `Times` reads, with the heading that its errors should show.
        table.columns["date"] = table.columns[role]
        return times.read(rows.select(ROW, date=role)).dt.date()

    day = pl.lit(None, pl.Date)
    period = table.period or period
    if "date" in rows and not _NOT_DAILY.search(table.match.title):
        day = pl.lit(read("date"))
    elif "first_day" in rows and "last_day" in rows and rows.height:
        # Amazon gives each row the first and last day on which it had traffic.
        days = pl.concat([read("first_day"), read("last_day")]).drop_nulls().sort()
        period = (days[0], days[-1]) if len(days) else period
    elif period is None:
        table.note(
            "It states no period, so it counts as all time up to today, and replaces any such "
            "report for the queries in it. To add periods up, load each with --period."
        )
    return [
        pl.coalesce(day, pl.lit(bound, pl.Date)).alias(name)
        for name, bound in zip(("first_day", "last_day"), period or (None, None), strict=True)
    ]


def _currencies(table: Table, rows: pl.DataFrame) -> pl.Expr:
    """From their column, or from a sign on the first cost that leaves no doubt."""
    first = "".join(rows["cost"].drop_nulls().head(1)) if "cost" in rows else ""
    signed = pl.lit(_SIGNS.get(re.sub(r"[\d\s.,]", "", first)), pl.String)
    return pl.coalesce(names(table, rows, "currency", str.upper), signed)


def _states(rows: pl.DataFrame) -> pl.Expr:
    if "added" not in rows:
        return pl.lit(None, pl.Int32)
    said = pl.lit(map_distinct(rows["added"], str.lower).fill_null(""))
    return (said.str.contains("added") + 2 * said.str.contains("excluded")).cast(pl.Int32)
