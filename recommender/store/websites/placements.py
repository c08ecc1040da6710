"""Storing placement reports, and reading them for a run."""

import polars as pl

from recommender.store import bulk
from recommender.store.database import Transaction
from recommender.store.names import former_names

_ROW = {
    "advertiser": pl.String,
    "campaign_id": pl.Int32,
    "first_day": pl.Int32,
    "last_day": pl.Int32,
    "site_id": pl.Int32,
    "kind": pl.String,
    "ad_group": pl.String,
    "state": pl.String,
    "impressions": pl.Int64,
    "clicks": pl.Int64,
    "cost": pl.Float64,
    "conversions": pl.Float64,
}
_CAMPAIGN = ["advertiser", "campaign_id"]
_OF_STAGED = "(advertiser, campaign_id) IN (SELECT advertiser, campaign_id FROM staged)"


def add_reports(transaction: Transaction, placements: pl.DataFrame) -> dict[str, int]:
    """A row replaces that of the same placement and period. A report with no period may cover any
    day, so a campaign has either such reports or dated ones: whichever were loaded last."""
    current = {former: name for former, (name, _) in former_names(transaction).items()}
    placements = placements.with_columns(pl.col("advertiser").replace(current))
    new = bulk.with_ids(transaction, placements, "campaign", "site").select(*_ROW)
    with bulk.staged(transaction, "staged", new.select(_CAMPAIGN).unique()):
        query = f"SELECT {', '.join(_ROW)} FROM placement_report WHERE {_OF_STAGED}"
        old = bulk.read(transaction, query, _ROW)
        is_dated = pl.col("first_day").is_not_null().alias("is_dated")
        kept = (
            old.with_columns(is_dated)
            .join(new.with_columns(is_dated), on=[*_CAMPAIGN, "is_dated"], how="semi")
            .join(new, on=list(_ROW)[:5], how="anti", nulls_equal=True)
            .drop("is_dated")
        )
        same = new.join(old, on=list(_ROW), how="semi", nulls_equal=True).height
        changes = {
            "placement rows added": new.height - same,
            "placement rows replaced": old.height - kept.height - same,
        }
        if any(changes.values()):
            transaction.execute(f"DELETE FROM placement_report WHERE {_OF_STAGED}")
            bulk.write(transaction, "placement_report", pl.concat([kept, new]))
    return changes


def read_reports(transaction: Transaction) -> pl.DataFrame:
    """Every stored row, with the `name` of its site."""
    query = f"""SELECT {", ".join(f"r.{name}" for name in _ROW)}, s.name
        FROM placement_report r JOIN site s ON s.id = r.site_id"""
    return bulk.read(transaction, query, _ROW | {"name": pl.String})
