"""Take ended steps from the application at once, and prepare them on a thread of our own.

The queue is bounded by bytes. Preparing and sending are separate threads, so a slow server
fills the spool and never this queue.
"""

import gc
import multiprocessing
import multiprocessing.util
import os
import threading
import time
from collections.abc import Callable
from contextvars import Context
from queue import Empty, SimpleQueue

from runreel.model import Span
from runreel.sdk.export.destination import Destination, opener
from runreel.sdk.export.preparing import prepare
from runreel.sdk.export.sampling import sampled
from runreel.sdk.export.sender import Sender
from runreel.sdk.guard import guard, warn_once
from runreel.sdk.recording import OpenRun, OpenStep, end_open_steps, open_steps

MAX_QUEUED_BYTES = 512 * 2**20
BATCH_BYTES = 2 * 2**20
LINGER = 0.1
EXIT_TIMEOUT = 3.0

_preparing = threading.RLock()
"""Held while our thread imports and masks. A fork waits for it, so the child inherits nothing half done."""

if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_preparing.acquire,
        after_in_parent=_preparing.release,
        after_in_child=_preparing._at_fork_reinit,  # type: ignore[attr-defined]
    )


class Exporter:
    def __init__(self, destination: Destination) -> None:
        self._sender = Sender(destination)
        self._queue: SimpleQueue[tuple[OpenRun, list[OpenStep], int] | threading.Event | None] = SimpleQueue()
        self._queued = self._prepared = 0
        # A pool ends its workers with a signal, and no exit handler runs.
        self._killed_at_exit = multiprocessing.current_process().daemon
        self._stopped = False
        if multiprocessing.parent_process():
            multiprocessing.util.Finalize(None, self.close, exitpriority=0)
        self._worker = _start("prepare", self._work)
        _start("send", lambda: self._send(destination))

    def accept(self, run: OpenRun, steps: list[OpenStep]) -> None:
        if self._killed_at_exit or self._stopped:
            self._sender.spool(_encode(prepare(run, steps)))
            return
        size = sum(step.size() for step in steps)
        if self._queued - self._prepared > MAX_QUEUED_BYTES:
            warn_once("Runreel is given runs faster than it can mask them, so some are being dropped.")
            return
        self._queued += size
        self._queue.put((run, steps, size))

    def flush(self, timeout: float, *, in_all: bool = False) -> bool:
        if any(step.run.ended or step.held_bytes for step in list(open_steps)):
            gc.collect()  # a dropped stream sits in a reference cycle, and its step ends with it
        for run in {step.run for step in list(open_steps)}:
            run.hand_over()
        self._drain()
        return self._sender.flush(timeout, in_all=in_all)

    def close(self) -> None:
        """At exit: end what is open, and send or spool everything."""
        with guard:
            end_open_steps(self)
            self.flush(EXIT_TIMEOUT, in_all=True)

    def stop(self) -> None:
        """Spool what is waiting, and end the threads."""
        self._drain()
        self._stopped = True
        self._queue.put(None)
        self._worker.join(EXIT_TIMEOUT)
        self._sender.stop()

    def _drain(self) -> None:
        """A log handler may flush from our own thread, and another thread may stop that one meanwhile."""
        if not self._stopped and threading.current_thread() is not self._worker:
            done = threading.Event()
            self._queue.put(done)
            while not done.wait(LINGER) and self._worker.is_alive():
                pass

    def _send(self, destination: Destination) -> None:
        with _preparing, guard:
            opener(destination.url)  # its imports
        self._sender.work()

    def _work(self) -> None:
        spans: list[Span] = []
        whole: set[str] = set()  # the traces of the runs that were handed over at once, at their end
        size, send_by = 0, 0.0
        while True:
            try:
                item = self._queue.get(timeout=max(send_by - time.monotonic(), 0) if spans else None)
            except Empty:
                item = threading.Event()
            with _preparing:
                if isinstance(item, tuple):
                    send_by = send_by if spans else time.monotonic() + LINGER
                    with guard:
                        prepared = prepare(item[0], item[1])
                        spans += prepared
                        if item[0].parts == 1 and item[0].root in item[1]:
                            whole.add(prepared[0].trace_id)
                    size += item[2]
                    self._prepared += item[2]
                if spans and (size >= BATCH_BYTES or not isinstance(item, tuple)):
                    with guard:
                        # Content that is not sent is lost, so the incident switch is asked for first.
                        if self._sender.rate < 1 and whole and (rate := self._sender.ask_rate()) < 1:
                            spans = sampled(spans, whole, rate)
                    with guard:
                        for body in _batches(spans):
                            self._sender.put(body)
                    spans, size, whole = [], 0, set()
            if isinstance(item, threading.Event):
                item.set()
            elif item is None:
                return


def _start(name: str, work: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=work, name=f"runreel-{name}", daemon=True)
    Context().run(thread.start)
    return thread


def _encode(spans: list[Span]) -> bytes:
    from runreel.otlp import encode_spans

    return encode_spans(spans)


def _batches(spans: list[Span]) -> list[bytes]:
    """Requests of a size that any collector takes, unless one span alone is larger."""
    body = _encode(spans)
    if len(body) <= 2 * BATCH_BYTES or len(spans) == 1:
        return [body]
    each = max(len(spans) * BATCH_BYTES // len(body), 1)
    return [body for start in range(0, len(spans), each) for body in _batches(spans[start : start + each])]
