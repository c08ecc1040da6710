"""What the published run gains afterwards: a model in today's format, and newcomers' lists."""

import logging
from dataclasses import replace

import numpy as np
import polars as pl

from recommender.blocking import Blocklist
from recommender.errors import BudgetError, ModelError
from recommender.keywords.clients import Clients
from recommender.keywords.ranked_lists import list_rows, wording_rows
from recommender.keywords.ranking_stages import vocabulary_of
from recommender.keywords.serving import PublishedModel, lists_of
from recommender.keywords.snapshot import read_snapshot
from recommender.mining.rules import mine_basis
from recommender.numeric.arrays import Flags, Ints, Ragged
from recommender.numeric.work import Progress
from recommender.ranking import model_format
from recommender.ranking.listing import Request
from recommender.ranking.ranker import Ranker, fit_ranker
from recommender.ranking.reasons import Ranking
from recommender.runs.job import Job
from recommender.runs.numerics import numeric_work
from recommender.settings import Settings
from recommender.settings.fields import chosen
from recommender.store.database import Database
from recommender.store.keywords import late_lists, recommendations
from recommender.store.keywords.blocks import blocks_of
from recommender.store.keywords.snapshot import read_clients

log = logging.getLogger("recommender")


def rebuild_old_model(database: Database, progress: Progress) -> None:
    """From today's inputs and the run's own settings. The stored lists stay as they are."""
    header = late_lists.model_header(database, model_format.HEADER_BYTES)
    if header is None or model_format.version_of(header) >= model_format.VERSION:
        return
    run = recommendations.published_run(database)
    job = Job(database, Settings().override(run.settings), {}, progress, None)
    with database.snapshot() as transaction:
        snapshot, frames = read_snapshot(transaction), read_clients(transaction)
    with numeric_work():
        clients, rules = Clients.of(snapshot, frames), job.settings.rules
        market, support = (
            snapshot.market(job.settings.stems.language),
            run.thresholds["rules.min_support"],
        )
        try:
            basis = mine_basis(
                market.context, support, rules.confidence, limit=rules.limit, work=job
            )
        except BudgetError:  # the purchases have grown since
            basis = mine_basis(market.context, None, rules.confidence, work=job)
        ranker = fit_ranker(
            market,
            basis,
            method=job.settings.ranking.method,
            sources=job.settings.ranking.sources,
            vocabulary=vocabulary_of(job, clients, market),
            accounts=clients.accounts,
            allowed=job.settings.ranking.allow,
            work=job,
        )
    late_lists.replace_model(database, run.run_id, model_format.dump(ranker), wording_rows(ranker))


def serve_newcomers(database: Database, model: PublishedModel, newcomers: dict[int, str]) -> None:
    """Store a list for each, from the published model. All other lists stay as they are."""
    try:
        run_id, ranker = model.current()
        depth = chosen(recommendations.published_run(database).settings["ranking.depth"])
        for advertiser_id, name in newcomers.items():
            if advertiser_id not in ranker.accounts.ids:
                request = model.request(ranker, recommendations.terms_bought(database, name), name)
                rows = _list_of(database, ranker, request, advertiser_id, name, depth)
                late_lists.add_list(database, run_id, advertiser_id, rows)
    except ModelError as error:  # the load itself has succeeded
        log.warning(f"New advertisers get their lists at the next recompute. {error}")


def _list_of(
    database: Database,
    ranker: Ranker,
    request: Request,
    advertiser_id: int,
    name: str,
    depth: int | None,
) -> pl.DataFrame:
    blocked, terms = Blocklist(blocks_of(database, name)), ranker.vocabulary.terms

    def rank(_advertisers: Ints, asked: int | None) -> tuple[Ranking, Flags, Ints]:
        ranking = lists_of(ranker, request, asked)
        listed = {term: terms[term] for term in ranking.terms.values.tolist()}
        # A reason names the advertiser's own spelling, unless it counts the known one's buyers.
        owned, shift = ranking.owned, len(terms) + len(ranking.typed)
        as_spelt = owned.values + shift * (ranking.support[owned.rows] < 0)
        ranking = replace(ranking, owned=Ragged(owned.offsets, as_spelt))
        texts = listed | {term: terms[term] for term in ranking.typed if term < len(terms)}
        texts |= {shift + term: text for term, text in ranking.typed.items()}
        ids = late_lists.term_ids(database, list(texts.values()))
        term_ids = np.zeros(2 * shift, np.int32)
        term_ids[list(texts)] = [ids.get(text, 0) for text in texts.values()]
        return (
            ranking,
            np.array([bool(blocked.find(t)) for t in listed.values()], np.bool_),
            term_ids,
        )

    rows = pl.concat(list_rows(rank, np.array([0]), np.array([advertiser_id]), depth))
    return rows.filter(pl.col("term_id") > 0)
