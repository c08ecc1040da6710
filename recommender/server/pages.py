"""The review page. It is rendered here, and its script acts through the API."""

import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, HTTPException, Query, Request, Response
from fastapi.responses import RedirectResponse
from pydantic import BaseModel, Field

from recommender.arguments import advertiser_of
from recommender.choices import Platform, Sort
from recommender.client import Client
from recommender.readers.limits import MAX_NAME
from recommender.server.access import COOKIE
from recommender.server.files import UPLOAD_LIMITS, Exporting, Files, Loading
from recommender.server.limits import MAX_UPLOAD
from recommender.server.queries import Text
from recommender.server.rendering import PAGE_ROWS, render
from recommender.server.viewer import Viewing
from recommender.server.worklist import placed, worklists
from recommender.terms import fold

router = APIRouter(include_in_schema=False)

_SIGNED_IN_SECONDS = 30 * 24 * 3600
_STATIC = {
    "style.css": (files("recommender.report") / "style.css", "text/css"),
    "review.css": (files(__package__) / "static" / "review.css", "text/css"),
    "review.js": (files(__package__) / "static" / "review.js", "text/javascript"),
    "loading.js": (files(__package__) / "static" / "loading.js", "text/javascript"),
    "common.js": (files(__package__) / "static" / "common.js", "text/javascript"),
}


class Browsing(BaseModel):
    q: str = Field(default="", max_length=MAX_NAME)
    offset: int = Field(default=0, ge=0)

    def matches(self, text: str) -> bool:
        return all(word in fold(text) for word in fold(self.q).split())

    def cut(self, items: Sequence[Any]) -> dict[str, Any]:
        start = self.offset if self.offset < len(items) else 0
        span = range(start, min(start + PAGE_ROWS, len(items)))
        return {"rows": items[start : span.stop], "span": span, "total": len(items), "q": self.q}


class Reviewing(Browsing):
    advertiser: Text
    tab: Literal["keywords", "negatives", "upload", "dismissed", "results", "load"] = "keywords"
    source: str = ""
    sort: Sort = "rank"
    platform: Platform | None = None
    account: Text | None = None


@router.get("/")
def home(request: Request, viewer: Viewing, query: Annotated[Browsing, Query()]) -> Response:
    if viewer.own:
        return review(request, viewer, Reviewing(advertiser=viewer.own))
    client = viewer.client
    clients = [one for one in viewer.advertisers() if not one.is_rival]
    content = query.cut([one for one in clients if query.matches(one.advertiser)])
    content["rows"] = [
        (one, worklists(viewer, one.advertiser), client.decisions(one.advertiser, 1))
        for one in content["rows"]
    ]
    content |= {"names": [one.advertiser for one in clients], "acceptance": client.acceptance()}
    return render(request, "home.html", **content, **_state(client))


@router.get("/review")
def review(request: Request, viewer: Viewing, query: Annotated[Reviewing, Query()]) -> Response:
    client, name, tab = viewer.client, advertiser_of(query.advertiser), query.tab
    if viewer.own and tab not in ("keywords", "negatives"):
        raise HTTPException(403, "This token can only read its advertiser's suggestions.")
    platforms = client.platforms(name)
    lists = worklists(viewer, name, query.sort)
    rows = lists.get(tab, [])
    content = query.cut(
        [r for r in rows if query.matches(r.term) and query.source in ("", r.source)]
    )
    content |= {
        "advertiser": name,
        "query": query,
        "counts": {key: len(value) for key, value in lists.items()},
        "sources": sorted({row.source for row in rows if row.source}),
        "has_figures": any(row.volume or row.cpc for row in rows),
        "can_decide": viewer.own is None,
        "note": None,
    }
    if viewer.own:
        return render(request, "review.html", **content)

    platform = query.platform or platforms[0]
    groups = [g for g in client.ad_groups(name) if g.is_live and g.platform in (platform, None)]
    content |= _state(client) | {
        "platform": platform,
        "accounts": sorted({group.account for group in groups if group.account}),
        "groups": [group for group in groups if query.account in (None, group.account)],
    }
    if tab in ("keywords", "upload"):
        content["rows"] = placed(client, name, content["rows"], platform, query.account)
    if tab == "upload":
        where: dict[str, Any] = {"advertiser": name, "platform": platform, "account": query.account}
        content["uploads"] = {
            kind: Exporting(**where, accepted=True, negatives=kind == "negative").export(client)[2]
            for kind in sorted({row.kind for row in rows})
        }
    elif tab == "results":
        content["acceptance"] = client.acceptance(name)
    elif tab == "keywords" and content["published"].run_id and not rows[query.offset + PAGE_ROWS :]:
        content["note"] = client.why_short(name, None)
    elif tab == "negatives" and content["published"].run_id:
        content["note"] = client.waste_note(name)
    return render(request, "review.html", **content)


def _state(client: Client) -> dict[str, Any]:
    """What the strip above every page says of the runs."""
    status = client.status()
    return {
        "published": next(one for one in status.publications if one.kind == "keywords"),
        "running": [run.run_id for run in status.runs if not run.is_finished],
        "problems": status.problems,
        "max_upload": MAX_UPLOAD,
    }


@router.post("/load", **UPLOAD_LIMITS)
def load(
    request: Request, viewer: Viewing, files: Files, query: Annotated[Loading, Query()]
) -> Response:
    return render(request, "loaded.html", loads=query.load(viewer.client, files))


@router.post("/sign-in")
def sign_in(
    request: Request, token: Annotated[str, Form()] = "", then: Annotated[str, Form()] = "/"
) -> Response:
    then = then if re.fullmatch(r"/(review)?\?[!-~]*", then) else "/"
    if not request.app.state.client.find_token(token.strip()):
        return render(request, "sign_in.html", 401, is_refused=True, here=then)
    reply = RedirectResponse(then, 303)
    is_secure = request.url.scheme == "https" or "https://" in request.headers.get("origin", "")
    reply.set_cookie(COOKIE, token.strip(), _SIGNED_IN_SECONDS, secure=is_secure, httponly=True)
    return reply


@router.post("/sign-out")
def sign_out() -> Response:
    reply = RedirectResponse("/", 303)
    reply.delete_cookie(COOKIE)
    return reply


@router.get("/static/{name}")
def static(name: str) -> Response:
    if name not in _STATIC:
        raise HTTPException(404, "There is nothing at this address.")
    path, kind = _STATIC[name]
    return Response(path.read_bytes(), media_type=kind)
