"""Decide what leaves the store: by age, by sampling and on request.

A decision is a row in `removals`, which hides its trace at once; `purging` then takes it off the disk.
So a crash between the two loses no decision, and a longer term brings nothing back.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from msgspec import Struct

from runreel.client.policies import Sampling, Verification
from runreel.store import clock
from runreel.store.clock import EPOCH
from runreel.store.engine import ALL_CORES, Engine
from runreel.store.filters import TIME
from runreel.store.horizon import PAST_CONTENT, PAST_METADATA, Horizon, Reason, Terms
from runreel.store.purging import purge_old, purge_removed

SETTLING = timedelta(minutes=1)  # a write that was under way at a decision has landed by then
REST = 20  # times as long as a purge took, before the next that nobody asked for
LONGEST_REST = 3600.0

_OF_PROJECT = "project = {project:String}"
_FAULTLESS = (
    "source = 'production' AND errors = 0 AND outcome = 'success' AND retry_of = '' "
    "AND empty(failed_evaluators) AND empty(causes) AND verdict != 'needs_follow_up'"
)
# Straight from `scores`, which never lags, and where a later pass does not cancel a complaint.
_EVER_FAILED = (
    f"SELECT trace_id FROM scores WHERE {_OF_PROJECT} AND received_at > {{after:{TIME}}} AND NOT passed"
)
_RETRIED = (
    f"SELECT retry_of FROM runs WHERE {_OF_PROJECT} AND received_at > {{after:{TIME}}} AND retry_of != ''"
)
_LOT = "reinterpretAsUInt32(SHA256(trace_id)) / 4294967296"
_OUT_OF_SAMPLE = (
    f"SELECT trace_id, run_id, {{now:{TIME}}} AS through FROM runs FINAL WHERE {_OF_PROJECT} "
    f"AND received_at > {{after:{TIME}}} AND received_at <= {{until:{TIME}}} AND {_FAULTLESS} "
    f"AND {_LOT} >= {{rate:Float64}} AND trace_id NOT IN {{held:Array(String)}} "
    f"AND trace_id NOT IN ({_EVER_FAILED}) AND run_id NOT IN ({_RETRIED})"
)
_TOO_OLD: dict[Reason, str] = {
    "expired": (
        f"SELECT DISTINCT trace_id, '' AS run_id, {{now:{TIME}}} AS through FROM spans "
        f"WHERE {_OF_PROJECT} AND {PAST_METADATA}"
    ),
    "content_expired": (
        "SELECT DISTINCT trace_id, '' AS run_id, addMicroseconds(received_at, {term:Int64}) AS through "
        f"FROM run_texts WHERE {_OF_PROJECT} AND {PAST_CONTENT}"
    ),
}
_VERIFY = (
    "SELECT count() AS checked, "
    "groupUniqArrayIf(1000)(trace_id, lower(hex(SHA256(data))) != sha256) AS damaged "
    f"FROM (SELECT trace_id, sha256, data FROM contents WHERE {_OF_PROJECT} "
    f"UNION ALL SELECT trace_id, sha256, data FROM blobs WHERE {_OF_PROJECT}) {ALL_CORES}"
)


class Doomed(Struct, frozen=True):
    trace_id: str
    run_id: str


class _Mark(Struct):
    name: str
    reached: datetime


class _Project(Struct):
    project: str
    decided_at: datetime
    erased: list[str]


class Keeper:
    """Safe for any thread."""

    def __init__(self, engine: Engine, terms: Callable[[str], Terms]) -> None:
        self.deciding: AbstractContextManager[object] = threading.RLock()
        """Held from reading the terms to the decision that follows. Hold it to change a hold."""
        self._engine, self._terms = engine, terms
        self._marks: dict[str, datetime] = defaultdict(lambda: EPOCH)
        self._decided: dict[str, datetime] = defaultdict(lambda: EPOCH)
        self._erased: dict[str, set[str]] = defaultdict(set)
        self._rests_until: dict[str, float] = defaultdict(float)
        self._loaded_at = EPOCH
        self.reload()

    def reload(self) -> None:
        """Take in what was decided since the last time, as by another server."""
        began = clock.now()
        sql = (
            "SELECT project, max(decided_at) AS decided_at, "
            "groupArrayIf(trace_id, reason = 'erased') AS erased FROM removals "
            f"WHERE decided_at >= {{since:{TIME}}} GROUP BY project"
        )
        for row in self._engine.select(_Project, sql, since=max(self._loaded_at - 10 * SETTLING, EPOCH)):
            if not self._erased[row.project].issuperset(row.erased):
                self._erased[row.project] = self._erased[row.project].union(row.erased)
                self.hurry(row.project)
            self._decided[row.project] = max(row.decided_at, self._decided[row.project])
        for mark in self._engine.select(
            _Mark, "SELECT name, max(reached) AS reached FROM marks GROUP BY name"
        ):
            self._marks[mark.name] = max(mark.reached, self._marks[mark.name])
        self._loaded_at = began

    def horizon(self, project: str) -> Horizon:
        purged = self._marks[f"purged {project}"]
        return Horizon(project, self._terms(project), purged if self._decided[project] > purged else None)

    def erased(self, project: str) -> Collection[str]:
        return self._erased[project]

    def erase(self, project: str, runs: Collection[Doomed]) -> None:
        """Hide `runs` for good. Their ids stay, so that they cannot be sent again."""
        with self.deciding:
            stamp = {"project": project, "reason": "erased", "decided_at": self._decide(project)}
            rows = [stamp | {"trace_id": run.trace_id, "run_id": run.run_id} for run in runs]
            self._engine.insert("removals", rows)
            self._erased[project].update(run.trace_id for run in runs)
            self.hurry(project)

    def sample(self, project: str, policy: Sampling, summarised: datetime) -> None:
        """Decide on the runs whose grace is over, each once. `runs` is complete up to `summarised`."""
        if policy.rate == 1 or policy.since is None:
            return
        with self.deciding:
            after = max(self._marks[f"sampled {project}"], policy.since, policy.full_until or EPOCH)
            until = min(clock.now() - timedelta(hours=policy.grace_hours), summarised)
            if after < until:
                self._remove(
                    project, "sampled_out", _OUT_OF_SAMPLE, after=after, until=until, rate=policy.rate
                )
                self._mark(f"sampled {project}", until)

    def hurry(self, project: str) -> None:
        self._rests_until[project] = 0.0

    def sweep(self, project: str, committed: datetime, stopping: threading.Event) -> None:
        """Take off the disk all that is past its term or was removed, unless the last sweep was just now."""
        began = time.monotonic()
        if began < self._rests_until[project]:
            return
        self._rests_until[project] = began
        with self.deciding:
            settled = clock.now() - SETTLING
            horizon = self.horizon(project)  # before the removals, so that a run leaves whole
            term = horizon.terms.content // timedelta(microseconds=1)
            for reason, select in _TOO_OLD.items():
                self._remove(project, reason, select, term=term)
        if self._decided[project] > self._marks[f"purged {project}"]:
            purge_removed(self._engine, self.horizon(project), committed, stopping)
            if not stopping.is_set():
                self._mark(f"purged {project}", settled)
        purge_old(self._engine, horizon, stopping)
        took = time.monotonic() - began
        if took > 1 and self._rests_until[project] == began:  # unless it was hurried meanwhile
            self._rests_until[project] = began + min(took * REST, LONGEST_REST)

    def verify(self, project: str) -> Verification:
        return self._engine.select(Verification, _VERIFY, project=project)[0]

    def _remove(self, project: str, reason: Reason, select: str, **more: object) -> None:
        given = self.horizon(project).parameters | more | {"reason": reason, "now": clock.now()}
        if self._engine.select(dict[str, str], f"{select} LIMIT 1", **given):
            self._engine.command(
                "INSERT INTO removals (trace_id, run_id, through, project, reason, decided_at) "
                f"SELECT *, {{project:String}}, {{reason:String}}, {{decided_at:{TIME}}} FROM ({select})",
                **given,
                decided_at=self._decide(project),
            )

    def _decide(self, project: str) -> datetime:
        """The time of a decision: after the last purge, even if the clock was set back."""
        now = max(clock.now(), self._marks[f"purged {project}"] + timedelta(microseconds=1))
        self._decided[project] = now
        return now

    def _mark(self, name: str, reached: datetime) -> None:
        if reached > self._marks[name]:
            self._engine.insert("marks", [_Mark(name, reached)])
            self._marks[name] = reached
