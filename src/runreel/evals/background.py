"""Score runs in a process of low priority, so that no evaluator can slow, hang or crash the server."""

import os
import queue
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec import Struct

from runreel.client import Trace
from runreel.client.monitoring import Fate
from runreel.conventions import Pricing, build_run
from runreel.evals.evaluator import Evaluator, evaluate
from runreel.evals.finding import find_evaluator
from runreel.evals.sample import Sample
from runreel.masking import Masker
from runreel.model import RunreelError, Score

TIMEOUT = 300.0  # seconds for one run
GRACE = 5.0  # for the run under way when the server stops
LONGEST_ERROR = 500
NICENESS = 10
_SERVER_SECRETS = ("RUNREEL_ENCRYPTION_KEY", "RUNREEL_CATALOG_URL", "RUNREEL_OIDC")


class Request(Struct):
    trace: Trace
    pricing: Pricing


class Reply(Struct):
    """Its texts are masked."""

    fate: Fate
    score: Score | None = None
    error: str | None = None
    called: bool = False
    cost: float | None = 0.0
    """None where a model answered, and its price is unknown."""
    free: bool = False
    """Plain code that spent nothing."""


def child_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith(_SERVER_SECRETS)}


class Scorer:
    """One evaluator's process, which starts when it is needed. For one thread."""

    def __init__(self, written: Any, folder: Path) -> None:
        self.written, self._folder = written, folder
        self._process: subprocess.Popen[bytes] | None = None

    def score(self, request: Request, stopping: threading.Event) -> Reply:
        process = self._process or self._start()
        self._jobs.put(msgspec.msgpack.encode(request))
        deadline = time.monotonic() + TIMEOUT
        while (left := deadline - time.monotonic()) > 0:
            if stopping.is_set() and left > GRACE:
                deadline -= left - GRACE
            with suppress(queue.Empty):
                if reply := self._replies.get(timeout=min(left, 0.5)):
                    return msgspec.msgpack.decode(reply, type=Reply)
                break
        self.close()
        if stopping.is_set():
            return Reply("waiting", called=True)
        fault = f"ended with status {process.returncode}" if left > 0 else f"took over {TIMEOUT:g} s"
        return Reply("error", error=f"The evaluator's process {fault}.", called=True)

    def close(self) -> None:
        if self._process:
            self._jobs.put(b"")
            self._process.kill()
            self._process.wait()
            self._process = None

    def _start(self) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-P", "-m", __name__, str(self._folder)]
        self._process = process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=child_environment(), process_group=0
        )
        self._jobs: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._replies: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        ends = (process, msgspec.msgpack.encode(self.written), self._jobs, self._replies)
        threading.Thread(target=_relay, args=ends, name="runreel-scorer", daemon=True).start()
        return process


def _relay(
    process: subprocess.Popen[bytes],
    written: bytes,
    jobs: queue.SimpleQueue[bytes],
    replies: queue.SimpleQueue[bytes],
) -> None:
    assert process.stdin and process.stdout
    with suppress(OSError), process.stdin, process.stdout:
        _write(process.stdin, written)
        while job := jobs.get():
            _write(process.stdin, job)
            replies.put(_read(process.stdout))
    replies.put(b"")


def _write(pipe: IO[bytes], message: bytes) -> None:
    pipe.write(len(message).to_bytes(8) + message)
    pipe.flush()


def _read(pipe: IO[bytes]) -> bytes:
    message = pipe.read(size := int.from_bytes(pipe.read(8)))
    return message if len(message) == size else b""


def _reply(evaluator: Evaluator, request: Request, masker: Masker) -> Reply:
    trace = request.trace
    run = build_run(trace.spans, trace.logs, request.pricing)
    run.scores += trace.scores
    if any((s.evaluator, s.version) == (evaluator.name, evaluator.version) for s in run.scores):
        return Reply("scored", free=evaluator.kind == "code")
    if (found := evaluate(evaluator, Sample.of_run(run))) is None:
        return Reply("not_applicable", free=evaluator.kind == "code")
    answered = found.kind == "judge" and (found.error is None or "reply" in found.details)
    cost = found.cost if answered else found.cost or 0.0
    reply = Reply("scored", called=True, cost=cost, free=found.kind == "code" and not cost)
    if found.error is not None:
        reply.fate, reply.error = "error", masker.text(found.error)[:LONGEST_ERROR]
    else:
        reply.score = score = found.score(run)
        texts = msgspec.to_builtins(
            [score.label, score.explanation, score.details], enc_hook=str, str_keys=True
        )
        score.label, score.explanation, score.details = masker.value(texts)
    return reply


def main() -> None:
    jobs, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    os.nice(NICENESS)
    written, evaluator, masker = msgspec.msgpack.decode(_read(jobs)), None, Masker.from_settings()
    while job := _read(jobs):
        try:
            evaluator = evaluator or find_evaluator(written, Path(sys.argv[1]))
            reply = msgspec.msgpack.encode(
                _reply(evaluator, msgspec.msgpack.decode(job, type=Request), masker)
            )
        except Exception as error:
            said = str(error) if isinstance(error, RunreelError) else f"{type(error).__name__}: {error}"
            reply = msgspec.msgpack.encode(Reply("error", error=masker.text(said)[:LONGEST_ERROR]))
        _write(replies, reply)


if __name__ == "__main__":
    with suppress(BrokenPipeError):  # the server is gone
        main()
    os._exit(0)
