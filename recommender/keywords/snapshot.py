"""The stored keyword inputs as arrays. Ids follow the names, not the order of loading."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recommender.errors import NoDataError
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.mining.ontology import Tree
from recommender.mining.stems import Stems
from recommender.numeric.arrays import Flags, Ints, Ragged, positions
from recommender.store.database import Database, Transaction
from recommender.store.keywords import snapshot as keyword_snapshot

NO_PURCHASES = "There are no purchases. Load some with `recommender load purchases FILE`."


@dataclass(frozen=True)
class KeywordSnapshot:
    context: Context
    advertisers: list[str]
    terms: list[str]
    advertiser_ids: Ints  # in the database
    term_ids: Ints
    is_idea: Flags  # of each term: open to all, or a keyword of an ontology
    trees: list[Tree]

    @classmethod
    def empty(cls) -> KeywordSnapshot:
        none = Ragged.empty(0)
        return cls(Context(none, none), [], [], none.values, none.values, none.values > 0, [])

    @property
    def size(self) -> int:
        return len(self.context.baskets.values)

    def market(self, language: str, stems: Stems | None = None) -> Market:
        return Market.build(
            self.context, self.terms, language=language, trees=self.trees, stems=stems
        )


def read_snapshot(transaction: Transaction) -> KeywordSnapshot:
    frames = keyword_snapshot.read(transaction)
    advertiser_ids, term_ids = frames.advertisers["id"].to_numpy(), frames.terms["id"].to_numpy()
    context = Context.from_pairs(
        positions(frames.purchases["advertiser_id"].to_numpy(), advertiser_ids),
        positions(frames.purchases["term_id"].to_numpy(), term_ids),
        (len(advertiser_ids), len(term_ids)),
    )
    return KeywordSnapshot(
        context,
        frames.advertisers["name"].to_list(),
        frames.terms["name"].to_list(),
        advertiser_ids,
        term_ids,
        frames.terms["is_idea"].to_numpy(),
        [_tree(nodes) for nodes in frames.nodes.partition_by("ontology")],
    )


def current_snapshot(database: Database) -> KeywordSnapshot:
    """For work outside a run, which has no use for an empty one."""
    with database.snapshot() as transaction:
        snapshot = read_snapshot(transaction)
    if not snapshot.size:
        raise NoDataError(NO_PURCHASES)
    return snapshot


def _tree(nodes: pl.DataFrame) -> Tree:
    position_of = {node_id: position for position, node_id in enumerate(nodes["node_id"])}
    parents = np.array([position_of.get(parent, -1) for parent in nodes["parent_id"]], np.int32)
    return Tree(
        nodes["ontology"][0], nodes["name"].to_list(), parents, nodes["is_keyword"].to_numpy()
    )
