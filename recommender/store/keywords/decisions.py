"""Decisions on suggested keywords and negatives. A dismissal also hides its suggestion."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from recommender.records.review import (
    WASTE_SOURCES,
    Acceptance,
    Choice,
    Decision,
    SuggestionKind,
    Verdict,
)
from recommender.store import kinds
from recommender.store.database import Database, Queries, Transaction, now
from recommender.store.keywords import blocks
from recommender.store.names import advertiser_id_of

_HIDE = {
    "keyword": """INSERT INTO block (advertiser_id, kind, term, match_type)
        VALUES (:id, 'dismissed', :term, 'exact') ON CONFLICT DO NOTHING""",
    "negative": "INSERT INTO dismissed_negative VALUES (:id, :term) ON CONFLICT DO NOTHING",
}
_SHOW = {
    "keyword": """DELETE FROM block
        WHERE advertiser_id = :id AND kind = 'dismissed' AND term = :term""",
    "negative": "DELETE FROM dismissed_negative WHERE advertiser_id = :id AND term = :term",
}
_STORE = """INSERT INTO decision
    (advertiser_id, kind, term, verdict, source, campaign, ad_group, match_type, decided_at)
    VALUES (:id, :kind, :term, :verdict, :source, :campaign, :ad_group, :match_type, :now)
    ON CONFLICT (advertiser_id, kind, term) DO UPDATE SET verdict = excluded.verdict,
        source = coalesce(decision.source, excluded.source), campaign = excluded.campaign,
        ad_group = excluded.ad_group, match_type = excluded.match_type,
        decided_at = CASE WHEN decision.verdict = excluded.verdict
            THEN decision.decided_at ELSE excluded.decided_at END"""
_FORGET = "DELETE FROM decision WHERE advertiser_id = :id AND kind = :kind AND term = :term"


def record(
    database: Database,
    advertiser: str,
    kind: SuggestionKind,
    verdict: Verdict | None,
    choices: Sequence[Choice],
    only_from: Verdict | None = None,
) -> int:
    """Returns how many verdicts changed. No verdict takes decisions back, and `only_from` leaves
    alone the terms that have another."""
    with kinds.locked(database, "keywords") as transaction:
        advertiser_id = advertiser_id_of(transaction, advertiser)
        sql = "SELECT term, verdict FROM decision WHERE advertiser_id = :id AND kind = :kind"
        before = dict(transaction.rows(sql, id=advertiser_id, kind=kind))
        wanted = [one for one in choices if only_from in (None, before.get(one.term))]
        # A suggestion can be looked up only while it is not hidden.
        if verdict != "dismissed":
            _change(transaction, _SHOW[kind], advertiser_id, kind, wanted)
        suggested = _suggested(transaction, advertiser, kind)
        if verdict == "dismissed":
            _change(transaction, _HIDE[kind], advertiser_id, kind, wanted)
        shared = {"id": advertiser_id, "kind": kind, "verdict": verdict, "now": now()}
        for choice in wanted:
            source, usual = suggested.get(choice.term, (None, choice))
            cells = asdict(_completed(choice, usual))
            transaction.execute(_STORE if verdict else _FORGET, source=source, **shared, **cells)
    return sum(before.get(choice.term) != verdict for choice in wanted)


def _change(
    transaction: Transaction, sql: str, advertiser_id: int, kind: str, choices: list[Choice]
) -> None:
    changed = sum(transaction.execute(sql, id=advertiser_id, term=one.term) for one in choices)
    if changed and kind == "keyword":
        blocks.changed(transaction, [advertiser_id])


def _suggested(queries: Queries, advertiser: str, kind: str) -> dict[str, tuple[str, Choice]]:
    """The source of each listed term, and where it is suggested for."""
    if kind == "keyword":
        sql = "SELECT term, source FROM recommendations WHERE advertiser = :name"
        return {term: (source, Choice(term)) for term, source in queries.rows(sql, name=advertiser)}
    sql = """SELECT basis, term, campaign, ad_group, match_type FROM negative_suggestions
        WHERE advertiser = :name"""
    rows = queries.rows(sql, name=advertiser)
    return {row[1]: (WASTE_SOURCES[row[0]], Choice(*row[1:])) for row in rows}


def _completed(choice: Choice, usual: Choice) -> Choice:
    """A bare term is taken as it was suggested."""
    is_bare = choice.match_type is None and not (choice.campaign or choice.ad_group)
    return usual if is_bare else replace(choice, match_type=choice.match_type or usual.match_type)


def latest(queries: Queries, advertiser: str | None, n: int) -> list[Decision]:
    whose = "" if advertiser is None else "WHERE advertiser = :name"
    return queries.records(
        Decision,
        f"decisions {whose} ORDER BY decided_at DESC NULLS LAST, advertiser, kind, term LIMIT :n",
        name=advertiser,
        n=n,
    )


def acceptance(queries: Queries, advertiser: str | None) -> list[Acceptance]:
    whose = "IS NULL" if advertiser is None else "= :name"
    return queries.records(
        Acceptance, f"acceptance WHERE advertiser {whose} ORDER BY source", name=advertiser
    )
