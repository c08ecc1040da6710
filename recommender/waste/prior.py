"""How often an account's groups of queries are waste: a hierarchical Bayes model.

    conversions ~ Poisson(due × factor)

An ordinary group's factor has a gamma law. A few are duds, with a factor near 0, and a few are
stars, such as a brand. The law and the two shares are learnt from all the candidates, lucky or
not, which is what corrects for having picked the unluckiest of many.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammainc, gammaln, softmax

from recommender.numeric.arrays import Floats

WASTEFUL = 0.5  # of the usual rate. Above that, the remedy is a lower bid

# The laws that are weighed, each along its own axis. The last axis is for the groups.
_MEAN, _SHAPE, _DUDS, _STARS, _ = np.ix_(
    2 ** np.arange(-2, 1.1, 0.25),
    2.0 ** np.arange(1, 8),
    0.4 / 3.0 ** np.arange(8),
    [0.01, 0.1],
    [0],
)
# Before an account is seen, the mean is about 1, the shape 16 and the duds' share a tenth.
_SCORES = np.log2(_MEAN) / 0.25, np.log2(_SHAPE / 16) / 2, np.log2(_DUDS / 0.1) / 2
_BELIEF = -sum(score**2 for score in _SCORES) / 2
# A brand's queries may lift the account's rate far above that of an ordinary query.
_USUAL = np.minimum(_MEAN, 1)
# The share, shape and mean of the ordinary groups, the duds and the stars.
_PARTS = (1 - _DUDS - _STARS, _SHAPE, _MEAN), (_DUDS, 1, 0.1 * _USUAL), (_STARS, 2, 5 * _MEAN)


@dataclass(frozen=True)
class Prior:
    weights: Floats  # of each law. One that is merely unlikely still has its say

    @classmethod
    def fit(cls, seen: Floats, due: Floats) -> Prior:
        """For groups with these conversions, where the account's rate would bring `due`."""
        pairs, counts = np.unique(_rounded(seen, due), axis=1, return_counts=True)
        likelihood = np.log(sum(_chances(*pairs))) @ counts
        return cls(softmax(likelihood[..., None] + _BELIEF))

    def chance_of_waste(self, due: Floats, price: Floats) -> Floats:
        """For groups without a conversion. Clicks at half the usual price need half the rate."""
        (due, price), places = np.unique(_rounded(due, price), axis=1, return_inverse=True)
        chances, limit = _chances(0 * due, due), WASTEFUL * _USUAL * price
        wasteful = sum(
            chance * gammainc(shape, (shape / mean + due) * limit)
            for chance, (_, shape, mean) in zip(chances, _PARTS, strict=True)
        )
        found: Floats = (self.weights * wasteful / sum(chances)).sum(axis=(0, 1, 2, 3))[places]
        return found


def _chances(seen: Floats, due: Floats) -> list[Floats]:
    """For each part: that a group is of it and has `seen` conversions, which may be a fraction."""

    def negative_binomial(shape: Floats | int, mean: Floats) -> Floats:
        ways = gammaln(shape + seen) - gammaln(shape) - gammaln(seen + 1)
        odds = mean * due / shape
        chance: Floats = np.exp(ways + seen * np.log(odds) - (shape + seen) * np.log1p(odds))
        return chance + 1e-300

    return [share * negative_binomial(shape, mean) for share, shape, mean in _PARTS]


def _rounded(*rows: Floats) -> Floats:
    """To five binary digits, which leaves a few thousand distinct pairs of a million."""
    fractions, exponents = np.frexp(rows)
    rounded: Floats = np.ldexp(np.round(32 * fractions) / 32, exponents)
    return rounded
