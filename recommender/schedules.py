"""Schedules: an interval such as `30s`, a cron line in UTC, or `off`."""

import re
from datetime import UTC, datetime, timedelta

from cronsim import CronSim, CronSimError

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
_NAMED = {"hourly": "1h", "daily": "1d", "weekly": "7d"}


def _interval(schedule: str) -> timedelta | None:
    found = re.fullmatch(r"([1-9]\d{0,5})([smhd])", _NAMED.get(schedule, schedule))
    return timedelta(seconds=int(found[1]) * _SECONDS[found[2]]) if found else None


def is_interval(schedule: str) -> bool:
    return _interval(schedule) is not None


def next_due(schedule: str, after: datetime) -> datetime | None:
    """When a schedule that last fired at `after` fires again; None for never."""
    if schedule == "off":
        return None
    if interval := _interval(schedule):
        return after + interval
    return next(CronSim(schedule, after.astimezone(UTC)), None)


def check_schedule(schedule: str) -> str:
    try:
        next_due(schedule, datetime.now(UTC))
    except CronSimError:
        raise ValueError(
            "give an interval (`30s`, `15m`, `1h`, `1d`), a cron line (`0 3 * * *`) or `off`"
        ) from None
    return schedule
