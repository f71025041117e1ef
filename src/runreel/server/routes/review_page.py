"""The review queues, and working one."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response

from runreel.client.queues import NewQueue
from runreel.model.score import PASSES
from runreel.server.auth import allow
from runreel.server.context import Form, actor_of, caller_of, project_of, services
from runreel.server.opening import open_run
from runreel.server.pages import go, page
from runreel.server.review.queues import Desk
from runreel.server.scoring import score_in
from runreel.server.settings_pages import read

COOKIE = "runreel_reviewer"
"""Tells browsers apart where there is no login."""
_FILTERS = ("q", "feature", "outcome", "signal", "cause", "verdict")

router = APIRouter(prefix="/review")


def _desk(request: Request) -> Desk:
    name = request.cookies.get(COOKIE, "")[:32]
    return Desk(services(request), project_of(request), caller_of(request), name if name.isalnum() else None)


def _known(reply: Response, desk: Desk, request: Request) -> Response:
    if not caller_of(request).user:
        reply.set_cookie(COOKIE, desk.name, max_age=365 * 86400, path="/review", httponly=True)
    return reply


@router.get("")
@allow("score")
def review_page(request: Request, queue: str = "", run: str = "", last: str = "") -> Response:
    desk = _desk(request)
    if not queue:
        return _known(page(request, "review/queues.html", queues=desk.every()), desk, request)
    chosen = desk.counted(desk.named(queue))
    around: dict[str, Any] = {"queue": chosen, "last": last if last.isalnum() else ""}
    if not (id := run or desk.take(chosen).trace_id):
        return _known(page(request, "review/done.html", **around), desk, request)
    view, caller = open_run(request, id), caller_of(request)
    reply = page(
        request,
        "review/run.html",
        **around,
        run=view.run,
        reader=replace(caller, scopes=caller.scopes - {"score"}),  # one form is enough
        view=view,
        passes=PASSES,
        likely=next((finding.cause for finding in view.diagnosis.findings if finding.firm), None),
    )
    return _known(reply, desk, request)


@router.post("")
@allow("score")
def review_from_form(request: Request, form: Form) -> Response:
    desk = _desk(request)
    queue, run = desk.named(form.get("queue", "")), form.get("run", "")
    desk.finish(queue, run, None if "skip" in form else score_in(form))
    return go(f"/review?{urlencode({'queue': queue.name, 'last': run})}")


@router.post("/queues")
@allow("score")
def queue_from_form(request: Request, form: Form) -> Response:
    desk = _desk(request)
    if "remove" in form:
        desk.remove(actor_of(request), form["remove"])
        return go("/review")
    wanted = {name: text for name in _FILTERS if (text := form.get(name, "").strip())}
    new = read(NewQueue, {"filter": wanted, **dict(parse_qsl(form.get("take", "")))})
    desk.put(actor_of(request), "-".join(form.get("name", "").split()), new)
    return go("/review")
