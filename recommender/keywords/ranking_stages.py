"""The stages that rank: embedding the terms, fitting the ranker, the lists and the stored model."""

from dataclasses import replace

import numpy as np
import polars as pl

from recommender.guards import Guards
from recommender.keywords.clients import Clients
from recommender.keywords.ranked_lists import RankedLists, wording_rows
from recommender.keywords.search_stages import Findings
from recommender.keywords.snapshot import KeywordSnapshot
from recommender.keywords.vectors import vectors_of
from recommender.mining.market import Market
from recommender.mining.rules import Basis
from recommender.numeric.arrays import Ints
from recommender.ranking import model_format, steps
from recommender.ranking.fitting import Evidence
from recommender.ranking.learned import Learned
from recommender.ranking.meaning.nearest import Nearest
from recommender.ranking.ranker import Ranker
from recommender.ranking.steps import PAPER, Inputs
from recommender.ranking.vocabulary import Vocabulary
from recommender.records.keywords import Block
from recommender.runs.frames import lists
from recommender.runs.job import Job
from recommender.runs.stages import Shards, Source, Stage
from recommender.settings.fields import chosen
from recommender.store.database import Transaction
from recommender.store.keywords import blocks
from recommender.store.keywords.snapshot import ClientFrames, read_clients
from recommender.store.results import MODEL

type Blocks = list[tuple[int, list[Block]]]  # by advertiser id


def _blocks(_job: Job, transaction: Transaction) -> Blocks:
    return sorted(blocks.by_advertiser(transaction).items())


def _clients(
    job: Job,
    own: ClientFrames,
    snapshot: KeywordSnapshot | None = None,
    findings: Findings | None = None,
) -> Clients | None:
    harvest = findings.harvest if findings else None
    clients = Clients.of(snapshot or KeywordSnapshot.empty(), own, harvest)
    if rivals := len(clients.advertiser_ids) - len(clients.served):
        job.counts["rivals"] = rivals
    return clients if len(clients.advertiser_ids) else None


def vocabulary_of(job: Job, clients: Clients, market: Market) -> Vocabulary:
    wanted = job.settings.meaning
    if "meaning" not in job.settings.ranking.sources:
        return Vocabulary.of(market, clients.private_terms, ideas=clients.is_idea)
    found = Vocabulary.of(
        market,
        clients.private_terms,
        lambda texts: vectors_of(job.database, wanted.model, texts, job, job.notes),
        wanted.budget,
        clients.is_idea,
    )
    if len(found.terms) > wanted.budget and found.vectors:
        job.notes.append(
            f"At most {wanted.budget:,} of the {len(found.terms):,} terms are compared by meaning, "
            "and the others by wording. The setting meaning.budget raises that."
        )
    return replace(found, vectors=replace(found.vectors, model=wanted.model))


def _embedding(job: Job, clients: Clients, market: Market | None = None) -> Inputs:
    market = market or KeywordSnapshot.empty().market(job.settings.stems.language)
    vocabulary, wanted = vocabulary_of(job, clients, market), job.settings.ranking
    return Inputs.of(market, wanted.method, wanted.sources, vocabulary, clients.accounts)


def _comparing(job: Job, inputs: Inputs) -> Nearest | None:
    vectors = inputs.vocabulary.vectors
    return job.cached("comparing", vectors, lambda: steps.compare_terms(inputs, job))


def _weighing(job: Job, inputs: Inputs, nearest: Nearest) -> Evidence:
    return steps.weigh_terms(inputs, nearest, job)


def _learning(job: Job, inputs: Inputs, nearest: Nearest) -> Learned | None:
    return steps.learn(inputs, nearest, job)


def _guarding(job: Job, inputs: Inputs) -> Guards | None:
    return steps.guard_terms(inputs, job.settings.ranking.allow)


def _ranking(
    job: Job,
    inputs: Inputs,
    basis: Basis | None = None,
    evidence: Evidence | None = None,
    guards: Guards | None = None,
    learned: Learned | None = None,
) -> Ranker:
    ranker = Ranker.of(inputs, basis, evidence, guards, learned, job)
    job.notes += ranker.notes
    job.thresholds["ranking.method"] = ranker.method
    if ranker.sources != PAPER:
        job.thresholds["ranking.min_support"] = ranker.bar.support
        job.thresholds["ranking.min_support_of_several_terms"] = ranker.bar.support_of_several
        job.thresholds["ranking.min_confidence"] = ranker.bar.percent / 100
    return ranker


def _lists(
    job: Job, clients: Clients, ranker: Ranker, blocks: Blocks, findings: Findings | None = None
) -> Shards:
    waste = findings.waste if findings and "search_terms" in ranker.sources else {}
    ranked = RankedLists(ranker, clients, dict(blocks), chosen(job.settings.ranking.depth), waste)
    counts = {"recommendations": "recommendation"}
    return Shards("Ranking terms", ranked.tables, len(ranked.spans), counts)


def _model(job: Job, clients: Clients, ranker: Ranker) -> None:
    antecedents, term_ids = ranker.book.quorums.antecedents, clients.term_ids
    targets = np.flatnonzero(antecedents.sizes)

    def quorum_rows(places: Ints) -> pl.DataFrame:
        voters = lists(antecedents.take(targets[places]), term_ids)
        return pl.DataFrame({"term_id": term_ids[targets[places]], "antecedent_ids": voters})

    job.write_rows("Storing quorums", "quorum", 2 * antecedents.sizes[targets], quorum_rows)
    job.store({"wording": wording_rows(ranker), MODEL: model_format.dump(ranker)})


STAGES: list[Source | Stage] = [
    Source(lambda _job, transaction: read_clients(transaction), gives="own"),
    Source(_blocks, gives="blocks"),
    Stage("clients", _clients, gives="clients"),
    Stage("embedding", _embedding, gives="inputs"),
    Stage("comparing", _comparing, gives="nearest"),
    Stage("learning", _learning, gives="learned"),
    Stage("weighing", _weighing, gives="evidence"),
    Stage("guarding", _guarding, gives="guards"),
    Stage("ranking", _ranking, gives="ranker"),
    Stage("lists", _lists),
    Stage("model", _model),
]
