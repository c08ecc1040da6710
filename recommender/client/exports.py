"""Uploads for the ad platforms, and workbooks to review."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Unpack

from recommender.arguments import Name, at_most, match_type_of, term_of
from recommender.client.accounts import AccountMethods
from recommender.client.recommendations import RecommendationMethods
from recommender.errors import OutputError, SettingsError
from recommender.filters import Filters
lazy from recommender.keywords.uploads.formats import SUFFIXES, Upload
lazy from recommender.keywords.uploads.placing import Destination
lazy from recommender.keywords.uploads.review import write_review
lazy from recommender.records.accounts import Exported, UploadRow
lazy from recommender.store.keywords import accounts, search_terms

type Rows = Iterable[UploadRow | str]


class ExportMethods(AccountMethods, RecommendationMethods):
    def place(
        self,
        advertiser: Name,
        rows: Rows,
        platform: str | None = None,
        *,
        account: str | None = None,
    ) -> list[UploadRow]:
        """Each term with the ad group that `export` would give it, or why it is left out."""
        name, platform = self._known(advertiser), self._platform(advertiser, platform)
        with self._database.snapshot() as snapshot:
            return Destination(snapshot, name, platform, account).keywords(_checked(rows, "exact"))

    def export(
        self,
        path: str | os.PathLike[str],
        advertiser: Name | None = None,
        n: int | None = 10,
        *,
        negatives: bool = False,
        platform: str | None = None,
        account: str | None = None,
        rows: Rows | None = None,
        match_type: str = "exact",
        enabled: bool = False,
        campaign: str | None = None,
        ad_group: str | None = None,
        review: bool = False,
        **filters: Unpack[Filters],
    ) -> Exported:
        """Write the first `n` suggested keywords or negatives, or else `rows`, as an upload.

        The result is the number of rows written. Its `left_out` are those that the platform would
        refuse. Keywords are paused unless `enabled`. `campaign` and `ad_group` are for rows whose
        own cannot be told. An `.xlsx` is a workbook to review, except for Amazon without `review`.
        """
        path, spare, match_type = Path(path), (campaign, ad_group), match_type_of(match_type)
        suffix = path.suffix.lower()
        chosen = "google" if advertiser is None else self._platform(advertiser, platform)
        is_upload = negatives or platform or rows is not None
        if review or (suffix == ".xlsx" and chosen != "amazon" and not is_upload):
            if is_upload or suffix != ".xlsx":
                raise OutputError(
                    f"{path}: a workbook to review is an .xlsx of suggested keywords."
                )
            items = (
                self.recommend_all(n, **filters)
                if advertiser is None
                else self.recommend(advertiser, n, **filters)
            )
            return Exported(write_review(self._database, path, items, match_type, spare))
        if advertiser is None:
            raise OutputError(
                "An upload is for one account. Name an advertiser, or write an .xlsx to review."
            )
        if suffix != SUFFIXES[chosen]:
            raise OutputError(
                f"{path}: the name of an upload for {chosen.title()} ends in {SUFFIXES[chosen]}."
            )
        name = self._known(advertiser)
        note = None
        if rows is None and negatives:
            self._require(name)
            rows = accounts.suggested_negatives(self._database, name, at_most(n))
            note = search_terms.note(self._database, name)
        elif rows is None:
            rows = [item.term for item in self.recommend(name, n, **filters)]
        with self._database.snapshot() as snapshot:
            destination = Destination(snapshot, name, chosen, account, spare)
            place = destination.negatives if negatives else destination.keywords
            placed = place(_checked(rows, match_type))
        kept = [row for row in placed if row.cause is None]
        upload = Upload(
            destination, kept, "negative" if negatives else "enabled" if enabled else "paused"
        )
        upload.write(path)
        left_out = (row for row in placed if row.cause)
        notes = filter(None, [note, *destination.notes, *upload.notes()])
        return Exported(len(kept), chosen, left_out, notes)

    def _platform(self, advertiser: Name, platform: str | None) -> str:
        if platform is not None and platform.lower() not in SUFFIXES:
            raise SettingsError(f"The platform is one of: {', '.join(SUFFIXES)}.")
        return platform.lower() if platform else self.platforms(advertiser)[0]


def _checked(rows: Rows, match_type: str) -> list[UploadRow]:
    given = [rows] if isinstance(rows, str | UploadRow) else rows
    return [
        UploadRow(
            term_of(row.term),
            match_type_of(row.match_type),
            row.campaign or None,
            row.ad_group or None,
        )
        if isinstance(row, UploadRow)
        else UploadRow(term_of(row), match_type)
        for row in given
    ]
