"""Every command, client method, view and read route, on a small and a large synthetic input.

python -m benchmarks.interfaces [SQLite|PostgreSQL] [--only WORD...]

Each is asked about the advertiser with the most terms, which also has all the search terms.
"""

import argparse
import inspect
import time
from annotationlib import Format
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl
from fastapi.testclient import TestClient

from benchmarks.measure import table, timed
from benchmarks.product import DATABASES, SEED, bare_driver, bench, quoted
from recommender import Client
from recommender.errors import RecommenderError
from recommender.server.app import create_app
from recommender.synthetic.placements import placement_report

# Advertisers, with 45 purchases and 6 terms each, and as many sites, with 100 events each.
SIZES = {"small": 40, "large": 5_000}
QUERIES_PER_ADVERTISER = 30
PATIENCE = 10  # seconds for one view

SET_UP = """
load purchases purchases.csv; load ideas ideas.csv; load ontology ontology.csv;
load search-terms queries.csv; load events events.csv; load sites sites.csv;
load placements placements.csv; recompute keywords; recompute websites
"""
COMMANDS = """
recommend {advertiser}; recommend --all --format csv; recommend --term {term};
explain {advertiser} {other}; gap {advertiser}; changes {advertiser}; blocks {advertiser};
advertisers; accounts; ad-groups {advertiser}; keywords {advertiser}; negatives {advertiser};
rivals; search-terms {advertiser}; harvest {advertiser}; waste {advertiser}; decisions; acceptance;
export out.csv {advertiser}; export out.xlsx {advertiser}; export less.csv {advertiser} --negatives;
concepts; concepts --min-advertisers 30 --min-terms 10 --count; sectors; sectors {advertiser};
rules; rules --term {term}; metarules; metarules --term {term}; clusters; clusters --format csv;
similar {site}; campaigns; placements {campaign}; exclusions {campaign};
export new.csv --placements {campaign}; runs; status; token list; report out.html;
report out.html --advertiser {advertiser}; evaluate metarules; evaluate rules; evaluate ranking;
evaluate waste; evaluate clusters; decide {advertiser} accept {other};
dismiss {advertiser} {other}; block {word}; block {word} --undo; load purchases newcomer.csv;
load purchases purchases.csv; rename New Newer; rival Newer --of {advertiser};
merge Newer --into {advertiser}; remove purchase {advertiser} {term}; remove visitor 7;
recompute keywords; remove search-terms {advertiser}; remove placements {campaign};
remove advertiser {advertiser}
"""
# Methods that change or compute something are timed as commands.
WRITERS = (
    *("load", "remove", "evaluate", "queue", "block_", "dismiss", "decide", "create", "revoke"),
    *("close", "cancel", "grant", "migrate", "merge", "rename", "recompute", "report", "export"),
)


def write_inputs(place, size):
    """Returns the values that the features are asked about."""
    shape = {"advertisers": size, "terms": 6 * size, "purchases": 45 * size}
    purchases = place.write_market(skewed=True, **shape)
    events = place.write_visits(sites=size, events=100 * size)
    sites = pl.read_csv(place.folder / "sites.csv")
    placement_report(events, sites, SEED).write_csv(place.folder / "placements.csv")
    advertiser = purchases["advertiser"].mode()[0]
    own = purchases.filter(advertiser=advertiser)["term"]
    other = purchases.filter(~pl.col("term").is_in(own.implode()))["term"].mode().min()
    newcomer = pl.DataFrame({"advertiser": "New", "term": own.head(20)})
    newcomer.write_csv(place.folder / "newcomer.csv")

    random, count = np.random.default_rng(SEED), QUERIES_PER_ADVERTISER * size
    words = purchases["term"].str.split(" ").list.last()
    first, last = (each.gather(random.integers(len(each), size=count)) for each in (own, words))
    clicks = random.zipf(2, count).clip(max=5000)
    rates = np.where(last.hash() % 7 == 0, 0.002, 0.06)
    queries = {"Account": advertiser, "Search term": first + " " + last, "Clicks": clicks}
    queries |= {"Cost": 0.8 * clicks, "Conversions": random.binomial(clicks, rates)}
    pl.DataFrame(queries).write_csv(place.folder / "queries.csv")
    return {
        "advertiser": advertiser,
        "term": own[0],
        "other": other,
        "word": words.mode().min(),
        "site": events["site"].mode()[0],
        "campaign": events["campaign"][0],
    }


def commands(place, url, lines, subject, is_wanted):
    for line in filter(is_wanted, map(str.strip, lines.split(";"))):
        words = [word.format(**subject) for word in line.split()]
        try:
            yield f"`{line}`", place.command(url, *words)[0]
        except RuntimeError as error:
            yield f"`{line}`", " ".join(str(error).split())[-120:]


def warm(function):
    def drained():
        result = function()
        return list(result) if isinstance(result, Iterator) else result

    try:
        seconds = timed(drained)[0]
        return timed(drained, 5 if seconds < 0.2 else 1)[0]
    except RecommenderError as error:
        return str(error)[:120]


def methods(client, subject, is_wanted):
    values = subject | {"term": subject["other"], "terms": [subject["term"]], "run_id": 1}
    values |= {"advertisers": [subject["advertiser"]], "name": subject["campaign"]}
    for name, method in inspect.getmembers(client, inspect.ismethod):
        parameters = inspect.signature(method, annotation_format=Format.STRING).parameters.values()
        needed = [p.name for p in parameters if p.default is p.empty and p.kind < p.VAR_KEYWORD]
        is_lookup = not name.startswith(("_", *WRITERS)) and name not in ("block", "rival")
        if is_lookup and set(needed) <= set(values) and is_wanted(name):
            yield f"`Client.{name}`", warm(partial(method, *map(values.get, needed)))


def views(url, subject, is_wanted):
    """Filtered by the first of its columns that the subject has, and cut at 100 rows."""
    listing = """SELECT table_name, column_name FROM information_schema.columns
        JOIN information_schema.views USING (table_schema, table_name)
        WHERE table_schema = 'recommender' ORDER BY table_name, ordinal_position"""
    if url.startswith("sqlite"):
        listing = """SELECT v.name, c.name FROM sqlite_master v, pragma_table_info(v.name) c
            WHERE v.type = 'view' ORDER BY v.name, c.cid"""
    with bare_driver(url, PATIENCE) as rows:
        filters = {}
        for view, column in rows(listing):
            if not filters.get(view):
                has_it = column in subject
                filters[view] = f" WHERE {column} = {quoted(subject[column])}" if has_it else ""
        for view in filter(is_wanted, filters):
            start, name = time.perf_counter(), f"view `{view}`"
            try:
                yield name, warm(partial(rows, f"SELECT * FROM {view}{filters[view]} LIMIT 100"))
            except Exception:
                if time.perf_counter() - start < PATIENCE:
                    raise
                yield name, f"over {PATIENCE}"


def routes(client, subject, is_wanted):
    values = subject | {"term": subject["other"]}
    page = {"get": {"parameters": [{"name": "advertiser"}]}}
    with TestClient(create_app(client), base_url="http://127.0.0.1") as http:
        paths = http.get("/openapi.json").json()["paths"]
        for path in filter(is_wanted, [*paths, "/", "/review"]):
            if described := paths.get(path, page).get("get"):
                names = [parameter["name"] for parameter in described.get("parameters", [])]
                names = ["campaign"] if "campaign" in names else names
                given = {name: values[name] for name in names if name in values}
                get = partial(http.get, path.format(run_id=1), params=given)
                yield f"`GET {path}`", warm(get) if get().is_success else get().text[:120]


def sweep(place, kind, size, is_wanted):
    subject, url = write_inputs(place, size), place.new_database(kind)
    yield from commands(place, url, SET_UP, subject, bool)
    with Client(url) as client:
        yield from methods(client, subject, is_wanted)
        yield from routes(client, subject, is_wanted)
    yield from views(url, subject, is_wanted)
    for name, seconds in commands(place, url, COMMANDS, subject, is_wanted):
        yield name + ", again" * (name.strip("`") in SET_UP), seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", nargs="*", choices=DATABASES)
    parser.add_argument("--only", nargs="+", default=[""])
    options = parser.parse_args()

    def is_wanted(name):
        return any(word in name for word in options.only)

    with bench() as place:
        for kind in options.databases or DATABASES:
            small = dict(sweep(place, kind, SIZES["small"], is_wanted))
            large = sweep(place, kind, SIZES["large"], is_wanted)
            rows = ([name, small[name], seconds] for name, seconds in large)
            table(f"{kind}, seconds", ["Feature", *SIZES], rows)


if __name__ == "__main__":
    main()
