"""What every part of the client shares: settings, the database and progress."""

from collections.abc import Callable
from functools import cached_property
from typing import Self

from recommender.arguments import Name, Overrides, advertiser_of
from recommender.settings import Settings
from recommender.store.database import Database
from recommender.store.keywords import recommendations
from recommender.store.names import require_advertiser
lazy from recommender.keywords.evaluation import Evaluator
lazy from recommender.keywords.serving import PublishedModel


class Base:
    def __init__(
        self,
        database_url: str | None = None,
        *,
        settings: Settings | Overrides = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        loaded = settings if isinstance(settings, Settings) else Settings.load(settings)
        self.settings = loaded.override({"database_url": database_url} if database_url else None)
        self._database = Database(self.settings.database_url.get_secret_value())
        self._progress = progress or (lambda step, done, total: None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the connections, as leaving a `with` block does."""
        self._database.close()

    def _known(self, advertiser: Name) -> str:
        """Check that there is such an advertiser, and return its stored name."""
        name = advertiser_of(advertiser)
        require_advertiser(self._database, name)
        return name

    def _known_if_given(self, advertiser: Name | None) -> str | None:
        return None if advertiser is None else self._known(advertiser)

    def _require(self, advertiser: Name | None = None) -> str | None:
        """Also check that there are keyword results."""
        name = self._known_if_given(advertiser)
        recommendations.published_run(self._database)
        return name

    @cached_property
    def _model(self) -> PublishedModel:
        return PublishedModel(self._database)

    def _evaluator(self, settings: Overrides = None) -> Evaluator:
        values = self.settings.override(settings)
        return Evaluator(self._database, values, self._progress)
