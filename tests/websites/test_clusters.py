"""From stored events to clusters, and to what a media buyer does with them."""

import csv
import io
import json
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import combinations
from pathlib import Path
from random import Random

import polars as pl
import pytest
from scipy import sparse
from sklearn.metrics import adjusted_rand_score

from benchmarks.graphs import planted_blocks, two_rates
from recommender import Client
from recommender.errors import NoDataError, NotFoundError, SettingsError
from recommender.runs import queueing, runner
from recommender.store import runs
from recommender.store.database import Database
from recommender.synthetic.frames import visit_inputs
from recommender.websites import evaluation as cluster_evaluation
from tests.shared import shared

RESULT_VIEWS = [
    *("website_clusters", "website_profiles", "website_topics", "website_memberships"),
    *("website_embedding", "website_scree", "website_models", "website_blocks"),
    *("website_adjacency", "website_adjacency_bands", "similar_sites", "ignored_visitors"),
    *("placements", "placement_results", "campaign_clusters"),
]


def edge_events(edges, **more):
    return [{"visitor": f"{a}|{b}", "site": site, **more} for a, b in edges for site in (a, b)]


def clique(prefix, size=10, **more):
    return edge_events(combinations([f"{prefix}{n}" for n in range(size)], 2), **more)


def assignment(client):
    return {item.site: item.cluster for item in client.clusters()}


def members(client):
    """Each cluster's number, by the first letters of its sites."""
    pairs = {(site[0], cluster) for site, cluster in assignment(client).items()}
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


def results(sql):
    return {view: sorted(map(repr, sql(f"SELECT * FROM {view}"))) for view in RESULT_VIEWS}


def load_synthetic(client):
    events, sites = visit_inputs(sites=80, events=6000)
    client.load_events(events)
    client.load_sites(sites)
    return events


def test_five_sites_and_one_edge_are_too_little(cli, client):
    client.load_events(edge_events(["ab"]), [{"visitor": site, "site": site} for site in "cde"])
    assert "Too little data" in cli("recompute", status=1).err
    assert "recommender recompute" in cli("clusters", status=1).err


@pytest.mark.parametrize("method", ["auto", "ase", "lap", "icl", "louvain"])
def test_two_cliques_and_a_lone_site(client, sql, method):
    client.load_events(clique("a"), clique("b"), [{"visitor": "v", "site": "lone"}])
    client.recompute(settings={"websites.method": method})
    assert members(client) == {"a": 1, "b": 2, "l": None}
    assert "nan" not in str(results(sql)).lower()
    assert sql("SELECT * FROM website_blocks ORDER BY 1") == [(1, 1, 1), (2, 2, 1)]
    assert sql("SELECT * FROM website_adjacency_bands ORDER BY 1") == [(1, 0, 10), (2, 10, 20)]
    cells = {(i, j, 1) for i in range(20) for j in range(20) if i != j and i // 10 == j // 10}
    assert set(sql("SELECT * FROM website_adjacency")) == cells
    assert sql("SELECT clusters FROM website_models WHERE is_chosen") == [(2,)]
    assert [item.similar_site for item in client.similar("a0")] == [f"a{n}" for n in range(1, 10)]
    assert client.similar("lone") == []


def test_three_blocks_whatever_the_order_and_the_crawlers(client, sql, tmp_path):
    graph = planted_blocks(two_rates(3, 0.5, 0.02), [50] * 3)
    names = [f"s{site:03}" for site in range(150)]
    edges = zip(*sparse.triu(graph.adjacency).nonzero(), strict=True)
    events = edge_events((names[a], names[b]) for a, b in edges)
    with Client(f"sqlite:///{tmp_path}/plain.db") as plain:
        plain.load_events(events)
        plain.recompute()
        expected = assignment(plain)
    assert adjusted_rand_score(graph.labels, [expected[name] for name in names]) == 1

    events += [{"visitor": who, "site": name} for who in ("0", "bot", None) for name in names]
    Random(0).shuffle(events)
    client.load_events(events[:40])
    client.load_events(events[40:])
    client.recompute()
    assert assignment(client) == expected
    assert [(one.visitor, one.kind, one.site_count) for one in client.ignored_visitors()] == [
        ("", "placeholder", 150),
        ("0", "placeholder", 150),
        ("bot", "crawler", 150),
    ]
    client.remove_visitor("bot")
    assert sql("SELECT 1 FROM ignored_visitors WHERE kind = 'crawler'") == []

    [run] = client.recompute(settings={"websites.method": "ase", "websites.max_clusters": 2}).runs
    assert "largest tried" in " ".join(run.notes)
    fixed = {"websites.clusters": 4, "websites.dimension": 5, "websites.graph": "shared-visitor"}
    client.recompute(settings=fixed)
    assert len(client.cluster_profiles()) == 4
    assert sql("SELECT count(*) FROM website_scree WHERE is_used") == [(5,)]


def test_numbers_last_and_results_go_with_the_events(client, sql):
    client.load_events(clique("a", 12), clique("b", 10))
    client.recompute()
    client.load_events(clique("b", 14), clique("c", 16))
    client.recompute()
    assert members(client) == {"a": 1, "b": 2, "c": 3}

    client.remove_events(every=True)
    client.recompute()
    assert not any(results(sql).values())
    assert client.clusters() == []
    with pytest.raises(NoDataError):
        client.recompute()


def test_filters(client):
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    edge = midnight - timedelta(days=7)

    def counted(**filters):
        settings = {f"websites.{key}": value for key, value in filters.items()}
        [run] = client.recompute(settings=settings).runs
        return "".join(sorted(members(client))), " ".join(run.notes)

    client.load_events(clique("u", campaign="spring"))
    with pytest.raises(NoDataError, match="No stored event has a time"):
        counted(window_days=7)
    client.load_events(
        clique("a", time=edge - timedelta(microseconds=1), campaign="spring"),
        clique("b", time=edge, campaign="autumn"),
        clique("c", time=midnight, campaign=None),
    )
    sites, notes = counted(window_days=7)
    assert sites == "bc"
    assert "180 of 360 events" in notes and "without a time are left out: 90" in notes
    assert counted(campaign="spring")[0] == "au"
    assert counted(since=edge, until=midnight)[0] == "b"
    assert counted(window_days=10**9, campaign="spring")[0] == "a"
    with pytest.raises(NoDataError, match="None of the 360 stored events is of the campaign"):
        counted(campaign="spring", since=edge)
    with pytest.raises(NotFoundError, match="Did you mean: spring"):
        counted(campaign="sprung")
    with pytest.raises(NotFoundError, match="counted no event on 'b1'"):
        client.similar("b1")


def test_profiles_and_placements(cli, client):
    def shown(campaign, site, impressions, clicks):
        cells = {"campaign": campaign, "impressions": impressions, "clicks": clicks}
        return {"visitor": "0", "site": site, **cells}

    client.load_events(*(clique(prefix, impressions=0) for prefix in "abc"))
    client.load_events(
        [
            shown("sale", "a0", 10_000, 50),
            shown("sale", "b0", 10_000, 300),
            shown("sale", "c0", 1, 1),  # one lucky click
            shown("other", "b7", 10_000, 100),
        ]
    )
    client.load_sites([{"site": f"b{n}", "topic": "cars", "revenue": 4} for n in range(10)])
    client.recompute()
    profile = client.cluster_profiles()[1]
    assert (profile.topics, profile.top_sites[:3]) == (("cars",), ("b0", "b7", "b1"))
    assert [one.revenue for one in client.cluster_profiles()] == [None, 40, None]
    assert (profile.click_rate, profile.revenue_per_thousand) == (0.02, 2)

    record = client.campaign_clusters("sale")
    assert [(one.cluster, one.measure) for one in record] == [(n, "click_rate") for n in (2, 3, 1)]
    sites = [item.site for item in client.placements("sale", None)]
    assert set(sites[:9]) == {f"b{n}" for n in range(1, 10)}
    assert set(sites) == {f"{prefix}{n}" for prefix in "bc" for n in range(1, 10)}
    assert "b7" in cli("placements", "sale").out
    assert "0.030" in cli("placements", "sale", "--by-cluster").out
    assert "Did you mean: sale" in cli("placements", "Sale", status=1).err
    assert "no cluster 9" in cli("clusters", 9, status=1).err


def test_text_stays_text(cli, client, sql):
    sites = ["=1+1", "<script>", "'; drop table site", 'a"b\\', "{x,y}", "NULL", "news.example"]
    client.load_events(edge_events(combinations(sites, 2), campaign="'; --", session="\\."))
    client.load_sites([{"site": site, "topic": "[b]:x %s"} for site in sites])
    client.recompute(settings={"websites.campaign": "'; --"})
    [profile] = client.cluster_profiles()
    assert (profile.top_sites, profile.topics) == (tuple(sorted(sites)), ("[b]:x %s",))
    assert all(site in cli("clusters", 1).out for site in sites)
    assert "\n'=1+1,1," in cli("clusters", "--format", "csv").out
    assert len(client.similar("'; drop table site")) == 6
    assert client.similar("https://www.News.example/a") == client.similar("news.example/b") != []
    assert "Did you mean: news.example" in cli("similar", "new.example", status=1).err
    assert "has used every site" in cli("placements", "'; --").err


def test_the_interfaces_agree_on_a_synthetic_log(cli, client, sql):
    events = load_synthetic(client)
    cli("recompute")
    stored = dict(sql("SELECT site, cluster FROM website_clusters"))
    rows = csv.DictReader(io.StringIO(cli("clusters", "--format", "csv").out))
    assert {row["site"]: int(row["cluster"]) for row in rows} == stored == assignment(client)
    profiles = json.loads(cli("clusters", "--profiles", "--format", "json").out)
    for name in ("impressions", "clicks", "revenue"):
        assert sum(one[name] for one in profiles) == pytest.approx(events[name].sum())
    assert profiles[0]["top_sites"][0] in cli("clusters").out
    assert "crawler" in cli("clusters", "--ignored").out

    used = set(events.filter(campaign="retargeting")["site"])
    found = client.placements("retargeting", None)
    assert found and {one.site for one in found if one.lift >= 1} - used == {f.site for f in found}
    assert [one.rank for one in found] == list(range(1, len(found) + 1))


def test_evaluation(cli, client, sql):
    load_synthetic(client)
    client.recompute(settings={"websites.method": "louvain"})
    found = client.evaluate_clusters()
    numbers = [profile.cluster for profile in client.cluster_profiles()]
    assert found.method == "louvain" and found.rows[0].topic_ari > 0.9
    assert (len(found.rows), len(found.agreements), len(found.metrics)) == (5, 10, 5)
    tested = [(t.cluster, t.other_cluster) for t in found.tests if t.metric == "click_rate"]
    assert tested == list(combinations(numbers, 2))
    assert {(one.cluster, one.topic) for one in found.topics} == {
        (profile.cluster, profile.topics[0]) for profile in client.cluster_profiles()
    }
    scores = {score.metric: score for score in found.metrics}
    rate = scores["revenue_per_thousand"]
    assert rate.significant > rate.baseline_significant
    assert found.summary in str(sql("SELECT result FROM evaluations WHERE subject = 'clusters'"))

    command = ["evaluate", "clusters", "--method", "louvain"]
    assert "Enriched topics" in cli(*command).out
    assert len(cli(*command, "--part", "tests", "-f", "csv").out.split()) == 1 + len(found.tests)
    with pytest.raises(SettingsError, match="no method 'best'"):
        client.evaluate_clusters(methods="best")


@pytest.mark.parametrize("prefixes", ["a", "ab"])
def test_evaluation_without_a_run_metrics_or_topics(cli, client, prefixes):
    client.load_events(*map(clique, prefixes))
    found = json.loads(cli("evaluate", "clusters", "--format", "json").out)
    assert found["rows"][0]["clusters"] == len(prefixes)
    assert found["rows"][0]["topic_ari"] is None and found["topics"] == []
    assert [test["p_value"] for test in found["tests"]] == [1] * (len(prefixes) - 1)


def test_evaluation_says_when_it_tests_only_the_largest_clusters(client, monkeypatch):
    monkeypatch.setattr(cluster_evaluation, "MOST_TESTED_CLUSTERS", 2)
    client.load_events(clique("a", 10), clique("b", 12), clique("c", 14))
    found = client.evaluate_clusters(methods="auto")
    assert [(test.cluster, test.other_cluster, test.effect) for test in found.tests] == [(1, 2, 1)]
    assert "among the 2 largest" in found.summary


def test_the_manuals_commands_and_queries_run(cli, client, sql):
    events, sites = visit_inputs(sites=80, events=6000)
    events.write_csv("events.csv")
    sites.write_csv("sites.csv")
    docs = Path(__file__).parents[2] / "docs"
    shutil.copytree(docs / "examples", ".", dirs_exist_ok=True)
    manual = (docs / "how-to/placements.md").read_text()
    manual = manual.replace("SITE OTHER", " ".join(sites["site"][:2]))
    found = re.findall(r"```(sh|sql|python)\n(.*?)```", manual, re.S)
    assert {language for language, _code in found} == {"sh", "sql", "python"}
    for language, code in found:
        if language == "sh":
            for line in code.splitlines():
                cli(*shlex.split(line, comments=True)[1:])
        elif language == "sql":
            assert sql(code)
        else:
            exec(code, {})
    excluded, added = (
        [row["Website"] for row in csv.DictReader(Path(name).read_text().splitlines())]
        for name in ("exclude.csv", "add.csv")
    )
    assert excluded == ["mobileapp::2-com.example.torch", "quizzes.example"]
    assert added == ["paddlers.example"]


def test_a_scheduled_run_gives_the_inline_results(client, database_url, sql):
    load_synthetic(client)
    settings = client.settings.override({"runs.reuse": False})
    with closing(Database(database_url)) as database:
        queueing.tick(database, settings)
        [run] = runs.unfinished(database)
        runner.perform_queued(database, settings, None, run.run_id)
    assert (run.kind, run.origin) == ("websites", "schedule")
    scheduled = results(sql)
    client.recompute(settings={"runs.reuse": False})
    assert results(sql) == scheduled and all(scheduled.values())


def test_lookups_need_only_the_views_and_no_numeric_library(postgres):
    url = postgres.new_database()
    postgres.execute("CREATE ROLE buyer LOGIN PASSWORD 'reads'")
    with Client(url) as owner:
        owner.load_events(clique("a", campaign="sale"), clique("a", 11), clique("b"))
        owner.recompute()
        owner.grant("buyer")
    program = f"""
import sys, recommender.cli.main
client = recommender.Client({postgres.url(url.rpartition("/")[2], "buyer", "reads")!r})
client.clusters(1), client.cluster_profiles(), client.ignored_visitors()
client.campaign_clusters("sale"), client.similar("a0")
print(client.placements("sale")[0].site, {{"numpy", "polars"}} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "a10 set()\n"


def test_names_last_and_no_number_is_given_twice(client):
    def names(*logs):
        client.load_events(*logs)
        client.recompute()
        return {one.cluster: one.name for one in client.cluster_profiles()}

    client.load_sites([{"site": f"a{n}", "topic": "cars"} for n in range(12)])
    assert names(clique("a", 12), clique("b", time="2020-01-01")) == {1: "cars: a0", 2: "b0"}
    client.remove_events(before=datetime(2021, 1, 1))
    assert names([(f"v{n}", "a5") for n in range(9)]) == {1: "cars: a0"}
    assert names(clique("c")) == {1: "cars: a0", 3: "c0"}
    assert {(one.cluster_name, round(one.firmness, 2)) for one in client.clusters(3)} == {("c0", 1)}


def test_sites_keep_their_clusters_on_a_real_log_with_more_events(tmp_path):
    events = pl.read_csv(shared("websites/msweb_events.csv.gz"), infer_schema=False)
    with Client(f"sqlite:///{tmp_path}/real.db") as client:
        found = []
        for part in (events[: events.height * 20 // 21], events):
            client.load_events(part)
            client.recompute()
            found.append(assignment(client))
    assert len(found[0].items() & found[1].items()) >= 0.9 * len(found[0])


def test_similar_takes_several_seeds_and_counts_shared_visitors(cli, client):
    events = load_synthetic(client).filter(pl.col("visitor") > 1)  # no placeholder or crawler
    client.recompute()
    seeds = [one.site for one in client.clusters(1, 2)]
    alone = [{one.similar_site: one.similarity for one in client.similar(s, None)} for s in seeds]
    found = client.similar(seeds, None)
    assert {one.similar_site for one in found} == (alone[0] | alone[1]).keys() - seeds
    for one in found:
        mean = sum(scores.get(one.similar_site, 0) for scores in alone) / 2
        first, second = (
            set(events.filter(site=s)["visitor"]) for s in (one.site, one.similar_site)
        )
        assert (one.similarity, one.shared_visitors) == (
            pytest.approx(mean, abs=1e-6),
            len(first & second),
        )
    assert found[0].similar_site in cli("similar", *seeds).out
