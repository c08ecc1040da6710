"""Which advertiser an account belongs to. Its identity is its platform and id, where known."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from recommender.errors import InputError
from recommender.store import bulk
from recommender.store.database import Transaction
from recommender.store.names import former_names


@dataclass(frozen=True)
class Claim:
    """What a file says of an account. '' is unknown."""

    name: str
    platform: str = ""
    number: str = ""
    named_by: str = "account"  # user, file name, or the kind of column: account or firm
    campaigns: Sequence[str] = ()


@dataclass
class Known:
    advertiser: str
    origin: str  # the advertiser that it belonged to before a merge
    platform: str
    number: str
    id: int | None = None

    def is_other_than(self, claim: Claim) -> bool:
        """Microsoft gives an account both an id and a number, which has letters."""
        is_other_form = claim.number.isdigit() != self.number.isdigit()
        if is_other_form and claim.platform == self.platform == "microsoft":
            return False
        return bool(self.number and claim.number) and self.number != claim.number

    def may_be_on(self, platform: str) -> bool:
        return not platform or self.platform in ("", platform)


@dataclass
class Accounts:
    """The stored accounts, to which a load adds. `notes` say where a name was not kept."""

    transaction: Transaction
    notes: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._of: dict[str, list[Known]] = defaultdict(list)
        self._numbered: dict[str, list[Known]] = defaultdict(list)
        for row in self._stored():
            self._add(Known(*row))
        self.former = former_names(self.transaction)

    def _stored(self) -> Sequence[tuple[str, str, str, str, int]]:
        return self.transaction.rows(
            """SELECT a.name, c.origin, c.platform, c.number, c.id
            FROM account c JOIN advertiser a ON a.id = c.advertiser_id ORDER BY c.id"""
        )

    def _add(self, account: Known) -> Known:
        self._of[account.advertiser].append(account)
        self._numbered[account.number].append(account)
        return account

    def current_name(self, name: str, named_by: str) -> tuple[str, str]:
        """With its origin. A rename frees the old name, for a user who types it."""
        current, origin = self.former.get(name, (name, ""))
        return (name, "") if named_by == "user" and not origin else (current, origin)

    def resolve(self, claims: Sequence[Claim]) -> list[Known]:
        """Each claim's account. New accounts and advertisers are stored."""
        # Those that say most go first, so that the others can join them.
        order = sorted(
            range(len(claims)), key=lambda i: (not claims[i].number, not claims[i].platform)
        )
        chosen = {index: self._choose(claims[index]) for index in order}
        found = [chosen[index] for index in range(len(claims))]
        for claim, account in zip(claims, found, strict=True):
            if account.advertiser != claim.name:
                note = f"The account {claim.name!r} was loaded as {account.advertiser!r}."
                self.notes[note] = None
        new = {_key(account): account for account in found if account.id is None}
        if new:
            columns = dict.fromkeys(("advertiser", "origin", "platform", "number"), pl.String)
            rows = pl.DataFrame(list(new), columns, orient="row")
            bulk.write(
                self.transaction, "account", bulk.with_ids(self.transaction, rows, "advertiser")
            )
            for row in self._stored():
                if row[:4] in new:
                    new[row[:4]].id = row[4]
        return found

    def _choose(self, claim: Claim) -> Known:
        name, origin = self.current_name(claim.name, claim.named_by)
        if claim.number:
            if account := self._by_number(claim, name):
                return self._completed(account, claim)
            if self._is_taken(claim, name):
                is_free = name != claim.name and not self._of[claim.name]
                name, origin = claim.name if is_free else f"{claim.name} ({claim.number})", ""
        fitting = [
            account
            for account in self._of[name]
            if not account.is_other_than(claim)
            and (account.origin == origin or (not origin and account.platform))
        ]
        if claim.platform or claim.number:
            # An account of which nothing is known may mix platforms, so it is never taken over.
            fitting = [
                account
                for account in fitting
                if account.may_be_on(claim.platform) and (account.platform or account.number)
            ]
        else:
            fitting = [
                account
                for account in fitting
                if not (account.platform or account.number) or self._overlap(account, claim)
            ]
        if len(fitting) > 1:
            fitting.sort(key=lambda a: (-self._overlap(a, claim), a.origin != origin))
        if fitting:
            return self._completed(fitting[0], claim)
        return self._add(Known(name, origin, claim.platform, claim.number))

    def _by_number(self, claim: Claim, name: str) -> Known | None:
        # An id on no known platform, or beside a firm's name, tells only namesakes apart.
        is_global = claim.platform and claim.named_by != "firm"
        for account in self._numbered[claim.number]:
            is_named = account.advertiser in (name, f"{claim.name} ({claim.number})")
            if is_global and account.platform == claim.platform:
                if claim.named_by == "user" and not is_named:
                    raise InputError(
                        f"The account {claim.number} is stored as {account.advertiser!r}. Load it "
                        "under that name, or first use `recommender rename` or `recommender merge`."
                    )
                return account
            if is_named and account.may_be_on(claim.platform):
                return account
        return None

    def _is_taken(self, claim: Claim, name: str) -> bool:
        """Whether the name belongs to another account. A user may join platforms by naming them."""
        for account in self._of[name]:
            if claim.named_by == "firm" or not account.is_other_than(claim):
                continue
            if claim.named_by == "account":
                return True
            if account.may_be_on(claim.platform) and claim.named_by == "file name":
                return True
            if account.may_be_on(claim.platform) and account.id is not None:
                raise InputError(
                    f"{name!r} is the account {account.number}, and this is {claim.number}. Load "
                    "it under another name. If they are one client, then use `recommender merge`."
                )
        return False

    def _overlap(self, account: Known, claim: Claim) -> int:
        sql = "SELECT campaign FROM place WHERE account_id = :id AND ad_group = ''"
        return len(set(self.transaction.column(sql, id=account.id or 0)) & set(claim.campaigns))

    def _completed(self, account: Known, claim: Claim) -> Known:
        platform, number = account.platform or claim.platform, account.number or claim.number
        if (platform, number) != (account.platform, account.number):
            account.platform, account.number = platform, number
            self._numbered[number].append(account)
            self.transaction.execute(
                "UPDATE account SET platform = :platform, number = :number WHERE id = :id",
                platform=platform,
                number=number,
                id=account.id or 0,
            )
        return account


def _key(account: Known) -> tuple[str, str, str, str]:
    return account.advertiser, account.origin, account.platform, account.number
