"""Open a run for its pages. A long one stays in memory for a while, so that its steps open at once.

A kept view is served only to the same kind of reader, and only while all that it was made from is unchanged.
"""

import threading
from typing import NamedTuple

import msgspec
from fastapi import Request

from runreel.server.context import audit, caller_of, project_of, services, visible
from runreel.server.explaining import Explainer
from runreel.server.views.run import RunView
from runreel.store import picking
from runreel.store.catalog import calibrations, routing

MOST_RUNS = 16
MOST_BYTES = 64 << 20  # of all kept runs, as JSON
KEPT_FOR = 600.0  # seconds


class _Kept(NamedTuple):
    view: RunView
    basis: object
    size: int
    timer: threading.Timer


_kept: dict[object, _Kept] = {}
_lock = threading.RLock()


def open_run(request: Request, id: str) -> RunView:
    parts, project, caller = services(request), project_of(request), caller_of(request)
    store, key = parts.store, (project, id, caller.may("content"), caller.may("bundle"))
    owners, calibrated = routing.owners(parts.catalog, project), calibrations.every(parts.catalog, project)
    erasures = len(store.keeper.erased(project))  # a diagnosis may quote other runs
    basis = picking.stamp(store, project, id), store.pricing, owners, calibrated, erasures
    if (kept := _kept.get(key)) and kept.basis == basis:
        if caller.may("content"):
            audit(request, "content.read", id, run_id=kept.view.run.run_id)
        return kept.view
    _forget(key)
    run = visible(request, store.run(project, id))
    view = RunView(run, Explainer(store, project, owners).diagnosis(run), calibrated)
    if view.is_long and run.trace_id == id:
        _keep(key, view, basis)
    return view


def _keep(key: object, view: RunView, basis: object) -> None:
    if (size := len(msgspec.json.encode(view.run))) > MOST_BYTES:
        return
    timer = threading.Timer(KEPT_FOR, _forget, [key])
    timer.daemon = True
    with _lock:
        _forget(key)
        while len(_kept) >= MOST_RUNS or size + sum(kept.size for kept in _kept.values()) > MOST_BYTES:
            _forget(next(iter(_kept)))
        _kept[key] = _Kept(view, basis, size, timer)
        timer.start()


def _forget(key: object) -> None:
    with _lock:
        if kept := _kept.pop(key, None):
            kept.timer.cancel()
