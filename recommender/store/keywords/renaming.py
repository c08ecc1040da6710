"""Renaming and merging advertisers. Files that bear the former name go on loading."""

from recommender.errors import SettingsError
from recommender.store import kinds
from recommender.store.database import Database, Transaction
from recommender.store.keywords import blocks, tables
from recommender.store.keywords.removal import FORGET_DIGEST, ITS_ACCOUNTS, forget
from recommender.store.names import advertiser_id_of, advertiser_names
from recommender.store.websites.owners import hand_over
lazy from recommender.store.keywords import search_rows


def _remember(transaction: Transaction, name: str, advertiser_id: int, origin: str) -> None:
    transaction.execute("DELETE FROM former_name WHERE name = :name", name=name)
    transaction.execute(
        "INSERT INTO former_name VALUES (:name, :id, :origin)",
        name=name,
        id=advertiser_id,
        origin=origin,
    )


def rename(database: Database, name: str, new_name: str) -> None:
    """Results hold only ids, so they stay."""
    with kinds.locked(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        if new_name in advertiser_names(transaction):
            raise SettingsError(
                f"There is already an advertiser {new_name!r}. `recommender merge` joins the two."
            )
        sql = "UPDATE advertiser SET name = :name WHERE id = :id"
        transaction.execute(sql, name=new_name, id=advertiser_id)
        _remember(transaction, name, advertiser_id, "")
        hand_over(transaction, name, new_name)


def merge(database: Database, name: str, into: str) -> None:
    """Its accounts stay apart under `into`, so that each can still be replaced by its own file."""
    if name == into:
        raise SettingsError("Name two different advertisers.")
    with kinds.changing(database, "keywords") as transaction:
        ids = {
            "id": advertiser_id_of(transaction, name),
            "into": advertiser_id_of(transaction, into),
        }
        for advertiser_id in ids.values():
            _set_keywords_apart(transaction, advertiser_id)
        for table in ("account", "former_name"):
            transaction.execute(
                f"""UPDATE {table} SET advertiser_id = :into,
                origin = CASE origin WHEN '' THEN :name ELSE origin END
                WHERE advertiser_id = :id""",
                name=name,
                **ids,
            )
        for table in tables.OF_ADVERTISER:
            _copy(transaction, table, "advertiser_id", ids)
        _copy(transaction, "rival", "client_id", ids)
        transaction.execute("DELETE FROM rival WHERE advertiser_id = client_id")
        transaction.execute(
            """UPDATE advertiser
            SET term_count = (SELECT count(*) FROM purchase WHERE advertiser_id = :into),
                is_rival = is_rival AND (SELECT is_rival FROM advertiser WHERE id = :id)
            WHERE id = :into""",
            **ids,
        )
        search_rows.merge(transaction, ids["id"], ids["into"], name)
        hand_over(transaction, name, into)
        forget(transaction, ids["id"])
        _remember(transaction, name, ids["into"], name)
        blocks.apply(transaction, [ids["into"]])


def _set_keywords_apart(transaction: Transaction, advertiser_id: int) -> None:
    """Give each purchase a row in `keyword`, as only one of two equal purchases will be kept."""
    unknown = f"{ITS_ACCOUNTS} AND platform = '' AND number = '' AND origin = ''"
    for sql in (
        f"""INSERT INTO account (advertiser_id, platform, number, origin)
        SELECT :id, '', '', '' WHERE NOT EXISTS ({unknown})""",
        f"""INSERT INTO keyword
        SELECT coalesce(account_id, ({unknown})), term_id, coalesce(campaign, ''),
            coalesce(ad_group, ''), coalesce(match_type, ''), coalesce(state, 'enabled'),
            coalesce(number, '')
        FROM purchase WHERE advertiser_id = :id AND (account_id IS NOT NULL
        OR term_id NOT IN (SELECT term_id FROM keyword WHERE account_id IN ({ITS_ACCOUNTS})))""",
        """UPDATE purchase SET account_id = NULL, match_type = NULL, state = NULL, number = NULL
        WHERE advertiser_id = :id""",
        FORGET_DIGEST,
        f"""DELETE FROM account WHERE id IN ({unknown})
        AND NOT EXISTS (SELECT 1 FROM keyword WHERE account_id = account.id)
        AND NOT EXISTS (SELECT 1 FROM place WHERE account_id = account.id)
        AND NOT EXISTS (SELECT 1 FROM negative WHERE account_id = account.id)""",
    ):
        transaction.execute(sql, id=advertiser_id)


def _copy(transaction: Transaction, table: str, owner: str, ids: dict[str, int]) -> None:
    """Rows that `into` already has are skipped."""
    names = transaction.connection.exec_driver_sql(f"SELECT * FROM {table} WHERE false")
    with names:
        others = ", ".join(name for name in list(names.keys()) if name not in (owner, "id"))
    transaction.execute(
        f"""INSERT INTO {table} ({owner}, {others}) SELECT :into, {others} FROM {table}
        WHERE {owner} = :id ON CONFLICT DO NOTHING""",
        **ids,
    )
