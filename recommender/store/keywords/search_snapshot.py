"""What a run reads of search terms: each query's totals, and what its account holds."""

from collections import defaultdict
from dataclasses import dataclass

import polars as pl

from recommender.blocking import negative
from recommender.records.keywords import Block
from recommender.store import bulk
from recommender.store.database import Transaction
from recommender.store.keywords import accounts, blocks, brands, search_rows
from recommender.store.keywords.search_rows import ADDED, EXCLUDED

_QUERY = ["advertiser_id", "term"]
_RESULTS = ["clicks", "cost", "conversions"]


@dataclass(frozen=True)
class SearchAccount:
    id: int
    names: list[str]  # its present one first, then former ones and its campaigns' brands
    currency: str | None
    is_amazon: bool
    # term, clicks, cost, conversions, is_excluded, is_keyword, `campaign` if it ran in only one,
    # and `term_id` if it has converted. The costliest is first.
    queries: pl.DataFrame
    keywords: list[str]  # live, or shown to be keywords by the reports
    negatives: dict[str, list[Block]]  # by campaign, and under "" those that may hold anywhere

    @property
    def name(self) -> str:
        return self.names[0]


def read(transaction: Transaction) -> list[SearchAccount]:
    """In name order."""
    described = ["state", "campaign", "keyword", "currency"]
    rows = search_rows.select(transaction, [*_QUERY, *_RESULTS, *described])
    names = dict(map(tuple, transaction.rows("SELECT id, name FROM advertiser")))
    term_ids = bulk.read(
        transaction,
        """SELECT name AS term, id AS term_id FROM term
        WHERE name IN (SELECT term FROM search_row WHERE conversions > 0)""",
        {"term": pl.String, "term_id": pl.Int32},
    )
    totals = _totals(rows).join(term_ids, on="term", how="left")
    totals = totals.with_columns(term_id=pl.when(pl.col("conversions") > 0).then("term_id"))
    totals = totals.sort("cost", "clicks", "term", descending=[True, True, False])
    queries = totals.partition_by("advertiser_id", as_dict=True, include_key=False)
    facts = rows.group_by("advertiser_id").agg(
        pl.col("currency").max(), pl.col("keyword").unique().drop_nulls()
    )
    more = brands.own_names(transaction) if queries else {}
    names = {key: [name, *sorted(more.get(name, ()))] for key, name in names.items()}
    found = [
        _account(transaction, key, names[key], currency, queries[key,], matched)
        for key, currency, matched in facts.iter_rows()
    ]
    return sorted(found, key=lambda account: account.name)


def _totals(rows: pl.DataFrame) -> pl.DataFrame:
    # Clicks from a report without conversions would pass for clicks that brought none.
    is_blind = pl.col("conversions").is_null()
    counts = ~pl.col("is_overlap") & (~is_blind | is_blind.all().over("advertiser_id"))
    rows = rows.with_columns(pl.col(_RESULTS).fill_null(0) * counts, pl.col("state").fill_null(0))
    campaign = pl.col("campaign").fill_null("")
    return rows.group_by(_QUERY).agg(
        pl.col(_RESULTS).sum().cast(pl.Float64).round(6),
        is_excluded=pl.col("state").max() >= EXCLUDED,
        is_keyword=pl.col("state").max() % EXCLUDED == ADDED,
        campaign=pl.when(campaign.min() == campaign.max()).then(pl.col("campaign").max()),
    )


def _account(
    transaction: Transaction,
    advertiser_id: int,
    names: list[str],
    currency: str | None,
    queries: pl.DataFrame,
    matched: list[str],
) -> SearchAccount:
    name = names[0]
    sql = "SELECT term, is_live FROM keywords WHERE advertiser = :name"
    bought = transaction.rows(sql, name=name)
    live = {term for term, is_live in bought if is_live}
    # A report shows the keywords of its time, of which the account may since have paused some.
    shown = {*matched, *queries.filter("is_keyword")["term"]} - {term for term, _ in bought}
    owned = pl.Series([*shown, *(term for term, _ in bought)], dtype=pl.String).implode()
    held = blocks.by_advertiser(transaction, [advertiser_id]).get(advertiser_id, [])
    negatives = defaultdict(list, {"": [block for block in held if block.kind == "negative"]})
    for one in accounts.negatives(transaction, name):
        if one.applies and one.scope == "campaign" and one.campaign:
            negatives[one.campaign].append(negative(one.term, one.match_type, one.platform))
    return SearchAccount(
        advertiser_id,
        names,
        currency,
        accounts.platforms(transaction, name) == ["amazon"],
        queries.with_columns(is_keyword=pl.col("term").is_in(owned)),
        sorted(live | shown),
        dict(negatives),
    )
