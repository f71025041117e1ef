"""The dashboard."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta, tzinfo

import msgspec
from fastapi import APIRouter, Request, Response
from msgspec.structs import asdict, replace

from runreel.client import MetricsQuery, RunFilter
from runreel.client.shapes import Period
from runreel.server.auth import allow
from runreel.server.context import caller_of, project_of, query_of, services
from runreel.server.pages import ZONE_COOKIE, page, zone_of
from runreel.server.views.dashboard import Dashboard
from runreel.store import overview
from runreel.store.catalog import calibrations
from runreel.store.filters import in_utc

DAY = timedelta(days=1)
RANGES = {
    "hour": ("Last hour", timedelta(hours=1)),
    "day": ("Last 24 hours", DAY),
    "month": ("Last 30 days", 30 * DAY),
    "quarter": ("Last 90 days", 90 * DAY),
    "year": ("Last year", 366 * DAY),
}
PERIODS: dict[Period, timedelta] = {  # each with the least time between runs that it is used for
    "month": 731 * DAY,
    "week": 100 * DAY,
    "day": 2 * DAY,
    "hour": timedelta(hours=2),
    "minute": timedelta(minutes=2),
    "second": timedelta(),
}
LOOK_BACK = 7 * DAY  # what was in use this shortly before is no change
MOST_COMPARED = 20

router = APIRouter()


class DashboardQuery(RunFilter, kw_only=True):
    range: str = ""


@router.get("/dashboard")
@allow("metadata")
def dashboard_page(request: Request) -> Response:
    store, project, zone = services(request).store, project_of(request), zone_of(request)
    filters = msgspec.to_builtins(query_of(request, DashboardQuery))
    asked, given = filters.pop("range", ""), msgspec.convert(filters, RunFilter)
    given.since, given.until = (time and in_utc(time, zone) for time in (given.since, given.until))
    for chosen in [asked] if asked in RANGES else ["month", "year"]:
        since = given.since or _start(given.until or datetime.now(UTC), RANGES[chosen][1], zone)
        wanted = replace(given, since=since)
        seen = overview.sightings(store, project, wanted, since - LOOK_BACK)
        if first := min((one.first_chosen for one in seen if one.first_chosen), default=None):
            break
    board = None
    if first:
        spread = max(one.last for one in seen) - first
        every = next(period for period, least in PERIODS.items() if spread >= least)
        retried = any(one.retried for one in seen)
        with ThreadPoolExecutor(1, "dashboard") as beside:
            comparing = beside.submit(
                overview.contenders, store, project, wanted, MOST_COMPARED, retried=retried
            )
            whole = store.metrics(project, MetricsQuery(**asdict(wanted), every=every, zone=str(zone)))
        contenders = comparing.result()
        if not caller_of(request).may("content"):  # the reason for a route is free text
            contenders = [one for one in contenders if one.by != "route"]
        if whole.series:
            calibrated = calibrations.every(services(request).catalog, project)
            board = Dashboard(whole, wanted, zone, seen, contenders, calibrated)
    return page(
        request,
        "dashboard.html",
        board=board,
        ranges={name: label for name, (label, _) in RANGES.items()},
        chosen=chosen,
        filters=msgspec.to_builtins(given),
        knows_zone=ZONE_COOKIE in request.cookies,
    )


def _start(end: datetime, length: timedelta, zone: tzinfo) -> datetime:
    """On a whole minute, hour or day, so that the first point is not of a part of its period."""
    start = (end - length).astimezone(zone).replace(second=0, microsecond=0)
    if length >= DAY:
        start = start.replace(minute=0, hour=0 if length > DAY else start.hour)
    return start.astimezone(UTC)
