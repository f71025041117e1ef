"""Let background work give way to heavy ingest, without starving under it."""

import threading
import time

from runreel.store import Store

REST = 40  # times as long as the work took
LONGEST_REST = 60.0
POLL = 0.25


def give_way(store: Store, stopping: threading.Event, worked: float) -> None:
    """Rest after `worked` seconds of work, but only for as long as ingest is heavy."""
    until = time.monotonic() + min(worked * REST, LONGEST_REST)
    while store.is_busy() and (left := until - time.monotonic()) > 0 and not stopping.wait(min(left, POLL)):
        pass
