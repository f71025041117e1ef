"""Check every alert. One that cannot be checked says so, and holds up no other."""

import logging
import threading
import time
from datetime import timedelta

from msgspec.structs import replace

from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.server.pacing import give_way
from runreel.server.watch import changes, thresholds
from runreel.server.watch.measures import measure_of
from runreel.store.catalog import alerts, projects

log = logging.getLogger(__name__)

EVERY = timedelta(seconds=5)


def run(services: Services, stopping: threading.Event) -> None:
    catalog, worked = services.catalog, 0.0
    for project in projects.names(catalog):
        for alert in alerts.every(catalog, project).values():
            if stopping.is_set():
                return
            error, began = None, time.monotonic()
            try:
                if measure := measure_of(alert.on):
                    thresholds.check(services, project, alert, measure)
                    worked += time.monotonic() - began
                else:
                    changes.check(services, project, alert, stopping)
            except RunreelError as fault:
                error = str(fault)
            except Exception as fault:
                log.exception("The alert %s could not be checked", alert.name)
                error = f"The check failed with {type(fault).__name__}. The server's log says more."
            if error != alert.error:
                alerts.update(catalog, project, alert, replace(alert, error=error))
    give_way(services.store, stopping, worked)
