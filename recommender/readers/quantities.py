"""Counts and amounts in the spellings of different countries."""

from dataclasses import dataclass

import polars as pl

from recommender.readers.tables import Table

_NOTHING = r"(?i)^([-–—]|null|none|\\n)$"
_UNKNOWN = r"(?i)^(n/?a|nan|#n/a|∞|no data)$"
_CURRENCY = r"(?:(?:US|CA|AU|NZ|HK|[ACR])?\p{Sc}|USD|EUR|GBP|CAD|AUD|CHF|JPY|INR|BRL|SEK|PLN|kr|zł)"
_AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_NUMBER = {  # By decimal mark. Groups of two are India's.
    ".": r"^[-+]?(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?([eE][-+]?\d+)?$",
    ",": r"^[-+]?(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?([eE][-+]?\d+)?$",
}
_LARGEST = 1e15  # Exact as a float, and its sums stay within 64 bits.


@dataclass
class Quantity:
    """Reads one column, batch after batch, remembering its decimal mark once a cell shows it.

    An estimate, such as a search volume, may also be unknown (`n/a`), abbreviated (`1.2K`) or a
    range, of which the low end is taken.
    """

    table: Table
    role: str
    whole: bool = False
    estimate: bool = False
    mark: str = ""

    def read(self, frame: pl.DataFrame) -> pl.Series:
        dtype = pl.Int64 if self.whole else pl.Float64
        if self.role not in frame.columns:
            return pl.repeat(None, frame.height, dtype=dtype, eager=True).alias(self.role)
        text = frame[self.role]
        values = text.cast(pl.Float64, strict=False)
        if self.mark == "," or not self._is_plain(text, values):
            values = self._spelt(frame, text)
        elif text.str.contains(".", literal=True).any():
            self.mark = "."
        self._refuse(frame, values.abs() > _LARGEST, "is too large.")
        if self.whole or self.estimate:
            self._refuse(frame, values < 0, "is negative.")
        if self.whole and not self.estimate:
            self._refuse(frame, values != values.floor(), "is not a whole number.")
        return values.round().cast(dtype) if self.whole else values

    def _is_plain(self, text: pl.Series, values: pl.Series) -> bool:
        return (
            values.null_count() == text.null_count()
            and values.is_finite().all()
            and (self.mark == "." or not text.str.contains(_AMBIGUOUS).any())
        )

    def _spelt(self, frame: pl.DataFrame, text: pl.Series) -> pl.Series:
        text = text.str.normalize("NFKC")
        absent = text.is_null() | text.str.contains(_NOTHING)
        scale = pl.repeat(1.0, len(text), eager=True)
        if self.estimate:
            absent |= text.str.contains(_UNKNOWN)
            text = text.str.replace(r"^<.*\d.*", "0").str.replace(r"([\dkKM])\s*[-–]\s*\d.*", "$1")
            unit = text.str.extract(r"\d\s*([kKM])$").str.to_uppercase()
            scale = unit.replace_strict({"K": 1e3, "M": 1e6}, default=1.0)
            text = text.str.replace(r"(\d)\s*[kKM]$", "$1")
        text = (
            text.str.replace(rf"^([-−+]?){_CURRENCY}\s*|\s*{_CURRENCY}$", "$1")
            .str.replace_all(r"[\s'’](\d{3})", "$1")
            .str.replace("−", "-")
            .str.replace(r"^\((.*)\)$", "-$1")
        )
        mark = self._decimal_mark(frame, text)
        plain = text.str.replace_all("," if mark == "." else ".", "", literal=True)
        if not mark:
            plain = plain.str.replace_all(",", "", literal=True)
        values = plain.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        fits = text.str.contains(_NUMBER[mark] if mark else "|".join(_NUMBER.values()))
        self._refuse(
            frame,
            ~absent & ~(fits & values.is_not_null()),
            f"is not a number with the decimal mark {mark!r} that the column uses."
            if mark == ","
            else "is not a number.",
        )
        return (values * scale).scatter(absent.arg_true(), None).alias(self.role)

    def _decimal_mark(self, frame: pl.DataFrame, text: pl.Series) -> str:
        """The mark that the cells show, or "" if any point or comma only groups thousands."""
        if self.mark:
            return self.mark
        fits = {mark: text.str.contains(pattern) for mark, pattern in _NUMBER.items()}
        telling = (fits["."] != fits[","]).arg_true()
        if len(telling):
            self.mark = "." if fits["."][telling[0]] else ","
            return self.mark
        if self.whole:
            return ""
        # Only cells such as 1,234 are left. Countries with decimal commas separate by semicolons.
        separator = self.table.match.header.separator
        if separator != ",":
            doubtful = text.str.contains(_AMBIGUOUS)
            if separator != ";":
                doubtful &= text.str.contains(",")
            cause = "may have decimals or thousands. Write it like 1234 or 1.2340."
            self._refuse(frame, doubtful, cause)
        return "."

    def _refuse(self, frame: pl.DataFrame, bad: pl.Series, cause: str) -> None:
        self.table.refuse(frame, bad, self.role, cause)


def keyword_metrics(table: Table, frame: pl.DataFrame) -> list[pl.Series]:
    """Volume and CPC. Without a CPC, the middle of the range of bids stands for it."""
    volume = Quantity(table, "volume", whole=True, estimate=True).read(frame)
    cpc = Quantity(table, "cpc", estimate=True).read(frame)
    bids = [role for role in ("low_bid", "high_bid") if role in frame.columns]
    if bids:
        ends = pl.DataFrame([Quantity(table, role, estimate=True).read(frame) for role in bids])
        cpc = cpc.fill_null(ends.mean_horizontal().round(6))
    return [volume, cpc]


def first_known(frame: pl.DataFrame) -> pl.DataFrame:
    """One row for each term, with the first volume and CPC that are known."""
    known = pl.col("volume", "cpc").drop_nulls().first()
    return frame.group_by("term", maintain_order=True).agg(known)
