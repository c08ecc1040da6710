"""Website clustering: accuracy, and speed beside graspologic and sparsebm.

    python -m venv .venv-peers && .venv-peers/bin/pip install -r benchmarks/clustering-peers.txt
    python -m benchmarks.clustering [--full] [--seed N]

Every graph reaches our methods through `covisit_graph`, as a log with one visitor per edge.
"""

import argparse
import json
import os
import secrets
import subprocess
import tempfile
from pathlib import Path
from unittest import mock

import networkx
import numpy as np
from scipy import sparse
from sklearn import datasets
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import kneighbors_graph

from benchmarks import websites
from benchmarks.clustering_peer import MOST_CLUSTERS, SPARSEBM_SECONDS
from benchmarks.datasets import DATA
from benchmarks.graphs import FAMILIES, planted_family, visits_of
from benchmarks.measure import isolated, table, timed
from recommender.clustering import mixture
from recommender.clustering.blockmodel import Network
from recommender.clustering.communities import find_communities
from recommender.clustering.fits import Model, indicator
from recommender.clustering.graph import RULES, covisit_graph
from recommender.clustering.louvain import fit_louvain
from recommender.clustering.methods import METHODS, cluster_sites
from recommender.clustering.numbering import keep_numbers
from recommender.numeric.work import Work
from recommender.synthetic.visits import generate_visits

PEER_PYTHON = Path(__file__).parents[1] / ".venv-peers" / "bin" / "python"
PEERS = {"ase": "graspologic ASE", "lap": "graspologic LSE"}


def through_visits(adjacency):
    return covisit_graph(visits_of(adjacency)).adjacency


def ours(method, graphs):
    """(seconds, labels) for each graph."""
    return [timed(lambda a=a: cluster_sites(a, method).labels) for a, _ in graphs]


def theirs(peer, graphs):
    """The same for a peer, on one thread, which is its fastest. No labels: it was stopped."""
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"{index}.npz") for index in range(len(graphs))]
        for path, (adjacency, _) in zip(paths, graphs, strict=True):
            sparse.save_npz(path, adjacency, compressed=False)
        output = subprocess.check_output(
            [PEER_PYTHON, Path(__file__).with_name("clustering_peer.py"), peer, *paths],
            env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
            cwd=folder,  # sparsebm leaves a log there
        )
    return [(run["seconds"], run["labels"]) for run in map(json.loads, output.splitlines())]


def scores(graphs, runs):
    return [adjusted_rand_score(g[1], run[1]) for g, run in zip(graphs, runs, strict=True)]


def planted(seed, draws, full):
    drawn = [planted_family(name, seed=seed + draw) for draw in range(draws) for name in FAMILIES]
    graphs = [(through_visits(graph.adjacency), graph.labels) for graph in drawn]
    # python-louvain and sparsebm are slow, so they see the first draw alone.
    first = graphs[: len(FAMILIES)]
    runs = {method: ours(method, first if method == "louvain" else graphs) for method in METHODS}
    if PEER_PYTHON.exists():
        runs |= {name: theirs(peer, graphs) for peer, name in PEERS.items()}

    def by_family(values):
        means = np.reshape(values, (-1, len(FAMILIES))).mean(axis=0)
        return np.append(means, means[:-1].mean())

    header = ["Method", *FAMILIES, "Mean without noise"]
    table(
        f"ARI on synthetic planted graphs of 1,569 sites, mean of {draws} draws",
        header,
        (
            [name, *by_family(scores(graphs[: len(run)], run)).round(3)]
            for name, run in runs.items()
        ),
    )
    seconds = {name: by_family([time for time, _ in run]) for name, run in runs.items()}
    rows = [[name, *times] for name, times in seconds.items()]
    if PEER_PYTHON.exists():
        for method in ("auto", "ase"):
            rows.append([f"{PEERS['ase']} ÷ {method}", *seconds[PEERS["ase"]] / seconds[method]])
    table(f"Seconds on the same graphs (peers try K up to {MOST_CLUSTERS})", header, rows)

    if PEER_PYTHON.exists():
        slow = theirs("icl", first if full else first[:2])
        table(
            f"icl beside sparsebm, which is stopped after {SPARSEBM_SECONDS} s",
            ["Family", "icl, s", "sparsebm, s", "Ratio"],
            (
                [name, own, *(f"{'' if labels else '> '}{x:.1f}" for x in (time, time / own))]
                for name, (own, _), (time, labels) in zip(FAMILIES, runs["icl"], slow, strict=False)
            ),
        )


def other_graphs():
    """Labelled graphs that come with NetworkX and scikit-learn, and synthetic LFR graphs."""

    def labelled(graph, label):
        labels = [str(label(graph.nodes[node])) for node in graph]
        return networkx.to_scipy_sparse_array(graph, weight=None), labels

    yield "karate", labelled(networkx.karate_club_graph(), lambda node: node["club"])
    yield "davis", labelled(networkx.davis_southern_women_graph(), lambda node: node["bipartite"])
    for mixing in (0.1, 0.3):
        shape = {"average_degree": 15, "max_degree": 50, "min_community": 20, "max_community": 100}
        graph = networkx.LFR_benchmark_graph(1000, 2.5, 1.5, mixing, seed=1, **shape)
        yield f"LFR {mixing}", labelled(graph, lambda node: min(node["community"]))
    points, digit = datasets.load_digits(return_X_y=True)
    nearest = sparse.csr_array(kneighbors_graph(points, 10))
    yield "digits, 10 neighbours", (nearest + nearest.T, digit)


def accuracy(title, named_graphs):
    graphs = [(through_visits(adjacency), labels) for adjacency, labels in named_graphs.values()]

    def row(method):
        values = scores(graphs, ours(method, graphs))
        return [method, *np.round([*values, np.mean(values)], 3)]

    table(title, ["Method", *named_graphs, "Mean"], map(row, METHODS))


def stability(named_graphs, seed):
    random = np.random.default_rng(seed)

    def row(name):
        adjacency, truth = named_graphs[name]
        found = cluster_sites(adjacency).labels
        renamed = random.permutation(len(found))
        other = cluster_sites(adjacency[renamed][:, renamed]).labels
        early = sparse.triu(adjacency, format="csr")
        early.data *= random.random(early.nnz) < 1 / 1.05
        before = cluster_sites(early + early.T).labels
        after = cluster_sites(adjacency, previous=before).labels
        kept = (keep_numbers(after, before + 1)[after] == before + 1)[before >= 0]
        agreed = adjusted_rand_score(found[renamed], other)
        return [name, adjusted_rand_score(truth, found), agreed, float(kept.mean())]

    header = ["Graph", "ARI", "ARI of two namings", "Sites that keep their id, 5% more edges"]
    table("Stability of auto", header, map(row, named_graphs))


def beside_libraries(seed):
    """The two pieces that are written out, although a library has them."""
    adjacency = covisit_graph(generate_visits(5_000, 500_000, seed).visits).adjacency

    def by_scikit_learn(points, start, covariance, _work):
        sizes = np.bincount(start)
        means = indicator(start).T @ points / sizes[:, None]
        starts = {"means_init": means, "weights_init": sizes / sizes.sum(), "random_state": 0}
        options = {"covariance_type": covariance, "reg_covar": mixture.VARIANCE_FLOOR}
        fitted = GaussianMixture(len(sizes), init_params="random_from_data", **options, **starts)
        model = Model(len(sizes), covariance, "BIC", -fitted.fit(points).bic(points))
        return model, fitted.predict_proba(points)

    own = timed(lambda: cluster_sites(adjacency, "ase"))[0]
    with mock.patch.object(mixture, "fit_mixture", by_scikit_learn):
        rows = [["ase, on scikit-learn", own, timed(lambda: cluster_sites(adjacency, "ase"))[0]]]
    own = timed(lambda: find_communities(Network.of(adjacency), seed, Work()))[0]
    rows.append(["Louvain: several, beside one", own, timed(lambda: fit_louvain(adjacency, 0))[0]])
    table("Seconds on a synthetic log of 5,000 sites", ["Work", "Ours", "Library"], rows)


def wikispeedia(full):
    visits, labels = websites.wikispeedia()

    def row(rule):
        adjacency = covisit_graph(visits, rule).adjacency
        found = (cluster_sites(adjacency, method).labels for method in METHODS)
        return [rule, *(round(adjusted_mutual_info_score(labels, one), 3) for one in found)]

    title = "AMI on Wikispeedia's 1,569 most visited labelled pages"
    table(title, ["Graph", *METHODS], map(row, RULES if full else RULES[:1]))


def large_log(sites, seed):
    log = generate_visits(sites, 200 * sites, seed)
    visits, topic = log.visits, log.topic
    del log
    cluster_sites(covisit_graph(generate_visits().visits).adjacency)  # imports and kernels
    linking, graph = timed(lambda: covisit_graph(visits))
    clustering, found = timed(lambda: cluster_sites(graph.adjacency))
    counts = f"{found.labels.max() + 1} of {topic.max() + 1}"
    return linking, clustering, counts, adjusted_rand_score(topic, found.labels)


def scale(seed, full):
    def row(sites):
        _, peak, measured = isolated(large_log, sites, seed)
        return [200 * sites, sites, *measured, peak]

    table(
        "Synthetic logs by the default graph and method",
        ["Events", "Sites", "Graph, s", "auto, s", "Clusters", "ARI", "Peak MB, with generating"],
        map(row, (500, 5_000, 50_000) if full else (500, 5_000)),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--full", action="store_true", help="more draws, and 10 million events")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    options = parser.parse_args()
    print(f"Seed {options.seed}." + ("" if PEER_PYTHON.exists() else " No .venv-peers: no peers."))
    for method in METHODS:
        cluster_sites(planted_family("assortative", 400).adjacency, method)  # imports and kernels
    planted(options.seed, 10 if options.full else 2, options.full)
    if (DATA / "websites").exists():
        graphs = {name: websites.labelled_graph(name) for name in websites.LABELLED_GRAPHS}
        accuracy("ARI on labelled graphs", graphs)
        graphs |= {name: websites.labelled_graph(name) for name in websites.FURTHER_GRAPHS}
        stability(graphs, options.seed)
        wikispeedia(options.full)
    accuracy("ARI on other graphs", dict(other_graphs()))
    scale(options.seed, options.full)
    beside_libraries(options.seed)


if __name__ == "__main__":
    main()
