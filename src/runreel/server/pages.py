"""Render pages. Every value is escaped."""

from datetime import UTC, tzinfo
from functools import partial
from typing import Any, get_args
from urllib.parse import unquote

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse

from runreel.client import display
from runreel.client.access import Scope
from runreel.client.shapes import Signal, zone_named
from runreel.model import RunreelError
from runreel.model.run import OUTCOMES
from runreel.model.score import CAUSES, VERDICTS
from runreel.replay import phrases
from runreel.server.views import verdicts
from runreel.server.watch import measures
from runreel.store.catalog import routing

ZONE_COOKIE = "runreel_zone"
LONGEST_NAME = 64
SECTIONS: tuple[tuple[str, str, Scope], ...] = (
    ("Runs", "/", "metadata"),
    ("Dashboard", "/dashboard", "metadata"),
    ("Problems", "/problems", "metadata"),
    ("Review", "/review", "score"),
    ("Evals", "/evals", "metadata"),
    ("Judges", "/judges", "metadata"),
    ("Prompts", "/prompts", "metadata"),
    ("Settings", "/settings", "metadata"),
)
CONTENT_STATES = {
    "expired": "This run's content has expired under the project's retention policy.",
    "sampled_out": "This run's content was not kept: the project keeps a sample of runs without faults.",
    "forbidden": "Your role shows metadata only, so this run's content is hidden.",
}


def _relative(before: float | None, after: float | None, least: float = 0) -> str:
    """A change as a percentage, unless it is too small to mean anything."""
    if not before or after is None or abs(after - before) <= max(least, 0.02 * before):
        return ""
    return f"{after / before - 1:+,.0%}"


_templates = jinja2.Environment(
    loader=jinja2.PackageLoader("runreel.server"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(
    words=verdicts.words,
    brief=partial(phrases.brief, width=LONGEST_NAME),
    counted=phrases.count,
    percent=measures.percent,
)
_templates.globals.update(
    display=display,
    listed_verdict=verdicts.listed_verdict,
    score_tone=verdicts.score_tone,
    relative=_relative,
    CONTENT_STATES=CONTENT_STATES,
    OUTCOMES=OUTCOMES,
    SIGNALS=get_args(Signal),
    VERDICTS=VERDICTS,
)


def page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """Every template also gets `viewer`: the `Caller`, or None on a public page."""
    viewer = getattr(request.state, "caller", None)
    first = "/" + request.scope["path"].split("/")[1]
    here = first if any(first == address for _, address, _ in SECTIONS) else "/"
    sections = [
        (label, address, address == here) for label, address, need in SECTIONS if viewer and viewer.may(need)
    ]
    # An error page must not need the catalog, whose failure it may be reporting.
    in_project = viewer and viewer.project and status < 400
    causes = (
        routing.causes(request.app.state.services.catalog, viewer.project)
        if viewer and in_project
        else CAUSES
    )
    text = _templates.get_template(template).render(values, viewer=viewer, sections=sections, CAUSES=causes)
    return HTMLResponse(text, status)


def go(address: str) -> RedirectResponse:
    """On to a page of this server, as after a form."""
    return RedirectResponse(address, 303)


def zone_of(request: Request) -> tzinfo:
    """The viewer's time zone, which any page leaves in a cookie."""
    try:
        return zone_named(unquote(request.cookies.get(ZONE_COOKIE, "UTC")))
    except RunreelError:
        return UTC
