"""The names that one advertiser must not be shown."""

from collections import defaultdict

from recommender.guards.campaigns import brands_among, subject_of
from recommender.guards.names import Names, mentioned_brands
from recommender.store.database import Queries, Transaction
from recommender.store.keywords.recommendations import terms_bought


def keep_hidden(transaction: Transaction, advertiser_id: int) -> None:
    """Before an advertiser is removed: its brand stays in terms, and must stay out of reports."""
    names = transaction.column(
        """SELECT name FROM advertiser WHERE id = :id
        UNION SELECT name FROM former_name WHERE advertiser_id = :id""",
        id=advertiser_id,
    )
    for brand in mentioned_brands(names, transaction.column("SELECT name FROM term")):
        sql = "INSERT INTO removed_brand VALUES (:name) ON CONFLICT DO NOTHING"
        transaction.execute(sql, name=brand)


def _campaign_brands(queries: Queries) -> list[tuple[str, str | None]]:
    """Those in campaigns and ad groups with names such as "Brand", each with any known owner."""
    groups = queries.rows("SELECT advertiser, campaign, ad_group FROM ad_groups")
    subjects = {title: subject_of(title) for _, *titles in groups for title in titles if title}
    named = {title for title, subject in subjects.items() if subject}
    terms = defaultdict(list)
    for advertiser in {group[0] for group in groups if not named.isdisjoint(group[1:])}:
        sql = "SELECT campaign, ad_group, term FROM keywords WHERE advertiser = :name"
        for campaign, ad_group, term in queries.rows(sql, name=advertiser):
            if subject := subjects.get(ad_group) or subjects.get(campaign):
                terms[advertiser, subject].append(term)
    return [
        (brand, advertiser if subject == "own" else None)
        for (advertiser, subject), texts in terms.items()
        for brand in brands_among(subject, texts)
    ]


def more_brands(queries: Queries) -> list[str]:
    """Names for the guards beside the advertisers' own: former ones, and those of campaigns."""
    former = queries.column("SELECT name FROM former_names")
    return sorted({*former, *(brand for brand, _ in _campaign_brands(queries))})


def own_names(queries: Queries) -> dict[str, list[str]]:
    """Each advertiser's former names, and the brands of its own campaigns."""
    former, found = queries.rows("SELECT name, advertiser FROM former_names"), defaultdict(list)
    for name, owner in (*former, *_campaign_brands(queries)):
        if owner:
            found[owner].append(name)
    return dict(found)


def other_names(queries: Queries, advertiser: str) -> Names:
    """Every other advertiser's present and former names and brands. It reads only the views."""
    rows = queries.rows(
        """SELECT advertiser, advertiser FROM advertisers
        UNION ALL SELECT name, advertiser FROM former_names"""
    )
    terms = terms_bought(queries, advertiser)
    brands = [brand for brand, owner in _campaign_brands(queries) if owner]
    # Two shops may each have a campaign for one maker's brand, which then gives neither away.
    own = [name for name, owner in rows if owner == advertiser]
    others = [name for name, owner in rows if owner != advertiser]
    return Names([*others, *set(brands) - set(mentioned_brands(brands, terms))], terms, own)


def version(queries: Queries) -> frozenset[str]:
    """Changes whenever `other_names` may. Renaming alone leaves the revision as it was."""
    sql = """SELECT CAST(revision AS text) || ' ' FROM kind WHERE name = 'keywords'
        UNION ALL SELECT a.name FROM former_name f JOIN advertiser a ON a.id = f.advertiser_id"""
    return frozenset(queries.column(sql))
