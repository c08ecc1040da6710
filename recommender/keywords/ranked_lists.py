"""Each advertiser's ranked list, as rows to store."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
import polars as pl

from recommender.blocking import Blocklist
from recommender.keywords.clients import Clients
from recommender.numeric.arrays import Flags, Ints, Ragged
from recommender.numeric.work import indices
from recommender.ranking.ranker import Ranker
from recommender.ranking.reasons import Ranking, wordings
from recommender.records.keywords import Block
from recommender.runs.frames import lists
from recommender.runs.job import Tables
from recommender.store.keywords.blocks import EVERYONE


class RankedLists:
    def __init__(
        self,
        ranker: Ranker,
        clients: Clients,
        blocks: Mapping[int, list[Block]],
        depth: int | None,
        waste: Mapping[int, list[Block]],
    ) -> None:
        self._waste, self._stored_blocks = waste, blocks
        self._ranker, self._clients, self._depth = ranker, clients, depth
        # Waste is not stored, but like a blocked term it must not count towards the depth.
        self._blocks = {**blocks, **{key: blocks.get(key, []) + waste[key] for key in waste}}
        terms, common = ranker.vocabulary.terms, Blocklist(blocks.get(EVERYONE, ()))
        self._is_blocked_for_all = np.zeros(len(terms), np.bool_)
        if common:
            self._is_blocked_for_all[:] = [bool(common.find(term)) for term in terms]
        bought = ranker.context.baskets
        without = Ragged.empty(len(clients.advertiser_ids) - len(bought))
        self._baskets = Ragged.concatenate([bought, without])
        self.spans = ranker.shards(self._baskets.take(clients.served), depth)

    def tables(self, shard: int) -> Tables:
        def rank(advertisers: Ints, depth: int | None) -> tuple[Ranking, Flags, Ints]:
            ids, none = self._clients.advertiser_ids[advertisers].tolist(), Blocklist(())
            stored = self._stored_blocks
            negatives = [Blocklist.of_negatives(stored[i]) if i in stored else none for i in ids]
            baskets = self._baskets.take(advertisers)
            ranking = self._ranker.rank(baskets, depth, advertisers, negatives)
            return ranking, self._is_blocked(advertisers, ranking.terms), self._clients.term_ids

        advertisers = self._clients.served[indices(self.spans[shard])]
        parts = list_rows(rank, advertisers, self._clients.advertiser_ids, self._depth)
        return {"recommendation": self._without_waste(pl.concat(parts))}

    def _without_waste(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Nobody should be told to buy a term and to exclude it."""
        found = rows["advertiser_id"].is_in(list(self._waste)).arg_true()
        if found.is_empty():
            return rows
        names = dict(
            zip(self._clients.term_ids.tolist(), self._ranker.vocabulary.terms, strict=True)
        )
        own = {key: Blocklist(self._waste[key]) for key in rows[found]["advertiser_id"].unique()}
        pairs = rows[found]["advertiser_id", "term_id"].iter_rows()
        is_waste = pl.Series([bool(own[key].find(names[term_id])) for key, term_id in pairs])
        return rows.filter(~pl.int_range(pl.len()).is_in(found.filter(is_waste).to_list()))

    def _is_blocked(self, advertisers: Ints, ranked: Ragged) -> Flags:
        is_blocked: Flags = self._is_blocked_for_all[ranked.values]
        names = self._ranker.vocabulary.terms
        for row, advertiser_id in enumerate(self._clients.advertiser_ids[advertisers].tolist()):
            if advertiser_id in self._blocks:
                own = Blocklist(self._blocks[advertiser_id])
                found = np.array([bool(own.find(names[term])) for term in ranked[row]], np.bool_)
                is_blocked[ranked.offsets[row] : ranked.offsets[row + 1]] |= found
        return is_blocked


def list_rows(
    rank: Callable[[Ints, int | None], tuple[Ranking, Flags, Ints]],
    advertisers: Ints,
    advertiser_ids: Ints,
    depth: int | None,
) -> Iterator[pl.DataFrame]:
    """Blocked terms are stored too, flagged, so that lifting a block acts at once. They do not
    count towards the depth. `rank` also says which items are blocked, and each term's stored id."""
    asked, limit = depth, depth or np.inf
    while len(advertisers):
        ranking, is_blocked, term_ids = rank(advertisers, asked)
        ranked, rows = ranking.terms, ranking.terms.rows
        open_so_far = np.concatenate([[0], np.cumsum(~is_blocked)])
        open_before = open_so_far[:-1] - open_so_far[ranked.offsets[rows]]
        is_short = (np.diff(open_so_far[ranked.offsets]) < limit) & (ranked.sizes == asked)
        details = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        if ranking.details:
            details.scatter(list(ranking.details), list(ranking.details.values()))
        items = {
            "advertiser_id": advertiser_ids[advertisers[rows]],
            "position": ranked.places + 1,
            "term_id": term_ids[ranked.values],
            **ranking.columns,
            "support": pl.Series(ranking.support).replace(-1, None),
            "antecedent_support": pl.Series(ranking.antecedent_support).replace(-1, None),
            "quorum": pl.Series(ranking.quorum).replace(0, None),
            "is_blocked": is_blocked,
            "antecedent_ids": lists(ranking.owned, term_ids),
            "wording_id": ranking.wording_ids,
            "detail": details,
        }
        yield pl.DataFrame(items).filter(~is_short[rows] & (open_before < limit))
        advertisers, asked = advertisers[is_short], asked and 4 * asked


def wording_rows(ranker: Ranker) -> pl.DataFrame:
    found = wordings(bool(ranker.vocabulary.vectors))
    return pl.DataFrame([{"wording_id": key, **one._asdict()} for key, one in found.items()])
