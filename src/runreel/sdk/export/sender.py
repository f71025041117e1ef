"""Deliver encoded batches. A batch leaves memory only for the server or the spool."""

import threading
import time
from collections import deque
from contextlib import suppress

from runreel.model.sampling import SAMPLING_HEADER, rate_in
from runreel.sdk.export.destination import Destination
from runreel.sdk.export.spool import REFUSED
from runreel.sdk.guard import guard, warn_once

MAX_OUTBOX_BYTES = 32 * 2**20
REQUEST_TIMEOUT = 30.0
ASK_TIMEOUT = 1.0
FIRST_PAUSE, LONGEST_PAUSE = 0.5, 10.0
NEVER_ACCEPTED = (400, 413, 415)


class Sender:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._spool = destination.spool()
        self._outbox: deque[bytes] = deque()
        self._changed = threading.Condition()
        self._due = True
        self._stopped = False
        self._pause = 0.0
        """Zero while the server answers."""
        self._asked_at: float | None = None
        self._refusals = 0
        self.rate = 1.0
        """The share of faultless runs whose content the server last asked for."""

    def put(self, body: bytes) -> None:
        with self._changed:
            crowded = sum(map(len, self._outbox)) > MAX_OUTBOX_BYTES
            if not ((self._pause or crowded) and self._spool.put(body)):
                if crowded:
                    self._refusals += 1
                    warn_once("Runreel can neither send nor spool, so runs are being dropped.")
                else:
                    self._outbox.append(body)
            if not self._pause:
                self._wake()

    def spool(self, body: bytes) -> None:
        """Put a batch on disk first, for a process that may be killed without notice."""
        if not self._spool.put(body):
            self.put(body)
        with self._changed:
            if not self._pause:
                self._wake()

    def flush(self, timeout: float, *, in_all: bool = False) -> bool:
        """Try the server now. Spool the rest if it fails, or takes `timeout` over one request or `in_all`."""
        began = time.monotonic()
        with self._changed:
            refusals = self._refusals
            self._wake()
            while self._due or self._asked_at is not None:
                since = self._asked_at or time.monotonic()
                waited = time.monotonic() - (
                    min(since, began) if in_all and self._spool.writable() else since
                )
                if waited >= timeout or self._stopped:
                    break
                self._changed.wait(timeout - waited)
            self._spool_outbox()
            return not self._outbox and not self._spool.waiting() and refusals == self._refusals

    def stop(self) -> None:
        with self._changed:
            self._stopped = True
            self._spool_outbox()
            self._changed.notify_all()

    def ask_rate(self) -> float:
        """The rate at this moment, by an empty request. Without an answer, all content is wanted."""
        try:
            self._post(b"", ASK_TIMEOUT)
        except OSError:
            self.rate = 1.0
        return self.rate

    def work(self) -> None:
        """The sending thread."""
        while True:
            with self._changed:
                self._asked_at = None
                self._changed.notify_all()
                self._changed.wait_for(lambda: self._due or self._stopped, self._pause or LONGEST_PAUSE)
                if self._stopped:
                    return
                self._due, self._asked_at = False, time.monotonic()
            delivered = False
            with guard:
                delivered = self._send_outbox() and self._send_spool()
            with self._changed:
                self._pause = 0.0 if delivered else min(self._pause * 2 or FIRST_PAUSE, LONGEST_PAUSE)
                if not delivered:
                    self._spool_outbox()

    def _wake(self) -> None:
        self._due = True
        self._changed.notify_all()

    def _spool_outbox(self) -> None:
        while self._outbox and self._spool.put(self._outbox[0]):
            self._outbox.popleft()

    def _send_outbox(self) -> bool:
        while True:
            with self._changed:
                if not self._outbox:
                    return True
                body = self._outbox[0]
            if not self._send(body):
                return False
            with self._changed:
                if self._outbox and self._outbox[0] is body:
                    self._outbox.popleft()

    def _send_spool(self) -> bool:
        for path in self._spool.waiting():
            with suppress(FileNotFoundError):  # another process sent it
                if not (self._send_outbox() and self._send(path.read_bytes())):
                    return False
                path.unlink()
        return True

    def _send(self, body: bytes) -> bool:
        """Whether the batch is done with: stored by the server, or refused for good and set aside."""
        self._asked_at = time.monotonic()
        server, kept = self._destination.host, f"Runs are kept in {self._spool.folder}"
        try:
            status = self._post(body, REQUEST_TIMEOUT)
        except OSError:
            warn_once(f"Runreel cannot reach {server or 'RUNREEL_URL'}. {kept} and will be sent later.")
            return False
        if status in NEVER_ACCEPTED:
            self._refusals += 1
            warn_once(f"{server} refused a batch with HTTP {status}. {kept}, in *{REFUSED} files.")
            return self._spool.put(body, REFUSED) or True
        if status >= 300 and status not in (429, 503):
            hint = " Check RUNREEL_API_KEY." if status in (401, 403) else ""
            warn_once(f"{server} answered HTTP {status}. {kept} and will be sent later.{hint}")
        return status < 300

    def _post(self, body: bytes, timeout: float) -> int:
        answer = self._destination.ask(
            "/v1/traces", body, {"Content-Type": "application/x-protobuf"}, timeout
        )
        self.rate = rate_in(answer.headers.get(SAMPLING_HEADER))
        return answer.status
