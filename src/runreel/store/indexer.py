"""Keep the derived tables in step with the records, shortly after each commit.

A new trace that came in one request brings its summary along; any other is read back.
Runs with outdated prices are summarised again between passes, newest first.
A mark on disk says up to which receipt all is summarised, so a start after a crash redoes the rest.
In a shared store each server's mark lies in the catalog, and the others redo the rest: see `peers`.
"""

import itertools
import logging
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, suppress
from datetime import datetime
from typing import Protocol

import msgspec
from msgspec import Struct

from runreel.store import clock
from runreel.store.batch import Batch
from runreel.store.derived import Derived, Offer
from runreel.store.engine import Engine
from runreel.store.errors import Unavailable
from runreel.store.lists import AFTER
from runreel.store.pacing import RETRY_PAUSE, LargeRuns, TraceKey
from runreel.store.records import RECORD_TABLES
from runreel.store.summary import Prices, Summary

log = logging.getLogger(__name__)

PAUSE = 0.25  # seconds in which commits gather before a pass
MARK_EVERY = 5.0
TRACES_AT_ONCE = 2000
REPRICED_AT_ONCE = 300
FULL_BYTES = 16 << 20  # commits wait while this much awaits a pass: it bounds memory and the lag of lists
FULL_WAIT = 5.0
QUIET_BYTES = 1 << 20

_MARK = "SELECT max(reached) AS reached FROM marks WHERE name = 'runs'"
_AFTER_MARK = " UNION ALL ".join(
    f"SELECT project, trace_id, max(received_at) AS newest FROM {table} "
    "WHERE received_at > {mark:DateTime64(6, 'UTC')} GROUP BY project, trace_id"
    for table in RECORD_TABLES
)
_MENTIONING = (
    "SELECT project, trace_id, max(received_at) AS newest FROM spans WHERE project = {project:String} "
    "AND received_at > {mark:DateTime64(6, 'UTC')} AND position(data, {id:String}) "
    "GROUP BY project, trace_id LIMIT 20"
)
_OUTDATED = (
    "SELECT project, started_at, trace_id FROM runs FINAL WHERE prices != {prices:String} AND "
    f"({{first:Bool}} OR project < {{project:String}} OR project = {{project:String}} AND {AFTER}) "
    f"ORDER BY project DESC, started_at DESC, trace_id DESC LIMIT {REPRICED_AT_ONCE}"
)


class Sharing(Protocol):
    def revision(self) -> AbstractContextManager[int]:
        """The common clock, in microseconds. The block ends when the rows with this revision are written."""

    def vouch(self) -> None:
        """Raise `Unavailable` unless the others would take over from this server if it died now."""


class _Mark(Struct):
    reached: datetime
    name: str = "runs"


class _Touched(Struct):
    project: str
    trace_id: str
    newest: datetime


class _Place(Struct):
    project: str = ""
    trace_id: str = ""
    started_at: datetime = clock.EPOCH


class _Arrival(Struct):
    """What is kept of a committed batch: not its rows."""

    project: str
    counts: dict[str, int]
    summaries: Callable[[], dict[str, Summary | None]]


class Indexer:
    def __init__(self, engine: Engine, prices: Prices, sharing: Sharing | None = None) -> None:
        self.prices = prices
        self._engine, self._sharing = engine, sharing
        self._marked = clock.now() if sharing else stored_mark(engine)
        self._marked_at = time.monotonic()
        touched = [] if sharing else engine.select(_Touched, _AFTER_MARK, mark=self._marked)
        self.newest_receipt = self._issued = max((row.newest for row in touched), default=self._marked)
        self._done_through = self._marked
        """Up to this receipt each commit has had its pass, which may have left a large run for later."""
        self._derived = Derived(engine, self.newest_receipt, sharing.revision if sharing else None)
        self._arrivals: list[_Arrival] = []
        self._unread: set[TraceKey] = {(row.project, row.trace_id) for row in touched}
        self._unread_since: datetime | None = None
        self._working_since: datetime | None = None
        self._repriced_to: _Place | None = _Place()  # None once no run is outdated
        self._pending_bytes = self._working_bytes = 0
        self._hurry = self._closed = False
        self._changed = threading.Condition()
        self._large = LargeRuns(self._changed, self._refresh_large)
        self._thread = threading.Thread(target=self._work, name="runreel-indexer", daemon=True)
        self._thread.start()

    def begin(self, batches: int) -> list[datetime]:
        """Receipts for a commit, which `add` or `abandon` must end. They grow whatever the clock does."""
        with self._changed:
            if not self._changed.wait_for(lambda: self._pending_bytes < FULL_BYTES, FULL_WAIT):
                raise Unavailable("The store is behind with its work. Send this again shortly.")
        self.vouch()
        with self._changed:
            first = max(clock.now(), self._issued + clock.MICROSECOND)
            receipts = [first + number * clock.MICROSECOND for number in range(batches)]
            if self._done_through == self._issued:  # the quiet before this commit is no debt
                self._done_through = self.newest_receipt = first - clock.MICROSECOND
            self._issued = receipts[-1]
        return receipts

    def vouch(self) -> None:
        if self._sharing:
            self._sharing.vouch()

    def add(self, committed: list[tuple[str, Batch]], receipt: datetime) -> None:
        with self._changed:
            for project, batch in committed:
                self._arrivals.append(_Arrival(project, batch.rows.counts, batch.summaries))
                self._pending_bytes += batch.rows.size
            self.newest_receipt = receipt
            self._changed.notify_all()

    def abandon(self, traces: Iterable[TraceKey]) -> None:
        """End a commit that failed, of which a part may be on disk."""
        with self._changed:
            self.recheck(traces, self.newest_receipt)
            self.newest_receipt = self._issued

    def recheck(self, traces: Iterable[TraceKey], since: datetime) -> None:
        """Summarise `traces` again from what is on disk. Until then, nothing after `since` counts as done."""
        with self._changed:
            self._unread.update(traces)
            since = min(since, self.newest_receipt - clock.MICROSECOND)  # so that `catch_up` waits for them
            self._unread_since = min(since, self._unread_since or since)
            self._changed.notify_all()

    def adopt(self, since: datetime) -> None:
        """Summarise all that any server received after `since`."""
        touched = self._engine.select(_Touched, _AFTER_MARK, mark=since)
        self.recheck(((row.project, row.trace_id) for row in touched), since)

    def seek(self, project: str, id: str, since: datetime) -> None:
        """Summarise the runs that any server received after `since` and that `id` may name."""
        quoted = msgspec.json.encode(id).decode()[:-1]
        if found := self._engine.select(_Touched, _MENTIONING, project=project, id=quoted, mark=since):
            self.recheck(((project, row.trace_id) for row in found), since)

    def reprice(self, prices: Prices) -> None:
        with self._changed:
            self.prices, self._repriced_to = prices, _Place()
            self._changed.notify_all()

    def summarised(self) -> datetime:
        """The time of receipt up to which the derived tables are complete, for this server's commits."""
        with self._changed:
            owed = (self._done_through, self._unread_since, self._working_since, self._large.owed_since())
            return min(since for since in owed if since)

    def keep_up(self) -> None:
        """With nothing under way, count all as summarised up to now."""
        with self._changed:
            if self._done_through == self._issued:
                self._done_through = self.newest_receipt = self._issued = max(clock.now(), self._issued)

    def full_traces(self, project: str) -> set[str]:
        return {id for owner, id in self._derived.full if owner == project}

    def lull(self) -> None:
        """Nothing is on its way in, so what is worth a pass need not wait for more."""
        with self._changed:
            if self._pending_bytes > QUIET_BYTES:
                self._hurry = True
                self._changed.notify_all()

    def catch_up(self, timeout: float, *, only_if_quiet: bool = False) -> None:
        """Wait until all that was committed so far is summarised, but no longer than `timeout`.

        `only_if_quiet` waits neither on a busy server nor for a large run.
        """
        deadline = time.monotonic() + timeout
        with self._changed:
            goal = self.newest_receipt
            if only_if_quiet and self._pending_bytes + self._working_bytes > QUIET_BYTES:
                return
            if self._done_through < goal or self._unread_since:
                self._hurry = True
                self._changed.notify_all()
            self._changed.wait_for(lambda: self._done_through >= goal, timeout)
            if not only_if_quiet:
                self._changed.wait_for(lambda: self._is_through(goal), max(deadline - time.monotonic(), 0))

    def await_prices(self, timeout: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._repriced_to is None, timeout)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self._thread.join()
        self._large.close()
        with suppress(Unavailable):  # the next start only has more to redo
            self._mark()

    def _is_through(self, goal: datetime) -> bool:
        if (since := self._large.owed_since()) and since < goal:
            self._large.hurry()
        return self.summarised() >= goal

    def _work(self) -> None:
        closed = False
        while not closed:
            with self._changed:
                self._changed.wait_for(
                    lambda: self._arrivals or self._unread_since or self._repriced_to or self._closed
                )
                self._changed.wait_for(lambda: self._is_urgent() or self._repriced_to, PAUSE)
                arrivals, unread, closed = self._arrivals, self._unread, self._closed
                receipt = self.newest_receipt
                since = self._working_since = min(self._done_through, self._unread_since or receipt)
                self._working_bytes, self._unread_since = self._pending_bytes, None
                self._arrivals, self._unread, self._pending_bytes, self._hurry = [], set(), 0, False
                self._changed.notify_all()
            try:
                self._refresh(_offers(arrivals) | dict.fromkeys(unread), since)
                with self._changed:
                    self._done_through = max(receipt, self._done_through)
                    self._working_since, self._working_bytes = None, 0
                    self._changed.notify_all()
                if time.monotonic() - self._marked_at > MARK_EVERY:
                    self._mark()
                if not self._is_urgent():
                    self._reprice_some()
            except Exception as error:
                log.error("Lists are behind: %s", error, exc_info=not isinstance(error, Unavailable))
                self.recheck([*unread, *((one.project, id) for one in arrivals for id in one.counts)], since)
                with self._changed:
                    self._changed.wait_for(lambda: self._closed, RETRY_PAUSE)
            del arrivals

    def _is_urgent(self) -> bool:
        return self._hurry or self._closed or self._pending_bytes >= FULL_BYTES

    def _mark(self) -> None:
        reached = self.summarised()
        if reached > self._marked and not self._sharing:
            self._engine.insert("marks", [_Mark(reached)])
        self._marked, self._marked_at = reached, time.monotonic()

    def _reprice_some(self) -> None:
        if (place := self._repriced_to) is None:
            return
        after = {
            "first": not place.trace_id,
            "project": place.project,
            "at": place.started_at,
            "after": place.trace_id,
        }
        found = self._engine.select(_Place, _OUTDATED, prices=self.prices.mark, **after)
        self._refresh({(row.project, row.trace_id): None for row in found}, self._done_through)
        with self._changed:
            if self._repriced_to is place:
                self._repriced_to = found[-1] if found else None
                self._changed.notify_all()

    def _refresh(self, offers: dict[TraceKey, Offer | None], since: datetime) -> None:
        by_project: dict[str, list[tuple[str, Offer | None]]] = defaultdict(list)
        for (project, trace_id), offer in offers.items():
            by_project[project].append((trace_id, offer))
        for project, traces in by_project.items():
            remaining = iter(traces)
            while some := dict(itertools.islice(remaining, TRACES_AT_ONCE)):
                if left := self._derived.refresh(project, some, self.prices, self._done_through):
                    ended = self._derived.ended(project, list(left), since)
                    for id, size in left.items():
                        self._large.owe((project, id), size, since, ended=id in ended)

    def _refresh_large(self, key: TraceKey) -> None:
        self._derived.refresh(key[0], {key[1]: None}, self.prices, clock.EPOCH, large=True)


def stored_mark(engine: Engine) -> datetime:
    return engine.select(_Mark, _MARK)[0].reached


def _offers(arrivals: list[_Arrival]) -> dict[TraceKey, Offer | None]:
    offers: dict[TraceKey, Offer | None] = {}
    for arrival in arrivals:
        summaries = arrival.summaries()
        for id, records in arrival.counts.items():
            summary = None if (arrival.project, id) in offers else summaries.get(id)
            offers[arrival.project, id] = Offer(records, summary) if summary else None
    return offers
