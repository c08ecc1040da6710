"""Lookups of search terms and suggested negatives, which read only views, and their removal."""

from recommender.arguments import EVERY_RANK
from recommender.blocking import negative
from recommender.errors import NoDataError
from recommender.records.keywords import Block
from recommender.store.database import Queries, Transaction
from recommender.store.keywords.accounts import platforms
from recommender.store.names import require_advertiser
lazy from recommender.records.search_terms import NegativeSuggestion, SearchTerm

_ITS = "WHERE advertiser_id = :id"
_FINDINGS = "findings of"


def conversions_of(queries: Queries, advertiser: str) -> float:
    """Refuses an advertiser that has no search terms."""
    require_advertiser(queries, advertiser)
    sql = "SELECT count(*), sum(conversions) FROM search_periods WHERE advertiser = :name"
    count, conversions = queries.rows(sql, name=advertiser)[0]
    if not count:
        raise NoDataError(
            f"{advertiser} has no search terms. Load them with `recommender load search-terms`."
        )
    return float(conversions or 0)


def costliest(queries: Queries, advertiser: str, n: int) -> list[SearchTerm]:
    source = "search_terms WHERE advertiser = :name ORDER BY cost DESC, clicks DESC, term LIMIT :n"
    return queries.records(SearchTerm, source, name=advertiser, n=n)


def texts(queries: Queries, advertiser: str) -> set[str]:
    sql = "SELECT term FROM search_places WHERE advertiser = :name"
    return set(queries.column(sql, name=advertiser))


def harvest(queries: Queries, advertiser: str, n: int) -> list[SearchTerm]:
    sql = "SELECT term FROM recommendations WHERE advertiser = :name ORDER BY rank"
    source = "search_terms WHERE advertiser = :name AND conversions > 0 AND state = 'none'"
    converting = {one.term: one for one in queries.records(SearchTerm, source, name=advertiser)}
    listed = queries.column(sql, name=advertiser)
    return [converting[term] for term in listed if term in converting][:n]


def suggestions(
    queries: Queries, advertiser: str, n: int, unsure: bool = False
) -> list[NegativeSuggestion]:
    view = "possible_negatives" if unsure else "negative_suggestions"
    source = f"{view} WHERE advertiser = :name ORDER BY rank LIMIT :n"
    return queries.records(NegativeSuggestion, source, name=advertiser, n=n)


def query(queries: Queries, advertiser: str, term: str) -> SearchTerm | None:
    source = "search_terms WHERE advertiser = :name AND term = :term"
    return next(iter(queries.records(SearchTerm, source, name=advertiser, term=term)), None)


def waste(queries: Queries, advertiser: str) -> list[Block]:
    """The suggested negatives that keep terms out of the advertiser's list."""
    platform = "amazon" if platforms(queries, advertiser) == ["amazon"] else None
    found = suggestions(queries, advertiser, EVERY_RANK)
    return [negative(one.term, one.match_type, platform) for one in found if one.basis == "results"]


def note(queries: Queries, advertiser: str) -> str | None:
    """Why there are no suggestions, or that they rest on meaning alone."""
    try:
        conversions = conversions_of(queries, advertiser)
    except NoDataError as error:
        return str(error)
    if not conversions:
        return (
            f"{advertiser} tracks no conversions, or had none in these reports, so nothing shows "
            "which queries pay. Only those far in meaning from all its keywords are proposed."
        )
    sql = "SELECT 1 FROM search_terms WHERE advertiser = :name AND conversion_rate > 0 LIMIT 1"
    if suggestions(queries, advertiser, 1):
        return None
    if not queries.value(sql, name=advertiser):
        return (
            f"No rates are estimated for {advertiser}. They need a report with clicks, and then "
            "`recommender recompute`."
        )
    return "No word that is safe to exclude has yet had enough clicks to be sure that it is waste."


def findings_name(advertiser_id: int) -> str:
    """Under which a run keeps what it found in an account, for the next run."""
    return f"{_FINDINGS} {advertiser_id}"


def forget(transaction: Transaction, advertiser_id: int) -> int:
    """Delete an advertiser's queries, except from the model. Returns how many rows went."""
    removed = transaction.execute(f"DELETE FROM search_row {_ITS}", id=advertiser_id)
    if removed:
        transaction.execute(f"DELETE FROM excluded_query {_ITS}", id=advertiser_id)
        transaction.execute("DELETE FROM evaluation WHERE subject = 'waste'")  # it holds names
        transaction.execute(
            """DELETE FROM term WHERE id IN (
                SELECT id FROM term WHERE is_private AND name IN (
                    SELECT name FROM term WHERE is_private EXCEPT SELECT term FROM terms
                    EXCEPT SELECT term FROM search_row WHERE conversions > 0
                ) EXCEPT SELECT term_id FROM own_idea EXCEPT SELECT term_id FROM keyword
            )"""
        )
        _forget_results(transaction, advertiser_id)
        forget_orphans(transaction)
    return removed


def forget_orphans(transaction: Transaction) -> None:
    """Delete what runs have found in the queries of advertisers that no longer have any."""
    names = transaction.column(f"SELECT name FROM artifact WHERE name LIKE '{_FINDINGS} %'")
    for advertiser_id in {int(name.removeprefix(_FINDINGS).split()[0]) for name in names}:
        if not transaction.value(f"SELECT 1 FROM search_row {_ITS} LIMIT 1", id=advertiser_id):
            _forget_results(transaction, advertiser_id)


def _forget_results(transaction: Transaction, advertiser_id: int) -> None:
    for table in ("search_rate", "negative_suggestion"):
        transaction.execute(f"DELETE FROM {table} {_ITS}", id=advertiser_id)
    pattern = f"{findings_name(advertiser_id)} %"
    transaction.execute("DELETE FROM artifact WHERE name LIKE :pattern", pattern=pattern)
    transaction.execute(
        f"""DELETE FROM recommendation {_ITS} AND run_id IN (SELECT id FROM run) AND (
            wording_id IN (SELECT wording_id FROM wording WHERE source = 'search_terms')
            OR NOT EXISTS (SELECT 1 FROM term WHERE id = term_id)
        )""",
        id=advertiser_id,
    )
