"""Whose keywords a row holds: the account that the file or the user names."""

from collections.abc import Sequence

import polars as pl

from recommender.errors import InputError
from recommender.readers.cells import identifiers, names
from recommender.readers.formats.sheets import ROW
from recommender.readers.layouts.layout import keys
from recommender.readers.limits import MAX_NAME
from recommender.readers.tables import Reading, Table
from recommender.terms import normalise_advertiser

# Ids are compared only under one heading, since each ad network numbers its own accounts.
ID_COLUMNS = ("account_id", "id_heading")
_FIRMS = keys("advertiser, advertiser name, company, firm")
_PLATFORM_OF_ID = dict.fromkeys(keys("customer id"), "google") | {"accountnumber": "microsoft"}
# Whose a row is. `named_by` is `user`, `file name`, or the kind of column: `account` or `firm`.
WHOSE = ("advertiser", "platform", "account", "named_by")


def account_columns(table: Table, rows: pl.DataFrame) -> list[pl.Series]:
    """The advertiser's name, and ID_COLUMNS where the table has an id for that name."""
    advertisers = names(table, rows, "advertiser", normalise_advertiser)
    if "account_id" not in table.columns or "advertiser" not in table.columns or _is_firm(table):
        return [advertisers]
    heading = pl.repeat(table.columns["account_id"][0], rows.height, eager=True)
    return [advertisers, _ids(table, rows), heading.alias("id_heading")]


def _ids(table: Table, rows: pl.DataFrame) -> pl.Series:
    return identifiers(table, rows, "account_id").str.replace_all(r"(\d)-", "$1")


def _is_firm(table: Table) -> bool:
    """A firm may run several accounts, and the user may have said which column names it."""
    given, heading = table.request.columns, table.columns.get("advertiser", [""])[0]
    is_firm = heading in _FIRMS and table.columns.get("account_id") != ["advertiserid"]
    return "account_id" not in given and (is_firm or "advertiser" in given)


def identity(table: Table, rows: pl.DataFrame) -> list[pl.Expr]:
    """The columns `platform` and `account`, its id there, each '' if unknown, and `named_by`."""
    heading = table.columns.get("account_id", [""])[0]
    platform = table.layout.platform or _PLATFORM_OF_ID.get(heading, "")
    number = pl.lit(_ids(table, rows).fill_null("") if "account_id" in rows else "")
    if platform == "microsoft" and heading in keys("customer id"):  # that of its manager
        number = pl.lit("")
    elif "number" in rows and "row_type" in rows:
        stated = rows.filter(pl.col("row_type") == "account")["number"].drop_nulls()
        number = pl.lit(stated[0]) if len(stated) == 1 else number
    named_by = "firm" if _is_firm(table) else "account"
    return [
        number.alias("account"),
        pl.lit(platform).alias("platform"),
        pl.lit(named_by).alias("named_by"),
    ]


def namesakes(frames: Sequence[pl.DataFrame]) -> list[str]:
    """The names that several accounts share."""
    accounts = [rows.select("advertiser", *ID_COLUMNS) for rows in frames if "id_heading" in rows]
    if not accounts:
        return []
    distinct = pl.concat(accounts).drop_nulls().unique()
    shared = distinct.filter(distinct.select("advertiser", "id_heading").is_duplicated())
    return shared["advertiser"].unique().sort().to_list()


def told_apart(rows: pl.DataFrame, shared: Sequence[str]) -> pl.DataFrame:
    """Each of the shared names followed by its account's id."""
    if not shared or "id_heading" not in rows:
        return rows
    with_id = pl.when(pl.col("advertiser").is_in(shared)).then(
        pl.format("{} ({})", "advertiser", "account_id")
    )
    return rows.with_columns(advertiser=pl.coalesce(with_id, "advertiser"))


def given_name(advertiser: str) -> str:
    name = normalise_advertiser(advertiser)
    if not 0 < len(name) <= MAX_NAME:
        raise InputError(f"An advertiser's name needs 1 to {MAX_NAME} characters.")
    return name


def chosen_name(advertiser: str | None, from_filename: bool) -> str | None:
    if advertiser is not None and from_filename:
        raise InputError("Give --advertiser or --advertiser-from-filename, not both.")
    return None if advertiser is None else given_name(advertiser)


def with_advertisers(
    reading: Reading, kept: list[pl.DataFrame], chosen: str | None, from_filename: bool
) -> list[pl.DataFrame]:
    """Each table's rows under the chosen name or the file's, if the source holds one account."""
    name = normalise_advertiser(reading.item.stem) if from_filename else chosen
    if name:
        shared = namesakes(kept)
        accounts = pl.concat([told_apart(rows, shared)["advertiser"] for rows in kept])
        named = accounts.drop_nulls().unique().sort()
        if len(named) <= 1:
            if len(named) and named[0] != name:
                reading.notes.append(f"The account {named[0]!r} was loaded as {name!r}.")
            by = pl.lit("user" if chosen else "file name")
            renamed = (rows.with_columns(advertiser=pl.lit(name), named_by=by) for rows in kept)
            return [rows.drop(ID_COLUMNS, strict=False) for rows in renamed]
        if chosen:
            raise InputError(
                f"{reading.item.name}: it holds {len(named):,} advertisers, such as {named[0]!r} "
                f"and {named[1]!r}, which --advertiser would merge. Load it without --advertiser."
            )
        reading.notes.append("The file names several advertisers, so its own name was not used.")
    for table, rows in zip(reading.tables, kept, strict=True):
        unnamed = rows["advertiser"].is_null()
        if unnamed.any() and "advertiser" not in table.columns:
            raise InputError(
                f"{table.sheet.name}: there is no advertiser column. Name the account with "
                "--advertiser NAME or --advertiser-from-filename, or its column with "
                "--column advertiser=HEADER."
            )
        if unnamed.any():
            table.fail(rows[ROW].filter(unnamed)[0], "the keyword has no advertiser.")
    return kept
