"""Choose which incoming runs to diagnose, and hold the work to a share of one core.

Failed runs have a place of their own in the feed, so that they never wait behind healthy traffic.
"""

import threading
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import Any

from runreel.server.context import Services
from runreel.server.explaining import Explainer
from runreel.server.following import follow
from runreel.server.pacing import give_way
from runreel.server.triage.diagnosing import basis, diagnose_runs
from runreel.server.triage.grouping import file
from runreel.store import picking
from runreel.store.catalog import problems
from runreel.store.feed import Changed

BURST = 0.3  # seconds of CPU that a round may use without resting
REST = 9  # times as long as any further work took
BATCH = 500
RUNS_AT_ONCE = 25
SPANS_AT_ONCE = 2000
SETTLED = timedelta(minutes=10)  # a run that still has no root by then has its root in another service


class Round:
    def __init__(self, services: Services, stopping: threading.Event) -> None:
        self._services, self._stopping = services, stopping
        self._spent = 0.0

    def work(self, project: str) -> None:
        """At least one batch of each feed, and more while the burst lasts."""
        for feed in ("failed", "others", "settled"):
            self._follow(project, feed)

    def _follow(self, project: str, feed: str) -> None:
        store, settled = self._services.store, feed == "settled"
        options: dict[str, Any] = {"projects": [project], "limit": BATCH} | (
            {"quiet": SETTLED} if settled else {}
        )
        for batch in follow(self._services, f"triage-{feed}", self._stopping, **options):
            explainer = Explainer(store, project)
            runs = [run for run in batch.runs if run.source == "production" and _belongs(run, feed)]
            needed, spare = self._sorted(project, runs, feed, behind=len(batch.runs) > BATCH / 2)
            for some in _portions(needed):
                took = self._diagnose(project, some, explainer, settled=settled)
                if feed != "failed" and store.is_busy():
                    give_way(store, self._stopping, took)
                    self._follow(project, "failed")
            for some in _portions(spare):
                if not self._must_yield():
                    self._diagnose(project, some, explainer, settled=False)
            if self._stopping.is_set():
                return
            batch.done()
            if needed and self._must_yield():
                return

    def _must_yield(self) -> bool:
        return self._spent >= BURST or self._services.store.is_busy()

    def _sorted(
        self, project: str, runs: list[Changed], feed: str, *, behind: bool
    ) -> tuple[list[Changed], list[Changed]]:
        """The runs that must be diagnosed, and those that may be left out."""
        filed = problems.of_runs(self._services.catalog, project, [run.trace_id for run in runs])
        bases = {failure.trace_id: failure.basis for failure in filed}
        due = [run for run in runs if bases.get(run.trace_id) != basis(run)]
        if feed != "others" or not behind or not due:
            return due, []
        signs = picking.with_early_signs(self._services.store, project, [run.trace_id for run in due])
        needed = [run for run in due if run.trace_id in signs]
        return needed, [run for run in due if run.trace_id not in signs]

    def _diagnose(self, project: str, runs: list[Changed], explainer: Explainer, *, settled: bool) -> float:
        """Gives the seconds of CPU that it took."""
        if self._stopping.is_set():
            return 0.0
        began = time.thread_time()
        results = diagnose_runs(self._services.store, project, runs, explainer, settled=settled)
        file(self._services, project, list(results))
        took = time.thread_time() - began
        if self._must_yield():
            self._stopping.wait(took * REST)
        self._spent += took
        return took


def _belongs(run: Changed, feed: str) -> bool:
    if feed == "others":
        return not _failed(run)
    return _failed(run) or (feed == "settled" and run.errors > 0)


def _failed(run: Changed) -> bool:
    """Or judged at all by a person, since a verdict may take a run out of its problem."""
    judged = run.failed_evaluators or run.causes or run.verdict
    return bool(judged) or run.outcome in ("failed", "timeout", "partial")


def _portions(runs: Sequence[Changed]) -> Iterator[list[Changed]]:
    some: list[Changed] = []
    for run in runs:
        if len(some) == RUNS_AT_ONCE or (some and sum(one.spans for one in (*some, run)) > SPANS_AT_ONCE):
            yield some
            some = []
        some.append(run)
    if some:
        yield some
