"""Retention, sampling, holds, erasure, and the server's own prices."""

from datetime import timedelta
from typing import Annotated

from fastapi import APIRouter, Request, Response

from runreel.client.policies import Erasure, Incident, NewHold, OwnPrices, RetentionChange, SamplingChange
from runreel.server import keeping
from runreel.server.auth import allow
from runreel.server.context import json_body, json_reply, project_of, services
from runreel.server.prices import apply_prices, own_prices, save_prices
from runreel.store.catalog import holds, policies

router = APIRouter(prefix="/api/v1")


@router.get("/retention")
@allow("metadata")
def read_retention(request: Request) -> Response:
    return json_reply(policies.RETENTION.get(services(request).catalog, project_of(request)))


@router.patch("/retention")
@allow("admin")
def change_retention(
    request: Request, change: Annotated[RetentionChange, json_body(RetentionChange)]
) -> Response:
    return json_reply(keeping.change_retention(request, change))


@router.post("/retention/verify")
@allow("admin", audit="content.verify")
def verify(request: Request) -> Response:
    return json_reply(services(request).store.keeper.verify(project_of(request)))


@router.get("/sampling")
@allow("metadata")
def read_sampling(request: Request) -> Response:
    return json_reply(policies.SAMPLING.get(services(request).catalog, project_of(request)))


@router.patch("/sampling")
@allow("admin")
def change_sampling(
    request: Request, change: Annotated[SamplingChange, json_body(SamplingChange)]
) -> Response:
    return json_reply(keeping.change_sampling(request, change))


@router.put("/sampling/incident")
@allow("replay")  # the engineer on call cannot wait for an admin, and this loses nothing
def start_incident(request: Request, incident: Annotated[Incident, json_body(Incident)]) -> Response:
    return json_reply(keeping.switch(request, timedelta(minutes=incident.minutes)))


@router.delete("/sampling/incident")
@allow("replay")
def end_incident(request: Request) -> Response:
    return json_reply(keeping.switch(request, None))


@router.get("/holds")
@allow("replay")
def list_holds(request: Request) -> Response:
    return json_reply(holds.every(services(request).catalog, project_of(request)))


@router.put("/runs/{id}/hold")
@allow("replay")
def hold(request: Request, id: str, new: Annotated[NewHold, json_body(NewHold)]) -> Response:
    return json_reply(keeping.hold(request, id, new.reason), 201)


@router.delete("/runs/{id}/hold")
@allow("admin")
def release(request: Request, id: str) -> Response:
    return json_reply(keeping.release(request, id))


@router.post("/erasures")
@allow("admin")
def erase(request: Request, wanted: Annotated[Erasure, json_body(Erasure)]) -> Response:
    return json_reply(keeping.erase(request, wanted))


@router.get("/prices")
@allow("metadata")
def read_prices(request: Request) -> Response:
    return json_reply(own_prices(request))


@router.put("/prices")
@allow("owner")
def set_prices(request: Request, prices: Annotated[OwnPrices, json_body(OwnPrices)]) -> Response:
    save_prices(request, prices)
    apply_prices(request)
    return json_reply(prices)
