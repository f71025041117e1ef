"""Diagnose incoming runs, and keep problems in step with the runs that exist."""

import threading
import time
from datetime import timedelta

from runreel.server.context import Services
from runreel.server.triage.rounds import Round
from runreel.store.catalog import now, problems, projects

EVERY = timedelta(seconds=2)
TIDY_EVERY = 600.0

_tidied: dict[str, tuple[object, float]] = {}


def run(services: Services, stopping: threading.Event) -> None:
    round = Round(services, stopping)
    for project in projects.names(services.catalog):
        round.work(project)
        _tidy(services, project)


def _tidy(services: Services, project: str) -> None:
    """Drop erased and expired runs: after an erasure or a change of terms, and now and then."""
    keeper = services.store.keeper
    erased, terms = keeper.erased(project), keeper.horizon(project).terms
    state = len(erased), terms
    last, due = _tidied.get(project, (None, 0.0))
    if state != last or time.monotonic() > due:
        problems.forget_runs(services.catalog, project, list(erased))
        problems.forget_old(services.catalog, project, now() - terms.metadata, terms.held)
        _tidied[project] = state, time.monotonic() + TIDY_EVERY
