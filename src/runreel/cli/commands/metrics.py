"""Measure quality, latency, cost and early signals."""

import os
from pathlib import Path

from runreel.cli.administering import InProject
from runreel.cli.filters import NO_FILTERS, Filters
from runreel.cli.metrics_view import metrics_lines
from runreel.cli.output import print_json, say
from runreel.client import Client
from runreel.client.calibrations import calibrations_for, marked
from runreel.client.shapes import Grouping, Period, zone_named
from runreel.model import RunreelError


def command(
    *words: str,
    by: Grouping | None = None,
    every: Period | None = None,
    zone: str | None = None,
    groups: int = 50,
    project: InProject = None,
    json: bool = False,
    filters: Filters = NO_FILTERS,
) -> None:
    """Measure the chosen runs, with each axis apart.

    Parameters
    ----------
    words
        Words from anywhere in a run.
    by
        Compare groups of runs.
    every
        Show the figures over time.
    zone
        The time zone of periods and times, such as Asia/Almaty. By default this machine's.
    groups
        How many of the largest groups to show.
    json
        Print one JSON document.
    """
    fields = filters.fields(words, zone_named(zone) if zone else None)
    with Client(project=project) as client:
        metrics = client.metrics(by=by, every=every, zone=zone or _local_zone(), groups=groups, **fields)
        calibrations = calibrations_for(client, (one for axis in metrics.scores.values() for one in axis))
    if json:
        print_json(marked(metrics, calibrations))
    elif metrics.runs:
        say("\n".join(metrics_lines(metrics, calibrations)))
    else:
        say(f"No runs found at {client.url}.")


def _local_zone() -> str:
    name = os.environ.get("TZ") or str(Path("/etc/localtime").resolve()).partition("zoneinfo/")[2]
    try:
        return zone_named(name.removeprefix(":")).key
    except RunreelError:
        return "UTC"
