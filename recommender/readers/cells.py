"""Cleaning columns of text with the same functions that lookups use."""

import inspect
import re
import unicodedata
from collections.abc import Callable
from functools import lru_cache

import polars as pl

from recommender.readers.formats.sheets import FOOTER
from recommender.readers.hosts import normalise_site, normalise_url
from recommender.readers.languages import TOTALS
from recommender.readers.limits import MAX_NAME
from recommender.readers.tables import Table
from recommender.terms import clean_text, normalise_advertiser, normalise_term, visible_text

TOTAL = rf"(?i)^(grand\s|sub)?({'|'.join(TOTALS)})\s*(:|$|[-–] )"
_DESCRIPTIONS = ("advertiser", "campaign", "ad_group", "match_type", "status", "row_type")
_SPREADSHEET_ERROR = r"^#(NAME\?|REF!|VALUE!|N/A|DIV/0!|NUM!|NULL!|ERROR!)$"
_FEW = 2_000


def as_spelt(name: str) -> str:
    """A campaign's or ad group's name. An upload must repeat it, double spaces included."""
    return unicodedata.normalize("NFC", visible_text(name))


# The texts that each function is known to leave as they are, which Polars finds far sooner.
_CLEAN = r"^[!-~]+( [!-~]+)*$"
_SETTLED: dict[Callable[[str], str | None], str] = {
    normalise_term: r"^[a-z0-9][a-z0-9&'./-]*( [a-z0-9&'./-]+)*$",
    **dict.fromkeys([clean_text, as_spelt, normalise_advertiser], _CLEAN),
    # A host in lower case that does not start with `www`.
    **dict.fromkeys([normalise_site, normalise_url], r"^w?w?[a-vx-z0-9][a-z0-9.-]*[a-z0-9]$"),
}
_REMEMBERED_SITES = 250_000


def map_distinct(column: pl.Series, function: Callable[[str], str | None]) -> pl.Series:
    """`function` of each distinct text, with empty results as nulls."""
    if len(column) <= _FEW:  # Polars costs more to start than it saves.
        texts = column.to_list()
        results = {text: function(text) or None for text in set(texts) if text is not None}
        return pl.Series(column.name, list(map(results.get, texts)), pl.String)
    settled = _SETTLED.get(inspect.unwrap(function))
    among = column.filter(~column.str.contains(settled)) if settled else column
    old = among.drop_nulls().unique()
    new = pl.Series([function(text) or None for text in old.to_list()], dtype=pl.String)
    changed = old.ne_missing(new)
    return column.replace(old.filter(changed), new.filter(changed)) if changed.any() else column


def names(
    table: Table, frame: pl.DataFrame, role: str, function: Callable[[str], str] = clean_text
) -> pl.Series:
    """A role's column as it will be stored, or nulls if the table lacks it."""
    if role not in frame.columns:
        return pl.repeat(None, frame.height, dtype=pl.String, eager=True).alias(role)
    return _within_limit(table, frame, map_distinct(frame[role], function))


def identifiers(table: Table, frame: pl.DataFrame, role: str) -> pl.Series:
    """Like `names`, for ids, which spreadsheets and pandas mistake for numbers."""
    if role not in frame.columns:
        return names(table, frame, role)
    if frame[role].str.contains(r"^[0-9A-Za-z_-]+$").all():  # as most are
        return _within_limit(table, frame, frame[role])
    column = _whole_numbers(frame[role])
    table.refuse(
        frame,
        column.str.contains(r"^\d(\.\d+)?E\+\d\d$"),
        role,
        "is an id that a spreadsheet has rounded. Load the original export.",
    )
    return _within_limit(table, frame, map_distinct(column, clean_text))


def _whole_numbers(ids: pl.Series) -> pl.Series:
    """pandas writes 12 as 12.0 in a column that has an empty cell."""
    return ids.str.replace(r"^(\d+)\.0$", "$1") if ids.str.ends_with(".0").any() else ids


def terms(table: Table, frame: pl.DataFrame) -> pl.Series:
    """The keywords, normalised. A copyright line is none."""
    column = frame["term"]
    if column.str.starts_with("#").any():
        table.refuse(
            frame,
            column.str.contains(_SPREADSHEET_ERROR),
            "term",
            "is a spreadsheet error. A keyword that starts with + or = becomes one when a "
            "spreadsheet opens the file: load the original export.",
        )
    if len(column) and column.tail(1).str.contains(FOOTER).any():
        frame = frame.with_columns(column.clone().scatter(len(column) - 1, None))
    return names(table, frame, "term", normalise_term)


def _within_limit(table: Table, frame: pl.DataFrame, column: pl.Series) -> pl.Series:
    cause = f"is longer than the limit of {MAX_NAME} characters."
    table.refuse(frame, column.str.len_chars() > MAX_NAME, column.name, cause)
    return column


def total_label(table: Table, role: str) -> pl.Expr:
    """Whether a cell is a total's label. A bare `Total` is one only on a wide table's last row."""
    if len(table.match.header.cells) == 1 or table.sheet.form != "grid":
        return pl.lit(False)
    is_last = pl.int_range(pl.len()) == pl.len() - 1
    is_label = pl.col(role).str.contains(TOTAL) & (is_last | pl.col(role).str.contains(":| [-–] "))
    return is_label.fill_null(False)


def is_total(table: Table, rows: pl.DataFrame, role: str) -> pl.Expr:
    """Whether each row is a total, in any language. `role` holds the keyword, query or placement.

    A keyword may start with "total" too, but then the rest of its row describes it.
    """
    descriptions = [pl.col(name) for name in _DESCRIPTIONS if name in rows]
    # Google's totals may keep the account and a status, but never a match type or an ad group.
    own = ("match_type", "campaign", "ad_group")
    telling = own if table.layout.blank_is_total and set(own) & set(rows.columns) else _DESCRIPTIONS
    is_bare = pl.all_horizontal(True, *(pl.col(name).is_null() for name in telling if name in rows))
    has_label = pl.any_horizontal(
        table.layout.blank_is_total, *(cell.str.contains(TOTAL) for cell in descriptions)
    )
    total = (pl.col(role).is_null() & has_label) | (is_bare & total_label(table, role))
    return total.fill_null(False)


def site_reader(table: Table) -> Callable[[pl.DataFrame], pl.Series]:
    """Normalises each batch's sites. A column whose heading says URL needs no scheme."""
    holds_urls = re.search("url|location", table.columns["site"][0])
    normalise = lru_cache(_REMEMBERED_SITES)(normalise_url if holds_urls else normalise_site)

    def read(frame: pl.DataFrame) -> pl.Series:
        # Pages are nearly all distinct and hosts are few, so cut paths before the slow step.
        hosts = _whole_numbers(frame["site"])
        if hosts.str.starts_with("http").any():
            hosts = hosts.str.replace(r"^(https?://[^/?#]+/).+", "$1")
        return _within_limit(table, frame, map_distinct(hosts, normalise))

    return read
