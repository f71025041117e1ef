"""What the rest of Runreel may ask of the store."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from runreel.client import ExportQuery, Metrics, MetricsQuery, RunFilter, RunPage, Trace
from runreel.client.policies import Erased, Erasure, Sampling
from runreel.client.shapes import zone_named
from runreel.conventions import Pricing
from runreel.masking import Masker
from runreel.model import Run, RunreelError
from runreel.store import clock
from runreel.store.batch import MAX_RECORD, Batch, make_batch
from runreel.store.embedded import Embedded
from runreel.store.engine import Engine
from runreel.store.erasure import late_offspring, run_named, runs_with, with_offspring
from runreel.store.errors import TooLarge, Unavailable, UnknownRun
from runreel.store.export import export_runs
from runreel.store.filters import Condition, condition
from runreel.store.folder import DataFolder
from runreel.store.horizon import Terms
from runreel.store.indexer import Indexer
from runreel.store.intake import Export, Rejections, take_in
from runreel.store.keeper import Doomed, Keeper
from runreel.store.lists import list_runs, runs_named
from runreel.store.load import Load
from runreel.store.metrics import Measurement
from runreel.store.records import Item
from runreel.store.summary import Prices
from runreel.store.traces import RECORDS_AT_ONCE, derive_run, portions, read_traces, restore_figures
from runreel.store.workers import Workers
from runreel.store.writer import Writer

if TYPE_CHECKING:
    from runreel.store.peers import Peers

DEFAULT_PROJECT = "default"
LOOKUP_WAIT = 10.0  # seconds that a look-up by id waits for the newest runs to be summarised
LIST_WAIT = 3.0  # the same for a list, on a quiet server
START_WAIT = 0.5  # and for changed prices at the start, so that a small store never shows old ones
ERASE_WAIT = 30.0
SMALL_BODY = 64 << 10  # quicker to read on the spot than to hand over

_TRACE_ID = re.compile(r"[0-9a-fA-F]{32}")


class Store:
    """An open data folder or shared ClickHouse. Safe for any thread. A process can hold one at a time."""

    def __init__(
        self,
        folder: Path | DataFolder,
        pricing: Pricing,
        masker: Masker | None = None,
        workers: int = 0,
        terms: Callable[[str], Terms] = lambda _: Terms(),
        peers: "Peers | None" = None,
    ) -> None:
        """`workers` is how many processes may help with large requests; `terms`, a project's retention.

        With `peers` the tables are theirs, and the folder holds only passing files.
        """
        self.peers = peers
        self._masker = masker or Masker.from_settings()
        self._load = Load()
        self._with_retries: set[str] = set()
        self._traced: dict[str, datetime] = {}  # how far late replays of erased runs were looked for
        with ExitStack() as opened:
            if isinstance(data := folder, Path):
                data = DataFolder(data)
                opened.callback(data.close)
            self._engine = peers.engine if peers else Embedded(data)
            if not peers:
                opened.callback(self._engine.close)
            self.keeper = Keeper(self._engine, terms)
            self._engine.horizon = self.keeper.horizon
            self._indexer = Indexer(self._engine, Prices.of(pricing), peers)
            opened.callback(self._indexer.close)
            if peers:
                self.keeper.deciding = peers.turn(self.keeper.reload)
                peers.listeners.append(self.keeper.reload)
                opened.enter_context(peers.joined(self._indexer))
            self._writer = Writer(self._engine, self._indexer)
            opened.callback(self._writer.close)
            self.tally = self._writer.tally
            self._workers = Workers(self._masker, workers)
            opened.callback(self._workers.close)
            self._opened = opened.pop_all()
        self.folder, self.scratch, self.encrypted = data.path, data.inserts, data.key is not None
        self._indexer.await_prices(START_WAIT)

    @property
    def pricing(self) -> Pricing:
        return self._indexer.prices.pricing

    @property
    def engine(self) -> Engine:
        """For this package's other modules, as is `condition`."""
        return self._engine

    def is_busy(self) -> bool:
        """Whether ingest is heavy, so that background work should give way."""
        return self._load.is_heavy()

    def summarised(self) -> datetime:
        """The time of receipt up to which lists and figures are complete."""
        return self.peers.summarised() if self.peers else self._indexer.summarised()

    def lag(self) -> float:
        """For how many seconds of its own receipts this server still owes summaries."""
        return max((self._indexer.newest_receipt - self._indexer.summarised()).total_seconds(), 0.0)

    def written(self) -> datetime:
        """No summary with an earlier revision is still on its way."""
        return self.peers.written() if self.peers else clock.now()

    def follow_pricing(self, pricing: Pricing) -> None:
        """Take over prices that may have been set on another server."""
        if pricing != self.pricing:
            self._indexer.reprice(Prices.of(pricing))

    def set_pricing(self, pricing: Pricing) -> None:
        """Apply other prices to every run: at once to a run that is read, soon to lists and figures."""
        self._indexer.reprice(Prices.of(pricing))
        self._indexer.await_prices(LIST_WAIT)

    def receive(self, project: str, export: Export) -> Future[Rejections]:
        """Mask and store an OTLP request. The future ends once it is on disk."""
        done: Future[Rejections] = Future()
        done.set_running_or_notify_cancel()

        def deliver(batch: Batch, rejections: Rejections) -> None:
            if erased := batch.rows.leave_out(self.keeper.erased(project)):
                rejections = Rejections(rejections.count + erased, rejections.reason or "its run was erased")
            self.tally.rejected += rejections.count
            self._writer.submit(project, batch).add_done_callback(
                lambda commit: (
                    done.set_exception(e) if (e := commit.exception()) else done.set_result(rejections)
                )
            )

        job = export, self._indexer.prices, self._indexer.full_traces(project)
        if len(export.body) < SMALL_BODY and not export.gzipped:
            deliver(*take_in(self._masker, *job))
        else:
            self._workers.submit(job, deliver, done.set_exception)
        self._load.begin(len(export.body))
        done.add_done_callback(self._received)
        return done

    def add(self, project: str, items: Iterable[Item]) -> Future[None]:
        """Store spans, log records or scores, already masked. The future ends once they are on disk."""
        batch = make_batch(items, self._indexer.prices)
        if batch.rows.oversized:
            raise TooLarge(f"A record is over the limit of {MAX_RECORD >> 20} MiB. Nothing was stored.")
        batch.rows.leave_out(self.keeper.erased(project))
        return self._writer.submit(project, batch)

    def trace(self, project: str, id: str) -> Trace:
        """The records of the run with this run id, trace id, or unique beginning of either."""
        id = id.strip()
        if _TRACE_ID.fullmatch(id) and (trace := self._read(project, id.lower())):
            return trace
        found = runs_named(self._engine, project, id, whole=True)
        if not found:
            if self.peers and id:
                self._indexer.seek(project, id, self.summarised())
            self._indexer.catch_up(LOOKUP_WAIT)
            begun = runs_named(self._engine, project, id, whole=False) if id else []
            found = [run for run in begun if run.run_id == id] or begun
        if len(found) > 1:
            choices = "".join(f"\n  {run.run_id} (trace {run.trace_id})" for run in found)
            raise RunreelError(f"{id!r} fits several runs. Give more of the id, or the trace id:{choices}")
        if found and (trace := self._read(project, found[0].trace_id)):
            return trace
        raise UnknownRun(f"No run has the id {id!r}. `runreel runs WORDS` finds runs by their text.")

    def run(self, project: str, id: str) -> Run:
        run = derive_run(self.trace(project, id), self.pricing)
        restore_figures(self._engine, project, [run])
        return run

    def brief_runs(self, project: str, trace_ids: list[str]) -> Iterator[Run]:
        """Those of the runs that exist, read several at a time. A brief run is not for serving."""
        for some in portions((id, RECORDS_AT_ONCE // 50) for id in trace_ids):
            for trace in read_traces(self._engine, project, some, blobs=False).values():
                if trace.spans:
                    yield derive_run(trace, self.pricing, brief=True)

    def runs(self, project: str, wanted: RunFilter, limit: int = 50, cursor: str | None = None) -> RunPage:
        return list_runs(self._engine, self.condition(project, wanted), limit, cursor)

    def metrics(self, project: str, wanted: MetricsQuery) -> Metrics:
        where, prices = self.condition(project, wanted, wanted.zone), self._indexer.prices
        measurement = Measurement(self._engine, where, wanted, prices.pricing.currency, prices.mark)
        metrics = measurement.metrics(expect_retries=project in self._with_retries)
        if metrics.client_retries:
            self._with_retries.add(project)
        return metrics

    def export(self, project: str, wanted: ExportQuery) -> Iterator[bytes]:
        """A file of the chosen runs, newest first, in pieces. A bad request raises before the first."""
        self._indexer.catch_up(LOOKUP_WAIT)
        return export_runs(self._engine, self.condition(project, wanted), wanted, self.pricing)

    def erase(self, project: str, wanted: Erasure, log: Callable[[Erased], None]) -> Erased:
        """Erase runs, but for those that are held. They are unreadable when this returns, and `sweep` takes
        them off the disk. `log` is called before anything is lost."""
        if self.peers:
            self._indexer.adopt(self.summarised())
        newest = self._indexer.newest_receipt
        self._indexer.catch_up(ERASE_WAIT)
        if self._indexer.summarised() < newest:
            raise Unavailable("The store is behind with its work, and could miss runs. Try again shortly.")
        if wanted.run:
            named = [run_named(self._engine, project, wanted.run.strip())]
        elif wanted.conversation:
            named = runs_with(self._engine, self._masker, project, "conversation_id", wanted.conversation)
        else:
            named = runs_with(self._engine, self._masker, project, "user_id", wanted.user or "")
        return self._erase(project, named, log, dry_run=wanted.dry_run)

    def sample(self, project: str, policy: Sampling) -> None:
        self.keeper.sample(project, policy, self.summarised())

    def sweep(self, project: str, log: Callable[[Erased], None], stopping: threading.Event) -> None:
        """One round of expiry and purging. `log` is told of late replays of erased runs, which go too."""
        summarised = self.summarised()
        if self.keeper.erased(project):
            self._erase(
                project, late_offspring(self._engine, project, self._traced.get(project, clock.EPOCH)), log
            )
            self._traced[project] = summarised
        self.keeper.sweep(project, summarised, stopping)

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _erase(
        self, project: str, named: Collection[Doomed], log: Callable[[Erased], None], *, dry_run: bool = False
    ) -> Erased:
        with self.keeper.deciding:
            erased, held = self.keeper.erased(project), self.keeper.horizon(project).terms.held
            found = [
                run for run in with_offspring(self._engine, project, named) if run.trace_id not in erased
            ]
            free = [run for run in found if run.trace_id not in held]
            kept = [run.trace_id for run in found if run.trace_id in held]
            result = Erased([run.trace_id for run in free], kept, dry_run)
            if free and not dry_run:
                log(result)
                self.keeper.erase(project, free)
        return result

    def condition(self, project: str, wanted: RunFilter, zone: str = "UTC") -> Condition:
        self._indexer.catch_up(LIST_WAIT, only_if_quiet=True)
        return condition(self._engine, self._masker, project, wanted, zone_named(zone))

    def _received(self, _: Future[Rejections]) -> None:
        if self._load.end():
            self._indexer.lull()

    def _read(self, project: str, trace_id: str) -> Trace | None:
        trace = read_traces(self._engine, project, [trace_id]).get(trace_id)
        return trace if trace and trace.spans else None
