"""How many eigenpairs carry signal."""

import numpy as np

from recommender.clustering.embedding import Spectrum, laplacian, leading_spectrum
from recommender.numeric.arrays import Floats, Sparse

FEWEST_EIGENPAIRS = 12
MOST_EIGENPAIRS = 48


def profile_likelihood_elbow(scree: Floats) -> int:
    """How many values lie before the elbow (Zhu and Ghodsi, 2006).

    The two sides are normal with one variance, so the likeliest split has the least squared error.
    """
    errors = [
        split * scree[:split].var() + (len(scree) - split) * scree[split:].var()
        for split in range(1, len(scree))
    ]
    return int(np.argmin(errors)) + 1 if errors else len(scree)


def elbow_dimension(scree: Floats) -> int:
    """The elbow after the first value, which reflects density alone and dwarfs the others."""
    return 1 + profile_likelihood_elbow(scree[1:])


def informative_spectrum(
    adjacency: Sparse, dimension: int | None, seed: int
) -> tuple[Spectrum, int]:
    """The Laplacian's spectrum, and `dimension` or else how many values stand out from noise.

    The spectrum of noise ends at twice the root of a typical row's sum of squares (Wigner's law).
    """
    matrix = laplacian(adjacency)
    if dimension:
        return leading_spectrum(matrix, max(dimension, FEWEST_EIGENPAIRS), seed), dimension
    squares = matrix.power(2).sum(axis=1)
    noise_edge = 2 * np.sqrt(np.average(squares, weights=squares))
    for count in (FEWEST_EIGENPAIRS, MOST_EIGENPAIRS):
        spectrum = leading_spectrum(matrix, count, seed)
        outliers = int(np.count_nonzero(np.abs(spectrum.values) > noise_edge))
        if outliers < count:
            break
    return spectrum, max(outliers, 2)
