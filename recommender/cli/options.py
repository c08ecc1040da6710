"""Options that several commands share, and the client that they all use."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

import typer

from recommender.cli.help import Commands
from recommender.cli.output import Format, say, show
from recommender.cli.progress import bar
from recommender.errors import with_near
lazy from recommender.client import Client

_TABLE_ROWS = 20

AdvertiserName = Annotated[str, typer.Argument(metavar="ADVERTISER")]
AnyAdvertiser = Annotated[str | None, typer.Argument(metavar="ADVERTISER")]
Terms = Annotated[list[str], typer.Argument(metavar="TERM")]
AsFormat = Annotated[
    Format,
    typer.Option("--format", "-f", case_sensitive=False, help="CSV and JSON have every column."),
]
Top = Annotated[int, typer.Option("-n", min=1, help="How many to show.")]
Limit = Annotated[
    int | None,
    typer.Option("-n", min=1, help=f"How many. A table shows {_TABLE_ROWS}; CSV and JSON, all."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="A setting, for this time only."),
]
Everyone = Annotated[bool, typer.Option("--all", help="For every advertiser.")]
Undo = Annotated[bool, typer.Option("--undo", help="Take it back.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same split.")]
Queue = Annotated[bool, typer.Option("--queue", help="Hand the work to a worker.")]
Wait = Annotated[bool, typer.Option("--wait", help="Wait until the queued run ends.")]
MinConfidence = Annotated[
    float | None, typer.Option(min=0, max=1, help="Only those with at least this confidence.")
]


def group(help: str | None = None) -> typer.Typer:
    return typer.Typer(
        cls=Commands,
        help=help,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,  # they would print local variables, passwords among them
        rich_markup_mode=None,
    )


def connect(overrides: Sequence[str] | None = None) -> Client:
    return Client(settings=pairs(overrides, "--set"), progress=bar.update)


def pairs(texts: Sequence[str] | None, option: str) -> dict[str, str]:
    split = [text.partition("=") for text in texts or ()]
    if not all(key and sign for key, sign, _ in split):
        raise typer.BadParameter("write it as NAME=VALUE", param_hint=option)
    return {key.strip(): value.strip() for key, _, value in split}


def name_unknown_terms(client: Client, terms: list[str], advertiser: str | None = None) -> None:
    for term, near in client.unknown_terms(terms, advertiser).items():
        say(with_near(f"No loaded file has the term {term!r}.", near))


def show_first(
    record: type,
    fetch: Callable[[int | None], Sequence[Any]],
    n: int | None,
    format: Format,
    columns: Sequence[str] = (),
) -> None:
    """List `fetch(n)`, and say so when there is more, or nothing."""
    n = n or (_TABLE_ROWS if format is Format.table else None)
    items = fetch(n and n + 1)
    if not show(record, items[:n], format, columns):
        say("There are none.")
    elif n and len(items) > n:
        say(f"These are the first {n}. Use -n for more, or --format csv for all.")
