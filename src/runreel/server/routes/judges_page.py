"""Each version of each judge: how far it agrees with people, and where it does not."""

from typing import NamedTuple

from fastapi import APIRouter, Request, Response

from runreel.client import MetricsQuery, RunFilter, RunSummary
from runreel.client.calibrations import Calibration, shortfall_of, standing
from runreel.client.shapes import ScoreFigures
from runreel.model.score import PASSES
from runreel.server.auth import allow
from runreel.server.context import project_of, services, visible
from runreel.server.pages import page
from runreel.store.catalog import calibrations

MOST_DISAGREEMENTS = 15

router = APIRouter()


class Judge(NamedTuple):
    name: str
    version: str
    scores: ScoreFigures | None
    calibration: Calibration | None
    shortfall: str | None


@router.get("/judges")
@allow("metadata")
def judges_page(request: Request, judge: str = "") -> Response:
    from runreel.evals.calibration.figures import figures

    store, project = services(request).store, project_of(request)
    records = calibrations.every(services(request).catalog, project)
    by_axis = store.metrics(project, MetricsQuery(source="all")).scores.values()
    scored = {(s.evaluator, s.version): s for axis in by_axis for s in axis if s.kind == "judge"}
    versions = dict.fromkeys([*((record.evaluator, record.version) for record in records), *scored])
    judges = {
        f"{name}@{version}": Judge(
            name,
            version,
            scored.get((name, version)),
            standing(version, records),
            shortfall_of(version, records),
        )
        for name, version in sorted(versions, key=lambda pair: pair[0])
    }
    chosen = judge if judge in judges else next(iter(judges), "")
    disagreements: list[RunSummary] = []
    for verdict, passed in PASSES.items() if chosen else ():
        wanted = RunFilter(
            source="all", evaluator=chosen, score="failed" if passed else "passed", verdict=verdict
        )
        disagreements += store.runs(project, wanted, MOST_DISAGREEMENTS).runs
    disagreements.sort(key=lambda run: run.started_at, reverse=True)
    shown = visible(request, disagreements[:MOST_DISAGREEMENTS])
    return page(
        request,
        "judges.html",
        judges=judges,
        chosen=chosen,
        figures=figures,
        disagreements=shown,
        PASSES=PASSES,
    )
