"""Take in large requests in other processes, since one Python process uses one core.

A worker answers twice: with the rows, which the sender waits for, and then with the summaries.
Workers start when the first megabyte has come, and until one is ready the server does its work.
A worker holds nothing that is acknowledged, and ends when its connection does.
"""

import gc
import logging
import os
import queue
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any

from runreel.conventions import Pricing
from runreel.masking import Masker
from runreel.model import RunreelError, Span
from runreel.model import attributes as names
from runreel.store.batch import Batch, make_batch
from runreel.store.errors import Unavailable
from runreel.store.intake import Export, Rejections, take_in
from runreel.store.summary import Prices, Summary

log = logging.getLogger(__name__)

START_AFTER_BYTES = 1 << 20
MOST_WORKERS = 8

Deliver = Callable[[Batch, Rejections], None]
_Job = tuple[tuple[Export, Prices, set[str]], Deliver, Callable[[Exception], None]]
_START = "import sys; from runreel.store.workers import work; work(int(sys.argv[1]))"


def usual_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return 0 if cores == 1 else min(cores, MOST_WORKERS)


class Workers:
    def __init__(self, masker: Masker, count: int) -> None:
        self._masker, self._count = masker, count
        self._jobs: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()
        self._seen_bytes = 0
        self._closed = False
        self._lock = threading.Lock()
        self._threads = [threading.Thread(target=self._tend, name="runreel-intake", daemon=True)]
        self._threads[0].start()

    def submit(
        self,
        job: tuple[Export, Prices, set[str]],
        deliver: Deliver,
        fail: Callable[[Exception], None],
    ) -> None:
        """One of the callbacks is called, on another thread."""
        with self._lock:
            if self._closed:
                raise Unavailable("The server is stopping. Send this again shortly.")
            self._seen_bytes += len(job[0].body)
            while self._seen_bytes >= START_AFTER_BYTES and len(self._threads) < self._count:
                self._threads.append(threading.Thread(target=self._tend, args=(True,), daemon=True))
                self._threads[-1].start()
            self._jobs.put((job, deliver, fail))

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for _ in self._threads:
                self._jobs.put(None)
        for thread in self._threads:
            thread.join()

    def _tend(self, wait: bool = False) -> None:
        """Feed one worker. Only the first thread stands in for its own: more would only take turns."""
        worker, usable = None, self._count > 0
        while True:
            if worker is None and usable and self._seen_bytes >= START_AFTER_BYTES:
                worker = _Worker(self._masker)
                if wait:
                    worker.is_ready(30)
            if (taken := self._jobs.get()) is None:
                break
            job, deliver, fail = taken
            try:
                if worker and worker.is_ready(0):
                    worker.take_in(job, deliver)
                else:
                    deliver(*take_in(self._masker, *job))
            except Exception as error:
                fail(error)
            del taken, job
            if worker and worker.lost:
                log.warning("An ingest worker %s.", "ended" if worker.started else "could not be started")
                worker.close()
                usable = worker.started
                worker = None
        if worker:
            worker.close()


class _Worker:
    def __init__(self, masker: Masker) -> None:
        self.started = self.lost = False
        self._process = None
        self._connection, theirs = Pipe()
        with theirs:
            try:
                command = [sys.executable, "-P", "-c", _START, str(theirs.fileno())]
                self._process = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.DEVNULL,
                    pass_fds=[theirs.fileno()],
                    env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # or numpy starts a thread for each core
                )
                self._connection.send(masker)
            except Exception:
                log.exception("An ingest worker could not be started")
                self.lost = True

    def is_ready(self, timeout: float) -> bool:
        if not (self.started or self.lost) and self._connection.poll(timeout):
            with suppress(Unavailable):
                self.started = self._ask()
        return self.started and not self.lost

    def take_in(self, job: object, deliver: Deliver) -> None:
        if isinstance(answer := self._ask(job), Exception):
            raise answer
        rows, rejections = answer
        later: Future[dict[str, Summary | None]] = Future()
        summaries = {}  # without them, the traces are read back
        try:
            deliver(Batch(rows, later.result), rejections)
        finally:
            with suppress(Unavailable):
                summaries = self._ask()
            later.set_result(summaries)

    def close(self) -> None:
        self._connection.close()
        if self._process:
            self._process.kill()
            self._process.wait()

    def _ask(self, job: object = None) -> Any:
        try:
            if job:
                self._connection.send(job)
            return self._connection.recv()
        except (OSError, EOFError):
            self.lost = True
            raise Unavailable("An ingest worker ended. Send this again shortly.") from None


def work(descriptor: int) -> None:
    """The life of a worker process."""
    for number in (signal.SIGINT, signal.SIGTERM):  # the server finishes its requests first
        signal.signal(number, signal.SIG_IGN)
    with Connection(descriptor) as server, suppress(EOFError, OSError):
        masker = server.recv()
        _warm_up(masker)
        gc.freeze()
        gc.set_threshold(50_000, 20, 20)
        os.nice(3)  # reading runs goes before taking in new ones
        server.send(True)
        while True:
            _answer(server, masker, server.recv())


def _answer(server: "Connection[Any, Any]", masker: Masker, job: tuple[Export, Prices, set[str]]) -> None:
    try:
        batch, rejections = take_in(masker, *job)
    except RunreelError as error:
        server.send(error)
    else:
        server.send((batch.rows, rejections))
        server.send(batch.summaries())


def _warm_up(masker: Masker) -> None:
    """Load what the first run would, such as the published prices."""
    call = {names.OPERATION: "chat", names.REQUESTED_MODEL: "gpt-4o", names.INPUT_TOKENS: 1}
    span = Span("1" * 32, "1" * 16, None, "chat", 0, 0, call)
    make_batch(masker.spans([span]), Prices(Pricing(), "")).summaries()
