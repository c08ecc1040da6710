"""The routes of the API that only read."""

from functools import partial
from typing import Annotated, Any, Self

from fastapi import APIRouter, Query, Request, Response
from fastapi.datastructures import QueryParams
from fastapi.exceptions import RequestValidationError
from pydantic import Field, ValidationError

from recommender.filters import SORTED_AMONG
from recommender.records.keywords import Advertiser, Explanation, GapTerm, Recommendation
from recommender.records.review import Acceptance, Decision
from recommender.records.search_terms import NegativeSuggestion
from recommender.records.websites import Exclusion, Placement
from recommender.server.limits import MAX_ITEMS
from recommender.server.queries import Filtered, OfAdvertiser, OfAnyone, Page, Paging, Phrases, Text
from recommender.server.viewer import Viewing, viewer_of

router = APIRouter(prefix="/api")


class Ranked(Filtered, OfAdvertiser):
    """Read directly: as a `Query()`, its many fields took longer than the database did."""

    @classmethod
    def of(cls, query: QueryParams) -> Self:
        given = {key: query.getlist(key) if key in _LISTS else query[key] for key in query}
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            found = [{**one, "loc": ("query", *one["loc"])} for one in error.errors()]
            raise RequestValidationError(found) from None

    @classmethod
    def described(cls) -> dict[str, Any]:
        schema = cls.model_json_schema()
        return {
            "parameters": [
                {"name": name, "in": "query", "required": name in schema["required"], "schema": one}
                for name, one in schema["properties"].items()
            ]
        }


_LISTS = {name for name, field in Ranked.model_fields.items() if field.default == []}


class Basket(Filtered):
    terms: list[Text] = Field(min_length=1, max_length=MAX_ITEMS)
    advertiser: Text | None = Field(None, description="Whose blocks and own ideas apply.")


class AgainstRivals(OfAdvertiser):
    rivals: Phrases = Field([], description="By default, the five closest competitors.")


class OfCampaign(OfAnyone):
    campaign: Text


@router.get(
    "/recommendations", response_model=Page[Recommendation], openapi_extra=Ranked.described()
)
def recommendations(request: Request) -> Response:
    """Keywords that an advertiser does not buy yet, best first."""
    viewer, query = viewer_of(request), Ranked.of(request.query_params)
    return query.page(lambda n: viewer.recommend(query.advertiser, n, **query.filters))


@router.post("/basket", response_model=Page[Recommendation])
def basket(viewer: Viewing, body: Basket) -> Response:
    """Keywords that go with some terms, which are not stored."""

    def first(n: int) -> list[Recommendation]:
        return viewer.client.recommend_for(
            body.terms, n, advertiser=body.advertiser, **body.filters
        )

    # Sorting a longer list would change its top, so all pages are cut from the same one.
    return body.page(first if body.sort == "rank" else lambda _: first(max(body.n, SORTED_AMONG)))


@router.get("/explanation")
def explanation(viewer: Viewing, advertiser: Text, term: Text) -> Explanation:
    """Why a term is recommended, or why it is not."""
    return viewer.explain(advertiser, term)


@router.get("/waste", response_model=Page[NegativeSuggestion])
def waste(viewer: Viewing, query: Annotated[OfAdvertiser, Query()]) -> Response:
    """Negative keywords to add, with the spend, clicks and conversions behind each."""
    return query.page(lambda n: viewer.waste(query.advertiser, n))


@router.get("/gaps", response_model=Page[GapTerm])
def gaps(viewer: Viewing, query: Annotated[AgainstRivals, Query()]) -> Response:
    """Terms that are missing, shared or unique against an advertiser's competitors."""
    return query.page(lambda _: viewer.client.gap(query.advertiser, query.rivals).terms)


@router.get("/placements", response_model=Page[Placement])
def placements(viewer: Viewing, query: Annotated[OfCampaign, Query()]) -> Response:
    """Sites for a campaign to buy, best first."""
    return query.page(
        partial(viewer.client.placements, query.campaign, advertiser=query.advertiser)
    )


@router.get("/exclusions", response_model=Page[Exclusion])
def exclusions(viewer: Viewing, query: Annotated[OfCampaign, Query()]) -> Response:
    """Sites and apps for a campaign to stop buying, the most wasteful first."""
    return query.page(
        partial(viewer.client.exclusions, query.campaign, advertiser=query.advertiser)
    )


@router.get("/advertisers", response_model=Page[Advertiser])
def advertisers(viewer: Viewing, query: Annotated[Paging, Query()]) -> Response:
    """The advertisers that this token may see."""
    return query.page(lambda _: viewer.advertisers())


@router.get("/decisions", response_model=Page[Decision])
def decisions(viewer: Viewing, query: Annotated[OfAnyone, Query()]) -> Response:
    """What has been accepted and dismissed, the newest first."""
    return query.page(lambda n: viewer.client.decisions(query.advertiser, n))


@router.get("/acceptance", response_model=Page[Acceptance])
def acceptance(viewer: Viewing, query: Annotated[OfAnyone, Query()]) -> Response:
    """The share of each source's suggestions that was accepted, and later bought."""
    return query.page(lambda _: viewer.client.acceptance(query.advertiser))
