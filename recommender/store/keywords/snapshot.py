"""Everything that a keywords run reads, as frames of database ids and names."""

from dataclasses import dataclass

import polars as pl

from recommender.store import bulk
from recommender.store.database import Transaction
from recommender.store.keywords.brands import more_brands


@dataclass(frozen=True)
class KeywordFrames:
    purchases: pl.DataFrame  # advertiser_id, term_id
    advertisers: pl.DataFrame  # id, name: those that buy something, in name order
    terms: pl.DataFrame  # id, name, is_idea: those that can be recommended, in name order
    nodes: pl.DataFrame  # ontology, node_id, parent_id, name, is_keyword


@dataclass(frozen=True)
class ClientFrames:
    advertisers: pl.DataFrame  # id, name, is_rival
    ideas: pl.DataFrame  # advertiser_id, term_id, term: those for one advertiser alone
    brands: list[str]  # beside the advertisers' names


def read_clients(transaction: Transaction) -> ClientFrames:
    advertisers = bulk.read(
        transaction,
        "SELECT id, name, CAST(is_rival AS integer) AS is_rival FROM advertiser ORDER BY id",
        {"id": pl.Int32, "name": pl.String, "is_rival": pl.Int8},
    )
    ideas = bulk.read(
        transaction,
        """SELECT advertiser_id, term_id, name AS term
        FROM own_idea JOIN term ON term.id = term_id ORDER BY advertiser_id, term_id""",
        {"advertiser_id": pl.Int32, "term_id": pl.Int32, "term": pl.String},
    )
    return ClientFrames(advertisers, ideas, more_brands(transaction))


def read(transaction: Transaction) -> KeywordFrames:
    named = {"id": pl.Int32, "name": pl.String}
    pairs = {"advertiser_id": pl.Int32, "term_id": pl.Int32}
    purchases = pl.concat(bulk.scan(transaction, "purchase", pairs, "advertiser_id"))
    advertisers = bulk.read(
        transaction, "SELECT id, name FROM advertiser WHERE term_count > 0", named
    )
    terms = bulk.read(
        transaction,
        "SELECT id, name, CAST(is_idea AS integer) AS is_idea FROM term",
        named | {"is_idea": pl.Int8},
    )
    nodes = bulk.read(
        transaction,
        """SELECT ontology, node_id, parent_id, name, CAST(is_keyword AS integer) AS is_keyword
        FROM ontology_node ORDER BY ontology, node_id""",
        dict.fromkeys(("ontology", "node_id", "parent_id", "name"), pl.String)
        | {"is_keyword": pl.Int8},
    ).cast({"is_keyword": pl.Boolean})
    is_keyword = pl.col("name").is_in(nodes.filter("is_keyword")["name"].implode())
    terms = terms.with_columns(is_idea=(pl.col("is_idea") == 1) | is_keyword).filter(
        pl.col("is_idea") | pl.col("id").is_in(purchases["term_id"].unique().implode())
    )
    return KeywordFrames(purchases, advertisers.sort("name"), terms.sort("name"), nodes)
