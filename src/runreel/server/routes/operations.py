"""For whoever runs the server: readiness, state, Prometheus metrics and the backup."""

import shutil
from importlib.metadata import version
from itertools import chain

from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from runreel.client.operations import Status
from runreel.server.auth import allow
from runreel.server.context import caller_of, json_reply, services
from runreel.server.measuring import living
from runreel.store import Unavailable, clock, schema
from runreel.store.backup import backup
from runreel.store.catalog import servers

router = APIRouter()


@router.get("/readyz")
@allow("public")
def read_readiness(request: Request) -> Response:
    """200 while both stores answer, and otherwise 503."""
    try:
        _ask_both(request)
    except Unavailable:
        return json_reply({"status": "a store does not answer"}, 503)
    return json_reply({"status": "ok"})


@router.get("/api/v1/status")
@allow("signed_in")
def read_status(request: Request) -> Response:
    """Any scope will do, so that `runreel doctor` works with an application's key."""
    if not (caller := caller_of(request)).scopes:
        caller.require("metadata")
    store, facts = services(request).store, _ask_both(request)
    settings = living(store)
    return json_reply(
        Status(
            version=version("runreel"),
            schema=schema.VERSION,
            time=clock.now(),
            shared=store.peers is not None,
            encrypted=store.encrypted,
            masking_key=facts.get("masking_key", ""),
            lag_seconds=store.lag(),
            free_bytes=shutil.disk_usage(store.folder).free,
            servers=len(settings) or 1,
            settings_agree=len(set(settings)) <= 1,
        )
    )


@router.get("/metrics")
@allow("metadata")
def read_own_metrics(request: Request) -> Response:
    """This server's own figures, in Prometheus's text format."""
    return Response(generate_latest(request.app.state.figures.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)


@router.get("/api/v1/backup")
@allow("owner", audit="backup")
def read_backup(request: Request) -> Response:
    """Every project's runs and the catalog, as one file."""
    parts = backup(services(request).store, services(request).catalog)
    first = next(parts)  # while a failure can still be told by its status
    disposition = {"Content-Disposition": 'attachment; filename="runreel-backup.zip"'}
    return StreamingResponse(chain([first], parts), media_type="application/zip", headers=disposition)


def _ask_both(request: Request) -> dict[str, str]:
    services(request).store.engine.select(dict[str, str], "SELECT name FROM marks LIMIT 1")
    return servers.facts(services(request).catalog)
