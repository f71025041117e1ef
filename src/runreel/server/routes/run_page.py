"""The page of one run, and scoring from it."""

from fastapi import APIRouter, Request, Response

from runreel.server.auth import allow
from runreel.server.context import Form, caller_of, project_of, services
from runreel.server.keeping import hold_of
from runreel.server.opening import open_run
from runreel.server.pages import go, page
from runreel.server.scoring import add_score, score_in, signed
from runreel.store import UnknownRun

router = APIRouter()


@router.get("/runs/{id}")
@allow("metadata")
def run_page(request: Request, id: str) -> Response:
    view = open_run(request, id)
    return page(request, "run/page.html", run=view.run, view=view, hold=hold_of(request, view.run))


@router.get("/runs/{id}/steps/{span_id}")
@allow("metadata")
def step_detail(request: Request, id: str, span_id: str) -> Response:
    view = open_run(request, id)
    row = next((row for row in view.rows if row.step.span_id == span_id), None)
    if row is None:
        raise UnknownRun(f"The run has no step {span_id!r}.")
    return page(request, "run/step.html", view=view, row=row)


@router.post("/runs/{id}/scores")
@allow("score")
def score_from_form(request: Request, id: str, form: Form) -> Response:
    parts, project = services(request), project_of(request)
    run = parts.store.run(project, id)
    score = add_score(parts, project, run, signed(score_in(form), caller_of(request)))
    return go(
        f"/runs/{run.trace_id}" + (f"#step-{score.span_id}" if score.span_id != run.root_span_id else "")
    )
