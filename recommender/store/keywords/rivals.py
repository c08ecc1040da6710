"""Competitors that are loaded as evidence for a client, and get no list of their own."""

from collections.abc import Iterable

from recommender.errors import NotFoundError, SettingsError
from recommender.store import kinds
from recommender.store.database import Database, Queries, Transaction
from recommender.store.names import advertiser_id_of


def clients(queries: Queries) -> set[str]:
    return set(queries.column("SELECT advertiser FROM advertisers WHERE NOT is_rival"))


def rivals(queries: Queries) -> list[str]:
    return queries.column("SELECT advertiser FROM advertisers WHERE is_rival")


def client_id_of(queries: Queries, name: str) -> int:
    client_id = advertiser_id_of(queries, name)
    if queries.value("SELECT is_rival FROM advertiser WHERE id = :id", id=client_id):
        raise SettingsError(
            f"{name!r} is a rival, not a client. `recommender rival NAME --undo` makes it one."
        )
    return client_id


def add(transaction: Transaction, client_id: int, names: Iterable[str], stay: set[str]) -> int:
    """Returns how many are new to this client. Those in `stay` remain clients themselves."""
    added = 0
    for name in names:
        added += transaction.execute(
            """INSERT INTO rival SELECT id, :client FROM advertiser
            WHERE name = :name AND id <> :client ON CONFLICT DO NOTHING""",
            name=name,
            client=client_id,
        )
        if name not in stay:
            transaction.execute("UPDATE advertiser SET is_rival = true WHERE name = :n", n=name)
    return added


def make_rival(database: Database, name: str, client: str) -> None:
    with kinds.changing(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        if name == client:
            raise SettingsError(f"{name} cannot be its own rival.")
        add(transaction, client_id_of(transaction, client), [name], set())
        transaction.execute("DELETE FROM rival WHERE client_id = :id", id=advertiser_id)


def make_client(database: Database, name: str) -> None:
    with kinds.changing(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        if not sum(
            transaction.execute(sql, id=advertiser_id)
            for sql in (
                "DELETE FROM rival WHERE advertiser_id = :id",
                "UPDATE advertiser SET is_rival = false WHERE id = :id AND is_rival",
            )
        ):
            raise NotFoundError(f"{name} is nobody's rival.")
