"""The campaign and ad group for each row of an upload to one account."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recommender.blocking import Blocklist, negative
from recommender.errors import NotFoundError
from recommender.keywords.uploads.closeness import Closeness
from recommender.keywords.uploads.limits import first_cause, refusal
from recommender.records.accounts import Account, AdGroup, Keyword, Negative, UploadRow
from recommender.store.database import Queries
from recommender.store.keywords import accounts
from recommender.terms import fold

FALLBACK = "Recommended keywords"
_NO_IDS = "Amazon needs the ids of its campaign and ad group: load a bulk sheet that has them"
_SERVED = 2  # more than any closeness

type Place = tuple[str | None, str | None]


class Destination:
    """One account on one platform. `spare` is the place for rows that fit nowhere."""

    def __init__(
        self,
        queries: Queries,
        advertiser: str,
        platform: str,
        account: str | None = None,
        spare: Place = (None, None),
    ) -> None:
        self.platform, self._queries, self._spare = platform, queries, spare
        self.notes: list[str] = []
        groups = accounts.ad_groups(queries, advertiser)
        self._account = self._choose(advertiser, groups, account)
        self.groups = {_place(group): group for group in groups if self._has(group)}
        self._keywords = accounts.keywords(queries, advertiser)
        self._reported = accounts.reported_places(queries, advertiser, platform)
        # A table of keywords may name only ad groups, and a report their campaigns too.
        pairs = {(row[0], row[1]) for row in self._reported if row[0] and row[1]}
        counts = Counter(ad_group for _, ad_group in pairs)
        self._campaign_of = {group: campaign for campaign, group in pairs if counts[group] == 1}
        # A campaign stands under its name and no ad group's.
        self.ids: dict[Place, str | None] = {
            place: None for row in self._reported for place in ((row[0], None), (row[0], row[1]))
        }
        self.ids |= {(g.campaign, None): g.campaign_id for g in self.groups.values()}
        self.ids |= {at: g.ad_group_id for at, g in self.groups.items() if g.ad_group}

    def is_new(self, place: Place) -> bool:
        """A name that the user gave is taken to exist, unless files have shown others."""
        campaign, ad_group = place
        if place in self.ids or not campaign:
            return False
        if not ad_group:
            return campaign == FALLBACK or any(known for known, _ in self.ids)
        is_unknown = ad_group == FALLBACK or any(known for _, known in self.ids)
        return self.is_new((campaign, None)) or (is_unknown and (None, ad_group) not in self.ids)

    def _lacks_ids(self, row: UploadRow) -> bool:
        places = [(row.campaign, None), _place(row)]
        return self.platform == "amazon" and not all(map(self.ids.get, places))

    def _choose(self, advertiser: str, groups: list[AdGroup], wanted: str | None) -> Account:
        """Ad groups on no known platform serve only if the platform has none of its own."""
        known = [group for group in groups if group.platform == self.platform]
        sizes: Counter[Account] = Counter()
        for group in known or [group for group in groups if group.platform is None]:
            sizes[Account(advertiser, group.platform, group.account)] += group.is_live
        for account, _ in sizes.most_common():
            if wanted is None or account.account in (wanted, wanted.replace("-", "")):
                if wanted is None and len(sizes) > 1:
                    self.notes.append(
                        f"{advertiser} has several accounts there. This is for "
                        f"{account.account or 'the one with no id'}; --account chooses another."
                    )
                return account
        if wanted is not None:
            names = [account.account for account in sizes if account.account]
            raise NotFoundError(
                f"{advertiser} has no account {wanted!r} on {self.platform}.", names
            )
        return Account(advertiser, self.platform, None)

    def _has(self, item: Account) -> bool:
        return (item.platform, item.account) == (self._account.platform, self._account.account)

    def _live_texts(self) -> dict[Place, set[str]]:
        """The keywords of each live ad group. Search terms reports serve where none is stored."""
        texts: dict[Place, set[str]] = defaultdict(set)
        if not self.groups:
            for campaign, ad_group, text in sorted(self._reported, key=str):
                if text or self.platform != "amazon":  # Its automatic groups match no keyword.
                    texts[campaign, ad_group].update(filter(None, [text]))
            return dict(texts)
        for keyword in filter(self._has, self._keywords):
            texts[_place(keyword)].add(keyword.term)
        return {at: texts[at] for at, g in self.groups.items() if g.is_live and g.takes_keywords}

    def keywords(self, rows: Sequence[UploadRow]) -> list[UploadRow]:
        """Each row in the place that it names, or else the closest where it is not blocked."""
        queries, name, texts = self._queries, self._account.advertiser, self._live_texts()
        live, whose = list(texts), (self._account.platform, self._account.account)
        places = list(dict.fromkeys([*live, self._spare, *map(_place, rows)]))
        negatives = accounts.in_force(queries, [name], [(*whose, *place) for place in places])
        blocklist = Blocklist(negatives.get(name, ()))
        closeness = Closeness([texts[place] | {place[1] or ""} - {""} for place in live])
        reasons = accounts.antecedents(queries, name) if live else {}
        served = accounts.clicks_by_place(queries, name, self.platform, {row.term for row in rows})
        own = filter(self._has, self._keywords)
        taken = {(fold(k.term), k.match_type, self._named(_place(k))) for k in own}
        names, placed, strays = list(map(self._named, live)), [], []
        for row in rows:
            scores = closeness.scores(row.term, reasons.get(row.term, ()))
            if live and not scores:  # A rule that holds for everybody rests on no owned term.
                scores = closeness.scores("", accounts.bought_with(queries, name, row.term))
            # A query's results were had with the ads of the group that served it.
            clicks = {self._named(at): count for at, count in served[row.term].items()}
            scores |= {i: _SERVED + clicks[at] for i, at in enumerate(names) if at in clicks}
            blocked = blocklist.blocked_groups(row.term)
            choices = [i for i, place in enumerate(live) if _is_within(place, _place(row))]
            if not choices or (any(self._spare) and not scores and not any(_place(row))):
                choices = [places.index(_place(row) if any(_place(row)) else self._spare)]
            best = max(
                choices,
                key=lambda i: (
                    not blocked >> i & 1,
                    round(scores.get(i, 0), 9),
                    len(texts.get(places[i], ())),
                ),
            )
            campaign, ad_group = self._named(places[best])
            found = replace(row, campaign=campaign, ad_group=ad_group)
            key = (fold(row.term), row.match_type, (campaign, ad_group))
            cause = refusal(found, self.platform, is_negative=False) or first_cause(
                {
                    "a negative keyword blocks it wherever it could go": blocked >> best & 1,
                    "its ad group already has it": key in taken,
                    _NO_IDS: self._lacks_ids(found),
                }
            )
            taken.add(key)
            placed.append(replace(found, cause=cause))
            if best < len(live) > 1 and not (cause or best in scores or any(_place(row))):
                strays.append(row.term)
        if strays:
            self.notes.append(
                f"Check the ad group of {len(strays):,}, such as {strays[0]!r}: nothing links it "
                "to one where it can go, so it went to the largest. --campaign and --ad-group "
                "name another."
            )
        return placed

    def _named(self, place: Place) -> tuple[str, str]:
        campaign = place[0] or self._campaign_of.get(place[1])
        return campaign or self._spare[0] or FALLBACK, place[1] or self._spare[1] or FALLBACK

    def negatives(self, rows: Sequence[UploadRow]) -> list[UploadRow]:
        """A row that names no campaign goes to every live one."""
        groups = [group for group in self.groups.values() if group.campaign]
        stored, reported = {g.campaign for g in groups}, {row[0] for row in self._reported} - {None}
        live = {g.campaign for g in groups if g.is_live and g.takes_negatives}
        usable = live | (reported - stored) | {None, self._spare[0]}
        anywhere = accounts.campaigns(self._queries, self._account.advertiser)
        campaigns = sorted(map(str, live if stored else reported))
        everywhere: list[Place] = [(name, None) for name in campaigns]
        if any(self._spare):
            everywhere = [self._spare]
        spread = [
            replace(
                row,
                campaign=campaign or (ad_group and self._named((None, None))[0]),
                ad_group=ad_group,
            )
            for row in rows
            for campaign, ad_group in (
                [_place(row)] if any(_place(row)) else everywhere or [(None, None)]
            )
        ]
        taken = {
            (fold(item.term), item.match_type, _place(item))
            for item in accounts.negatives(self._queries, self._account.advertiser)
            if self._has(item) and item.scope in ("campaign", "ad group")
        }
        victims, placed = self._victims(rows), []
        for row in spread:
            key = (fold(row.term), row.match_type, _place(row))
            cause = refusal(row, self.platform, is_negative=True) or first_cause(
                {
                    "its campaign is not live in this account": row.campaign not in usable
                    and (stored or reported or row.campaign in anywhere),
                    "it would block a live keyword": any(
                        keyword.campaign is None or _is_within(_place(keyword), _place(row))
                        for keyword in victims[row.term, row.match_type]
                    ),
                    "it is already a negative there": key in taken,
                    _NO_IDS: self._lacks_ids(row),
                    "its campaign or ad group does not exist yet": self.platform == "microsoft"
                    and self.is_new(_place(row)),
                }
            )
            taken.add(key)
            placed.append(replace(row, cause=cause))
        return placed

    def _victims(self, rows: Sequence[UploadRow]) -> dict[tuple[str, str], list[Keyword]]:
        """The live keywords that each negative would block, were it everywhere."""
        blocklist = Blocklist(negative(row.term, row.match_type, self.platform) for row in rows)
        found = defaultdict(list)
        for keyword in self._keywords:
            if keyword.is_live and (self._has(keyword) or keyword.platform is None):
                for block, _ in blocklist.matching(keyword.term):
                    found[block.term, block.match_type].append(keyword)
        return found


def _place(item: AdGroup | Keyword | Negative | UploadRow) -> Place:
    return item.campaign, item.ad_group


def _is_within(place: Place, wanted: Place) -> bool:
    """A name that is not known was shown as FALLBACK, and may come back as that."""
    return all(name in (None, own or FALLBACK) for own, name in zip(place, wanted, strict=True))
