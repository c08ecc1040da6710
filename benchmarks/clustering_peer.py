"""Runs a peer on saved graphs, in the peers' own environment: `clustering_peer.py PEER FILE...`.

Prints a line of JSON for each graph, with the seconds that the fit alone took and its labels.
"""

import json
import logging
import signal
import sys
import time
import warnings

import numpy as np
from scipy import sparse

MOST_CLUSTERS = 10
SPARSEBM_SECONDS = 15


def spectral(name):
    from graspologic.cluster import GaussianCluster
    from graspologic.embed import AdjacencySpectralEmbed, LaplacianSpectralEmbed

    def fit(adjacency):
        embed = AdjacencySpectralEmbed() if name == "ase" else LaplacianSpectralEmbed("R-DAD")
        points = embed.fit_transform(adjacency)
        return GaussianCluster(1, MOST_CLUSTERS).fit_predict(points)

    fit(sparse.csr_array(np.kron(np.eye(2), 1 - np.eye(15)) + 0.1 * (1 - np.eye(30))))  # warm-up
    return fit


class OutOfTime(BaseException):
    pass


def blockmodel():
    from sparsebm import ModelSelection

    def stop(*_):
        raise OutOfTime

    def fit(adjacency):
        signal.alarm(SPARSEBM_SECONDS)
        try:
            search = ModelSelection("SBM", n_clusters_max=MOST_CLUSTERS, use_gpu=False, plot=False)
            return search.fit(sparse.csr_matrix(adjacency), symmetric=True).best.labels
        except OutOfTime:
            return np.zeros(0)
        finally:
            signal.alarm(0)

    signal.signal(signal.SIGALRM, stop)
    return fit


def main(peer, *paths):
    warnings.simplefilter("ignore")
    logging.disable()
    fit = blockmodel() if peer == "icl" else spectral(peer)
    for path in paths:
        adjacency = sparse.csr_array(sparse.load_npz(path))
        start = time.perf_counter()
        labels = fit(adjacency)
        print(json.dumps({"seconds": time.perf_counter() - start, "labels": labels.tolist()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
