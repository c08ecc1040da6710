"""Each advertiser's ranked list, as rows to store."""

import numpy as np
import polars as pl

from recommender.blocking import Blocklist
from recommender.numeric.arrays import Flags, Ints, Ragged
from recommender.pipeline.frames import indices, lists
from recommender.pipeline.job import Tables
from recommender.pipeline.keyword_snapshot import KeywordSnapshot
from recommender.ranking.ranker import SOURCES, Ranker, Ranking
from recommender.ranking.reasons import leads
from recommender.store.blocks import EVERYONE

# Premise ids are unique without the shards agreeing on anything.
_SHARD_BITS, _ROUND_BITS = 38, 32


class RankedLists:
    """Blocked terms are stored too, flagged, so that lifting a block acts at once. They do not
    count towards the depth."""

    def __init__(self, ranker: Ranker, snapshot: KeywordSnapshot, depth: int | None) -> None:
        self._ranker = ranker
        self._snapshot = snapshot
        self._depth = depth
        self._blocks = dict(snapshot.blocks)
        common = Blocklist(self._blocks.get(EVERYONE, ()))
        self._is_blocked_for_all = np.array([bool(common.find(term)) for term in snapshot.terms])
        self.spans = ranker.shards(snapshot.context.baskets, depth)

    def tables(self, shard: int) -> Tables:
        advertisers, asked = indices(self.spans[shard]), self._depth
        items: list[pl.DataFrame] = []
        premises: list[pl.DataFrame] = []
        while len(advertisers):
            ranking = self._ranker.rank(self._snapshot.context.baskets.take(advertisers), asked)
            ranked = ranking.terms
            is_blocked = self._is_blocked(advertisers, ranked)
            open_so_far = np.concatenate([[0], np.cumsum(~is_blocked)])
            open_before = open_so_far[:-1] - open_so_far[ranked.offsets[ranked.rows]]
            depth = self._depth or np.inf
            is_short = (np.diff(open_so_far[ranked.offsets]) < depth) & (ranked.sizes == asked)
            keep = ~is_short[ranked.rows] & (open_before < depth)
            first_premise = shard << _SHARD_BITS | len(items) << _ROUND_BITS
            items.append(self._items(advertisers, ranking, is_blocked, first_premise).filter(keep))
            premises.append(
                self._premises(ranking, first_premise, np.unique(ranking.premise[keep]))
            )
            advertisers, asked = advertisers[is_short], asked and 4 * asked
        return {"recommendation": pl.concat(items), "premise": pl.concat(premises)}

    def _is_blocked(self, advertisers: Ints, ranked: Ragged) -> Flags:
        is_blocked: Flags = self._is_blocked_for_all[ranked.values]
        names = self._snapshot.terms
        for row, advertiser_id in enumerate(self._snapshot.advertiser_ids[advertisers].tolist()):
            if advertiser_id in self._blocks:
                own = Blocklist(self._blocks[advertiser_id])
                found = np.array([bool(own.find(names[term])) for term in ranked[row]], np.bool_)
                is_blocked[ranked.offsets[row] : ranked.offsets[row + 1]] |= found
        return is_blocked

    def _items(
        self, advertisers: Ints, ranking: Ranking, is_blocked: Flags, first_premise: int
    ) -> pl.DataFrame:
        rows = ranking.terms.rows
        return pl.DataFrame(
            {
                "advertiser_id": self._snapshot.advertiser_ids[advertisers[rows]],
                "position": np.arange(len(rows)) - ranking.terms.offsets[rows] + 1,
                "term_id": self._snapshot.term_ids[ranking.terms.values],
                "premise_id": first_premise + ranking.premise.astype(np.int64),
                "score": ranking.score.astype(np.float64),
                "support": pl.Series(ranking.support).replace(-1, None),
                "is_variant": ranking.is_variant,
                "is_blocked": is_blocked,
                "source": pl.Series(SOURCES).gather(ranking.source),
            }
        )

    def _premises(self, ranking: Ranking, first_premise: int, used: Ints) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "premise_id": first_premise + used.astype(np.int64),
                "support": ranking.antecedent_support[used],
                "quorum": pl.Series(ranking.quorum[used]).replace(0, None),
                "term_ids": lists(ranking.antecedents.take(used), self._snapshot.term_ids),
                "lead": pl.Series(leads(self._ranker, ranking), dtype=pl.String).gather(used),
            }
        )
