"""Add scores. No route changes or removes one."""

from typing import Annotated

from fastapi import APIRouter, Request, Response

from runreel.client import NewScore
from runreel.server.auth import allow
from runreel.server.context import caller_of, json_body, json_reply, project_of, services
from runreel.server.scoring import add_score, signed

MAX_SCORE = 4 << 20

router = APIRouter()


@router.post("/api/v1/runs/{id}/scores")
@allow("score")
def post_score(
    request: Request, id: str, new: Annotated[NewScore, json_body(NewScore, MAX_SCORE)]
) -> Response:
    parts, project = services(request), project_of(request)
    run = parts.store.run(project, id)
    return json_reply(add_score(parts, project, run, signed(new, caller_of(request))), 201)
