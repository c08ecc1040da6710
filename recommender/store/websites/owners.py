"""An advertiser's placements follow it when it is renamed, merged or removed."""

from recommender.store import kinds
from recommender.store.database import Transaction


def hand_over(transaction: Transaction, name: str, to: str | None) -> None:
    """With no one to go `to`, they are deleted."""
    kinds.lock(transaction, "websites")
    if transaction.value("SELECT 1 FROM placement_report WHERE advertiser = :name", name=name):
        kinds.mark_changed(transaction, "websites")
    if to is not None:
        for statement in (
            "UPDATE placement_report SET advertiser = :to WHERE advertiser = :name",
            "UPDATE placement_estimate SET advertiser = :to WHERE advertiser = :name",
            """INSERT INTO site_block SELECT site, :to, campaign FROM site_block
            WHERE advertiser = :name ON CONFLICT DO NOTHING""",
        ):
            transaction.execute(statement, name=name, to=to)
    for table in ("placement_report", "placement_estimate", "site_block"):
        transaction.execute(f"DELETE FROM {table} WHERE advertiser = :name", name=name)
