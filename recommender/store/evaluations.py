"""The latest evaluation of each subject, kept for the report."""

from dataclasses import asdict
from typing import Any

from recommender.records.evaluations import StoredEvaluation
from recommender.store.database import Database, Queries, now


def save(database: Database, subject: str, evaluation: Any) -> None:
    """`evaluation` is a dataclass of JSON values: a missing figure is None, never NaN."""
    with database.write() as transaction:
        transaction.execute(
            """INSERT INTO evaluation (subject, evaluated_at, result)
            VALUES (:subject, :now, :result) ON CONFLICT (subject)
            DO UPDATE SET evaluated_at = excluded.evaluated_at, result = excluded.result""",
            subject=subject,
            now=now(),
            result=asdict(evaluation),
        )


def latest(queries: Queries) -> list[StoredEvaluation]:
    return queries.records(StoredEvaluation, "evaluations ORDER BY subject")
