"""Decisions on suggestions, and the tokens that open the HTTP server."""

from collections import defaultdict
from collections.abc import Iterable
from typing import get_args

from recommender.arguments import (
    Name,
    advertiser_of,
    at_most,
    match_type_of,
    name_of,
    optional_advertiser,
    term_of,
)
from recommender.client.accounts import AccountMethods
from recommender.errors import SettingsError
from recommender.terms import visible_text
lazy from recommender.readers.limits import MAX_NAME
lazy from recommender.records.accounts import UploadRow
lazy from recommender.records.review import (
    Acceptance,
    Choice,
    Decision,
    SuggestionKind,
    Token,
    Verdict,
)
lazy from recommender.store import schema, tokens
lazy from recommender.store.keywords import decisions


class ReviewMethods(AccountMethods):
    def decide(
        self,
        advertiser: Name,
        terms: str | Iterable[str | Choice],
        verdict: Verdict | None,
        *,
        kind: SuggestionKind = "keyword",
    ) -> int:
        """Mark suggestions as `accepted` or `dismissed`; None takes a decision back.

        A `Choice` also says where its term goes. Returns how many verdicts changed.
        """
        if verdict not in (*get_args(Verdict), None) or kind not in get_args(SuggestionKind):
            raise SettingsError("A `keyword` or a `negative` can be `accepted` or `dismissed`.")
        given = [terms] if isinstance(terms, str) else terms
        choices = {choice.term: choice for choice in map(_choice_of, given)}
        if not choices:
            raise SettingsError("Give at least one term.")
        name = advertiser_of(advertiser)
        return decisions.record(self._database, name, kind, verdict, list(choices.values()))

    def decisions(self, advertiser: Name | None = None, n: int | None = None) -> list[Decision]:
        """What has been accepted and dismissed, the newest first."""
        return decisions.latest(self._database, self._known_if_given(advertiser), at_most(n))

    def accepted(
        self,
        advertiser: Name,
        kind: SuggestionKind = "keyword",
        platform: str | None = None,
        account: str | None = None,
    ) -> list[UploadRow]:
        """What was accepted and is not in the account yet, as `rows` for `export`.

        A keyword whose ad group is paused, or is in another account, is placed afresh. A negative
        for such a place is left out.
        """
        platform = platform or self.platforms(advertiser)[0]
        usable: dict[tuple[str | None, str | None], bool] = defaultdict(bool)
        for group in self.ad_groups(advertiser):
            is_here = group.platform in (platform, None) and account in (None, group.account)
            for place in ((group.campaign, group.ad_group), (group.campaign, None)):
                usable[place] |= is_here and group.is_live
        rows = []
        for one in reversed(self.decisions(advertiser)):
            if (one.kind, one.verdict, one.is_bought) == (kind, "accepted", False):
                place = (one.campaign, one.ad_group)
                if not any(place) or usable.get(place, True):
                    rows.append(UploadRow(one.term, one.match_type or "exact", *place))
                elif kind == "keyword":
                    rows.append(UploadRow(one.term, one.match_type or "exact"))
        return rows

    def acceptance(self, advertiser: Name | None = None) -> list[Acceptance]:
        """For each source, how many of its suggestions were accepted, and later bought."""
        return decisions.acceptance(self._database, self._known_if_given(advertiser))

    def create_token(self, advertiser: Name | None = None, name: str | None = None) -> str:
        """A token for the HTTP server, which from now on needs one. It cannot be shown again."""
        schema.create_if_absent(self._database)
        label = name_of(name) if name else None
        return tokens.create(self._database, optional_advertiser(advertiser), label)

    def tokens(self) -> list[Token]:
        """Every token that has been made, without its secret."""
        return tokens.every(self._database)

    def find_token(self, secret: str) -> Token | None:
        """The valid token with this secret."""
        return tokens.find(self._database, secret)

    def revoke_token(self, token: int | str) -> None:
        """End a token at once, given its id or the token itself."""
        tokens.revoke(self._database, str(token))


def _choice_of(given: str | Choice) -> Choice:
    choice = given if isinstance(given, Choice) else Choice(given)
    term = term_of(choice.term)
    campaign, ad_group = (visible_text(text or "") for text in (choice.campaign, choice.ad_group))
    if max(map(len, (term, campaign, ad_group))) > MAX_NAME:
        raise SettingsError(f"A term or a name has at most {MAX_NAME} characters.")
    match_type = match_type_of(choice.match_type) if choice.match_type else None
    return Choice(term, campaign or None, ad_group or None, match_type)
