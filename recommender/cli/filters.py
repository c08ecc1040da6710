"""The options that narrow a list of recommendations."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args

from typer import Option

from recommender.choices import Sort, Source
from recommender.cli.options import MinConfidence
from recommender.filters import Filters


def _filters(
    *,
    include: Annotated[
        list[str] | None, Option(metavar="WORD", help="Only terms with one of these words.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="WORD", help="No term with this word.")
    ] = None,
    source: Annotated[
        list[str] | None, Option(metavar="NAME", help=f"One of: {', '.join(get_args(Source))}.")
    ] = None,
    min_confidence: MinConfidence = None,
    no_variants: Annotated[
        bool, Option("--no-variants", help="Leave out plurals and reorderings of owned terms.")
    ] = False,
    min_volume: Annotated[int | None, Option(min=0, help="Only terms searched this often.")] = None,
    min_cpc: Annotated[
        float | None, Option(min=0, help="Only terms with at least this CPC.")
    ] = None,
    max_cpc: Annotated[
        float | None, Option(min=0, help="Only terms with at most this CPC.")
    ] = None,
    sort: Annotated[
        Sort, Option(help="The largest volume, or the lowest CPC, can go first.")
    ] = "rank",
) -> Filters:
    return Filters(
        include=include or (),
        exclude=exclude or (),
        sources=source or (),
        min_confidence=min_confidence,
        variants=not no_variants,
        min_volume=min_volume,
        min_cpc=min_cpc,
        max_cpc=max_cpc,
        sort=sort,
    )


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Puts the options in the place of the parameter `filters`. Typer has no groups of options."""
    shared, parameters = signature(_filters).parameters, list[Parameter]()
    for one in signature(command).parameters.values():
        parameters += shared.values() if one.name == "filters" else [one]

    @wraps(command)
    def run(**options: Any) -> None:
        filters = _filters(**{name: options.pop(name) for name in shared})
        command(**options, filters=filters)

    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {one.name: one.annotation for one in parameters}
    return run
