"""Purchases and negative keywords from advertisers' exports."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from recommender.errors import InputError
from recommender.readers.cells import is_total, terms
from recommender.readers.formats.sources import Input, Progress, Source, list_inputs
from recommender.readers.headers import Request
from recommender.readers.inputs import accounts, structure
from recommender.readers.inputs.keyword_rows import OUTCOMES, outcomes
from recommender.readers.inputs.unfolding import one_keyword_a_row
from recommender.readers.quantities import first_known, keyword_metrics
from recommender.readers.summary import FileSummary
from recommender.readers.tables import Table, open_tables

_PAIRS = {"source": pl.Int32, "advertiser": pl.String, "term": pl.String}
_ENTRIES = _PAIRS | dict.fromkeys(accounts.WHOSE, pl.String) | structure.ENTRIES
_METRICS = {"term": pl.String, "volume": pl.Int64, "cpc": pl.Float64}
_PLACE = ("campaign", "ad_group")


@dataclass(frozen=True)
class KeywordFiles:
    purchases: pl.DataFrame  # advertiser, term, campaign, ad_group; distinct by the first two.
    plain: pl.DataFrame  # advertiser, term: those of tables that say nothing more; distinct.
    entries: pl.DataFrame  # What the other tables say: source, WHOSE and ENTRIES.
    metrics: pl.DataFrame  # term, volume, cpc; distinct by term, where either is known.
    summaries: tuple[FileSummary, ...]


def read_purchases(
    sources: Sequence[Source],
    *,
    advertiser: str | None = None,
    advertiser_from_filename: bool = False,
    columns: Mapping[str, str] | None = None,
    progress: Progress | None = None,
) -> KeywordFiles:
    """Read every source, or raise InputError at the first fault.

    `advertiser` names the account of each source, and renames one that names a single account.
    A source of several accounts is refused rather than merged. `advertiser_from_filename` does
    the same with each file's stem, but leaves a file of several accounts as it is.
    """
    advertiser = accounts.chosen_name(advertiser, advertiser_from_filename)
    request, inputs = Request("purchases", columns or {}), list_inputs(sources)
    _check_basket_names(inputs)
    plain, stated = [pl.DataFrame(schema=_PAIRS)], [pl.DataFrame(schema=_ENTRIES)]
    metrics, summaries = [pl.DataFrame(schema=_METRICS)], []
    for index, item in enumerate(inputs):
        counts: Counter[str] = Counter()
        with open_tables(item, request, progress) as reading:
            kept = [_keywords(table, item, index, counts, metrics) for table in reading.tables]
            named = accounts.with_advertisers(reading, kept, advertiser, advertiser_from_filename)
        for rows in named:
            (stated if "entity" in rows else plain).append(rows)
        summaries.append(reading.summary(counts))

    if shared := accounts.namesakes(stated):
        note = (
            f"Accounts that share a name, such as {shared[0]!r}, were loaded as 'NAME (ID)'. "
            "`recommender merge` joins them."
        )
        summaries[-1] = replace(summaries[-1], notes=(*summaries[-1].notes, note))
    entries = structure.stacked(
        accounts.told_apart(rows, shared).select(*_ENTRIES) for rows in stated
    )
    if advertiser_from_filename:
        _check_file_names(inputs, [*plain, entries])
    pairs = _first_of_each_pair(pl.concat(rows.select(*_PAIRS) for rows in plain))
    placed = entries.filter(pl.col("state").ne_missing("removed"), entity="keyword")
    distinct = pl.concat([pairs, placed.select(*_PAIRS, *_PLACE)], how="diagonal")
    if placed.height:
        distinct = _first_of_each_pair(distinct.sort("source", maintain_order=True))
    bought = dict(distinct["source"].value_counts().iter_rows())
    known = pl.concat(metrics).filter(pl.any_horizontal(pl.col("volume", "cpc").is_not_null()))
    return KeywordFiles(
        distinct.drop("source"),
        pairs.drop("source"),
        entries,
        first_known(known),
        tuple(
            _with_repeats(summary, bought.get(index, 0)) for index, summary in enumerate(summaries)
        ),
    )


def _first_of_each_pair(rows: pl.DataFrame) -> pl.DataFrame:
    """Only rows that share a hash are compared as text, which takes far more memory."""
    doubtful = structure.is_repeated(rows, ["advertiser", "term"]).arg_true()
    if doubtful.is_empty():
        return rows
    is_repeat = (
        ~rows[doubtful].select(pl.struct("advertiser", "term").is_first_distinct()).to_series()
    )
    return rows.filter(
        pl.repeat(True, rows.height, eager=True).scatter(doubtful.filter(is_repeat), False)
    )


def _with_repeats(summary: FileSummary, new: int) -> FileSummary:
    counts = dict.fromkeys(OUTCOMES, 0) | summary.counts
    return replace(summary, counts=counts | {"bought": new, "repeated": counts["bought"] - new})


def _check_basket_names(inputs: list[Input]) -> None:
    paths: dict[str, Path] = {}
    for item in inputs:
        if item.path and item.is_baskets:
            other = paths.setdefault(item.stem, item.path)
            if not item.path.samefile(other):
                raise InputError(
                    f"{item.name}: baskets are named after their file, and {other} has the same "
                    "name. Rename one of them."
                )


def _check_file_names(inputs: list[Input], frames: list[pl.DataFrame]) -> None:
    """Files of one name in two folders are two accounts, unless their platforms or ids can tell."""
    earlier: dict[str, list[tuple[Path, str, str]]] = {}
    named = [rows.filter(named_by="file name") for rows in frames if "named_by" in rows]
    for rows in (rows.unique(["source", "advertiser"], maintain_order=True) for rows in named):
        for row in rows.iter_rows(named=True):
            path, platform = Path(inputs[row["source"]].name), row.get("platform", "")
            number, others = row.get("account", ""), earlier.setdefault(row["advertiser"], [])
            for other, its_platform, its_number in others:
                is_told = (number and its_number) or "" != platform != its_platform != ""
                if not is_told and path.parent.resolve() != other.parent.resolve():
                    raise InputError(
                        f"{path} and {other} would both be loaded as {row['advertiser']!r}. "
                        "Rename one of them, or load them with --advertiser if they are one."
                    )
            others.append((path, platform, number))


def _keywords(
    table: Table, item: Input, source: int, counts: Counter[str], metrics: list[pl.DataFrame]
) -> pl.DataFrame:
    """The table's entries or, if it is a plain one, its purchases. Every row is counted."""
    rows = table.whole()
    check_row_count(table, rows)
    rows = one_keyword_a_row(table, rows, item.stem)
    rows = rows.with_columns(terms(table, rows), written=pl.col("term"))
    totals = rows.with_columns(total=is_total(table, rows, "written"))["total"]
    is_plain = not table.layout.platform and set(structure.ROLES).isdisjoint(table.columns)
    if not is_plain:
        rows = structure.with_structure(table, rows)
    rows = rows.with_columns(outcomes(table, rows, totals))
    counts.update(dict(rows["outcome"].value_counts().iter_rows()))
    if rows.height and rows["term"].null_count() == rows.height:
        table.note("The keyword column is empty on every row.")
    bought = rows.filter(outcome="bought")
    if "volume" in rows.columns or "cpc" in rows.columns:
        metrics.append(pl.DataFrame([bought["term"], *keyword_metrics(table, bought)]))
    number = pl.lit(source, pl.Int32).alias("source")
    if is_plain and not rows["is_negative"].any():
        return bought.with_columns(*accounts.account_columns(table, bought), number)
    rows = rows.filter(pl.col("outcome") != "total")
    if is_plain:
        rows = structure.with_structure(table, rows)
    rows = rows.with_columns(
        *accounts.identity(table, rows), *accounts.account_columns(table, rows), number
    )
    whose = [name for name in ("source", *accounts.WHOSE, *accounts.ID_COLUMNS) if name in rows]
    if rows["advertiser"].is_not_null().any():  # Only a keyword must say whose it is.
        is_kept = pl.col("outcome").is_in(["bought", "negative"])
        rows = rows.filter(is_kept | pl.col("advertiser").is_not_null())
    return structure.entries(table, rows, whose)


def check_row_count(table: Table, rows: pl.DataFrame) -> None:
    declared = re.search(r"(?im)^rows: *(\d{1,12})\W*$", table.match.title)
    if declared and rows.height < int(declared[1]):
        raise InputError(
            f"{table.sheet.name}: the report says 'Rows: {declared[1]}' but has fewer, so it looks "
            "truncated. Download it again, or delete that line if you removed rows."
        )
