"""Keep a thread at work for each scoring rule, so that a slow judge holds up no other."""

import logging
import threading
import time
from datetime import timedelta

from runreel.model import RunreelError
from runreel.server.context import Services
from runreel.store.catalog import projects, rules

log = logging.getLogger(__name__)

EVERY = timedelta(seconds=15)
POLL = 1.0
AFTER_FAULT = 15.0
TIDY_EVERY = 60.0


def run(services: Services, stopping: threading.Event) -> None:
    """It lasts as long as any rule is active."""
    workers: dict[tuple[str, str], tuple[threading.Thread, threading.Event]] = {}
    tidy_at = 0.0
    try:
        while not stopping.is_set():
            if time.monotonic() > tidy_at:
                tidy_at = time.monotonic() + TIDY_EVERY
                for project in projects.names(services.catalog):
                    if rules.every(services.catalog, project):
                        rules.tidy(services.catalog, project, services.store.keeper.erased(project))
            active = rules.active(services.catalog)
            workers = {key: worker for key, worker in workers.items() if worker[0].is_alive()}
            for key in workers.keys() - active:
                workers[key][1].set()
            for key in active - workers.keys():
                stop = threading.Event()
                thread = threading.Thread(target=_work, args=(services, *key, stop), name="rule", daemon=True)
                workers[key] = thread, stop
                thread.start()
            if not workers:
                return
            stopping.wait(POLL)
    finally:
        for _, stop in workers.values():
            stop.set()
        for thread, _ in workers.values():
            thread.join()


def _work(services: Services, project: str, name: str, stopping: threading.Event) -> None:
    from runreel.server.watch.scoring import Worker

    with Worker(services, project, name, stopping) as worker:
        while not stopping.is_set():
            try:
                stopping.wait(0 if worker.step() else POLL)
            except Exception as error:
                log.error("The rule %s waits: %s", name, error, exc_info=not isinstance(error, RunreelError))
                stopping.wait(AFTER_FAULT)
