"""Lookups of stored recommendations. They read only the views."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from recommender.errors import NoDataError
from recommender.records.keywords import Change, Recommendation
from recommender.records.runs import Run
from recommender.settings import Kind
from recommender.store.batches import batches
from recommender.store.database import Database, Queries
from recommender.store.names import advertiser_names

_LISTS_AT_ONCE = 500


def published_run(queries: Queries, kind: Kind = "keywords") -> Run:
    found = queries.records(Run, "runs WHERE kind = :kind AND is_published", kind=kind)
    if not found:
        inputs = "purchases" if kind == "keywords" else "events"
        raise NoDataError(
            f"No {kind} results are published yet. Run `recommender recompute` once {inputs} are "
            "loaded."
        )
    return found[0]


def top(database: Database, advertiser: str, last_rank: int) -> list[Recommendation]:
    return database.frequent_records(
        Recommendation,
        "recommendations WHERE advertiser = :advertiser AND rank <= :last ORDER BY rank",
        advertiser=advertiser,
        last=last_rank,
    )


def tops(
    queries: Queries, advertisers: Sequence[str], last_rank: int
) -> Iterator[tuple[str, list[Recommendation]]]:
    """Each of the advertisers that has a list."""
    for names in batches(advertisers):
        items = queries.records(
            Recommendation,
            """recommendations WHERE advertiser IN :names AND rank <= :last
            ORDER BY advertiser, rank""",
            names=names,
            last=last_rank,
        )
        yield from ((name, list(own)) for name, own in groupby(items, attrgetter("advertiser")))


def every_top(database: Database, last_rank: int) -> Iterator[list[Recommendation]]:
    with database.snapshot() as snapshot:
        names = advertiser_names(snapshot)
        for batch in batches(names, _LISTS_AT_ONCE):
            yield from (items for _, items in tops(snapshot, batch, last_rank))


def hidden_counts(queries: Queries, advertiser: str) -> tuple[int, int]:
    """How many stored recommendations have been bought since, and how many others are blocked."""
    causes = queries.column(
        "SELECT cause FROM hidden_recommendations WHERE advertiser = :name", name=advertiser
    )
    return causes.count("bought"), causes.count("blocked")


def is_stale(queries: Queries) -> bool:
    return bool(queries.value("SELECT stale_since FROM publications WHERE kind = 'keywords'"))


def is_rival(queries: Queries, advertiser: str) -> bool:
    sql = "SELECT is_rival FROM advertisers WHERE advertiser = :name"
    return bool(queries.value(sql, name=advertiser))


def advertiser_id(queries: Queries, advertiser: str | None) -> int | None:
    sql = "SELECT advertiser_id FROM advertiser_ids WHERE advertiser = :name"
    return queries.value(sql, name=advertiser) if advertiser else None


def term_count(queries: Queries) -> int:
    return int(queries.value("SELECT count(*) FROM terms"))


def ideas(queries: Queries) -> list[str]:
    return queries.column("SELECT term FROM ideas WHERE advertiser IS NULL")


def terms_bought(queries: Queries, advertiser: str) -> list[str]:
    return queries.column(
        "SELECT term FROM purchases WHERE advertiser = :name ORDER BY term", name=advertiser
    )


def term_metrics(
    queries: Queries, terms: list[str], advertiser: str | None
) -> dict[str, tuple[int | None, float | None]]:
    """Volume and CPC of each term that is open to all, or is this advertiser's own idea."""
    return {
        term: (volume, cpc)
        for batch in batches(terms)
        for term, volume, cpc in queries.rows(
            """SELECT term, volume, cpc FROM terms WHERE term IN :terms UNION ALL
            SELECT term, volume, cpc FROM ideas WHERE advertiser = :name AND term IN :terms""",
            terms=batch,
            name=advertiser or "",
        )
    }


def changes(queries: Queries, advertiser: str | None, n: int) -> list[Change]:
    """Changes that touch the top `n`, before or after, and every recommendation since bought."""
    whose = "" if advertiser is None else "advertiser = :name AND"
    return queries.records(
        Change,
        f"""changes WHERE {whose} (change = 'bought' OR rank <= :n OR previous_rank <= :n)
        ORDER BY advertiser, change <> 'bought', rank IS NULL, rank, previous_rank, term""",
        name=advertiser,
        n=n,
    )
