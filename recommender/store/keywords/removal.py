"""Removing keyword inputs. Naming something that is not stored is an error, and removes nothing."""

from collections.abc import Sequence

from recommender.errors import NotFoundError
from recommender.store import kinds
from recommender.store.database import Database, Transaction
from recommender.store.keywords import blocks, brands, search_terms, tables
from recommender.store.keywords.recommendations import terms_bought
from recommender.store.names import advertiser_id_of, near, require_advertiser
from recommender.store.websites.owners import hand_over

ITS_ACCOUNTS = "SELECT id FROM account WHERE advertiser_id = :id"
# Else loading the same file again would be skipped, and would not restore what was changed.
FORGET_DIGEST = "UPDATE advertiser SET digest = NULL WHERE id = :id"
_TERM_ID = "(SELECT id FROM term WHERE name = :term)"


def remove_advertiser(database: Database, name: str) -> int:
    """Results hold only ids, so the name leaves every view at once."""
    with kinds.changing(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        count = require_advertiser(transaction, name)
        brands.keep_hidden(transaction, advertiser_id)
        forget(transaction, advertiser_id)
        hand_over(transaction, name, None)
    return count


def forget(transaction: Transaction, advertiser_id: int) -> None:
    for rows in (
        *(f"{table} WHERE account_id IN ({ITS_ACCOUNTS})" for table in tables.OF_ACCOUNT),
        *(f"{table} WHERE advertiser_id = :id" for table in tables.OF_ADVERTISER),
        "rival WHERE client_id = :id",
        "advertiser WHERE id = :id",
    ):
        transaction.execute(f"DELETE FROM {rows}", id=advertiser_id)
    search_terms.forget(transaction, advertiser_id)


def remove_search_terms(database: Database, name: str) -> int:
    with kinds.changing(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        search_terms.conversions_of(transaction, name)
        removed = search_terms.forget(transaction, advertiser_id)
        blocks.changed(transaction, [advertiser_id])
    return removed


def remove_purchases(database: Database, name: str, terms: Sequence[str]) -> int:
    with kinds.changing(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        for term in terms:
            if not transaction.execute(
                f"DELETE FROM purchase WHERE advertiser_id = :id AND term_id = {_TERM_ID}",
                id=advertiser_id,
                term=term,
            ):
                owned = terms_bought(transaction, name)
                raise NotFoundError(f"{name} does not buy {term!r}.", near(term, owned))
            transaction.execute(
                f"""DELETE FROM keyword
                WHERE account_id IN ({ITS_ACCOUNTS}) AND term_id = {_TERM_ID}""",
                id=advertiser_id,
                term=term,
            )
        transaction.execute(
            "UPDATE advertiser SET term_count = term_count - :count WHERE id = :id",
            id=advertiser_id,
            count=len(terms),
        )
        transaction.execute(FORGET_DIGEST, id=advertiser_id)
    return len(terms)


def remove_negatives(database: Database, name: str, terms: list[str]) -> int:
    with kinds.locked(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, name)
        removed = sum(
            transaction.execute(f"DELETE FROM {rows} AND term = :term", id=advertiser_id, term=term)
            for term in terms
            for rows in (
                f"negative WHERE account_id IN ({ITS_ACCOUNTS})",
                "block WHERE kind = 'negative' AND advertiser_id = :id",
                "excluded_query WHERE advertiser_id = :id",
            )
        )
        if removed:
            transaction.execute(FORGET_DIGEST, id=advertiser_id)
            blocks.changed(transaction, [advertiser_id])
    return removed


def remove_ideas(database: Database, terms: Sequence[str] | None, advertiser: str | None) -> int:
    """None removes them all: an advertiser's own or, without one, those that are open to all."""
    with kinds.changing(database, "keywords") as transaction:
        if advertiser is None:
            sql, term_id, owner = "UPDATE term SET is_idea = false WHERE is_idea", "id", {}
        else:
            sql, term_id = "DELETE FROM own_idea WHERE advertiser_id = :id", "term_id"
            owner = {"id": advertiser_id_of(transaction, advertiser)}
        if terms is None:
            return transaction.execute(sql, **owner)
        for term in terms:
            if not transaction.execute(f"{sql} AND {term_id} = {_TERM_ID}", term=term, **owner):
                known = transaction.column(
                    "SELECT term FROM ideas WHERE coalesce(advertiser, '') = :name",
                    name=advertiser or "",
                )
                whose = f"of {advertiser}" if advertiser else "that is open to all"
                raise NotFoundError(f"There is no idea {term!r} {whose}.", near(term, known))
    return len(terms)


def remove_ontology(database: Database, name: str) -> int:
    with kinds.changing(database, "keywords") as transaction:
        removed = transaction.execute("DELETE FROM ontology_node WHERE ontology = :name", name=name)
        if not removed:
            names = transaction.column("SELECT DISTINCT ontology FROM ontology_node ORDER BY 1")
            raise NotFoundError(f"There is no ontology {name!r}.", near(name, names) or names[:5])
    return removed
