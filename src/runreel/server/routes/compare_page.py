"""Two runs side by side."""

from functools import partial

from fastapi import APIRouter, Request, Response

from runreel.diagnose import similar_good_ids
from runreel.replay.diff import diff_runs
from runreel.server.auth import allow
from runreel.server.context import project_of, services, visible
from runreel.server.pages import go, page

router = APIRouter()


@router.get("/compare")
@allow("content")
def compare_page(request: Request, a: str = "", b: str = "") -> Response:
    store, project = services(request).store, project_of(request)
    diff = diff_runs(*(visible(request, store.run(project, id)) for id in (a, b))) if a and b else None
    return page(request, "compare.html", a=a, b=b, diff=diff)


@router.get("/runs/{id}/compare")
@allow("content")
def compare_with_a_good_run(request: Request, id: str) -> Response:
    store, project = services(request).store, project_of(request)
    run = store.run(project, id)
    return go(
        f"/compare?a={next(iter(similar_good_ids(run, partial(store.runs, project))), '')}&b={run.trace_id}"
    )
