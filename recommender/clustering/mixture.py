"""Gaussian mixtures chosen by BIC: steps 3 and 4 of Chen and Patton's Algorithm 1."""

import numpy as np

from recommender.clustering.fits import Choice, Fit, Model, k_means, likeliest, search_counts
from recommender.numeric.arrays import Floats, Ints
from recommender.numeric.work import Work

COVARIANCE_TYPES = ("spherical", "diag", "tied", "full")
# Added to each variance, as a share of the points' own: no component can collapse on to twins.
_VARIANCE_FLOOR = 1e-3


def choose_mixture(points: Floats, counts: range, seed: int, work: Work) -> Choice:
    """The score is the paper's BIC, 2 log L − parameters × log n, of the points at unit scale."""
    scaled = points / np.sqrt(np.mean(points**2))

    def fit(count: int) -> list[Fit]:
        start = k_means(scaled, count, seed, starts=2)
        return [_fit(scaled, start, covariance, seed) for covariance in COVARIANCE_TYPES]

    return search_counts("fitting mixtures", fit, counts, work)


def _fit(points: Floats, start: Ints, covariance: str, seed: int) -> Fit:
    """EM from a partition, so that the four covariance types share one run of k-means."""
    from sklearn.mixture import GaussianMixture

    sizes = np.bincount(start)
    count, dimension = len(sizes), points.shape[1]
    means = np.stack([np.bincount(start, column) / sizes for column in points.T], axis=1)
    precision = 1 / (np.mean((points - means[start]) ** 2) + _VARIANCE_FLOOR)
    unit = {
        "spherical": np.ones(count),
        "diag": np.ones((count, dimension)),
        "tied": np.eye(dimension),
        "full": np.tile(np.eye(dimension), (count, 1, 1)),
    }[covariance]
    mixture = GaussianMixture(
        count,
        covariance_type=covariance,
        reg_covar=_VARIANCE_FLOOR,
        weights_init=sizes / len(points),
        means_init=means,
        precisions_init=precision * unit,
        random_state=seed,
    ).fit(points)
    chances = mixture.predict_proba(points)
    model = Model(count, covariance, "BIC", -float(mixture.bic(points)))
    return Fit(model, chances.argmax(axis=1), likeliest(np.log(np.maximum(chances, 1e-300))))
