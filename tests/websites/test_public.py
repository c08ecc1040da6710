"""Stored events give the clusters that the pure functions give, on public and planted data."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score

from benchmarks import websites
from benchmarks.graphs import planted_family, visits_of
from recommender.clustering.graph import covisit_graph
from recommender.clustering.methods import cluster_sites
from tests.shared import shared

# Clustering is slow, and the same on either database.
sqlite_only = pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)


def stored_labels(client, visits):
    """Names sort as the ids do, and no visitor's is a placeholder."""
    events = pl.DataFrame({"visitor": visits.visitor, "site": visits.site}).select(
        visitor=pl.format("v{}", "visitor"),
        site=pl.col("site").cast(pl.String).str.zfill(5),
        session=pl.Series(visits.session).replace(-1, None),
    )
    client.load_events(events)
    client.recompute()
    return np.array([item.cluster or 0 for item in sorted(client.clusters(), key=lambda s: s.site)])


def same_as_pure(client, visits):
    labels = stored_labels(client, visits)
    assert labels.tolist() == (cluster_sites(covisit_graph(visits).adjacency).labels + 1).tolist()
    return labels


def test_a_planted_family(client):
    graph = planted_family("degree-corrected", seed=3)
    labels = same_as_pure(client, visits_of(graph.adjacency))
    assert adjusted_rand_score(graph.labels, labels) > 0.95


@sqlite_only
def test_the_labelled_graphs(client):
    scores = []
    for name in websites.LABELLED_GRAPHS:
        shared(f"websites/{name}_edges.csv")
        adjacency, truth = websites.labelled_graph(name)
        labels = same_as_pure(client, visits_of(adjacency))
        scores.append(adjusted_rand_score(truth, labels))
        client.remove_events(every=True)
        client.recompute()
    assert np.mean(scores) >= 0.56


@sqlite_only
def test_wikispeedias_most_visited_pages(client):
    shared("websites/wikispeedia_events.csv.gz")
    visits, subjects = websites.wikispeedia()
    assert adjusted_mutual_info_score(subjects, same_as_pure(client, visits)) >= 0.22


@sqlite_only
@pytest.mark.parametrize(
    ("log", "facts", "count", "site", "similar"),
    [
        ("msweb", "sites", 286, "/excel", "/word"),
        ("wikispeedia", "labels", 4061, "Jupiter", "Saturn"),
    ],
)
def test_a_public_log_from_its_files(cli, sql, log, facts, count, site, similar):
    cli("load", "events", shared(f"websites/{log}_events.csv.gz"))
    cli("load", "sites", shared(f"websites/{log}_{facts}.csv"))
    cli("recompute", "websites")
    assert len(cli("clusters", "--format", "csv").out.splitlines()) == 1 + count
    assert similar in cli("similar", site).out
    pair = "SELECT DISTINCT cluster FROM website_clusters WHERE site IN :sites"
    [(cluster,)] = sql(pair, sites=[site, similar])
    assert site in cli("clusters", cluster, "-n", count).out
    assert sql("SELECT max(row_bin), min(column_bin) FROM website_adjacency") == [(199, 0)]
