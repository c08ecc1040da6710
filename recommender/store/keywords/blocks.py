"""Negative keywords, dismissals and blocked words, and their effect on stored recommendations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

lazy import polars as pl

from recommender.blocking import Blocklist
from recommender.records.keywords import Block
from recommender.store import kinds
from recommender.store.batches import batches
from recommender.store.database import Database, Queries, Transaction
from recommender.store.keywords import accounts
from recommender.store.names import advertiser_id_of
lazy from recommender.store import bulk

EVERYONE = 0
_IDS_AT_ONCE = 2_000
_BLOCKERS = """(
    SELECT advertiser_id FROM block UNION SELECT advertiser_id FROM excluded_query
    UNION SELECT advertiser_id FROM account WHERE id IN (SELECT account_id FROM negative)
) b WHERE true"""


def by_advertiser(queries: Queries, only: list[int] | None = None) -> dict[int, list[Block]]:
    """Blocks by advertiser id, with those for `EVERYONE`. Each list is for a `Blocklist`."""
    values = {} if only is None else {"ids": [EVERYONE, *only]}
    theirs = " AND advertiser_id IN :ids" * bool(values)
    blocks = defaultdict(list)
    for advertiser_id, *cells in queries.rows(
        f"""SELECT advertiser_id, kind, term, match_type FROM block
        WHERE kind <> 'negative' {theirs} ORDER BY 1, 2, 3, 4""",
        **values,
    ):
        blocks[advertiser_id].append(Block(None, *cells))
    ids = dict(
        queries.rows(
            f"SELECT name, id FROM advertiser WHERE id IN (SELECT * FROM {_BLOCKERS} {theirs})",
            **values,
        )
    )
    for name, negatives in accounts.in_force(queries, list(ids)).items():
        blocks[ids[name]] += negatives
    return dict(blocks)


def listed(queries: Queries, advertiser: str | None) -> list[Block]:
    """Those for everyone, then the advertiser's own. A negative is here if it applies anywhere."""
    order = "ORDER BY kind, term, match_type"
    common = queries.records(Block, f"blocks WHERE advertiser IS NULL {order}")
    if advertiser is None:
        return common
    return common + queries.records(Block, f"blocks WHERE advertiser = :a {order}", a=advertiser)


def blocks_of(queries: Queries, advertiser: str | None) -> list[Block]:
    """All that hides a term from an advertiser, for a `Blocklist`. It reads only views."""
    found = listed(queries, advertiser)
    others = [block for block in found if block.kind != "negative"]
    if advertiser is None or len(others) == len(found):
        return others
    return others + accounts.in_force(queries, [advertiser]).get(advertiser, [])


def exclude_queries(transaction: Transaction, advertiser_id: int, terms: Iterable[str]) -> None:
    """Set the queries that an advertiser's reports mark as excluded. They are hidden at once."""
    transaction.execute("DELETE FROM excluded_query WHERE advertiser_id = :id", id=advertiser_id)
    rows = pl.DataFrame({"term": sorted(set(terms))}, {"term": pl.String})
    bulk.write(transaction, "excluded_query", rows.with_columns(advertiser_id=advertiser_id))
    changed(transaction, [advertiser_id])


def block_words(
    database: Database, advertiser: str | None, words: Sequence[str], *, undo: bool
) -> int:
    """For one advertiser, or for everyone. Returns how many words changed."""
    sql = (
        "DELETE FROM block WHERE advertiser_id = :id AND kind = 'blocked' AND term = :term"
        if undo
        else """INSERT INTO block (advertiser_id, kind, term, match_type)
        VALUES (:id, 'blocked', :term, 'phrase') ON CONFLICT DO NOTHING"""
    )
    with kinds.locked(database, "keywords") as transaction:
        whose = EVERYONE if advertiser is None else advertiser_id_of(transaction, advertiser)
        count = sum(transaction.execute(sql, id=whose, term=word) for word in words)
        if count:
            changed(transaction, None if advertiser is None else [whose])
    return count


def changed(transaction: Transaction, advertiser_ids: Iterable[int] | None) -> None:
    """Call this after changing blocks. They act at once, so the results are not stale."""
    transaction.execute("UPDATE kind SET has_late_blocks = true WHERE name = 'keywords'")
    apply(transaction, advertiser_ids)


def catch_up(transaction: Transaction, is_stale: bool) -> None:
    """On publishing a run: a block may have come since its snapshot."""
    sql = "UPDATE kind SET has_late_blocks = false WHERE name = 'keywords' AND has_late_blocks"
    if transaction.execute(sql) or is_stale:
        apply(transaction)


def apply(transaction: Transaction, advertiser_ids: Iterable[int] | None = None) -> None:
    """Bring the blocked flags of the published and the previous run up to date.

    Matching here, once, keeps it out of every lookup. The caller holds the keywords lock.
    """
    runs = [
        run_id
        for run_id in transaction.rows(
            "SELECT published_run_id, previous_run_id FROM kind WHERE name = 'keywords'"
        )[0]
        if run_id is not None
    ]
    if not runs:
        return
    if advertiser_ids is None:
        _apply_to_everyone(transaction, runs)
        advertiser_ids = transaction.column(f"SELECT * FROM {_BLOCKERS}")
    for ids in batches(advertiser_ids, _IDS_AT_ONCE):
        _apply_to(transaction, runs, ids)


def _apply_to_everyone(transaction: Transaction, runs: list[int]) -> None:
    common = Blocklist(by_advertiser(transaction, []).get(EVERYONE, ()))
    terms = transaction.rows("SELECT id, name FROM term") if common else ()
    is_blocked = f"term_id IN ({transaction.dialect.json_ids(':ids')})"
    transaction.execute(
        f"""UPDATE recommendation SET is_blocked = NOT is_blocked
        WHERE run_id IN :runs AND is_blocked <> ({is_blocked})""",
        runs=runs,
        ids=tuple(term_id for term_id, name in terms if common.find(name)),
    )


def _apply_to(transaction: Transaction, runs: list[int], advertiser_ids: list[int]) -> None:
    blocks = by_advertiser(transaction, advertiser_ids)
    lists = {key: Blocklist(blocks.get(key, ())) for key in [EVERYONE, *advertiser_ids]}
    flips = defaultdict(list)
    for run_id, advertiser_id, position, was_blocked, term in transaction.rows(
        """SELECT r.run_id, r.advertiser_id, r.position, r.is_blocked, t.name
        FROM recommendation r JOIN term t ON t.id = r.term_id
        WHERE r.run_id IN :runs AND r.advertiser_id IN :ids""",
        runs=runs,
        ids=advertiser_ids,
    ):
        if bool(lists[advertiser_id].find(term) or lists[EVERYONE].find(term)) != was_blocked:
            flips[run_id, advertiser_id].append(position)
    for (run_id, advertiser_id), positions in flips.items():
        transaction.execute(
            f"""UPDATE recommendation SET is_blocked = NOT is_blocked
            WHERE run_id = :run AND advertiser_id = :id
            AND position IN ({transaction.dialect.json_ids(":positions")})""",
            run=run_id,
            id=advertiser_id,
            positions=tuple(positions),
        )
