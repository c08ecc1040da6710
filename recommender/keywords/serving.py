"""Ranking on demand with the published run's model: new baskets, and beyond the stored depth."""

import logging
import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from recommender.blocking import Blocklist
from recommender.choices import DEFAULT_MODEL
from recommender.errors import ModelError, NoDataError
from recommender.filters import Selection
from recommender.keywords.snapshot import NO_PURCHASES
from recommender.numeric.arrays import Floats
from recommender.numeric.vectors import unit_rows
from recommender.numeric.work import Work
from recommender.ranking import model_format
from recommender.ranking.listing import Request
from recommender.ranking.ranker import Ranker
from recommender.ranking.reasons import Ranking, reasons, wordings
from recommender.records.keywords import Recommendation
from recommender.runs.numerics import compile_notice
from recommender.store import kinds, results
from recommender.store.database import Database
from recommender.store.keywords import recommendations, search_terms
from recommender.store.keywords.blocks import blocks_of
from recommender.terms import fold
lazy from recommender.encoder.encoding import encode

log = logging.getLogger("recommender")


@lru_cache(256)
def _embedded(model: str, texts: tuple[str, ...]) -> Floats:
    """Not through the database's cache, as a lookup may have a role that cannot write."""
    return unit_rows(encode(model, texts, Work()))


def _embed(model: str, texts: Sequence[str]) -> Floats | None:
    try:
        return _embedded(model, tuple(texts))
    except ModelError as error:
        if model != DEFAULT_MODEL:
            raise
        log.warning(f"{error} Unknown terms are compared by their wording alone.")
        return None


class PublishedModel:
    """Fetches the model once for each published run."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._fetching = threading.Lock()
        self._held: tuple[int, Ranker] | None = None

    def current(self) -> tuple[int, Ranker]:
        """The published run's id, and its ranker."""
        run_id = kinds.published_run_id(self._database, "keywords")
        with self._fetching:
            if self._held is None or self._held[0] != run_id:
                stored = results.published_model(self._database)
                if stored is None:
                    recommendations.published_run(self._database)
                    raise NoDataError(NO_PURCHASES)
                self._held = stored[0], model_format.load(stored[1])
            return self._held

    def recommend(
        self, terms: Sequence[str], selection: Selection, advertiser: str | None
    ) -> list[Recommendation]:
        """For a basket. A named advertiser's blocks, waste, purchases and own ideas apply too."""
        ranker = self.current()[1]
        blocks = blocks_of(self._database, advertiser)
        if advertiser and "search_terms" in ranker.sources:
            blocks += search_terms.waste(self._database, advertiser)
        blocked = Blocklist(blocks)
        owned = recommendations.terms_bought(self._database, advertiser) if advertiser else []
        bought = set(map(fold, owned))
        # Its search terms have nothing to do with this basket.
        request = replace(self.request(ranker, terms, advertiser), advertisers=np.array([-1]))
        depth = selection.pool
        while True:
            ranked = self.items(ranker, lists_of(ranker, request, depth), advertiser)
            kept = [i for i in ranked if not (blocked.find(i.term) or fold(i.term) in bought)]
            kept = list(filter(selection.passes, kept))[: selection.pool]
            if len(kept) == selection.pool or len(ranked) < depth:
                return selection.of(kept)
            depth *= 4

    def request(self, ranker: Ranker, terms: Sequence[str], advertiser: str | None) -> Request:
        row = ranker.accounts.row_of(recommendations.advertiser_id(self._database, advertiser))
        embed = partial(_embed, ranker.vocabulary.vectors.model)
        request = ranker.request(terms, embed, row, advertiser or "")
        if advertiser:
            negatives = Blocklist.of_negatives(blocks_of(self._database, advertiser))
            request = replace(request, negatives=[negatives])
        accounts, own = ranker.accounts, request.baskets.own_terms
        has_harvest = row >= 0 and len(accounts.harvest[row]) > 0
        if not (advertiser and has_harvest and recommendations.is_stale(self._database)):
            return request
        # The model holds search terms that were removed since the run, until the next one.
        stored = search_terms.texts(self._database, advertiser)
        is_kept = np.isin(own.values, accounts.ideas[row])
        is_kept |= [ranker.vocabulary.terms[term] in stored for term in own.values.tolist()]
        return replace(request, baskets=replace(request.baskets, own_terms=own.where(is_kept)))

    def items(
        self, ranker: Ranker, ranking: Ranking, advertiser: str | None
    ) -> list[Recommendation]:
        names = [ranker.vocabulary.terms[term] for term in ranking.terms.values.tolist()]
        metrics = recommendations.term_metrics(self._database, names, advertiser)
        texts, kinds = reasons(ranker, ranking), wordings(bool(ranker.vocabulary.vectors))
        items, columns, confidences = [], ranking.columns, ranking.confidence
        for place, wording_id in enumerate(ranking.wording_ids.tolist()):
            wording, support = kinds[wording_id], int(ranking.support[place])
            volume, cpc = metrics.get(names[place], (None, None))
            item = Recommendation(
                advertiser=None,
                rank=place + 1,
                term=names[place],
                confidence=float(confidences[place]) if wording.is_rule else None,
                support=support if wording.is_rule else None,
                source=wording.source,
                reason=texts[place],
                volume=volume,
                cpc=cpc,
                **{name: column.item(place) for name, column in columns.items()},
            )
            items.append(item)
        return items


def lists_of(ranker: Ranker, request: Request, depth: int | None) -> Ranking:
    with compile_notice():
        return ranker.lists(request, depth)
