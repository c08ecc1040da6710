"""Spectral embeddings: steps 1 and 2 of Chen and Patton's Algorithm 1."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from recommender.numeric.arrays import Floats, Sparse

_MOST_SITES_FOR_DENSE = 300


@dataclass(frozen=True)
class Spectrum:
    """Eigenpairs by falling magnitude: negative ones carry blocks that avoid themselves."""

    values: Floats
    vectors: Floats

    def embedding(self, dimension: int) -> Floats:
        """U |S|^½."""
        return self.vectors[:, :dimension] * np.sqrt(np.abs(self.values[:dimension]))


def leading_spectrum(matrix: Sparse, count: int, seed: int) -> Spectrum:
    """At most `count` eigenpairs of a symmetric matrix. Each vector's largest entry is positive."""
    size = matrix.shape[0]
    if size <= max(_MOST_SITES_FOR_DENSE, 2 * count):
        values, vectors = np.linalg.eigh(matrix.toarray())
    else:
        # The tolerance binds only on pairs in the noise: those that stand out converge long before.
        values, vectors = eigsh(
            matrix, count, ncv=min(size, 2 * count + 20), tol=1e-2, rng=np.random.default_rng(seed)
        )
    order = np.lexsort((-values, -np.abs(values).round(9)))[:count]
    values, vectors = values[order], vectors[:, order]
    return Spectrum(
        values, vectors * np.sign(vectors[np.abs(vectors).argmax(0), range(len(order))])
    )


def laplacian(adjacency: Sparse) -> Sparse:
    """D^-½ A D^-½, with the mean degree added to D (Qin and Rohe, 2013).

    Without that, every stray component would take a leading eigenvalue.
    """
    degrees = adjacency.sum(axis=1)
    scale = 1 / np.sqrt(degrees + degrees.mean())
    weights = (
        adjacency.data * np.repeat(scale, np.diff(adjacency.indptr)) * scale[adjacency.indices]
    )
    return sparse.csr_array((weights, adjacency.indices, adjacency.indptr), adjacency.shape)


def unit_rows(points: Floats) -> Floats:
    """Directions, which unlike lengths do not depend on popularity. A row of zeros stays one."""
    lengths = np.linalg.norm(points, axis=1, keepdims=True)
    directions: Floats = points / np.maximum(lengths, 1e-9)
    return directions
