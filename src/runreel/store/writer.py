"""Group commit: all batches that arrive during one commit share the next.

Content is written before the records that name it, so a crash never leaves a record without its content.
"""

import threading
import time
from concurrent.futures import Future

from msgspec import Struct

from runreel.store.batch import COLUMNS, TABLES, Batch
from runreel.store.engine import Engine
from runreel.store.errors import Unavailable
from runreel.store.indexer import Indexer

MAX_WAITING_BYTES = 128 << 20
LONGEST_LINGER = 0.015  # seconds


class _Waiting(Struct):
    project: str
    batch: Batch
    done: Future[None]


class Tally(Struct):
    """Since the start."""

    records: int = 0
    bytes: int = 0
    rejected: int = 0
    commits: int = 0
    failures: int = 0
    seconds: float = 0.0


class Writer:
    def __init__(self, engine: Engine, indexer: Indexer) -> None:
        self.tally = Tally()
        self._engine = engine
        self._indexer = indexer
        self._waiting: list[_Waiting] = []
        self._waiting_bytes = 0
        self._senders, self._linger = 1, 0.0
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._work, name="runreel-writer", daemon=True)
        self._thread.start()

    def submit(self, project: str, batch: Batch) -> Future[None]:
        """Queue `batch`. The future ends once it is on disk, or with `Unavailable`."""
        waiting = _Waiting(project, batch, Future())
        waiting.done.set_running_or_notify_cancel()  # a sender that hangs up cancels nothing
        with self._changed:
            if self._closed or self._waiting_bytes > MAX_WAITING_BYTES:
                raise Unavailable("The store cannot take more right now. Send this again shortly.")
            self._waiting.append(waiting)
            self._waiting_bytes += batch.rows.size
            self._changed.notify()
        return waiting.done

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _work(self) -> None:
        while batches := self._take():
            began = time.perf_counter()
            try:
                self._commit(batches)
            except Exception as error:
                self.tally.failures += 1
                for batch in batches:
                    batch.done.set_exception(error)
            else:
                took = time.perf_counter() - began
                self._senders, self._linger = len(batches) + len(self._waiting), min(took, LONGEST_LINGER)
                self.tally.commits += 1
                self.tally.seconds += took
                for batch in batches:
                    self.tally.records += sum(batch.batch.rows.counts.values())
                    self.tally.bytes += batch.batch.rows.size
                    batch.done.set_result(None)

    def _take(self) -> list[_Waiting]:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._closed)
            # Senders that were just answered are about to send again. Waiting for them, for no longer than a
            # commit takes, saves them one of their own.
            self._changed.wait_for(lambda: len(self._waiting) >= self._senders or self._closed, self._linger)
            batches, self._waiting, self._waiting_bytes = self._waiting, [], 0
        return batches

    def _commit(self, batches: list[_Waiting]) -> None:
        receipts = self._indexer.begin(len(batches))
        try:
            for table in TABLES:
                blocks = [
                    one.batch.rows.block(table, one.project, receipt)
                    for one, receipt in zip(batches, receipts, strict=True)
                ]
                if any(blocks):
                    self._engine.insert_encoded(table, b"".join(blocks), "RowBinary", COLUMNS)
        except Exception:
            self._indexer.abandon((one.project, id) for one in batches for id in one.batch.rows.counts)
            raise
        self._indexer.add([(one.project, one.batch) for one in batches], receipts[-1])
        self._indexer.vouch()
