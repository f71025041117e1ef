"""Compare a figure with its threshold. An alert speaks when it begins to fire and when it ends."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from urllib.parse import urlencode

import msgspec
from msgspec.structs import asdict, replace

from runreel.client import MetricsQuery
from runreel.client.calibrations import uncalibrated
from runreel.client.monitoring import Alert, Reading
from runreel.server.context import Services
from runreel.server.watch.alerts import is_enough, limit_words, reading_words, window_words
from runreel.server.watch.measures import AXIS, RULE_ERRORS, Measure, score_figure
from runreel.store.catalog import alerts, calibrations, now, rules
from runreel.store.catalog.outbox import Message

FIRING = "alert.firing"
MARGIN = 0.1
"""How far back from the threshold a figure must come, so that hovering there is not news."""
CLOCK_SKEW = timedelta(minutes=5)
LONGEST_PAUSE = timedelta(minutes=1)


def check(services: Services, project: str, alert: Alert, measure: Measure) -> None:
    moment, window = now(), timedelta(minutes=alert.window_minutes)
    if alert.checked_at and timedelta() < moment - alert.checked_at < min(window / 720, LONGEST_PAUSE):
        return
    firing = {one.series: one.firing_since for one in alert.readings if one.firing_since}
    readings = {series: Reading(series, None, 0) for series in firing}
    readings |= {one.series: one for one in _read(services, project, alert, measure, moment - window)}
    messages = []
    for series, reading in readings.items():
        began = firing.get(series)
        if _fires(alert, measure, reading, already=bool(began)):
            reading.firing_since = began or moment
        if reading.firing_since != began:
            messages.append(_message(services, project, alert, measure, reading, began or moment))
    checked = replace(alert, checked_at=moment, readings=list(readings.values()), error=None)
    with services.catalog.write(keep_cache=True):
        if alerts.update(services.catalog, project, alert, checked):
            for message in messages:
                alerts.announce(services.catalog, project, alert, message)


def _read(
    services: Services, project: str, alert: Alert, measure: Measure, since: datetime
) -> Iterator[Reading]:
    catalog = services.catalog
    if alert.on == RULE_ERRORS:
        for name in rules.every(catalog, project):
            counts = rules.Ledger(catalog, project, name).counts(since)
            if tried := counts.get("error", 0) + counts.get("scored", 0):
                yield Reading(name, counts.get("error", 0) / tried, tried)
        return
    query = replace(MetricsQuery(**asdict(alert.filter)), since=since, until=now() + CLOCK_SKEW)
    figures = services.store.metrics(project, query)
    if measure.read:
        yield Reading("", *measure.read(figures))
        return
    for scores in figures.scores.get(alert.on.removeprefix(AXIS), []):
        series = f"{scores.evaluator}@{scores.version}"
        if alert.filter.evaluator in (None, scores.evaluator, series):
            doubt = uncalibrated(scores, calibrations.every(catalog, project, scores.evaluator))
            yield Reading(series, *score_figure(scores), uncalibrated=bool(doubt))


def _fires(alert: Alert, measure: Measure, reading: Reading, *, already: bool) -> bool:
    if reading.value is None or not is_enough(alert, measure, reading):
        return already and reading.sample > 0
    limit = alert.below if alert.above is None else alert.above
    assert limit is not None
    margin = MARGIN * (min(limit, 1 - limit) if measure.unit == "share" else limit) * already
    return reading.value < limit + margin if alert.above is None else reading.value > limit - margin


def _message(
    services: Services, project: str, alert: Alert, measure: Measure, reading: Reading, began: datetime
) -> Message:
    currency, window = services.store.pricing.currency, window_words(alert)
    limit, now_is = limit_words(alert, measure, currency), reading_words(reading, measure, currency)
    if reading.firing_since:
        text = f"{alert.name} is firing. {measure.title} over the last {window} is {limit}"
        text += f": {now_is}."
    elif reading.value is None:
        of = f" of {reading.series}" if reading.series else ""
        text = f"{alert.name} has stopped firing: the last {window} held no data{of}."
    else:
        text = f"{alert.name} is resolved. {measure.title} over the last {window}: {now_is}."
    data = {name: getattr(alert, name) for name in ("on", "above", "below", "window_minutes")}
    return Message(
        event=FIRING if reading.firing_since else alerts.RESOLVED,
        key=f"{alert.id} {reading.series} {began.isoformat()}",
        text=f"[{project}] {text}",
        data={"alert": alert.name, **data, **asdict(reading), "firing_since": began},
        path=_runs(alert, measure, reading, began),
    )


def _runs(alert: Alert, measure: Measure, reading: Reading, began: datetime) -> str:
    if alert.on == RULE_ERRORS:
        return "/settings/rules"
    since = began - timedelta(minutes=alert.window_minutes)
    wanted = msgspec.to_builtins(alert.filter) | measure.runs | {"since": since.isoformat(timespec="seconds")}
    return "/?" + urlencode(wanted | ({"evaluator": reading.series} if reading.series else {}))
