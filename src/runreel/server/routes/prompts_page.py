"""Prompts: their versions, what differs between two, and how each did in production."""

from collections import defaultdict
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response
from msgspec import Struct

from runreel.client import MetricsQuery
from runreel.client.calibrations import uncalibrated
from runreel.client.prompts import Labelling, Version
from runreel.model.score import COMPLAINT
from runreel.replay.difference import Change, whole_text_change
from runreel.server.auth import allow
from runreel.server.context import Form, actor_of, caller_of, project_of, query_of, services
from runreel.server.pages import go, page
from runreel.server.prompts import all_versions, with_template
from runreel.server.settings_pages import read
from runreel.server.watch.measures import score_figure
from runreel.store.catalog import NotFound, calibrations, prompts

SHOWN_VERSIONS = 100
SHOWN_EVALUATORS = 4

router = APIRouter(prefix="/prompts")


class _Query(Struct):
    name: str | None = None
    version: str | None = None
    against: str | None = None


@router.get("")
@allow("metadata")
def prompts_page(request: Request) -> Response:
    wanted = query_of(request, _Query)
    versions = all_versions(services(request), project_of(request), wanted.name)
    if wanted.name:
        return _prompt_page(request, wanted, versions)
    by_name = defaultdict(list)
    for version in versions:
        by_name[version.name].append(version)
    return page(request, "prompts/list.html", prompts=dict(sorted(by_name.items())))


def _prompt_page(request: Request, wanted: _Query, versions: list[Version]) -> Response:
    parts, project = services(request), project_of(request)
    known = {version.version: version for version in versions}
    if not versions or {wanted.version, wanted.against} - {None, *known}:
        raise NotFound("This project has no such prompt or version.")
    name, chosen = versions[0].name, known[wanted.version or versions[0].version]
    older = versions[versions.index(chosen) + 1 :]
    other = known[wanted.against] if wanted.against else next(iter(older), None)
    difference: list[Change] | None = None
    if caller_of(request).may("content"):
        chosen, other = with_template(request, chosen), other and with_template(request, other)
        if other and None not in (other.template, chosen.template):
            difference = whole_text_change(other.template or "", chosen.template or "")
    query = MetricsQuery(prompt=name, by="prompt_version", groups=1000)
    groups = {group.key: group for group in parts.store.metrics(project, query).groups}
    results = {version: groups.get(f"{name}@{version}") for version in known}
    scores = {
        version: {(axis, s.evaluator, s.version): s for axis, found in group.scores.items() for s in found}
        for version, group in results.items()
        if group
    }
    columns = {
        key: figures
        for own in scores.values()
        for key, figures in own.items()
        if score_figure(figures)[0] is not None and figures.evaluator != COMPLAINT
    }
    calibrated = calibrations.every(parts.catalog, project)
    return page(
        request,
        "prompts/prompt.html",
        name=name,
        versions=[v for n, v in enumerate(versions) if n < SHOWN_VERSIONS or v.labels],
        total=len(versions),
        chosen=chosen,
        other=other,
        difference=difference,
        results=results,
        scores=scores,
        columns={
            key: uncalibrated(columns[key], calibrated) for key in sorted(list(columns)[:SHOWN_EVALUATORS])
        },
        more_columns=len(columns) > SHOWN_EVALUATORS,
        moves=prompts.history(parts.catalog, project, name, 50),
    )


@router.post("/labels")
@allow("prompts")
def label_from_form(request: Request, form: Form) -> Response:
    wanted = read(Labelling, form, "name", "label", "version")
    prompts.label(services(request).catalog, actor_of(request), project_of(request), wanted)
    return go(f"/prompts?{urlencode({'name': wanted.name, 'version': wanted.version})}")
