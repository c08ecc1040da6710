"""Records of search terms and wasted spend."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class SearchTerm:
    """What people typed. `state` is `added`, `excluded` or `none`.

    `conversions` is None where no report had that column. `conversion_rate` is the published run's
    estimate for each click, and None for an account without conversions.
    """

    advertiser: str
    term: str
    clicks: int
    cost: float
    conversions: float | None
    state: str
    conversion_rate: float | None
    currency: str | None


@dataclass(frozen=True, slots=True)
class NegativeSuggestion:
    """A negative keyword, with the results of the `queries` that it would have blocked.

    `confidence` is the chance that they convert at under half the account's rate. `basis` is
    `results`, `meaning`, which has no confidence, or `unsure`. `examples` are the costliest.
    """

    advertiser: str
    rank: int
    term: str
    match_type: str
    scope: str
    campaign: str | None
    ad_group: str | None
    cost: float
    clicks: int
    conversions: float
    currency: str | None
    queries: int
    confidence: float | None
    basis: str
    reason: str
    examples: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class WasteScore:
    """The shares of conversions lost by cutting a fifth of the spend. Chance loses 0.2.

    `error` is the standard error of `pooled` over the splits, and `ratio` is `pooled / usual_rule`.
    """

    advertiser: str
    clicks: int
    conversions: float
    pooled: float
    error: float
    usual_rule: float
    ratio: float | None
