"""Holds, erasure and changes of policy, for the API and the pages alike."""

from datetime import timedelta
from functools import partial

from fastapi import Request

from runreel.client.policies import (
    Erased,
    Erasure,
    Hold,
    Retention,
    RetentionChange,
    Sampling,
    SamplingChange,
)
from runreel.model import Run, RunreelError
from runreel.server.context import actor_of, audit, project_of, services
from runreel.store.catalog import Catalog, Conflict, holds, leases, now, policies
from runreel.store.catalog.audit import Actor, record

LOGGED_AT_ONCE = 500
JOB = "retention"


def change_retention(request: Request, change: RetentionChange) -> Retention:
    parts, project = services(request), project_of(request)
    with parts.store.keeper.deciding:
        retention = policies.change_retention(parts.catalog, actor_of(request), project, change)
    _purge_soon(request)
    return retention


def change_sampling(request: Request, change: SamplingChange) -> Sampling:
    sampling = policies.change_sampling(
        services(request).catalog, actor_of(request), project_of(request), change
    )
    _purge_soon(request)
    return sampling


def switch(request: Request, length: timedelta | None) -> Sampling:
    parts = services(request)
    with parts.store.keeper.deciding:
        return policies.switch(parts.catalog, actor_of(request), project_of(request), length)


def hold(request: Request, id: str, reason: str) -> Hold:
    parts, project, by = services(request), project_of(request), actor_of(request)
    if not reason.strip():
        raise RunreelError("A hold needs a reason, such as the number of the investigation.")
    with parts.store.keeper.deciding:
        run = parts.store.run(project, id)
        new = Hold(
            trace_id=run.trace_id,
            run_id=run.run_id,
            reason=parts.masker.text(reason.strip()),
            created_by=by.name,
            created_at=now(),
            with_content=run.content != "expired",
        )
        return holds.place(parts.catalog, by, project, new)


def hold_of(request: Request, run: Run) -> Hold | None:
    return holds.find(services(request).catalog, project_of(request), run.trace_id)


def release(request: Request, id: str) -> Hold:
    parts, project = services(request), project_of(request)
    found = holds.find(parts.catalog, project, id) or parts.store.run(project, id)
    released = holds.release(parts.catalog, actor_of(request), project, found.trace_id)
    _purge_soon(request)
    return released


def erase(request: Request, wanted: Erasure) -> Erased:
    given = {"run": wanted.run, "conversation": wanted.conversation, "user": wanted.user}
    named = {kind: id for kind, id in given.items() if id is not None}
    if len(named) != 1 or not any(id.strip() for id in named.values()):
        raise RunreelError("Name exactly one of a run, a conversation and a user. Nothing was erased.")
    [kind] = named
    parts, project = services(request), project_of(request)
    log = partial(log_erasure, parts.catalog, actor_of(request), project, kind)
    result = parts.store.erase(project, wanted, log)
    if result.erased:
        _purge_soon(request)
    elif not wanted.dry_run:
        audit(request, "erase", by=kind, runs=0, held=result.held)
        if kind == "run" and result.held:
            raise Conflict(
                f"The run is held, and was not erased. `runreel holds release {result.held[0]}` frees it."
            )
    return result


def log_erasure(catalog: Catalog, actor: Actor, project: str, kind: str, result: Erased) -> None:
    """The log names the runs, and never the user or the conversation: it cannot be erased itself."""
    with catalog.write(keep_cache=True):
        for start in range(0, len(result.erased), LOGGED_AT_ONCE):
            ids = result.erased[start : start + LOGGED_AT_ONCE]
            target = ids[0] if kind == "run" else ""
            record(
                catalog, actor, project, "erase", target, by=kind, runs=len(ids), traces=ids, held=result.held
            )


def _purge_soon(request: Request) -> None:
    parts = services(request)
    parts.store.keeper.hurry(project_of(request))
    leases.end_rest(parts.catalog, JOB)
