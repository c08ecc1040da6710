"""What makes a group of queries waste: its results or, without conversions, its meaning."""

from dataclasses import replace

import numpy as np

from recommender.numeric.arrays import Floats, Sparse
from recommender.numeric.cuts import Results
from recommender.waste.prior import Prior
from recommender.waste.proposals import MOST_PROPOSALS, Account, Candidates, Proposal, membership

_FAR_QUERY, _FAR_PHRASE = 0.35, 0.45  # cosines to the nearest keyword
_QUERIES_FOR_A_PHRASE = 3

_SURE, _UNSURE = 0.8, 0.2  # the least confidence
_MOST_UNSURE = 20
_LEAST_DUE = 0.5  # conversions; a group with fewer says next to nothing
_TO_SHOW_BURSTS = 5  # conversions


def by_results(account: Account, results: Results, rates: Floats) -> list[Proposal]:
    """Those to upload, and then a few that are too early to tell. `rates` are the pooled ones."""
    converting = [account.queries[row] for row in np.flatnonzero(results.conversions)]
    evidence, kinds = _Evidence(account, results, rates), Candidates.of(account).by_kind()
    # Converting queries are spared, but stay among the candidates from which the priors learn.
    sparing = replace(account, kept=[*account.kept, *converting])
    kinds = [replace(kind, account=sparing) for kind in kinds]
    priors, sure, unsure = [], list[Proposal](), list[Proposal]()
    for kind in kinds:
        # That `jobs` is waste makes `kayak jobs` so, but says nothing of other phrases.
        priors.append(evidence.prior(kind.distinct_groups(without=sure)))
        sure += evidence.passing(kind, priors[-1], _SURE, sure)
    for kind, prior in zip(kinds, priors, strict=True):
        unsure += evidence.passing(kind, prior, _UNSURE, sure + unsure)

    def best(found: list[Proposal], basis: str, most: int) -> list[Proposal]:
        found.sort(key=lambda one: -(one.confidence or 0) * account.spend[one.blocked].sum())
        return [replace(one, basis=basis) for one in found[:most]]

    unsure = [one for one in unsure if (one.confidence or 0) < _SURE]
    return best(sure, "results", MOST_PROPOSALS) + best(unsure, "unsure", _MOST_UNSURE)


class _Evidence:
    """Weighs groups by click and by cost: dear clicks that convert as often are no waste."""

    def __init__(self, account: Account, results: Results, rates: Floats) -> None:
        self._spend = account.spend
        self._seen = results.conversions / _burst(results)
        spend = results.cost if results.cost.any() else results.clicks
        self._due, self._paid_for, self._pooled = (
            self._seen.sum() * of / of.sum()
            for of in (results.clicks, spend, rates * results.clicks)
        )

    def prior(self, groups: Sparse) -> Prior:
        seen, due = self._seen @ groups, self._due @ groups
        return Prior.fit(seen[due >= _LEAST_DUE], due[due >= _LEAST_DUE])

    def passing(
        self, candidates: Candidates, prior: Prior, least: float, earlier: list[Proposal]
    ) -> list[Proposal]:
        def saving(groups: Sparse) -> Floats:
            confidence = self._confidence(groups, prior)
            saved: Floats = (confidence >= least) * confidence * (self._spend @ groups)
            return saved

        found = candidates.best(saving, earlier)
        chances = self._confidence(membership(found, len(self._spend)), prior).tolist()
        return [replace(one, confidence=chance) for one, chance in zip(found, chances, strict=True)]

    def _confidence(self, groups: Sparse, prior: Prior) -> Floats:
        """It is 0 for a group that has converted, or that is like queries which convert well."""
        due, paid_for = self._due @ groups, self._paid_for @ groups
        is_suspect = (self._seen @ groups == 0) & (self._pooled @ groups < due)
        rows = np.flatnonzero(is_suspect & (np.minimum(due, paid_for) >= _LEAST_DUE))
        confidence = np.zeros(len(due))
        price = np.minimum(paid_for[rows] / due[rows], 1)
        confidence[rows] = prior.chance_of_waste(due[rows], price)
        return confidence


def _burst(results: Results) -> float:
    """How many conversions are one piece of evidence, as when a click leads to several orders.

    It is their variance over their mean, among the queries with the fewest clicks.
    """
    alike = results.conversions[results.clicks == results.clicks[results.clicks > 0].min()]
    spread = alike.var() * len(alike)
    return max(1.0, float((spread + _TO_SHOW_BURSTS) / (alike.sum() + _TO_SHOW_BURSTS)))


def by_meaning(account: Account, nearness: Floats) -> list[Proposal]:
    """Groups that are far from every keyword. `nearness` is NaN for a query without a vector."""
    # A query in another script is far from the keywords whatever it means.
    letters = {letter for letter in "".join(account.kept) if letter.isalpha()}
    is_foreign = np.array([letters.isdisjoint(query) for query in account.queries])
    known = np.where(is_foreign | np.isnan(nearness), 1.0, nearness)

    def saving(groups: Sparse) -> Floats:
        sizes = groups.sum(axis=0)
        bar = np.where(sizes >= _QUERIES_FOR_A_PHRASE, _FAR_PHRASE, _FAR_QUERY)
        saved: Floats = (known @ groups < bar * sizes) * (account.spend @ groups)
        return saved

    return Candidates.of(account).best(saving)
