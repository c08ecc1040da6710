"""What a reader found in one file, frame or set of rows."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FileSummary:
    """The account of one source. `counts` says what became of each row, and adds up to `rows`.

    Titles, headers and empty lines are not rows.
    """

    source: str
    layout: str
    rows: int
    counts: dict[str, int]
    notes: tuple[str, ...] = ()
