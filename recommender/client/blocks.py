"""Dismissals, blocked words and negatives: what hides a recommendation."""

from functools import partial

from recommender.arguments import Name, Texts, advertiser_of, listed, optional_advertiser, terms_of
from recommender.client.websites import WebsiteMethods
from recommender.errors import SettingsError
lazy from recommender.readers.limits import MAX_NAME
lazy from recommender.records.keywords import Block
lazy from recommender.records.review import Choice
lazy from recommender.store.keywords import blocks, decisions, removal


class BlockMethods(WebsiteMethods):
    def blocks(self, advertiser: Name | None = None) -> list[Block]:
        """The blocked words for everyone, then an advertiser's own, dismissals and negatives."""
        return blocks.listed(self._database, self._known_if_given(advertiser))

    def dismiss(self, advertiser: Name, terms: Texts, *, undo: bool = False) -> int:
        """Hide terms from one advertiser, at once and for good. Returns how many changed.

        Given a campaign's name instead, this is `dismiss_sites`.
        """
        if self.is_campaign(advertiser):
            return self.dismiss_sites(advertiser, terms, undo=undo)
        choices = [Choice(term) for term in _storable(terms)]
        record = partial(decisions.record, self._database, advertiser_of(advertiser), "keyword")
        return record(None, choices, "dismissed") if undo else record("dismissed", choices)

    def block(self, words: Texts, advertiser: Name | None = None, *, undo: bool = False) -> int:
        """Hide every term that holds a word or phrase, from one advertiser or from all.

        A word that names a site or an app blocks that too, as `block_sites` does.
        """
        words = listed(words)
        wanted, sites = _storable(words), self._sites_among(words)
        changed = self.block_sites(sites, advertiser, undo=undo) if sites else 0
        if sites and advertiser is not None and not self._is_advertiser(advertiser):
            return changed
        name = optional_advertiser(advertiser)
        return max(changed, blocks.block_words(self._database, name, wanted, undo=undo))

    def remove_negatives(self, advertiser: Name, terms: Texts) -> int:
        """Of every match type and scope."""
        return removal.remove_negatives(self._database, advertiser_of(advertiser), terms_of(terms))


def _storable(texts: Texts) -> list[str]:
    terms = terms_of(texts)
    if max(map(len, terms)) > MAX_NAME:
        raise SettingsError(f"A term has at most {MAX_NAME} characters.")
    return terms
