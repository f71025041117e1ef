"""The rules that score incoming runs."""

from typing import Annotated

from fastapi import APIRouter, Request, Response

from runreel.client.monitoring import RULES, NewRule
from runreel.server.auth import allow
from runreel.server.context import actor_of, caller_of, json_body, json_reply, project_of, services
from runreel.server.watch.rules import listed, set_rule, steer
from runreel.store.catalog import rules

router = APIRouter(prefix=RULES)


@router.get("")
@allow("metadata")
def list_rules(request: Request) -> Response:
    content = caller_of(request).may("content")
    return json_reply(listed(services(request).catalog, project_of(request), content=content))


@router.put("/{id}")
@allow("admin")
def put_rule(request: Request, id: str, new: Annotated[NewRule, json_body(NewRule)]) -> Response:
    return json_reply(set_rule(services(request), actor_of(request), project_of(request), id, new))


@router.delete("/{id}")
@allow("admin")
def remove_rule(request: Request, id: str) -> Response:
    return json_reply(rules.remove(services(request).catalog, actor_of(request), project_of(request), id))


@router.post("/{id}/{action}")
@allow("admin")
def steer_rule(request: Request, id: str, action: str) -> Response:
    """The action is pause, resume or retry."""
    return json_reply(steer(services(request).catalog, actor_of(request), project_of(request), id, action))
