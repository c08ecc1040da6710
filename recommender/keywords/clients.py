"""The advertisers that get a list, and the terms that are private to each."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recommender.keywords.snapshot import KeywordSnapshot
from recommender.numeric.arrays import Flags, Ints, Ragged, positions
from recommender.ranking.reasons import search_term_detail
from recommender.ranking.vocabulary import Accounts
from recommender.store.keywords.snapshot import ClientFrames

_MOST_HARVESTED = 5_000  # for one advertiser
_FIGURES = ("clicks", "conversions", "cost", "usual_cost", "currency")


@dataclass(frozen=True)
class Clients:
    """The advertisers and terms of the snapshot come first, and then those that it lacks."""

    accounts: Accounts
    served: Ints  # rows of the accounts. A rival is not among them
    private_terms: list[str]
    is_idea: Flags  # of each of the snapshot's terms
    term_ids: Ints  # in the database

    @property
    def advertiser_ids(self) -> Ints:
        return self.accounts.ids

    @classmethod
    def of(
        cls, snapshot: KeywordSnapshot, frames: ClientFrames, harvest: pl.DataFrame | None = None
    ) -> Clients:
        if harvest is None:
            harvest = frames.ideas.clear().with_columns(**dict.fromkeys(("score", *_FIGURES), 0.0))
        harvest = (
            harvest.cast(frames.ideas.schema)
            .sort("score", "term", descending=[True, False])
            .filter(pl.int_range(pl.len()).over("advertiser_id") < _MOST_HARVESTED)
        )
        own = pl.concat(part.select(frames.ideas.columns) for part in (frames.ideas, harvest))
        private = own.filter(~pl.col("term_id").is_in(snapshot.term_ids.tolist()))
        private = private.select("term_id", "term").unique().sort("term")
        others = frames.advertisers.filter(
            pl.col("id").is_in(own["advertiser_id"].implode())
            & ~pl.col("id").is_in(snapshot.advertiser_ids.tolist())
        ).sort("name")
        advertiser_ids = np.concatenate([snapshot.advertiser_ids, others["id"]])
        term_ids = np.concatenate([snapshot.term_ids, private["term_id"]])

        def placed(rows: pl.DataFrame) -> tuple[Ragged, pl.DataFrame]:
            rows = rows.with_columns(
                row=positions(rows["advertiser_id"].to_numpy(), advertiser_ids),
                column=positions(rows["term_id"].to_numpy(), term_ids),
            ).sort("row", "column")
            sizes = np.bincount(rows["row"], minlength=len(advertiser_ids))
            return Ragged.from_sizes(sizes, rows["column"].to_numpy()), rows

        queries, harvest = placed(harvest)
        figures = harvest.select(_FIGURES)
        accounts = Accounts(
            [*snapshot.advertisers, *others["name"]],
            placed(frames.ideas)[0],
            queries,
            harvest["score"].to_numpy(),
            [search_term_detail(*row) for row in figures.iter_rows()],
            frames.brands,
            advertiser_ids,
        )
        rivals = frames.advertisers.filter(is_rival=1)["id"].to_numpy()
        served = np.flatnonzero(~np.isin(advertiser_ids, rivals))
        return cls(accounts, served, private["term"].to_list(), snapshot.is_idea, term_ids)
