"""One validated model, read from overrides, the environment, `recommender.toml` and defaults."""

import difflib
import math
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, get_args
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
)

from recommender.choices import ClusteringMethod, GraphRule, RankingMethod, Source
from recommender.errors import SettingsError
from recommender.schedules import check_schedule

Kind = Literal["keywords", "websites"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_FILE = Path("recommender.toml")
_PREFIX = "RECOMMENDER_"
_SECTIONS_OF = {"keywords": ("concepts", "rules", "ranking", "stems"), "websites": ("websites",)}


def _count_or(word: str, least: int) -> PlainValidator:
    def check(value: Any) -> int | str:
        text = str(value).strip().lower()
        if text == word:
            return word
        if text.isdecimal() and least <= int(text) < 2**31:
            return int(text)
        raise ValueError(f"give a whole number from {least}, or `{word}`")

    return PlainValidator(check)


def _support(value: Any) -> int | str:
    text = str(value).strip().lower()
    if text == "auto":
        return text
    if text.isdecimal() and 0 < int(text) < 2**31:
        return int(text)
    if re.fullmatch(r"\d*\.?\d+ ?%", text) and 0 < float(text[:-1]) <= 100:
        return text.replace(" ", "")
    share = f"{float(text) * 100:g}" if re.fullmatch(r"0?\.\d*[1-9]\d*", text) else "1.5"
    raise ValueError(f"give a count of advertisers (`30`), a share of them (`{share}%`) or `auto`")


def _share(value: Any) -> Any:
    is_percent = isinstance(value, str) and value.endswith("%")
    return float(f"{value[:-1].strip()}e-2") if is_percent else value


def _sources(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    names = value.replace(",", " ").lower().split()
    return get_args(Source) if names == ["all"] else names


def _language(name: str) -> str:
    if name != "english":
        from recommender.mining.stems import stem_terms

        stem_terms([], name)
    return name


def _broker(url: SecretStr | None) -> SecretStr | None:
    if url is None or not url.get_secret_value():
        return None
    try:
        parts = urlsplit(url.get_secret_value())
        valid = parts.scheme in ("redis", "rediss", "redis+socket") and parts.port != 0
        valid = valid and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:  # its text may quote the password
        valid = False
    if not valid:
        raise ValueError("give redis://[:password@]host[:port][/0], percent-encoding the password")
    return url


Auto = Annotated[int | Literal["auto"], _count_or("auto", 1)]
Size = Annotated[int | Literal["auto"], _count_or("auto", 0)]
Positive = Annotated[int, Field(gt=0, lt=2**31)]
Moment = Annotated[
    datetime,
    AfterValidator(lambda time: time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)),
]
Schedule = Annotated[str, AfterValidator(check_schedule)]


def chosen(value: int | str) -> int | None:
    """A number that the user set, or None for `auto` and `all`."""
    return value if isinstance(value, int) else None


class _Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, coerce_numbers_to_str=True, defer_build=True
    )


class ConceptSettings(_Section):
    min_advertisers: Size = "auto"
    min_terms: Size = "auto"
    budget: Positive = 100_000
    limit: Positive = 1_000_000

    @property
    def is_auto(self) -> bool:
        return self.min_advertisers == self.min_terms == "auto"


class RuleSettings(_Section):
    min_support: Annotated[int | str, PlainValidator(_support)] = "auto"
    min_confidence: Annotated[float, BeforeValidator(_share), Field(ge=0, le=1)] = 0.8
    budget: Positive = 250_000
    limit: Positive = 2_000_000

    @property
    def confidence(self) -> Fraction:
        return Fraction(str(self.min_confidence))

    @property
    def support(self) -> Fraction | int | None:
        """A share, a count, or None for `auto`."""
        if isinstance(self.min_support, str) and self.min_support != "auto":
            return Fraction(self.min_support[:-1]) / 100
        return chosen(self.min_support)

    def support_among(self, advertisers: int) -> int | None:
        support = self.support
        return math.ceil(support * advertisers) if isinstance(support, Fraction) else support


class RankingSettings(_Section):
    method: RankingMethod = "confidence"
    sources: Annotated[
        tuple[Source, ...],
        BeforeValidator(_sources),
        AfterValidator(lambda given: tuple(name for name in get_args(Source) if name in given)),
        Field(min_length=1),
    ] = get_args(Source)
    depth: Annotated[int | Literal["all"], _count_or("all", 1)] = 50


class StemSettings(_Section):
    language: Annotated[str, AfterValidator(str.lower), AfterValidator(_language)] = "english"


class WebsiteSettings(_Section):
    method: ClusteringMethod = "auto"
    graph: GraphRule = "weighted"
    clusters: Auto = "auto"
    max_clusters: Auto = "auto"
    dimension: Auto = "auto"
    campaign: str | None = None
    since: Moment | None = None
    until: Moment | None = None
    window_days: Positive | None = None


class ScheduleSettings(_Section):
    keywords: Schedule = "1h"
    websites: Schedule = "1d"


class RunSettings(_Section):
    keep: Positive = 100
    max_attempts: Positive = 3
    shard_above: Positive = 500_000
    threads: Auto = "auto"


class Settings(_Section):
    database_url: SecretStr = SecretStr("sqlite:///recommender.db")
    broker_url: Annotated[SecretStr | None, AfterValidator(_broker)] = None
    concepts: ConceptSettings = Field(default_factory=ConceptSettings)
    rules: RuleSettings = Field(default_factory=RuleSettings)
    ranking: RankingSettings = Field(default_factory=RankingSettings)
    stems: StemSettings = Field(default_factory=StemSettings)
    websites: WebsiteSettings = Field(default_factory=WebsiteSettings)
    schedule: ScheduleSettings = Field(default_factory=ScheduleSettings)
    runs: RunSettings = Field(default_factory=RunSettings)

    @classmethod
    def load(cls, overrides: Mapping[str, Any] | None = None) -> "Settings":
        return _validate({**_from_file(), **_from_environment(), **_flat(overrides or {})})

    def override(self, overrides: Mapping[str, Any] | None) -> "Settings":
        return _validate({**_flat(self), **_flat(overrides)}) if overrides else self

    def of_run(self, kind: Kind) -> dict[str, Any]:
        """What decides the results of a run, as JSON values under dotted keys. Never a URL."""
        return _flat(self.model_dump(mode="json", include=set(_SECTIONS_OF[kind])))


def _flat(values: Mapping[str, Any] | BaseModel) -> dict[str, Any]:
    """A model gives only the values that were set, so that defaults stay known as such."""

    def walk(section: Mapping[str, Any] | BaseModel, prefix: str) -> Iterator[tuple[str, Any]]:
        for key, value in dict(section).items():
            if isinstance(section, BaseModel) and key not in section.model_fields_set:
                continue
            if isinstance(value, Mapping | BaseModel):
                yield from walk(value, f"{prefix}{key}.")
            else:
                yield prefix + key, value

    return dict(walk(values, ""))


def _keys() -> Iterator[str]:
    for name, field in Settings.model_fields.items():
        inner = getattr(field.annotation, "model_fields", None)
        yield from [f"{name}.{key}" for key in inner] if inner else [name]


def _from_file() -> dict[str, Any]:
    try:
        return _flat(tomllib.loads(_FILE.read_text("utf-8-sig"))) if _FILE.exists() else {}
    except (OSError, ValueError) as error:
        raise SettingsError(f"{_FILE} cannot be read: {error}") from None


def _from_environment() -> dict[str, Any]:
    values = {
        name.removeprefix(_PREFIX).lower().replace("__", "."): value
        for name, value in os.environ.items()
        if name.startswith(_PREFIX) and value
    }
    # Other software shares the prefix (Kubernetes sets RECOMMENDER_PORT), so only a name that
    # looks like a setting counts as one, and is then an error if misspelt.
    return {
        key: value
        for key, value in values.items()
        if "." in key or difflib.get_close_matches(key, list(_keys()), cutoff=0.8)
    }


def _validate(values: Mapping[str, Any]) -> Settings:
    keys = list(_keys())
    nested: dict[str, Any] = {}
    for key, value in values.items():
        if key not in keys:
            near = difflib.get_close_matches(key, keys, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"The settings are: {', '.join(keys)}."
            raise SettingsError(f"There is no setting {key!r}. {hint}")
        section, _, name = key.rpartition(".")
        (nested.setdefault(section, {}) if section else nested)[name] = value
    try:
        return Settings.model_validate(nested)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"][:2]))
        given = key if key.endswith("_url") else f"{key}={values.get(key)}"
        cause = first["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        raise SettingsError(f"The setting {given} is not valid: {cause}.") from None
