"""Check, change and describe alerts."""

import difflib

from msgspec.structs import replace

from runreel.client import RunFilter
from runreel.client.monitoring import CHANGES, Alert, NewAlert, Reading
from runreel.client.webhooks import checked_name
from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.server.filters import kept_filter
from runreel.server.watch.measures import AXIS, MEASURES, RULE_ERRORS, Measure, measure_of
from runreel.server.watch.options import monitoring_settings
from runreel.store.catalog import alerts
from runreel.store.catalog.audit import Actor


def set_alert(services: Services, by: Actor, project: str, name: str, new: NewAlert) -> Alert:
    new = replace(new, filter=kept_filter(services, project, new.filter))
    _check_condition(new)
    if new.command and new.command not in monitoring_settings().commands:
        raise RunreelError(
            f"The server has no command {new.command!r}. "
            "Add it under [monitoring.commands] in the server's own runreel.toml."
        )
    return described(services, alerts.put(services.catalog, by, project, checked_name(name), new))


def _check_condition(new: NewAlert) -> None:
    limits = [limit for limit in (new.above, new.below) if limit is not None]
    if new.on in CHANGES:
        if limits:
            raise RunreelError(f"An alert on {new.on} takes no threshold.")
        return
    if (measure := measure_of(new.on)) is None:
        known = [*MEASURES, *CHANGES]
        near = "".join(f" Did you mean {name}?" for name in difflib.get_close_matches(new.on, known, 1))
        raise RunreelError(
            f"No figure is called {new.on!r}.{near}\n  Choose from {', '.join(known)}, or {AXIS}NAME."
        )
    if len(limits) != 1:
        raise RunreelError(f"An alert on {new.on} needs one threshold: above or below.")
    if measure.unit == "share" and (limits[0] > 1 or new.above == 1):
        raise RunreelError(
            f"{new.on} is a share from 0 to 1, so {limits[0]:g} is no threshold. For 5%, give 0.05."
        )
    if limits[0] < 0 or new.below == 0:
        raise RunreelError(f"{new.on} is never below 0, so {limits[0]:g} is no threshold.")
    if new.on == RULE_ERRORS and new.filter != RunFilter():
        raise RunreelError(f"An alert on {RULE_ERRORS} takes no filter.")


def listed(services: Services, project: str) -> list[Alert]:
    return [described(services, alert) for alert in alerts.every(services.catalog, project).values()]


def described(services: Services, alert: Alert) -> Alert:
    if (measure := measure_of(alert.on)) is None:
        return replace(alert, state="error" if alert.error else "watching", condition=CHANGES[alert.on])
    currency = services.store.pricing.currency
    shown = replace(
        alert,
        condition=f"{measure.title} {limit_words(alert, measure, currency)} over {window_words(alert)}",
        reading="; ".join(
            reading_words(one, measure, currency) for one in alert.readings if one.value is not None
        ),
    )
    if alert.error:
        shown.state = "error"
    elif any(one.firing_since for one in alert.readings):
        shown.state = "firing"
    elif alert.checked_at:
        shown.state = "ok" if any(is_enough(alert, measure, one) for one in alert.readings) else "too_few"
    return shown


def is_enough(alert: Alert, measure: Measure, reading: Reading) -> bool:
    return reading.value is not None and (measure.total or reading.sample >= alert.min_sample)


def limit_words(alert: Alert, measure: Measure, currency: str) -> str:
    side, limit = ("below", alert.below) if alert.above is None else ("above", alert.above)
    return f"{side} {measure.words(limit or 0, currency)}"


def window_words(alert: Alert) -> str:
    minutes = alert.window_minutes
    size, unit = next(pair for pair in ((1440, "d"), (60, "h"), (1, "min")) if minutes % pair[0] == 0)
    return f"{minutes // size} {unit}"


def reading_words(reading: Reading, measure: Measure, currency: str) -> str:
    by = f" by {reading.series}{' (uncalibrated)' * reading.uncalibrated}" if reading.series else ""
    return f"{measure.words(reading.value or 0, currency)}{by}, n = {reading.sample:,}"
