"""A run's diagnosis, its difference from another, and the case that it would make."""

import io
import tempfile
import zipfile
from pathlib import Path

from fastapi import APIRouter, Request, Response

from runreel.replay.bundle import Bundle
from runreel.replay.diff import diff_runs
from runreel.server.auth import allow
from runreel.server.context import audit, json_reply, project_of, services, visible
from runreel.server.explaining import Explainer
from runreel.store.catalog import routing

SUITE_TO_COMPLETE = "target: app:answer  # the run names no function: put yours here\ncases: cases.jsonl\n"

router = APIRouter(prefix="/api/v1/runs")


@router.get("/{id}/diagnosis")
@allow("content")
def read_diagnosis(request: Request, id: str, expected: str | None = None) -> Response:
    store, project = services(request).store, project_of(request)
    run, owners = visible(request, store.run(project, id)), routing.owners(services(request).catalog, project)
    return json_reply(Explainer(store, project, owners).diagnosis(run, expected))


@router.get("/{id}/diff/{other}")
@allow("content")
def read_diff(request: Request, id: str, other: str) -> Response:
    store, project = services(request).store, project_of(request)
    return json_reply(diff_runs(*(visible(request, store.run(project, name)) for name in (id, other))))


@router.get("/{id}/case")
@allow("bundle")
def download_case(request: Request, id: str) -> Response:
    """What `runreel promote` writes for a new suite, as a zip of one folder."""
    from runreel.evals.promotion import Wishes, promote  # a slow import, which the start should not wait for

    store = services(request).store
    trace = store.trace(project_of(request), id)
    trace_id, archive = trace.spans[0].trace_id, io.BytesIO()
    name = f"case-{trace_id[:12]}"
    with tempfile.TemporaryDirectory(dir=store.scratch) as scratch:
        bundle, suite = Bundle.pack(trace.spans, trace.logs, trace.scores), Path(scratch, name, "suite.yaml")
        if not bundle.run.entrypoint:
            suite.parent.mkdir()
            suite.write_text(SUITE_TO_COMPLETE, encoding="utf-8")
        promote(suite, [bundle], Wishes(freeze=bool(bundle.run.entrypoint)))
        with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
            for path in sorted(Path(scratch).rglob("*.*")):
                files.write(path, path.relative_to(scratch))
    audit(request, "case.download", trace_id)
    headers = {"Content-Disposition": f'attachment; filename="{name}.zip"'}
    return Response(archive.getvalue(), headers=headers, media_type="application/zip")
