"""Keyword and placement recommendations, each with a reason that can be checked."""

from typing import TYPE_CHECKING, Any

from recommender.errors import RecommenderError

if TYPE_CHECKING:
    from recommender.client import Client

__all__ = ["Client", "RecommenderError"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the numeric packages load no database library.
    if name == "Client":
        from recommender.client import Client

        return Client
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
