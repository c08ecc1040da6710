"""Every feature through every interface, on both databases, at three sizes.

A command is a whole process, with its peak memory. The client and SQL are warm medians. The queue
is a warm worker. `--full` adds the evaluations and the learned ranking at the largest size.
"""

import sys
from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import Any

from benchmarks.measure import table, timed
from benchmarks.product import DATABASES, bare_driver, bench, median_seconds, quoted
from recommender import Client
from tests.servers import Process, Redis

# advertisers (with 1.5 terms and 45 purchases each), sites (with 100 events each)
SIZES = {"small": (200, 150), "usual": (2_000, 1_500), "ten times": (20_000, 15_000)}


@dataclass
class Feature:
    command: str  # with {names} from the subject
    client: Any = None  # (client, subject)
    sql: str | None = None
    is_slow: bool = False


def load(kind):
    return Feature(f"load {kind} {kind}.csv")


def recompute(kind, **settings):
    flags = "".join(f" --set ranking.{key}={value}" for key, value in settings.items())
    values = {f"ranking.{key}": value for key, value in settings.items()}
    return Feature(
        f"recompute {kind}{flags}",
        lambda client, _, **how: client.recompute(kind, settings=values, **how).wait(),
        is_slow=bool(settings),
    )


MINE = "WHERE advertiser = {advertiser}"
FEATURES = [
    *map(load, ("purchases", "ideas", "ontology", "events", "sites")),
    recompute("keywords", method="learned"),
    recompute("keywords"),
    recompute("websites"),
    Feature(
        "recommend {advertiser}",
        lambda client, s: client.recommend(s.advertiser),
        f"recommendations {MINE} AND rank <= 10",
    ),
    Feature(
        "recommend --all --format csv",
        lambda client, s: list(client.recommend_all()),
        "recommendations WHERE rank <= 10",
    ),
    Feature("recommend --term {owned}", lambda client, s: client.recommend_for([s.owned])),
    Feature("explain {advertiser} {term}", lambda client, s: client.explain(s.advertiser, s.term)),
    Feature(
        "gap {advertiser}",
        lambda client, s: client.gap(s.advertiser),
        f"competitors {MINE} ORDER BY similarity DESC LIMIT 5",
    ),
    Feature(
        "changes {advertiser}", lambda client, s: client.changes(s.advertiser), f"changes {MINE}"
    ),
    Feature("dismiss {advertiser} {term}", lambda client, s: client.dismiss(s.advertiser, s.term)),
    Feature(
        "export out.csv {advertiser}",
        lambda client, s: client.export(s.folder / "out.csv", s.advertiser),
    ),
    Feature(
        "concepts", lambda client, s: client.concepts(n=20), "concept_terms WHERE concept_id <= 20"
    ),
    Feature(
        "concepts --min-advertisers 10 --min-terms 10 --count",
        lambda client, s: client.count_concepts(10, 10),
    ),
    Feature(
        "sectors {advertiser}",
        lambda client, s: client.sector_gaps(s.advertiser),
        f"sector_gaps {MINE}",
    ),
    Feature(
        "rules", lambda client, s: client.rules(n=20), "rules ORDER BY confidence DESC LIMIT 20"
    ),
    Feature(
        "metarules --term {owned}",
        lambda client, s: client.metarules(s.owned, n=20),
        "metarules WHERE antecedent = {owned}",
    ),
    Feature("clusters --format csv", lambda client, s: client.clusters(), "website_clusters"),
    Feature(
        "similar {site}",
        lambda client, s: client.similar(s.site),
        "similar_sites WHERE site = {site}",
    ),
    Feature(
        "placements {campaign}",
        lambda client, s: client.placements(s.campaign),
        "placements WHERE campaign = {campaign} AND rank <= 10",
    ),
    Feature("status", lambda client, s: client.status(), "runs"),
    Feature("evaluate metarules", lambda client, s: client.evaluate_metarules()),
    *(Feature(f"evaluate {subject}", is_slow=True) for subject in ("rules", "ranking", "clusters")),
    Feature("report out.html"),
]


def measure(place, redis, kind, subjects, skips_slow):
    url = place.new_database(kind)
    place.command(url, "migrate")
    variables = {"RECOMMENDER_DATABASE_URL": url, "RECOMMENDER_BROKER_URL": redis.url}
    with (
        Process(["recommender", "worker"], variables, place.folder),
        Client(url, settings={"broker_url": redis.url}) as client,
        bare_driver(url) as rows,
    ):

        def query(sql, subject):
            values = {key: quoted(str(value)) for key, value in vars(subject).items()}
            rows(f"SELECT * FROM {sql.format(**values)}")

        for feature in FEATURES:
            if feature.is_slow and skips_slow:
                continue
            words = [word.format(**vars(subjects[0])) for word in feature.command.split()]
            seconds, megabytes = place.command(url, *words)
            cells = [seconds, round(megabytes), "", "", ""]
            if feature.client and not feature.is_slow:
                cells[2] = 1000 * median_seconds(partial(feature.client, client), subjects)
                if words[0] == "recompute":
                    queued = partial(feature.client, client, None, queue=True)
                    cells[4] = timed(queued, repeat=2)[0]
            if feature.sql:
                cells[3] = 1000 * median_seconds(partial(query, feature.sql), subjects)
            yield [f"`{feature.command}`", *cells]


def main():
    sizes = [name for name in SIZES if name in sys.argv] or SIZES
    header = ["Feature", "Command s", "Command MB", "Client ms", "SQL ms", "Queue s"]
    with bench() as place, Redis() as redis:
        for name in sizes:
            advertisers, sites = SIZES[name]
            purchases = place.write_market(
                advertisers=advertisers, terms=advertisers * 3 // 2, purchases=45 * advertisers
            )
            events = place.write_visits(sites=sites, events=100 * sites)
            subjects = [
                SimpleNamespace(
                    advertiser=advertiser,
                    owned=owned,
                    term=other,
                    site=site,
                    campaign=campaign,
                    folder=place.folder,
                )
                for (advertiser, owned), other, (site, campaign) in zip(
                    purchases.unique("advertiser").sample(200).rows(),
                    purchases["term"].sample(200),
                    events.select("site", "campaign").sample(200).rows(),
                    strict=True,
                )
            ]
            skips_slow = name == "ten times" and "--full" not in sys.argv
            for kind in DATABASES:
                title = f"{kind}, {name}: {purchases.height:,} purchases, {events.height:,} events"
                table(title, header, measure(place, redis, kind, subjects, skips_slow))


if __name__ == "__main__":
    main()
