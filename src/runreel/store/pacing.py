"""Summarise large runs on a thread of their own, and not after each of the many requests that bring one.

A run is read again when it has doubled, when its root has come, or after a rest in proportion to its size.
So all readings together cost a few times the last one, and a small share of the time that the run lasts.
"""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from runreel.store.errors import Unavailable

log = logging.getLogger(__name__)

LARGE = 500  # records
REST = 0.002  # seconds for each record: over ten times what reading it takes
RETRY_PAUSE = 1.0
FORGET_AFTER = 900.0

TraceKey = tuple[str, str]  # project and trace id


@dataclass
class _Run:
    size: int = 0
    read_size: int = 0
    due: float = 0.0
    ended: bool = False
    owed_since: datetime | None = None
    reading_since: datetime | None = None


class LargeRuns:
    """It shares the indexer's `changed`, and notifies it after each reading."""

    def __init__(self, changed: threading.Condition, summarise: Callable[[TraceKey], object]) -> None:
        self._changed, self._summarise = changed, summarise
        self._runs: dict[TraceKey, _Run] = {}
        self._closed = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._work, name="runreel-large-runs", daemon=True)
        self._thread.start()

    def owe(self, key: TraceKey, size: int, since: datetime, *, ended: bool) -> None:
        """The run's row may lack what was received after `since`."""
        with self._changed:
            run = self._runs.setdefault(key, _Run())
            if size >= 2 * run.read_size or (ended and not run.ended):
                run.due = 0.0
            run.size, run.ended = size, run.ended or ended
            run.owed_since = min(since, run.owed_since or since)
        self._wake.set()

    def owed_since(self) -> datetime | None:
        with self._changed:
            return min(
                (t for r in self._runs.values() for t in (r.owed_since, r.reading_since) if t), default=None
            )

    def hurry(self) -> None:
        with self._changed:
            for run in self._runs.values():
                if run.owed_since:
                    run.due = 0.0
        self._wake.set()

    def close(self) -> None:
        """What is still owed is left to the next start, or to another server."""
        self._closed = True
        self._wake.set()
        self._thread.join()

    def _work(self) -> None:
        while True:
            self._wake.clear()
            if self._closed:
                return
            with self._changed:
                now = time.monotonic()
                self._runs = {
                    k: r for k, r in self._runs.items() if r.owed_since or now < r.due + FORGET_AFTER
                }
                owed = [(run.due, run.owed_since, key) for key, run in self._runs.items() if run.owed_since]
            if owed and min(owed)[0] <= now:
                self._read(min(owed)[2])
            else:
                self._wake.wait(min(owed)[0] - now if owed else None)

    def _read(self, key: TraceKey) -> None:
        with self._changed:
            run = self._runs[key]
            since = run.reading_since = run.owed_since
            run.owed_since, run.read_size, run.due = None, run.size, time.monotonic() + run.size * REST
        try:
            self._summarise(key)
        except Exception as error:
            log.error("Lists are behind: %s", error, exc_info=not isinstance(error, Unavailable))
            with self._changed:
                run.owed_since, run.due = since, time.monotonic() + RETRY_PAUSE
        with self._changed:
            run.reading_since = None
            self._changed.notify_all()
