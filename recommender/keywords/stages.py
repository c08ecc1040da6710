"""A keywords run: what it reads, and its stages in order."""

from recommender.keywords import mining_stages, ranking_stages, search_stages
from recommender.keywords.snapshot import KeywordSnapshot, read_snapshot
from recommender.runs.job import Job
from recommender.runs.stages import Pipeline, Source
from recommender.store.database import Transaction
from recommender.store.keywords import blocks, search_terms


def _purchases(job: Job, transaction: Transaction) -> KeywordSnapshot | None:
    snapshot = read_snapshot(transaction)
    context = snapshot.context
    job.counts.update(
        advertisers=context.advertiser_count, terms=context.term_count, purchases=snapshot.size
    )
    if not snapshot.size:
        job.notes.append("There are no purchases, so nothing was mined.")
    return snapshot if snapshot.size else None


def _catch_up(transaction: Transaction, is_stale: bool) -> None:
    blocks.catch_up(transaction, is_stale)
    if is_stale:
        search_terms.forget_orphans(transaction)


PIPELINE = Pipeline(
    [
        Source(_purchases, gives="snapshot"),
        *mining_stages.BEFORE_RANKING,
        *search_stages.STAGES,
        *ranking_stages.STAGES,
        *mining_stages.AFTER_RANKING,
    ],
    catch_up=_catch_up,
)
