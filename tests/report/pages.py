"""Reading a report's tables without a browser, and small inputs to report on."""

import json
import re
from itertools import combinations


def written(client, advertiser=None):
    return client.report("report.html", advertiser).read_text("utf-8")


def table(html, name):
    """Rows as {title: value}. A phrase is (text, terms, marked terms)."""
    found = re.search(rf'id="{name}-table">.*?application/json">(.*?)</script>', html, re.DOTALL)
    data = json.loads(found[1])
    texts = data["texts"]

    def value(kind, cell):
        if cell is None or kind not in ("key", "text", "phrase"):
            return cell
        if kind != "phrase":
            return texts[cell]
        text, _cut, *terms = cell
        marked = {texts[~term] for term in terms if term < 0}
        return texts[text], [texts[max(term, ~term)] for term in terms], marked

    columns = data["columns"]
    return [
        {one["title"]: value(one["kind"], cell) for one, cell in zip(columns, row, strict=True)}
        for row in data["rows"]
    ]


def cliques(*groups):
    """Events that link every two sites of each group."""
    pairs = [pair for sites in groups for pair in combinations(sites, 2)]
    return [
        {"visitor": f"v{number}", "site": site, "campaign": "secret-sale", "revenue": 1.25}
        for number, pair in enumerate(pairs)
        for site in pair
    ]


def sites(prefix, count=8):
    return [f"{prefix}{number}.example" for number in range(count)]
