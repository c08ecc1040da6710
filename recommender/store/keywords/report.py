"""The report's reading of keyword results. It reads only the views, and each answer is bounded."""

from collections import defaultdict
from collections.abc import Collection

from recommender.records.keywords import Metarule, Rule
from recommender.records.runs import Publication
from recommender.store.batches import batches
from recommender.store.database import Queries

# Confidence as if five more advertisers had broken the rule, so that 2 of 2 is below 90 of 100.
_STRENGTH = "confidence * support / (support + 5 * confidence)"
_LONGEST_RULE = 2000  # characters


def publications(queries: Queries) -> dict[str, Publication]:
    """By kind, for the halves that have results."""
    found = queries.records(Publication, "publications WHERE run_id IS NOT NULL ORDER BY kind")
    return {one.kind: one for one in found}


def client_count(queries: Queries) -> int:
    return int(queries.value("SELECT count(*) FROM advertisers WHERE NOT is_rival"))


def largest_clients(queries: Queries, n: int) -> list[str]:
    return queries.column(
        """SELECT advertiser FROM advertisers WHERE NOT is_rival
        ORDER BY term_count DESC, advertiser LIMIT :n""",
        n=n,
    )


def purchases_among(
    queries: Queries, advertisers: Collection[str], terms: Collection[str]
) -> list[tuple[str, str]]:
    # `|| ''` keeps a planner from trying every pair, or from starting at a term that all buy.
    sql = """SELECT advertiser, term FROM purchases
        WHERE advertiser IN :advertisers AND term || '' IN :terms"""
    return [
        (advertiser, term)
        for batch in batches(terms)
        for advertiser, term in queries.rows(sql, advertisers=list(advertisers), terms=batch)
    ]


def sector_count(queries: Queries, advertiser: str) -> int:
    sql = "SELECT count(*) FROM sector_advertisers WHERE advertiser = :name"
    return int(queries.value(sql, name=advertiser))


def most_bought(queries: Queries, sector_ids: list[int], n: int) -> dict[int, dict[str, int]]:
    """Each sector's first `n` terms, with their buyers in it."""
    found: dict[int, dict[str, int]] = defaultdict(dict)
    for sector_id, term, buyers in queries.rows(
        """SELECT sector_id, term, buyers FROM (
            SELECT *, row_number() OVER (PARTITION BY sector_id ORDER BY buyers DESC, term) AS place
            FROM sector_terms WHERE sector_id IN :ids
        ) placed WHERE place <= :n ORDER BY sector_id, place""",
        ids=sector_ids,
        n=n,
    ):
        found[sector_id][term] = buyers
    return found


def member_samples(queries: Queries, sector_ids: list[int], n: int) -> dict[int, list[str]]:
    """Each sector's advertisers, or `n` of them at even steps through their names."""
    found: dict[int, list[str]] = defaultdict(list)
    for sector_id, advertiser in queries.rows(
        """SELECT sector_id, advertiser FROM (
            SELECT *, row_number() OVER (PARTITION BY sector_id ORDER BY advertiser) AS place,
                count(*) OVER (PARTITION BY sector_id) AS size
            FROM sector_advertisers WHERE sector_id IN :ids
        ) placed WHERE place * :n % size < :n ORDER BY sector_id, place""",
        ids=sector_ids,
        n=n,
    ):
        found[sector_id].append(advertiser)
    return found


def strongest_rules(queries: Queries, n: int) -> list[Rule]:
    """The strongest rule for each consequent, among those short enough to read."""
    order = f"ORDER BY {_STRENGTH} DESC, rule_id"
    return queries.records(
        Rule,
        f"""(
            SELECT *, row_number() OVER (PARTITION BY consequent {order}) AS place FROM rules
            WHERE length(CAST(antecedent AS text)) + length(CAST(consequent AS text)) <= :longest
        ) placed WHERE place = 1 {order} LIMIT :n""",
        longest=_LONGEST_RULE,
        n=n,
    )


def strongest_metarules(queries: Queries, n: int) -> list[Metarule]:
    """The `n` strongest of each kind that purchases support."""
    order = f"ORDER BY {_STRENGTH} DESC, metarule_id"
    # Chosen first, so that only these rules have their consequents spelt out.
    chosen = f"""SELECT metarule_id FROM (
        SELECT metarule_id, row_number() OVER (PARTITION BY kind {order}) AS place
        FROM metarules WHERE support > 0
    ) placed WHERE place <= :n"""
    return queries.records(Metarule, f"metarules WHERE metarule_id IN ({chosen}) {order}", n=n)
