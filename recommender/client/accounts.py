"""Advertisers and their accounts: who is a client, what it is called, and how it is arranged."""

from recommender.arguments import Name, advertiser_of
from recommender.client.base import Base
from recommender.errors import SettingsError
from recommender.report.redaction import Redaction
lazy from recommender.readers.inputs.accounts import given_name
lazy from recommender.records.accounts import Account, AdGroup, Keyword, Negative, Rival
lazy from recommender.store.keywords import accounts, brands, renaming, rivals


class AccountMethods(Base):
    def accounts(self) -> list[Account]:
        """Each advertiser's accounts, with the platforms and ids that files have shown."""
        order = "advertiser, coalesce(platform, ''), coalesce(account, '')"
        return self._database.records(Account, f"accounts ORDER BY {order}")

    def platforms(self, advertiser: Name) -> list[str]:
        """The platforms that an upload can be for. The first is the default."""
        return accounts.upload_platforms(self._database, self._known(advertiser))

    def ad_groups(self, advertiser: Name, live: bool = False) -> list[AdGroup]:
        """With `live`, only those that a new keyword can go to."""
        found = accounts.ad_groups(self._database, self._known(advertiser))
        return [group for group in found if not live or (group.is_live and group.takes_keywords)]

    def keywords(self, advertiser: Name, live: bool = False) -> list[Keyword]:
        """What an advertiser buys, once for each ad group and match type."""
        return accounts.keywords(self._database, self._known(advertiser), live)

    def negatives(self, advertiser: Name) -> list[Negative]:
        """Every stored negative keyword, with its scope and whether it applies."""
        return accounts.negatives(self._database, self._known(advertiser))

    def rivals(self) -> list[Rival]:
        """Each client's rivals."""
        return self._database.records(Rival, "rivals ORDER BY advertiser, rival")

    def rival(self, advertiser: Name, of: Name | None = None, *, undo: bool = False) -> None:
        """Turn a stored advertiser into a rival of the client `of`, or with `undo` a client."""
        if undo == (of is not None):
            raise SettingsError("Name the client whose rival it is, or undo, but not both.")
        if of is None:
            rivals.make_client(self._database, advertiser_of(advertiser))
        else:
            rivals.make_rival(self._database, advertiser_of(advertiser), advertiser_of(of))

    def rename(self, advertiser: Name, new_name: Name) -> None:
        """Files that bear the old name go on loading into it."""
        name = given_name(advertiser_of(new_name))
        renaming.rename(self._database, advertiser_of(advertiser), name)

    def merge(self, advertiser: Name, into: Name) -> None:
        """Give all that an advertiser has to another, and remove it. It cannot be undone."""
        renaming.merge(self._database, advertiser_of(advertiser), advertiser_of(into))

    def redaction(self, advertiser: Name) -> Redaction:
        """What that advertiser may be shown: `text in it` is true if the text names another."""
        return Redaction(brands.other_names(self._database, self._known(advertiser)))
