"""The history of evals, and one eval with its broken cases first."""

from fastapi import APIRouter, Request, Response

from runreel.evals.reports import view
from runreel.evals.reports.report import CaseResult, Trial
from runreel.model import Run
from runreel.server.auth import allow
from runreel.server.context import project_of, services, visible
from runreel.server.pages import page
from runreel.store import picking
from runreel.store.catalog import eval_reports

LEADING = ("broken", "fixed", "error", "failed")
OTHERS = ("flaky", "unscored", "not_run", "passed")
MOST_READ = 10
"""Cases whose texts are read from their runs. The others are links."""

router = APIRouter(prefix="/evals")


@router.get("")
@allow("metadata")
def evals_page(request: Request, suite: str | None = None) -> Response:
    reports = eval_reports.latest(services(request).catalog, project_of(request), suite)
    return page(request, "evals.html", reports=reports, suite=suite, view=view)


@router.get("/{report}")
@allow("metadata")
def eval_page(request: Request, report: str) -> Response:
    store, project = services(request).store, project_of(request)
    found = eval_reports.read(services(request).catalog, project, report)
    order = (*LEADING, *OTHERS)
    cases = sorted(found.cases, key=lambda case: order.index(case.status))
    shown: list[tuple[CaseResult, Trial]] = []
    for at, case in enumerate(cases):
        for trials in (case.candidate, case.baseline, *case.variants.values()):
            for trial in trials:
                trial.url = trial.run_id and f"/runs/{trial.run_id}"
            # The first passing and the first failing trial, either of which the page may choose.
            if at < MOST_READ and case.status != "passed":
                shown += [(case, trial) for trial in {t.passed: t for t in reversed(trials)}.values()]
    ids = [trial.run_id for _, trial in shown if trial.run_id]
    traces = {id: id for id in ids} | picking.named(store, project, ids)
    runs = {
        run.run_id: run
        for run in visible(request, list(picking.read_runs(store, project, [*traces.values()])))
    }
    for case, trial in shown:
        if run := runs.get(trial.run_id or ""):
            _fill(case, trial, run)
    leading, others = view.sections(found, LEADING), view.sections(found, OTHERS)
    return page(request, "eval.html", report=found, view=view, leading=leading, others=others)


def _fill(case: CaseResult, trial: Trial, run: Run) -> None:
    case.input = case.input or run.question
    trial.answer = run.answer or (
        None if run.content == "kept" else f"(content {run.content.replace('_', ' ')})"
    )
    trial.error = trial.error and (run.outcome_reason or trial.error)
    said = {score.evaluator: score.explanation for score in run.scores}
    for evaluation in trial.evaluations:
        evaluation.explanation = said.get(evaluation.evaluator)
