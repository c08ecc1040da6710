"""Checking that a name is stored, and offering near ones when it is not."""

import difflib
from collections.abc import Iterable

from recommender.errors import UnknownAdvertiserError
from recommender.store.database import Queries


def near(name: str, names: Iterable[str]) -> list[str]:
    """Up to three names that are spelt like `name` or that hold it, whatever their case."""
    spellings = {other.casefold(): other for other in names}
    wanted = name.casefold()
    close = difflib.get_close_matches(wanted, spellings, n=3, cutoff=0.7)
    holding = [other for other in spellings if len(wanted) > 2 and wanted in other]
    return [spellings[other] for other in dict.fromkeys(close + sorted(holding, key=len))][:3]


def near_terms(queries: Queries, term: str) -> list[str]:
    """Other stored terms that are spelt like this one."""
    sql = "SELECT term FROM terms WHERE length(term) BETWEEN :size - 3 AND :size + 3"
    return near(term, (other for other in queries.column(sql, size=len(term)) if other != term))


def advertiser_names(queries: Queries) -> list[str]:
    return queries.column("SELECT advertiser FROM advertisers ORDER BY advertiser")


def former_names(queries: Queries) -> dict[str, tuple[str, str]]:
    """Each with the name that has replaced it and, after a merge, the origin of its accounts."""
    rows = queries.rows(
        """SELECT f.name, a.name, f.origin
        FROM former_name f JOIN advertiser a ON a.id = f.advertiser_id
        WHERE f.name NOT IN (SELECT name FROM advertiser)"""
    )
    return {name: (current, origin) for name, current, origin in rows}


def require_advertiser(queries: Queries, name: str) -> int:
    """How many terms the advertiser buys."""
    count = queries.value("SELECT term_count FROM advertisers WHERE advertiser = :name", name=name)
    if count is None:
        names = advertiser_names(queries)
        raise UnknownAdvertiserError(f"There is no advertiser {name!r}.", near(name, names))
    return int(count)


def advertiser_id_of(queries: Queries, name: str) -> int:
    require_advertiser(queries, name)
    return int(queries.value("SELECT id FROM advertiser WHERE name = :name", name=name))
