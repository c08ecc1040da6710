"""The stages on search terms: their rates, the negatives to add, and the queries to buy."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from recommender.blocking import Blocklist, negative
from recommender.keywords.search_names import familiarity, own_brand
from recommender.keywords.vectors import vectors_of
from recommender.numeric.arrays import Floats, Ints
from recommender.numeric.cuts import Results
from recommender.numeric.work import Work
from recommender.records.keywords import Block
from recommender.runs.job import Job, Tables
from recommender.runs.stages import Source, Stage
from recommender.settings import Settings
from recommender.store.database import Database, Transaction
from recommender.store.keywords import search_snapshot, search_terms
from recommender.store.keywords.search_snapshot import SearchAccount
from recommender.waste.evidence import by_meaning, by_results
from recommender.waste.proposals import Account, Proposal
from recommender.waste.rates import Features, can_estimate, estimate_rates

_MOST_EMBEDDED = 25_000  # about half a minute of one core, the first time
_EXAMPLES = 5
_LEAST_CONVERSIONS = 0.5  # less is a sliver of credit for another query's sale
_DEAR = 3  # times the account's cost of a conversion
_MOST_WORDS, _MOST_CHARACTERS = 10, 80  # of a keyword, on Google and Amazon
_SHORT = 4  # words; a longer query is less likely to be typed again
_ROWS_AT_ONCE = 2_000


@dataclass(frozen=True)
class QueryVectors:
    texts: pl.Series
    vectors: Floats

    def of(self, texts: pl.Series) -> tuple[Ints, Floats]:
        """The positions of the texts that have a vector, and their vectors."""
        known = self.texts.to_frame("text").with_row_index("at")
        found = (
            texts.to_frame("text").with_row_index().join(known, on="text", maintain_order="left")
        )
        return found["index"].to_numpy().astype(np.int64), self.vectors[found["at"].to_numpy()]


@dataclass(frozen=True)
class Findings:
    harvest: pl.DataFrame
    waste: dict[int, list[Block]]  # by advertiser id: the negatives that its results call for


def results_of(account: SearchAccount) -> Results:
    return Results(*account.queries.select("clicks", "cost", "conversions").to_numpy().T)


def embed(
    database: Database,
    settings: Settings,
    accounts: list[SearchAccount],
    work: Work,
    notes: list[str],
) -> QueryVectors:
    """The accounts take turns, each with its next costliest query, until the limit is reached."""
    order = [-pl.col("cost"), -pl.col("clicks"), pl.col("term").str.len_chars()]
    is_paid, ordered, keywords = pl.col("cost") + pl.col("clicks") > 0, [], []
    for account in accounts:
        queries = account.queries
        if not can_estimate(results_of(account)):  # they are only compared with its keywords
            queries = queries.filter(is_paid, ~pl.col("is_excluded"), bool(account.keywords))
            keywords += account.keywords if queries.height else []
        ordered.append(queries.sort(order, maintain_order=True).select("term"))
    turns = pl.concat(queries.with_row_index("turn") for queries in ordered)
    texts = turns.sort("turn", maintain_order=True)["term"].unique(maintain_order=True)
    wanted = dict.fromkeys([*texts.head(_MOST_EMBEDDED), *keywords[:_MOST_EMBEDDED]])
    texts = pl.Series(list(wanted), dtype=pl.String)
    vectors = vectors_of(database, settings.meaning.model, list(wanted), work, notes)
    if vectors is None:
        return QueryVectors(texts.clear(), np.zeros((0, 1), np.float32))
    is_read = vectors.any(axis=1)
    return QueryVectors(texts.filter(is_read), vectors[is_read])


def features_of(account: SearchAccount, vectors: QueryVectors, settings: Settings) -> Features:
    terms = account.queries["term"]
    return Features.of(terms.to_list(), settings.stems.language, *vectors.of(terms))


def _read(job: Job, transaction: Transaction) -> list[SearchAccount] | None:
    accounts = search_snapshot.read(transaction)
    if accounts:
        job.counts["search terms"] = sum(account.queries.height for account in accounts)
    return accounts or None


def _vectors(job: Job, searches: list[SearchAccount]) -> QueryVectors:
    return embed(job.database, job.settings, searches, job, job.notes)


def _waste(job: Job, searches: list[SearchAccount], query_vectors: QueryVectors) -> Findings:
    """Also stores the rates and the suggested negatives. An unchanged account keeps its own."""

    def examine(index: int) -> tuple[pl.DataFrame, list[Block]]:
        account = searches[index]
        texts = pl.concat([account.queries["term"], pl.Series(account.keywords, dtype=pl.String)])
        # As text, since the bytes of a frame also depend on the other accounts.
        inputs = {**vars(account), "queries": account.queries.write_csv()}, query_vectors.of(texts)
        tables, harvest, waste = job.cached(
            search_terms.findings_name(account.id),
            inputs,
            lambda: _examine(account, query_vectors, job.settings),
        )
        job.store(tables)
        return harvest, waste

    found = job.map("Finding waste", examine, len(searches))
    harvest = pl.concat(rows for rows, _ in found)
    job.counts["converting search terms"] = harvest.height
    waste = {account.id: own for account, (_, own) in zip(searches, found, strict=True) if own}
    return Findings(harvest, waste)


def _examine(
    account: SearchAccount, vectors: QueryVectors, settings: Settings
) -> tuple[Tables, pl.DataFrame, list[Block]]:
    """Its rows to store, its harvest, and the negatives that its results call for."""
    results, open_account, rates, tables = results_of(account), _open(account), None, {}
    if can_estimate(results):
        rates = estimate_rates(features_of(account, vectors, settings), results)
        proposals, rates = by_results(open_account, results, rates), rates.round(6)
        rows = account.queries.select("term", advertiser_id=account.id, conversion_rate=rates)
        tables["search_rate"] = rows.sort("term")
    else:
        proposals = by_meaning(open_account, _nearness(account, vectors))
    if proposals:
        tables["negative_suggestion"] = _suggestions(account, proposals)
    sure = [one for one in proposals if one.basis == "results"]
    waste = [negative(one.term, one.match_type, open_account.platform) for one in sure]
    return tables, _harvest(account, rates), waste


def _open(account: SearchAccount) -> Account:
    """With no spend on the queries that its negatives already block."""
    queries, results = account.queries, results_of(account)
    spend = (results.cost if results.cost.any() else results.clicks).copy()
    spend[queries["is_excluded"].to_numpy()] = 0
    lists = {campaign: Blocklist(held) for campaign, held in account.negatives.items() if held}
    paid = np.flatnonzero(spend) if lists else np.zeros(0, np.int64)
    for row, (term, campaign) in zip(paid, queries[paid]["term", "campaign"].rows(), strict=True):
        if any(lists[scope].find(term) for scope in {"", campaign} & lists.keys()):
            spend[row] = 0
    platform = "amazon" if account.is_amazon else None
    kept = [*account.keywords, *own_brand(account, queries["term"].filter(spend > 0).to_list())]
    return Account(queries["term"].to_list(), spend, kept, platform)


def _nearness(account: SearchAccount, vectors: QueryVectors) -> Floats:
    """Each query's cosine to its nearest keyword, or NaN."""
    nearness = np.full(account.queries.height, np.nan)
    rows, own = vectors.of(account.queries["term"])
    keywords = vectors.of(pl.Series(account.keywords, dtype=pl.String))[1]
    for start in range(0, len(rows) if len(keywords) else 0, _ROWS_AT_ONCE):
        some = slice(start, start + _ROWS_AT_ONCE)
        nearness[rows[some]] = (own[some] @ keywords.T).max(axis=1)
    return nearness


def _counted(count: float, noun: str, plural: str = "") -> str:
    return f"{round(count, 1):,g} {noun if count == 1 else plural or noun + 's'}"


def _suggestions(account: SearchAccount, proposals: list[Proposal]) -> pl.DataFrame:
    total, unit, rows = results_of(account), f" {account.currency}" if account.currency else "", []
    for position, proposal in enumerate(proposals):
        blocked = account.queries[proposal.blocked]
        clicks, cost, conversions = blocked.select("clicks", "cost", "conversions").sum().row(0)
        reason = f"{_counted(blocked.height, 'query', 'queries')} cost {cost:,.2f}{unit}"
        if proposal.confidence is None:
            reason += ", far in meaning from every keyword. No conversions are there to confirm it"
        else:
            due = clicks * total.conversions.sum() / total.clicks.sum()
            reason += (
                f" for {_counted(clicks, 'click')} and {_counted(conversions, 'conversion')}, "
                f"where the account's rate would bring {due:,.1f}"
            )
        rows.append(
            {
                "advertiser_id": account.id,
                "position": position,
                "term": proposal.term,
                "match_type": proposal.match_type,
                "campaign": blocked["campaign"][0] if blocked["campaign"].n_unique() == 1 else None,
                "cost": round(cost, 6),
                "clicks": int(clicks),
                "conversions": round(conversions, 6),
                "currency": account.currency,
                "confidence": proposal.confidence and min(round(proposal.confidence, 2), 0.99),
                "basis": proposal.basis,
                "reason": reason,
                "examples": blocked["term"].head(_EXAMPLES).to_list(),
                "queries": blocked.height,
            }
        )
    optional = {"campaign": pl.String, "currency": pl.String, "confidence": pl.Float64}
    return pl.DataFrame(rows, schema_overrides=optional)


def _harvest(account: SearchAccount, rates: Floats | None) -> pl.DataFrame:
    """Its converting queries that are worth adding, with a score between 0 and 1."""
    total, conversions = results_of(account), pl.col("conversions")
    usual = float(total.cost.sum() / (total.conversions.sum() or 1))
    due = pl.col("cost") / (usual or 1)
    words = pl.col("term").str.count_matches(" ") + 1
    # One conversion is mostly luck, so the pooled rate has as much say as the query's own.
    pooled = conversions if rates is None else pl.col("clicks").clip(1) * pl.lit(rates)
    worth = (conversions * pooled).sqrt() * (conversions + 1) / (due + 1)
    worth *= 0.8 ** (words.cast(pl.Int32) - _SHORT).clip(0)
    wanted = account.queries.with_columns(worth=worth).filter(
        conversions >= _LEAST_CONVERSIONS,
        _DEAR * conversions >= due,
        pl.col("term").str.contains(r"\w"),
        ~pl.col("is_keyword") & ~pl.col("is_excluded"),
        (words <= _MOST_WORDS) & (pl.col("term").str.len_chars() <= _MOST_CHARACTERS),
    )
    worth = pl.col("worth") * pl.lit(familiarity(account, wanted["term"].to_list()))
    wanted = wanted.with_columns(score=(worth / (worth + 1)).clip(1e-6, 1 - 1e-6).round(6))
    return wanted.sort("score", "term", descending=[True, False]).select(
        pl.lit(account.id, pl.Int32).alias("advertiser_id"),
        *("term_id", "term", pl.col("clicks").cast(pl.Int64), "cost", "conversions"),
        currency=pl.lit(account.currency, pl.String),
        usual_cost=pl.lit(usual, pl.Float64),
        score="score",
    )


STAGES: list[Source | Stage] = [
    Source(_read, gives="searches"),
    Stage("query vectors", _vectors, gives="query_vectors"),
    Stage("waste", _waste, gives="findings"),
]
