"""Files on their way in and out, through a temporary folder that no reply names."""

import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date
from inspect import signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal, get_args

from fastapi import File, UploadFile
from pydantic import Field

from recommender.choices import Platform
from recommender.client import Client
from recommender.errors import InputError, OutputError, SettingsError
from recommender.readers.summary import FileSummary
from recommender.records.accounts import Exported
from recommender.records.runs import LoadSummary
from recommender.records.websites import PlacementUpload
from recommender.server.limits import MAX_FILES, MAX_ITEMS, MAX_UPLOAD
from recommender.server.queries import Strict, Text
from recommender.terms import visible_text
lazy from recommender.keywords.uploads.formats import SUFFIXES
lazy from recommender.readers.recognition import kinds_of

UPLOAD_LIMITS: dict[str, Any] = {
    "max_body_size": MAX_UPLOAD,
    "form_limits": {"max_files": MAX_FILES},
}
Files = Annotated[list[UploadFile], File(description="Exports, as they were downloaded.")]
# In the order of loading: a search terms report finds its advertiser by the keywords' account.
InputKind = Literal[
    "purchases", "search-terms", "ideas", "placements", "events", "sites", "ontology"
]
_NAME_BYTES = 200


@dataclass
class Loaded:
    kind: InputKind
    files: list[FileSummary]
    changes: dict[str, int]
    is_dry_run: bool


class Loading(Strict):
    kind: InputKind | None = Field(None, description="By default, told from each file.")
    advertiser: Text | None = Field(None, description="Whose files they are.")
    rival_of: Text | None = Field(None, description="The client whose competitor that is.")
    replace: bool = Field(False, description="Drop its other keywords, or search terms.")
    first_day: date | None = Field(None, description="Of a search terms report that states none.")
    last_day: date | None = None
    term_column: Text | None = Field(None, description="Its heading, if that is not recognised.")
    dry_run: bool = Field(False, description="Tell what would change, and store nothing.")

    def load(self, client: Client, uploads: list[UploadFile]) -> list[Loaded]:
        with _folder() as (folder, without_folder):
            by_kind: dict[Any, list[Path]] = defaultdict(list)
            for number, upload in enumerate(uploads):
                path = folder / str(number) / _file_name(upload.filename or "")
                path.parent.mkdir()
                with path.open("wb") as file:
                    shutil.copyfileobj(upload.file, file)
                for kind in [self.kind] if self.kind else kinds_of(path):
                    by_kind[kind].append(path)
            if self.rival_of and by_kind.keys() != {"purchases"}:
                raise SettingsError("Only files of keywords can be loaded as a rival's.")
            kinds = sorted(by_kind, key=get_args(InputKind).index)
            if len(kinds) > 1 and not self.dry_run:  # so that one bad file stops them all
                for kind in kinds:
                    self._load(client, kind, by_kind[kind], dry_run=True)
            loaded = []
            for kind in kinds:
                summary = self._load(client, kind, by_kind[kind], self.dry_run)
                files = [
                    replace(
                        one,
                        source=without_folder(one.source),
                        notes=tuple(map(without_folder, one.notes)),
                    )
                    for one in summary.files
                ]
                loaded.append(Loaded(kind, files, summary.changes, self.dry_run))
            return loaded

    def _load(self, client: Client, kind: str, paths: list[Path], dry_run: bool) -> LoadSummary:
        load: Callable[..., LoadSummary] = getattr(client, f"load_{kind.replace('-', '_')}")
        if (self.first_day is None) != (self.last_day is None):
            raise SettingsError("Give both the first and the last day of the report, or neither.")
        given = self.model_dump(include={"advertiser", "rival_of", "replace"}) | {
            "period": self.first_day and (self.first_day, self.last_day),
            "columns": self.term_column and {"term": self.term_column},
        }
        taken = {key: given[key] for key in given.keys() & signature(load).parameters.keys()}
        return load(*paths, dry_run=dry_run, **taken)


class Exporting(Strict):
    advertiser: Text
    negatives: bool = Field(False, description="Negative keywords, not keywords.")
    accepted: bool = Field(False, description="What was accepted, and not the top `n`.")
    n: int = Field(10, ge=1, le=MAX_ITEMS)
    platform: Platform | None = Field(None, description="By default, the advertiser's own.")
    account: Text | None = Field(None, description="If it has several on the platform.")
    enabled: bool = Field(False, description="Do not pause the new keywords.")

    def export(self, client: Client) -> tuple[str, bytes, Exported]:
        """A name for the file, the file, and what it holds."""
        platform = self.platform or client.platforms(self.advertiser)[0]
        what = "negatives" if self.negatives else "keywords"
        name = _file_name(
            f"{self.advertiser}-{platform}-{what}{SUFFIXES[platform]}".replace("/", "-")
        )
        rows = None
        if self.accepted:
            kind: Any = what.removesuffix("s")
            rows = client.accepted(self.advertiser, kind, platform, self.account)
        with _folder() as (folder, _):
            exported = client.export(
                folder / name,
                self.advertiser,
                self.n,
                negatives=self.negatives,
                platform=platform,
                account=self.account,
                rows=rows,
                enabled=self.enabled,
            )
            return name, (folder / name).read_bytes(), exported


class ExportingPlacements(Strict):
    campaign: Text
    advertiser: Text | None = Field(None, description="Whose, if several have such a campaign.")
    negatives: bool = Field(False, description="The exclusions, not the placements to add.")
    n: int | None = Field(None, ge=1, le=MAX_ITEMS, description="10 placements; all exclusions.")
    ad_group: Text | None = None

    def export(self, client: Client) -> tuple[str, bytes, PlacementUpload]:
        name = "exclusions.csv" if self.negatives else "placements.csv"
        with _folder() as (folder, _):
            exported = client.export_placements(folder / name, **self.model_dump())
            return name, (folder / name).read_bytes(), exported


@contextmanager
def _folder() -> Iterator[tuple[Path, Callable[[str], str]]]:
    """A temporary folder, and a function that takes it out of a message."""
    with TemporaryDirectory() as name:
        within = re.compile(rf"{re.escape(name + os.sep)}(\d+{re.escape(os.sep)})?")
        try:
            yield Path(name), lambda text: within.sub("", text)
        except (InputError, OutputError) as error:
            raise type(error)(within.sub("", str(error))) from None


def _file_name(given: str) -> str:
    """The last part of a name, which is kept because it can tell the format and the account."""
    name = re.split(r"[/\\:]", visible_text(given))[-1].lstrip(".")
    return name.encode()[-_NAME_BYTES:].decode(errors="ignore").strip(". ") or "upload"
