"""Write the rows of `runs` and `run_texts` for given traces.

Of a run's rows, the one with the highest revision counts. Servers that share a store take no lock. Each takes
its revision from their one clock after its commit and before it reads, so the highest has seen every commit.
"""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct

from runreel.client import Trace
from runreel.model import RunreelError
from runreel.store import clock, row_binary
from runreel.store.engine import Engine
from runreel.store.errors import Unavailable
from runreel.store.intake import MAX_PER_RUN
from runreel.store.pacing import LARGE
from runreel.store.records import RECORD_TABLES
from runreel.store.summary import FROM_CONTENT, TEXT_COLUMNS, Prices, Summary, summarise
from runreel.store.traces import OF_TRACES, portions, read_traces

log = logging.getLogger(__name__)

_COUNTS = (
    "SELECT trace_id, count() AS records, uniqExact(id) AS different, min(received_at) AS first FROM ("
    + " UNION ALL ".join(
        f"SELECT trace_id, id, received_at FROM {t} WHERE {OF_TRACES}" for t in RECORD_TABLES
    )
    + ") GROUP BY trace_id"
)
_EARLIER = (
    f"SELECT started_at, trace_id, received_at, {', '.join(FROM_CONTENT)} FROM runs FINAL WHERE {OF_TRACES}"
)
_ENDED = (
    f"SELECT DISTINCT trace_id FROM spans WHERE {OF_TRACES} AND received_at > {{since:DateTime64(6, 'UTC')}} "
    "AND JSONType(data, 'parent_span_id') = 'Null'"
)
# Two servers that each saw a part of a run may list it under two starts, unaware of each other.
_OUTRANKED = (
    "SELECT project, trace_id, older.1 AS started_at, older.2 AS received_at, newest AS revision, "
    "1 AS deleted FROM (SELECT project, trace_id, max(revision) AS newest, "
    "arrayPopBack(arraySort(row -> (row.3, row.1), "
    "groupArray((started_at, received_at, revision)))) AS others "
    f"FROM runs FINAL WHERE {OF_TRACES} GROUP BY project, trace_id) ARRAY JOIN others AS older"
)

Revisions = Callable[[], AbstractContextManager[int]]


class Offer(Struct):
    """A summary that was made from `records` spans. It stands if the store holds no others."""

    records: int
    summary: Summary


class _Count(Struct):
    trace_id: str
    records: int
    different: int
    first: datetime


class Derived:
    """Without `shared` revisions, no two threads may work on one trace."""

    def __init__(self, engine: Engine, after: datetime, shared: Revisions | None = None) -> None:
        self.full: frozenset[tuple[str, str]] = frozenset()
        """The traces, with their projects, that were seen to be at the limit."""
        self._engine = engine
        self._shared = shared
        self._revision = clock.microseconds(after)
        self._counting = threading.Lock()

    def refresh(
        self,
        project: str,
        offers: dict[str, Offer | None],
        prices: Prices,
        since: datetime,
        *,
        large: bool = False,
    ) -> dict[str, int]:
        """Summarise the traces in `offers`. This server has listed none that began after `since`.

        Unless `large`, those that would take long to read back are left out, and returned with their sizes.
        """
        with self._shared() if self._shared else nullcontext() as revision:
            left = self._refresh(project, offers, prices, since, revision, large)
        if self._shared:
            rows = self._engine.select(dict[str, Any], _OUTRANKED, project=project, traces=list(offers))
            self._engine.insert("runs", rows)
        return left

    def ended(self, project: str, trace_ids: list[str], since: datetime) -> set[str]:
        """Those whose root was received after `since`."""
        found = self._engine.select(dict[str, str], _ENDED, project=project, traces=trace_ids, since=since)
        return {row["trace_id"] for row in found}

    def _refresh(
        self,
        project: str,
        offers: dict[str, Offer | None],
        prices: Prices,
        since: datetime,
        revision: int | None,
        large: bool,
    ) -> dict[str, int]:
        found = self._engine.select(_Count, _COUNTS, project=project, traces=list(offers))
        counts = {row.trace_id: row for row in found}
        self.full |= {(project, row.trace_id) for row in found if row.different >= MAX_PER_RUN}
        summaries = {
            id: offer.summary
            for id, row in counts.items()
            if (offer := offers[id])
            and (offer.records, offer.summary.prices) == (row.records, prices.mark)
            and row.first > since
        }
        earlier: list[dict[str, Any]] = []
        left = {id: row.records for id, row in counts.items() if id not in summaries and row.records > LARGE}
        left = {} if large else left
        if others := [id for id in counts if id not in summaries and id not in left]:
            earlier = self._engine.select(dict[str, Any], _EARLIER, project=project, traces=others)
        last = {row["trace_id"]: row for row in earlier}
        for some in portions((id, counts[id].records) for id in others):
            for id, trace in self._read_back(project, some):
                if summary := summarise(trace, prices, last.get(id)):
                    summaries[id] = summary
        self._write(project, summaries, counts, earlier, revision or self._next_revision())
        return left

    def _next_revision(self) -> int:
        with self._counting:
            self._revision = max(clock.microseconds(clock.now()), self._revision + 1)
            return self._revision

    def _write(
        self,
        project: str,
        summaries: dict[str, Summary],
        counts: dict[str, _Count],
        earlier: list[dict[str, Any]],
        revision: int,
    ) -> None:
        stamp = {"project": project, "revision": revision}
        runs = [
            msgspec.json.encode(old | stamp | {"deleted": 1})
            for old in earlier
            if (new := summaries.get(old["trace_id"]))
            and new.started_at != datetime.fromisoformat(old["started_at"])
        ]
        texts: list[bytes] = []
        stamped = row_binary.string(project.encode()) + row_binary.uint64(revision)
        for id, summary in summaries.items():
            received_at = counts[id].first
            runs.append(
                msgspec.json.encode(stamp | {"received_at": received_at})[:-1] + b"," + summary.run[1:]
            )
            if summary.text:
                texts += (stamped, row_binary.time(received_at), summary.text)
        if texts:
            self._engine.insert_encoded("run_texts", b"".join(texts), "RowBinary", TEXT_COLUMNS)
        if runs:
            self._engine.insert_encoded("runs", b"\n".join(runs), "JSONEachRow")

    def _read_back(self, project: str, trace_ids: list[str]) -> Iterator[tuple[str, Trace]]:
        """Read the traces, leaving out any whose content is damaged."""
        try:
            yield from read_traces(self._engine, project, trace_ids, blobs=False).items()
        except Unavailable:
            raise
        except RunreelError as error:
            if len(trace_ids) == 1:
                log.error("%s", error)
                return
            yield from self._read_back(project, trace_ids[: len(trace_ids) // 2])
            yield from self._read_back(project, trace_ids[len(trace_ids) // 2 :])
