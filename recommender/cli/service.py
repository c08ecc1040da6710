"""Runs, and the processes that perform them."""

import os
import socket
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, NoReturn

import typer

from recommender.cli.options import AsFormat, Overrides, Queue, Top, Wait, connect, group
from recommender.cli.output import Format, say, show, show_one
from recommender.cli.tables import text_of
from recommender.records.runs import Publication, Run, Status
lazy from recommender.runs.broker import url_of
lazy from recommender.settings import Settings

commands = group()

_PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@commands.command()
def migrate() -> None:
    """Create the schema, or bring it up to date."""
    with connect() as client:
        client.migrate()
    say("The schema is up to date.")


@commands.command()
def grant(role: Annotated[str, typer.Argument(metavar="ROLE")]) -> None:
    """Let a PostgreSQL role read the views, and nothing else."""
    with connect() as client:
        client.grant(role)
    say(f"{role} can read the views.")


@commands.command()
def recompute(
    kind: Annotated[
        Literal["keywords", "websites"] | None,
        typer.Argument(metavar="keywords|websites", help="By default, all that have data."),
    ] = None,
    overrides: Overrides = None,
    queue: Queue = False,
    wait: Wait = False,
    timeout: Annotated[float | None, typer.Option(min=0, help="Seconds to wait.")] = None,
    format: AsFormat = Format.table,
) -> None:
    """Compute new results from what is loaded, and publish them."""
    if (wait and not queue) or (timeout is not None and not wait):
        raise typer.BadParameter("--wait goes with --queue, and --timeout with --wait")
    with connect(overrides) as client:
        started = client.recompute(kind, queue=queue)
        if wait:
            say(f"Waiting for run {' and '.join(map(str, started.run_ids))}.")
            started.wait(timeout)
        _show_runs(started.runs, format)
        if queue and not wait and not client.status().workers:
            say("No worker is listening yet. Start one with `recommender worker`.")


def describe(run: Run) -> str:
    state = f"Run {run.run_id} ({run.kind}) {'' if run.is_finished else 'is '}{run.state}"
    if run.started_at and run.finished_at:
        state += f" after {(run.finished_at - run.started_at).total_seconds():.1f} s"
    elif run.state == "running" and run.stage:
        state += f": {run.stage} ({str(run.step).lower()}, {run.progress or 0:.0%})"
    facts = {
        "Attempts": run.attempts if run.attempts > 1 else None,
        "Counts": ", ".join(f"{name} {count:,}" for name, count in sorted(run.counts.items())),
        "Chosen": ", ".join(f"{key}={value}" for key, value in sorted(run.thresholds.items())),
        "Seconds": ", ".join(f"{stage} {time:.1f}" for stage, time in run.stage_seconds.items()),
        "Reused": ", ".join(run.reused_stages),
        "Error": run.error,
    }
    lines = [f"{name}: {fact}" for name, fact in facts.items() if fact]
    return "\n  ".join([f"{state}.", *lines, *run.notes])


def _show_runs(runs: list[Run], format: Format) -> None:
    if format is Format.table:
        say("\n".join(map(describe, runs)), is_data=True)
    else:
        show(Run, runs, format)


@commands.command()
def runs(
    run_id: Annotated[int | None, typer.Argument(metavar="RUN", min=0)] = None,
    n: Top = 20,
    format: AsFormat = Format.table,
) -> None:
    """The latest runs, or the stages, counts and thresholds of one."""
    columns = ["run_id", "kind", "state", "is_published", "origin", "attempts", "stage", "progress"]
    with connect() as client:
        if run_id is not None:
            _show_runs([client.run(run_id)], format)
        elif not show(
            Run, client.runs(n), format, [*columns, "requested_at", "finished_at", "error"]
        ):
            say("There are no runs yet.")


@commands.command()
def cancel(run_id: Annotated[int, typer.Argument(metavar="RUN", min=0)]) -> None:
    """Stop a queued or running run. The published results stay."""
    with connect() as client:
        client.cancel(run_id)
    say(f"Run {run_id} is cancelled.")


@commands.command()
def status(
    alive: Annotated[
        Literal["worker", "beat"] | None,
        typer.Option(help="Check only that this host has a live one: for containers."),
    ] = None,
    format: AsFormat = Format.table,
) -> None:
    """Check the results, runs and workers. It exits with 1 when something is wrong."""
    with connect() as client:
        found = client.status()
    if alive:
        hosts = [item.host for item in found.workers + found.beats if item.role == alive]
        is_healthy = socket.gethostname() in hosts
        say(f"{'A' if is_healthy else 'No'} {alive} is alive on this host.", is_data=True)
    else:
        is_healthy = found.is_healthy
        show_one(found, _status_text(found), format)
    raise typer.Exit(0 if is_healthy else 1)


def _ago(time: datetime) -> str:
    return f"{timedelta(seconds=round((datetime.now(UTC) - time).total_seconds()))} ago"


def _freshness(item: Publication) -> str:
    if item.published_at is None:
        waiting = "; inputs await a recompute" if item.stale_since else ""
        return f"{item.kind}: nothing is published{waiting}."
    state = (
        f"stale, as inputs changed {_ago(item.stale_since)}" if item.stale_since else "up to date"
    )
    when = f"{text_of(item.published_at)}, {_ago(item.published_at)}"
    return f"{item.kind}: run {item.run_id} was published at {when}, and is {state}."


def _status_text(found: Status) -> str:
    return "\n".join(
        [
            *map(_freshness, found.publications),
            *map(describe, found.runs),
            f"Workers alive: {len(found.workers)}. Beats alive: {len(found.beats)}.",
            *([f"Unhealthy: {problem}" for problem in found.problems] or ["Healthy."]),
        ]
    )


def _become_celery(command: str, arguments: list[str]) -> NoReturn:
    url_of(Settings.load())
    # -P keeps a folder named `recommender` in the working directory from shadowing the package.
    celery = [sys.executable, "-P", "-m", "celery", "-A", "recommender_workers.app"]
    os.execv(sys.executable, [*celery, command, "--loglevel=INFO", *arguments])


@commands.command(context_settings=_PASS_ON)
def worker(context: typer.Context) -> None:
    """Perform queued runs. Further options go to `celery worker`."""
    name = f"--hostname=recommender-{os.getpid()}@%h"  # Celery's tools tell workers apart by it
    _become_celery("worker", [name, "--without-gossip", "--without-mingle", *context.args])


@commands.command(context_settings=_PASS_ON)
def beat(context: typer.Context) -> None:
    """Queue runs on schedule. Further options go to `celery beat`."""
    _become_celery("beat", context.args)
