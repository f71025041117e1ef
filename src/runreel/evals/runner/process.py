"""Keep a worker alive for one version of the target: replace it when a case hangs or ends it."""

import functools
import itertools
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path

import msgspec

from runreel.evals.runner.protocol import Done, Job, Setup
from runreel.model import RunreelError

START_SECONDS = 300
GRACE_SECONDS = 2


class Ended(Exception):
    """The process is gone."""


class Process:
    def __init__(self, setup: Setup, folder: Path, env: Mapping[str, str], verbose: bool) -> None:
        self._printed = tempfile.TemporaryFile()  # noqa: SIM115  (closed in `close`)
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "runreel.evals.runner.worker"],
            cwd=folder,
            env=env,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if verbose else self._printed,
            start_new_session=True,
        )
        self.ready: Future[Done] = Future()
        self.users = 0
        self._waiting = {0: self.ready}
        self._ended: Ended | None = None
        self._numbers, self._lock, self._writing = itertools.count(1), threading.Lock(), threading.Lock()
        self._write(setup)
        threading.Thread(target=self._listen, daemon=True).start()

    def run(self, job: Job, timeout: float | None) -> Done:
        reply: Future[Done] = Future()
        with self._lock:
            if self._ended:
                raise self._ended
            self._waiting[number := next(self._numbers)] = reply
        self._write(msgspec.structs.replace(job, number=number))
        return reply.result(timeout)

    def close(self) -> None:
        """The worker ends when its input does. One that cannot is killed."""
        assert self._process.stdin
        with suppress(OSError, ValueError):
            self._process.stdin.raw.close()  # type: ignore[attr-defined]
        try:
            self._process.wait(GRACE_SECONDS)
        except subprocess.TimeoutExpired:
            with suppress(OSError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()

    def _write(self, message: Setup | Job) -> None:
        assert self._process.stdin
        line = msgspec.json.encode(message) + b"\n"
        with self._writing, suppress(OSError, ValueError):  # it has ended, which the listener reports
            self._process.stdin.write(line)
            self._process.stdin.flush()

    def _listen(self) -> None:
        assert self._process.stdout
        decoder = msgspec.json.Decoder(Done)
        with self._process.stdout as replies, suppress(msgspec.DecodeError):
            for line in replies:
                done = decoder.decode(line)
                self._waiting.pop(done.number).set_result(done)
        self.close()
        with self._printed as printed, self._lock:
            printed.seek(max(0, printed.seek(0, os.SEEK_END) - 500))
            last = printed.read().decode(errors="replace").strip()
            self._ended = Ended(
                f"The target ended its process (status {self._process.returncode}). {last}".strip()
            )
            for reply in self._waiting.values():
                reply.set_exception(self._ended)


class Workers:
    """Serves many threads. The first worker starts at once, so that several sides import side by side."""

    def __init__(self, setup: Setup, folder: Path, env: Mapping[str, str], verbose: bool = False) -> None:
        self.setup = setup
        self._start = functools.partial(Process, setup, folder, env, verbose)
        self._current: Process | None = self._start()
        self._alive = {self._current}
        self._lock, self._closed = threading.Lock(), False

    def wait_until_ready(self) -> None:
        if self._current:
            _ready(self._current)

    def run(self, job: Job) -> Done:
        for alone in (False, True):
            process = self._take(alone)
            try:
                _ready(process)
                return process.run(job, self._timeout(job.bundle))
            except TimeoutError:
                self._retire(process)
                return Done(error=f"The target gave no answer within {self.setup.timeout:g} s.")
            except Ended as ended:
                self._retire(process)
                # Any of the cases in flight may have ended it, so each has a try in a process of its own.
                if alone or self.setup.threads == 1:
                    return Done(error=str(ended))
            finally:
                self._release(process)
        raise AssertionError

    def close(self) -> None:
        with self._lock:
            self._closed, alive = True, list(self._alive)
        for process in alive:
            process.close()

    def _timeout(self, bundle: str | None) -> float | None:
        """A sandbox keeps its own time. An endpoint and a command do too, and their limits come first."""
        return None if bundle else self.setup.timeout + (0 if self.setup.target.function else GRACE_SECONDS)

    def _take(self, alone: bool) -> Process:
        with self._lock:
            if self._closed:
                raise RunreelError("The eval was stopped.")
            process = (None if alone else self._current) or self._start()
            self._current = self._current if alone else process
            self._alive.add(process)
            process.users += 1
            return process

    def _retire(self, process: Process) -> None:
        with self._lock:
            if self._current is process:
                self._current = None

    def _release(self, process: Process) -> None:
        with self._lock:
            process.users -= 1
            if process.users or process is self._current:
                return
        process.close()
        with self._lock:
            self._alive.discard(process)


def _ready(process: Process) -> None:
    try:
        problem = process.ready.result(START_SECONDS).error
    except Ended as ended:
        problem = str(ended)
    except TimeoutError:
        problem = f"The target was not imported within {START_SECONDS} s."
    if problem:
        raise RunreelError(problem)
