"""Work on the stored purchases that publishes nothing: mining a band, and evaluations."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple
from functools import partial
from statistics import fmean
from typing import Any

from recommender.errors import BudgetError
from recommender.keywords.mining_stages import largest_first
from recommender.keywords.snapshot import KeywordSnapshot, current_snapshot
from recommender.keywords.vectors import vectors_of
from recommender.mining.concepts import count_concepts, mine_concepts
from recommender.mining.metarules import KindSummary, mine_metarules, summarise_metarules
from recommender.mining.rules import mine_basis
from recommender.mining.rules.cross_validation import cross_validate
from recommender.numeric.work import Progress, Work
from recommender.ranking.evaluation import PAPER_SUPPORT, Score, evaluate_ranking
from recommender.records.evaluations import Evaluation, RuleFold
from recommender.records.keywords import Concept
from recommender.runs.numerics import numeric_work
from recommender.settings import Settings
from recommender.settings.fields import chosen
from recommender.store import evaluations
from recommender.store.database import Database
from recommender.store.keywords import recommendations


class Evaluator:
    def __init__(self, database: Database, settings: Settings, progress: Progress) -> None:
        self._database = database
        self._settings = settings
        self._progress = progress

    @contextmanager
    def _on_purchases(self) -> Iterator[tuple[KeywordSnapshot, Work]]:
        snapshot = current_snapshot(self._database)
        with numeric_work():
            yield snapshot, Work(chosen(self._settings.runs.threads), self._progress)

    def count_concepts(self, min_advertisers: int, min_terms: int) -> int:
        with self._on_purchases() as (snapshot, work):
            return count_concepts(snapshot.context, min_advertisers, min_terms, work)

    def concepts(self, min_advertisers: int, min_terms: int, n: int | None) -> list[Concept]:
        limit = self._settings.concepts.limit
        with self._on_purchases() as (snapshot, work):
            found = mine_concepts(
                snapshot.context, min_advertisers, min_terms, limit=limit, work=work
            )
        concepts = []
        for concept_id, row in enumerate(largest_first(found)[:n].tolist(), 1):
            terms = tuple(map(snapshot.terms.__getitem__, found.intents[row].tolist()))
            buyers = tuple(map(snapshot.advertisers.__getitem__, found.extents[row].tolist()))
            concepts.append(Concept(concept_id, len(buyers), len(terms), terms, buyers))
        return concepts

    def evaluate_rules(self, folds: int, seed: int) -> Evaluation[RuleFold]:
        rules = self._settings.rules
        with self._on_purchases() as (snapshot, work):
            context, confidence = snapshot.context, rules.confidence
            validate = partial(cross_validate, folds=folds, seed=seed, limit=rules.limit, work=work)
            try:
                found = validate(context, rules.support or PAPER_SUPPORT, confidence)
            except BudgetError:
                if rules.support:
                    raise
                fitting = mine_basis(context, None, confidence, budget=rules.budget, work=work)
                found = validate(context, fitting.min_support, confidence)
        cells = [astuple(fold) for fold in found]
        mean = RuleFold("mean", *(_mean(column) for column in zip(*cells, strict=True)))
        rows = [RuleFold(str(number), *row) for number, row in enumerate(cells, 1)]
        if mean.seen_confidence is None:
            summary = "No rule could be tested. Lower rules.min_support or rules.min_confidence."
        else:
            summary = (
                f"Rules with a confidence of at least {rules.min_confidence:g} have a mean "
                f"confidence of {mean.seen_confidence:.2f} among held-out advertisers."
            )
        return self._saved("rules", Evaluation((*rows, mean), summary))

    def evaluate_metarules(self) -> Evaluation[KindSummary]:
        with self._on_purchases() as (snapshot, work):
            market = snapshot.market(self._settings.stems.language)
            rows = summarise_metarules(mine_metarules(market, work))
        best = max(rows, key=lambda row: row.mean_confidence or 0, default=None)
        if best is None or best.mean_confidence is None:
            summary = "No metarule is supported by purchases."
        else:
            summary = (
                f"The most reliable kind is {best.kind}, with a mean confidence of "
                f"{best.mean_confidence:.2f} over {best.supported:,} supported rules."
            )
        return self._saved("metarules", Evaluation(tuple(rows), summary))

    def evaluate_ranking(self, n: int, share: float, seed: int) -> Evaluation[Score]:
        rules, model, notes = self._settings.rules, self._settings.meaning.model, list[str]()
        with self._on_purchases() as (snapshot, work):
            found = evaluate_ranking(
                snapshot.market(self._settings.stems.language),
                n=n,
                share=share,
                seed=seed,
                min_support=rules.support_among(snapshot.context.advertiser_count),
                min_confidence=rules.confidence,
                sources=self._settings.ranking.sources,
                ideas=recommendations.ideas(self._database),
                embed=lambda texts: vectors_of(self._database, model, texts, work, notes),
                allowed=self._settings.ranking.allow,
                names=snapshot.advertisers,
                work=work,
            )
        summary = " ".join([*notes, *found.notes, found.advice])
        return self._saved("ranking", Evaluation(tuple(found.rows), summary))

    def _saved(self, subject: str, evaluation: Evaluation[Any]) -> Evaluation[Any]:
        evaluations.save(self._database, subject, evaluation)
        return evaluation


def _mean(values: tuple[float | None, ...]) -> Any:
    known = [value for value in values if value is not None]
    return fmean(known) if known else None
