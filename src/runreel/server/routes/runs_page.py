"""The list of runs, and a conversation."""

import hashlib
from datetime import UTC
from typing import Any
from urllib.parse import quote, urlencode

import msgspec
from fastapi import APIRouter, Request, Response

from runreel.client import RunFilter, RunPage
from runreel.server.auth import allow
from runreel.server.context import ListQuery, project_of, query_of, services, visible
from runreel.server.pages import go, page
from runreel.server.views.marking import Marker
from runreel.server.views.verdicts import noted_causes, verdict_of
from runreel.store import UnknownRun, picking

FILTERS = {
    "app": "Application",
    "release": "Release",
    "environment": "Environment",
    "feature": "Feature",
    "model": "Model",
    "provider": "Provider",
    "route": "Route reason",
    "prompt": "Prompt",
    "prompt_version": "Prompt version",
    "tool": "Tool",
    "conversation_id": "Conversation",
    "user_id": "User",
    "evaluator": "Evaluator",
    "axis": "Axis",
    "min_score": "Score from",
    "max_score": "Score up to",
    "min_cost": "Cost from",
    "max_cost": "Cost up to",
    "min_latency_ms": "Latency from, ms",
    "max_latency_ms": "Latency up to, ms",
}
ALWAYS_SHOWN = ("q", "score", "cause", "outcome", "source")
SHORTEST_ID = 8
MOST_TURNS = 30

router = APIRouter()


def _find(request: Request) -> tuple[ListQuery, RunPage]:
    query = query_of(request, ListQuery)
    query.since, query.until = (t and t.replace(tzinfo=t.tzinfo or UTC) for t in (query.since, query.until))
    return query, services(request).store.runs(project_of(request), query, query.limit, query.cursor)


def _fingerprint(found: RunPage) -> str:
    rows = [(run.trace_id, run.spans, run.verdict, run.causes, run.failed_evaluators) for run in found.runs]
    return hashlib.sha256(msgspec.json.encode(rows)).hexdigest()[:16]


def _listing(request: Request, query: ListQuery, found: RunPage) -> dict[str, Any]:
    given = msgspec.to_builtins(query)
    filters = {name: given[name] for name in RunFilter.__struct_fields__ if name in given}
    return {
        "runs": visible(request, found).runs,
        "query": query,
        "filters": filters,
        "older": found.next and urlencode({**filters, "cursor": found.next}),
        "address": services(request).access.settings.public_url or str(request.base_url).rstrip("/"),
    }


@router.get("/")
@allow("metadata")
def runs_page(request: Request) -> Response:
    if id := request.query_params.get("id", "").strip(" ./"):
        return go(f"/runs/{quote(id, safe='')}")
    query, found = _find(request)
    pasted = query.q.strip()
    if len(found.runs) == 1 and len(pasted) >= SHORTEST_ID:
        only = found.runs[0]
        if only.run_id.startswith(pasted) or only.trace_id.startswith(pasted.lower()):
            return go(f"/runs/{only.trace_id}")
    listing = _listing(request, query, found)
    filters = listing["filters"]
    chips = [
        (name, value, urlencode({other: kept for other, kept in filters.items() if other != name}))
        for name, value in filters.items()
        if name not in ALWAYS_SHOWN
    ]
    return page(
        request, "runs.html", **listing, chips=chips, fingerprint=_fingerprint(found), FILTERS=FILTERS
    )


@router.get("/list")
@allow("metadata")
def runs_table(request: Request) -> Response:
    return page(request, "runs_list.html", **_listing(request, *_find(request)))


@router.get("/list/fingerprint")
@allow("metadata")
def runs_fingerprint(request: Request) -> Response:
    return Response(_fingerprint(_find(request)[1]), media_type="text/plain")


@router.get("/conversation")
@allow("metadata")
def conversation_page(request: Request, id: str = "") -> Response:
    if not id:
        return go("/")
    store, project = services(request).store, project_of(request)
    found = store.runs(project, RunFilter(conversation_id=id, source="all"), MOST_TURNS)
    if not found.runs:
        raise UnknownRun("No run of this conversation is kept. Check its id, and the project.")
    listed = [run for run in found.runs if run.source == "production"] or found.runs
    runs = visible(
        request, list(picking.read_runs(store, project, [run.trace_id for run in reversed(listed)]))
    )
    turns = [(run, verdict_of(run, noted_causes(run)), Marker(run)) for run in runs]
    return page(request, "conversation.html", id=id, turns=turns, more=found.next)
