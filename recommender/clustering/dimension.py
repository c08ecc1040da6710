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


def elbow_dimension(matrix: Sparse, spectrum: Spectrum) -> int:
    """The last of the first three elbows that lies above the noise.

    The first alone is often at 1, as the leading value reflects density and dwarfs the others.
    """
    scree, floor = np.abs(spectrum.values), noise_edge(matrix, spectrum)
    dimension = profile_likelihood_elbow(scree)
    for _ in range(2):
        further = dimension + profile_likelihood_elbow(scree[dimension:])
        if scree[further - 1] > floor:
            dimension = further
    return dimension


def noise_edge(matrix: Sparse, spectrum: Spectrum) -> float:
    """Where the spectrum of noise ends: twice the root of a row's variance, by Wigner's law."""
    squares = matrix.power(2).sum(axis=1)
    variances = squares - (spectrum.values[0] * spectrum.vectors[:, 0]) ** 2
    return float(2.05 * np.sqrt(max(np.average(variances, weights=squares), 0)))


def informative_spectrum(
    adjacency: Sparse, dimension: int | None, seed: int
) -> tuple[Spectrum, int]:
    """The Laplacian's spectrum, and `dimension` or else how many values stand out from noise."""
    matrix = laplacian(adjacency)
    if dimension:
        return leading_spectrum(matrix, max(dimension, FEWEST_EIGENPAIRS), seed), dimension
    for count in (FEWEST_EIGENPAIRS, MOST_EIGENPAIRS):
        spectrum = leading_spectrum(matrix, count, seed)
        outliers = int(np.count_nonzero(np.abs(spectrum.values) > noise_edge(matrix, spectrum)))
        if outliers < count:
            break
    return spectrum, max(outliers, 2)
