"""The learned ranking: a network weighs the evidence that purchases, wording and rules give."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
lazy from scipy.special import expit, logit

from recommender.errors import ModelError
from recommender.mining.context import Context
from recommender.mining.market import Market
from recommender.numeric.arrays import Floats, Ints, Ragged
from recommender.numeric.work import Work
from recommender.ranking.learned.features import FEATURES, PEERS, WEIGHT, describe
from recommender.ranking.learned.item_neighbours import Neighbours, link_terms
from recommender.ranking.learned.network import Examples, Network, Scaling, train
from recommender.ranking.learned.training_data import SHORTLIST, collect_examples
from recommender.ranking.meaning.nearest import nearest_terms
from recommender.ranking.sparse_ease import Likeness
from recommender.ranking.vocabulary import Vocabulary

# With less than this, the inner splits hold too little to tell a good ranking from a bad one.
FEWEST_ADVERTISERS = 10
FEWEST_PURCHASES = 100
_FEWEST_FINDS = 20

_ROWS_PER_SHARD = 5_000
_DECAY, _NETWORKS = 0.05, 2
# The regression alone errs in other ways than the network, so a little of it is mixed in.
_REGRESSION_SHARE = 0.2
_ROWS_PER_BATCH = 16_384
_MOST_SUSPECTS = 48


class Fitted(Protocol):
    """The market, or the ranker, that a learned ranking was fitted to."""

    @property
    def context(self) -> Context: ...


@dataclass(frozen=True)
class Learned:
    links: Neighbours
    features: list[str]  # the names of the network's inputs, in its order
    scaling: Scaling
    network: Network
    chosen: dict[str, float]

    def top(self, market: Fitted, baskets: Ragged, depth: int) -> tuple[Ragged, Floats]:
        """Each basket's best unowned terms, and their scores, which fall from at most 1 towards 0.

        Candidates are ranked one shortlist at a time, so a deeper list only adds to a shorter one.
        """
        limit = max(min(-(-int(depth) // SHORTLIST) * SHORTLIST, market.context.term_count), 1)
        per_batch = max(_ROWS_PER_BATCH // limit, 1)
        lists, scores = [], [np.empty(0)]
        for first in range(0, len(baskets), per_batch):
            part = np.arange(first, min(first + per_batch, len(baskets)))
            found, rows = describe(market.context, self.links, baskets.take(part), limit)
            log_odds, places = self._log_odds(found, rows), found.places
            order = np.lexsort((found.values, -log_odds, found.rows * limit + places // SHORTLIST))
            table = np.zeros((len(part), limit))
            table[found.rows, places] = expit(log_odds[order], dtype=float)
            kept = places < min(depth, limit)
            lists.append(Ragged(found.offsets, found.values[order]).where(kept))
            scores.append(np.minimum.accumulate(table, axis=1)[found.rows[kept], places[kept]])
        return Ragged.concatenate(lists), np.concatenate(scores)

    def drivers(self, market: Fitted, basket: Ints, term: int) -> list[tuple[int, float]]:
        """The owned terms that raise a term's score, with shares that add up to 1.

        Each is taken away in turn, and its share follows the log odds that are lost. What the term
        owes to its popularity or to similar advertisers is put down to no one term.
        """
        suspects = self._suspects(basket, term)
        baskets = Ragged.from_sizes(
            np.array([len(basket)] + [len(basket) - 1] * len(suspects)),
            np.concatenate([basket, *(basket[basket != suspect] for suspect in suspects)]),
        )
        found, rows = describe(market.context, self.links, baskets, 1, int(term))
        rows[:, PEERS:] = rows[0, PEERS:]
        log_odds = self._log_odds(found, rows)
        losses = np.maximum(log_odds[0] - log_odds[1:], 0, dtype=float)
        order = np.lexsort((suspects, -losses))[: np.count_nonzero(losses)]
        return [(int(suspects[at]), float(losses[at] / losses.sum())) for at in order]

    def _suspects(self, basket: Ints, term: int) -> Ints:
        """The owned terms that are tied to the term: its neighbours first."""
        near, stems = self.links.neighbours.take(basket), self.links.stems.take(basket)
        kin = self.links.families.take(basket)
        ties = 4 * np.isin(basket, self.links.neighbours[term])
        ties[near.rows[near.values == term]] += 2
        ties[stems.rows[np.isin(stems.values, self.links.stems[term])]] |= 1
        ties[kin.rows[np.isin(kin.values, self.links.families[term])]] |= 1
        ties |= np.isin(basket, self.links.ease.terms) & (term in self.links.ease.terms)
        closest = np.argsort(-ties, kind="stable")[:_MOST_SUSPECTS]
        return basket[closest[ties[closest] > 0]]

    def _log_odds(self, candidates: Ragged, rows: Floats) -> Floats:
        weights = np.clip(rows[:, WEIGHT], 0, 1)
        if self.features != FEATURES:
            if not set(self.features) <= set(FEATURES):
                raise ModelError("The learned ranking has other features. Recompute the keywords.")
            rows = rows[:, [FEATURES.index(name) for name in self.features]]
        chances = expit(self.network.log_odds(candidates, self.scaling.apply(rows)), dtype=float)
        mixed: Floats = logit((chances + _REGRESSION_SHARE * weights) / (1.001 + _REGRESSION_SHARE))
        return mixed


def fit_learned(
    market: Market,
    work: Work | None = None,
    vocabulary: Vocabulary | None = None,
    likeness: Likeness | None = None,
) -> Learned | None:
    """Fit to the market alone. None when it holds too little to learn from."""
    work = work or Work()
    sizes = market.context.baskets.sizes
    if (sizes > 1).sum() < FEWEST_ADVERTISERS or sizes.sum() < FEWEST_PURCHASES:
        return None
    vocabulary = vocabulary or Vocabulary.of(market)
    likeness = likeness or Likeness.of(vocabulary, nearest_terms(vocabulary.vectors, work))
    known = (market.context, vocabulary, likeness, work)
    trained = _trained(collect_examples(*known), work)
    return Learned(link_terms(*known), FEATURES, *trained) if trained else None


def _trained(examples: Examples, work: Work) -> tuple[Scaling, Network, dict[str, float]] | None:
    # Only a basket with a hidden purchase among its candidates can teach anything.
    teachers = np.unique(examples.candidates.rows[examples.is_hidden])
    if len(teachers) < _FEWEST_FINDS:
        return None
    scaling = Scaling.fit(examples.rows[:: len(examples.rows) // 50_000 + 1])
    parts = np.array_split(examples.rows, len(examples.rows) // _ROWS_PER_SHARD + 1)
    work.map(
        "Scaling features", lambda at: np.copyto(parts[at], scaling.apply(parts[at])), len(parts)
    )
    networks = work.map(
        "Training the ranking",
        lambda seed: train(examples, teachers, _DECAY, seed, work),
        _NETWORKS,
    )
    return scaling, Network.mean_of(networks), {"decay": _DECAY, "baskets": float(len(teachers))}
