"""The latest evaluation of each subject, as a summary and a table."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from recommender.report.tables import Column, Listing, Table
from recommender.store import evaluations
from recommender.store.database import Queries

# subject: its title, and the column for each field of a row
_SUBJECTS = {
    "ranking": (
        "Rankings, on hidden purchases",
        {
            "ranking": Column("Ranking", "key"),
            "ndcg": Column("NDCG", "share"),
            "recall": Column("Recall", "share"),
            "precision": Column("Precision", "share"),
            "hit_rate": Column("Hit rate", "share"),
            "coverage": Column("Coverage", "share"),
        },
    ),
    "rules": (
        "Rules on held-out advertisers, as the mean of the folds",
        {
            "rules": Column("Rules", "count"),
            "seen_rules": Column("Testable", "count", "Rules that a held-out advertiser meets"),
            "seen_confidence": Column("Held-out confidence", "share"),
            "confident_rules": Column("Confident", "count", "At least 0.5 on held-out advertisers"),
            "confident_confidence": Column("Their confidence", "share"),
        },
    ),
    "metarules": (
        "Metarules, by kind",
        {
            "kind": Column("Kind", "key"),
            "generated": Column("Rules", "count"),
            "supported": Column("Supported", "count", "Rules that some advertiser follows"),
            "mean_support": Column("Mean support", "decimal"),
            "mean_confidence": Column("Mean confidence", "share"),
            "confident": Column("Confident", "count", "With a confidence of at least 0.5"),
        },
    ),
    "clusters": (
        "Clustering methods, against known topics",
        {
            "method": Column("Method", "key"),
            "clusters": Column("Clusters", "count"),
            "topic_ari": Column("ARI", "decimal", "Adjusted Rand index: 0 is chance, 1 a match"),
            "topic_ami": Column("AMI", "decimal", "Adjusted mutual information"),
        },
    ),
}


@dataclass(frozen=True)
class Finding:
    subject: str
    title: str
    evaluated_at: datetime
    summary: str
    listing: Listing


def latest(queries: Queries) -> list[Finding]:
    stored = {one.subject: one for one in evaluations.latest(queries)}
    findings = []
    for subject, (title, columns) in _SUBJECTS.items():
        if one := stored.get(subject):
            rows = one.result["rows"]
            if subject == "ranking":
                rows = _by_ranking(rows)
            elif subject == "rules":
                rows = [row for row in rows if row["fold"] == "mean"]
            table = Table(list(columns.values()), 50)
            table.fill([_readable(row.get(field)) for field in columns] for row in rows)
            summary = one.result["summary"]
            findings.append(Finding(subject, title, one.evaluated_at, summary, Listing(table)))
    return findings


def _by_ranking(scores: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each ranking, of its scores over all advertisers."""
    rows: dict[str, dict[str, Any]] = {}
    for score in scores:
        if score["group"] == "all":
            row = rows.setdefault(score["ranking"], {"ranking": score["ranking"]})
            row[score["metric"]] = score["value"]
    return list(rows.values())


def _readable(value: Any) -> Any:
    return value.replace("_", " ") if isinstance(value, str) else value
