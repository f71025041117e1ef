"""Let a background job follow runs as they arrive and settle, across restarts.

    for batch in follow(services, "problems", stopping):
        found = [work(batch.project, run) for run in batch.runs]
        with services.catalog.write(keep_cache=True):
            save(found)
            batch.done()

A batch comes again until `done` is called. A run comes again whenever it changes.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import partial

from runreel.server.context import Services
from runreel.store import feed
from runreel.store.catalog import cursors
from runreel.store.catalog.projects import names

QUIET = timedelta(seconds=2)
AT_ONCE = 500
TURNS = 20  # batches of one project in one call, so that a busy one does not starve the rest


@dataclass(frozen=True)
class Batch:
    project: str
    runs: list[feed.Changed]
    done: Callable[[], None]


def follow(
    services: Services,
    name: str,
    stopping: threading.Event,
    *,
    projects: Iterable[str] | None = None,
    quiet: timedelta = QUIET,
    limit: int = AT_ONCE,
) -> Iterator[Batch]:
    """Runs of every source that have not changed for `quiet`. A new `name` begins with the oldest."""
    catalog = services.catalog
    for project in names(catalog) if projects is None else projects:
        for _ in range(TURNS):
            if stopping.is_set():
                return
            place = cursors.place(catalog, project, name)
            runs, reached = feed.changes(services.store, project, place, quiet, limit)
            if reached == place:
                break
            yield Batch(project, runs, partial(cursors.move, catalog, project, name, reached))
            if cursors.place(catalog, project, name) == place:
                break
