"""What the published model says of a term that is not on an advertiser's stored list."""

from dataclasses import replace

import numpy as np

from recommender.blocking import Blocklist
from recommender.keywords.serving import PublishedModel, lists_of
from recommender.ranking.listing import Request
from recommender.ranking.ranker import Ranker
from recommender.ranking.rules.matching import best_one_term_rules
from recommender.ranking.selection import TERMS_TO_SHOW_RANGE
from recommender.ranking.steps import PAPER
from recommender.records.keywords import Driver, Recommendation
from recommender.runs.numerics import compile_notice

_GUARDS = {
    "brands": "it names the brand {text}, which is another advertiser's",
    "places": "it names {text}, a place of another advertiser",
    "forbidden": "it is never suggested to anybody",
}
_CATEGORY = "it is in the restricted category {kind}, in which the advertiser does not buy"


class Diagnosis:
    def __init__(self, model: PublishedModel, advertiser: str, owned: list[str], term: str) -> None:
        self._model, self._advertiser = model, advertiser
        self._ranker: Ranker = model.current()[1]
        self._request: Request = model.request(self._ranker, owned, advertiser)
        vocabulary = self._ranker.vocabulary
        self._term = vocabulary.terms.index(term) if term in vocabulary.terms else -1
        self._is_own = self._term in self._request.baskets.own_terms.values
        # Another advertiser's private term is as good as unknown.
        self.is_known = self._is_own or 0 <= self._term < vocabulary.public_count

    def item(self, blocked: Blocklist) -> Recommendation | None:
        """As it would be listed now, at any depth."""
        terms = self._ranker.vocabulary.terms
        ranking = lists_of(self._ranker, self._request, None)
        ranked = self._model.items(self._ranker, ranking, self._advertiser)
        for rank, item in enumerate((one for one in ranked if not blocked.find(one.term)), 1):
            if item.term == terms[self._term]:
                return replace(item, advertiser=self._advertiser, rank=rank)
        return None

    def drivers(self) -> tuple[Driver, ...]:
        if not self._term >= 0:
            return ()
        with compile_notice():
            found = self._ranker.drivers(self._request.known.values, self._term)
        return tuple(Driver(self._ranker.vocabulary.terms[one], weight) for one, weight in found)

    def cause(self) -> tuple[str, str]:
        """The verdict on a term that is listed at no depth, and its cause."""
        ranker, term, terms = self._ranker, self._term, self._ranker.vocabulary.terms
        if ranker.sources == PAPER and not ranker.learned:
            return "no rule", "no rule of the basis leads from its terms to it"
        if guard := self._guard():
            return "guarded", guard
        variant, listed = ranker.terms.variant, lists_of(ranker, self._request, None).terms.values
        if len(others := listed[variant[listed] == variant[term]]):
            return "variant", f"its variant {terms[others[-1]]!r} takes its place"
        basket = self._request.known.values
        support, buyers = best_one_term_rules(ranker.context, basket, term)
        if not support.any():
            return "no rule", f"no advertiser buys it with one of its terms, and {self._far()}"
        qualifies = ranker.bar.admits(support, buyers) & ("pairs" in ranker.sources)
        best = int(np.lexsort((support, support / (buyers + 3), qualifies))[-1])
        rule = f"{support[best]} of the {buyers[best]} advertisers who buy {terms[basket[best]]!r}"
        if qualifies[best]:
            return "capped", f"{rule} also buy it, but that term keeps only its strongest rules"
        if support[best] > 1 and not ranker.learned and "pairs" in ranker.sources:
            weak = "which does not qualify as a rule, and that term has stronger hints"
        else:
            weak = "which is too little to go on"
        return "weak evidence", f"{rule} also buy it, {weak}. Besides, {self._far()}"

    def _guard(self) -> str | None:
        if guards := self._ranker.guards:
            for label in guards.closed(self._term, self._request.baskets.open_labels.values):
                kind, text = guards.describe(label)
                cause = _GUARDS.get(kind, _CATEGORY).format(kind=kind, text=repr(text))
                if kind == "forbidden":
                    return cause
                if not (self._is_own and kind == "places"):
                    return f"{cause}. The setting ranking.allow={kind} opens that"
        return None

    def _far(self) -> str:
        known, term, basket = self._ranker.terms, self._term, self._request.known.values
        stems = self._ranker.vocabulary.wording.of_term
        new = np.setdiff1d(stems[term], stems.take(basket).values)
        is_theirs = known.buyers[term] == 1 and not (known.is_idea[term] or self._is_own)
        is_theirs &= len(basket) >= TERMS_TO_SHOW_RANGE
        if is_theirs and known.vector_of_term[term] and known.stem_weights[new].any():
            return (
                "it may be a speciality of its one buyer, as it has a word that this advertiser "
                "never uses. Load it as an idea if it suits"
            )
        way = "meaning" if self._ranker.vocabulary.vectors else "wording"
        return f"none of its terms is among the closest to it in {way}, or close enough"
