"""Each reader behind one signature, for tests that concern them all."""

from pathlib import Path

import polars as pl

from recommender.readers.inputs.events import read_events
from recommender.readers.inputs.ideas import read_ideas
from recommender.readers.inputs.ontologies import read_ontology
from recommender.readers.inputs.purchases import read_purchases
from recommender.readers.inputs.sites import read_sites

EXPORTS = Path(__file__).parent / "exports"


def negatives_of(files):
    rows = files.entries.filter(pl.col("state").ne_missing("removed"), entity="negative")
    return rows.select("advertiser", "term", "match_type").unique(maintain_order=True)


def events(source, **options):
    return pl.concat(read_events([source], **options).batches())


LOADS = {
    "purchases": lambda source, **options: read_purchases([source], **options).purchases,
    "ideas": lambda source, **options: read_ideas([source], **options).ideas,
    "ontology": lambda source, **options: read_ontology(source, name="tree", **options).nodes,
    "events": events,
    "sites": lambda source, **options: read_sites([source], **options).sites,
}

# A small table of each kind, and some of the columns that it must give.
TABLES = {
    "purchases": (
        [["Advertiser", "Keyword", "Memo"], ["007", "Café, crème", "a"], ["Söhne", "€10 tea", "b"]],
        {"advertiser": ["007", "Söhne"], "term": ["café, crème", "€10 tea"]},
    ),
    "ideas": (
        [["Keyword", "Volume", "CPC"], ["Café; crème", "1200", "0.5"], ["tea", "30", "2"]],
        {"term": ["café; crème", "tea"], "volume": [1200, 30], "cpc": [0.5, 2.0]},
    ),
    "ontology": (
        [["Term", "Parent"], ["Thé vert", "Tea"], ["Tea", ""]],
        {"node_id": ["tea", "thé vert"], "parent_id": [None, "tea"]},
    ),
    "events": (
        [["User ID", "Site", "Revenue"], ["01", "http://a.example/x", "1.5"], ["2", "É/DC", ""]],
        {"visitor": ["01", "2"], "site": ["a.example", "É/DC"], "revenue": [1.5, 0.0]},
    ),
    "sites": (
        [["Site", "Topic", "Clicks"], ["A.example", "Cafés", "12"], ["/b", "Tea", ""]],
        {"site": ["a.example", "/b"], "topic": ["Cafés", "Tea"], "clicks": [12, None]},
    ),
}
