"""Read and resolve a project's problems, through the API or a page."""

from fastapi import Request

from runreel.client.problems import Problem, ProblemQuery, Route
from runreel.server.auth.metadata import metadata_only
from runreel.server.context import actor_of, audit, caller_of, project_of, services
from runreel.server.triage.evidence import example_of
from runreel.server.triage.owners import Owners
from runreel.store import picking
from runreel.store.catalog import NotFound, now, problems, routing


def listed(request: Request, wanted: ProblemQuery) -> list[Problem]:
    catalog, project = services(request).catalog, project_of(request)
    owners = Owners(catalog, project)
    found = list(filter(wanted.takes, map(owners.describe, problems.counted(catalog, project))))
    if wanted.cause and not found:
        routing.check_cause(wanted.cause, list(owners.routing.causes))
    return found


def read(request: Request, id: str, examples: int = 0) -> Problem:
    parts, project = services(request), project_of(request)
    if not id.isalnum() or not (found := problems.counted(parts.catalog, project, id)):
        raise NotFound(f"There is no problem {id!r}, or it has no runs left. `runreel problems` lists them.")
    problem = Owners(parts.catalog, project).describe(found[0])
    spans = {one.trace_id: one.span_id for one in problems.newest(parts.catalog, project, id, examples)}
    readable = caller_of(request).may("content")
    if spans and readable:
        audit(request, "content.list", route=request.scope["route"].path, items=len(spans))
    for run in picking.read_runs(parts.store, project, list(spans)):
        problem.examples.append(example_of(run if readable else metadata_only(run), id, spans[run.trace_id]))
    return problem


def set_resolved(request: Request, id: str, resolved: bool) -> Problem:
    catalog, project = services(request).catalog, project_of(request)
    with catalog.write(keep_cache=True):
        problem = read(request, id)
        if resolved != (problem.state == "resolved"):
            at, by = (now(), caller_of(request).name) if resolved else (None, None)
            problems.change(
                catalog, project, id, resolved_at=at, resolved_by=by, resolved_after=problem.releases
            )
            audit(request, "problem.resolve" if resolved else "problem.reopen", id)
    return read(request, id)


def set_owner(request: Request, target: str, route: Route | None) -> None:
    """A webhook that takes over a cause hears of its open problems."""
    catalog, project = services(request).catalog, project_of(request)
    with catalog.write():
        routing.set_route(catalog, actor_of(request), project, target, route)
        owners = Owners(catalog, project)
        for problem in listed(request, ProblemQuery(cause=target.partition(".")[0])):
            owners.tell("problem.opened", problem, problems.newest(catalog, project, problem.id, 1)[0])
