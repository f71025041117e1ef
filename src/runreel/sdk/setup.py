"""Starting the SDK, and the state that a process has once. Importing Runreel changes nothing; this does."""

import atexit
import os
import sys
import threading
from pathlib import Path

from runreel import settings
from runreel.model import Attributes
from runreel.model import attributes as names
from runreel.sdk import recording, termination
from runreel.sdk.export.destination import Destination
from runreel.sdk.export.exporter import Exporter
from runreel.sdk.guard import guard
from runreel.sdk.recording import OpenRun, OpenStep, Sink

resource: Attributes = {}
_destination: Destination | None = None
_exporter: Exporter | None = None
_export_disabled = False
_hooked = False
_lock = threading.RLock()


class _Discard:
    def accept(self, run: OpenRun, steps: list[OpenStep]) -> None:
        pass


def init(
    app: str | None = None,
    release: str | None = None,
    environment: str | None = None,
    *,
    url: str | None = None,
    api_key: str | None = None,
    spool: str | os.PathLike[str] | None = None,
) -> None:
    """Start recording. Each argument defaults to its `RUNREEL_*` variable; the first run calls this too."""
    global resource, _destination, _exporter
    with guard, _lock:
        variables = os.environ
        given = {
            names.APP: app
            or variables.get("RUNREEL_APP")
            or variables.get("OTEL_SERVICE_NAME")
            or _program(),
            names.RELEASE: release or variables.get("RUNREEL_RELEASE"),
            names.ENVIRONMENT: environment or variables.get("RUNREEL_ENVIRONMENT"),
        }
        _hook()
        spool = spool or variables.get("RUNREEL_SPOOL")
        destination = Destination(
            (url or settings.server_url()).rstrip("/"),
            api_key or settings.api_key(),
            Path(spool).absolute() if spool else None,
        )
        if destination != _destination:
            if _exporter:
                _exporter.stop()
            _destination, _exporter = destination, None
        resource = {name: str(value) for name, value in given.items() if value}  # last: `ensure` reads it
        if not is_disabled() and destination.spool().waiting():
            sink()


def ensure() -> None:
    if not resource:
        with _lock:
            if not resource:
                init()


def destination() -> Destination:
    """The server and the key that `init` was given, or else those of the environment."""
    return _destination or Destination(settings.server_url(), settings.api_key(), None)


def sink() -> Sink:
    """Where a new run's steps go. Export threads start here, at the first run."""
    global _exporter
    if _exporter is None:
        with _lock:
            if is_disabled() or _destination is None:
                return _Discard()
            _exporter = _exporter or Exporter(_destination)
    return _exporter


def flush(timeout: float = 5.0) -> bool:
    """Send what has been recorded. Return whether the server has it all; the rest is in the spool.

    Waits as long as the server keeps answering, and `timeout` seconds for any one answer.
    """
    with guard:
        ensure()
        exporter = sink()
        return exporter.flush(timeout) if isinstance(exporter, Exporter) else False
    return False


def disable_export() -> None:
    """Send and spool nothing from this process, whatever `init` is told later."""
    global _export_disabled, _exporter
    with _lock:
        if _exporter:
            _exporter.stop()
        _export_disabled, _exporter = True, None


def is_disabled() -> bool:
    return _export_disabled or os.environ.get("RUNREEL_DISABLED", "").lower() in ("1", "true", "yes")


def _program() -> str:
    script = Path(sys.argv[0] if sys.argv else "")
    return script.stem if script.suffix == ".py" and script.stem != "__main__" else Path.cwd().name or "app"


def _hook() -> None:
    global _hooked
    if _hooked:
        return
    _hooked = True
    from runreel.sdk import entropy, http, threads

    http.install()
    threads.install()
    with guard:
        entropy.install()
    atexit.register(_at_exit)
    if not is_disabled():
        with guard:  # an embedded interpreter may refuse signals
            termination.install(_at_exit)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=_forget_parent)


def _at_exit() -> None:
    if _exporter:
        _exporter.close()
        termination.keep_interrupt()


def _forget_parent() -> None:
    """A forked child has no export threads, and the parent's steps are the parent's to send."""
    global _exporter, _lock
    inherited, _exporter, _lock = _exporter, None, threading.RLock()
    recording.open_steps.clear()
    step = recording.current.get()
    if step is not None:
        step.run.continue_in_child(_Lazy() if step.run.sink is inherited else step.run.sink)


class _Lazy:
    def accept(self, run: OpenRun, steps: list[OpenStep]) -> None:
        sink().accept(run, steps)
