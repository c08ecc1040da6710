"""Clusters of websites, similar sites, and the placements to add or to exclude."""

import os
from pathlib import Path

from recommender.arguments import (
    Name,
    Names,
    advertiser_of,
    at_most,
    listed,
    name_of,
    optional_advertiser,
    text_of,
)
from recommender.client.base import Base
from recommender.errors import SettingsError
lazy from recommender.readers.limits import MAX_NAME
lazy from recommender.readers.placement_names import for_upload, identify, spellings
lazy from recommender.records.websites import (
    Campaign,
    CampaignCluster,
    ClusterProfile,
    Exclusion,
    IgnoredVisitor,
    Placement,
    PlacementResult,
    PlacementUpload,
    SimilarSite,
    SiteBlock,
    SiteCluster,
)
lazy from recommender.store.names import advertiser_names, require_advertiser
lazy from recommender.store.websites import advice, lookups
lazy from recommender.websites.exports import write_placements


class WebsiteMethods(Base):
    """`advertiser` says whose campaign is meant, where several have one of that name."""

    def clusters(self, cluster: int | None = None, n: int | None = None) -> list[SiteCluster]:
        """Every site with its cluster, or the sites of one. The most visited come first in each."""
        return lookups.clusters(self._database, cluster, at_most(n))

    def cluster_profiles(self) -> list[ClusterProfile]:
        return lookups.profiles(self._database)

    def ignored_visitors(self) -> list[IgnoredVisitor]:
        """The placeholder ids and crawlers, whose events made no edges."""
        return lookups.ignored_visitors(self._database)

    def similar(self, site: Names, n: int | None = 10) -> list[SimilarSite]:
        """The sites most like one or several, given by name or URL. An unassigned site has none."""
        return lookups.similar(self._database, _spelt(site), at_most(n))

    def campaigns(self, advertiser: Name | None = None) -> list[Campaign]:
        """The campaigns that events and placement reports name."""
        return advice.campaigns(self._database, optional_advertiser(advertiser))

    def placements(
        self, campaign: Name, n: int | None = 10, *, advertiser: Name | None = None
    ) -> list[Placement]:
        """Sites that a campaign should add, best first."""
        return self._advice(Placement, "placements", campaign, advertiser, n)

    def exclusions(
        self, campaign: Name, n: int | None = None, *, advertiser: Name | None = None
    ) -> list[Exclusion]:
        """Sites and apps that cost a campaign money and do not convert, the most wasteful first."""
        return self._advice(Exclusion, "placement_exclusions", campaign, advertiser, n)

    def placement_results(
        self, campaign: Name, n: int | None = None, *, advertiser: Name | None = None
    ) -> list[PlacementResult]:
        """Every placement that a campaign has used, with its estimate, best first."""
        return self._advice(PlacementResult, "placement_results", campaign, advertiser, n)

    def campaign_clusters(self, campaign: Name) -> list[CampaignCluster]:
        """How a campaign's events have done in each cluster, best first."""
        return lookups.campaign_clusters(self._database, name_of(campaign))

    def export_placements(
        self,
        path: str | os.PathLike[str],
        campaign: Name,
        n: int | None = None,
        *,
        negatives: bool = False,
        advertiser: Name | None = None,
        ad_group: str | None = None,
    ) -> PlacementUpload:
        """Write a CSV file for Google Ads Editor: the first 10 placements, or every exclusion."""
        items = (
            self.exclusions(campaign, n, advertiser=advertiser)
            if negatives
            else self.placements(campaign, 10 if n is None else n, advertiser=advertiser)
        )
        return write_placements(Path(path), items, ad_group)

    def dismiss_sites(
        self, campaign: Name, sites: Names, *, advertiser: Name | None = None, undo: bool = False
    ) -> int:
        """Hide sites from both of a campaign's lists, at once. Returns how many changed."""
        name = name_of(campaign)
        owner = advice.owner_of(self._database, name, optional_advertiser(advertiser))
        return advice.hide(self._database, owner, name, self._site_names(sites), undo=undo)

    def block_sites(
        self, sites: Names, advertiser: Name | None = None, *, undo: bool = False
    ) -> int:
        """Never suggest these sites or their subdomains, to one advertiser or to anyone."""
        owner = optional_advertiser(advertiser)
        if owner is not None and not self.campaigns(owner):
            require_advertiser(self._database, owner)
        return advice.hide(self._database, owner or "", "", self._site_names(sites), undo=undo)

    def site_blocks(self, advertiser: Name | None = None) -> list[SiteBlock]:
        """The blocked and dismissed sites: all, or those that bear on one advertiser."""
        return advice.site_blocks(self._database, optional_advertiser(advertiser))

    def _advice[Record](
        self, record: type[Record], view: str, campaign: Name, owner: Name | None, n: int | None
    ) -> list[Record]:
        names = name_of(campaign), optional_advertiser(owner)
        return advice.listed(self._database, record, view, *names, at_most(n))

    def _is_advertiser(self, name: Name) -> bool:
        return advertiser_of(name) in advertiser_names(self._database)

    def is_campaign(self, name: Name) -> bool:
        """Whether `dismiss` takes this name for a campaign: an advertiser comes first."""
        return advice.is_campaign(self._database, name_of(name)) and not self._is_advertiser(name)

    def _sites_among(self, words: list[str]) -> list[str]:
        return [
            word
            for word in words
            if for_upload(*identify(text_of(word)))
            or advice.stored_sites(self._database, spellings(text_of(word)))
        ]

    def _site_names(self, sites: Names) -> list[str]:
        """As each is stored, or else as a report would spell it."""
        return [
            next(filter(advice.stored_sites(self._database, names).__contains__, names), names[0])
            for names in _spelt(sites)
        ]


def _spelt(sites: Names) -> list[list[str]]:
    spelt = [spellings(text_of(site)) for site in listed(sites)]
    if not spelt or not all(0 < len(names[0]) <= MAX_NAME for names in spelt):
        raise SettingsError(f"Give at least one site, of 1 to {MAX_NAME} characters.")
    return spelt
