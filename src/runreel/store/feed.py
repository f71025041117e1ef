"""Runs in the order in which they last changed. A late span, a score or a new price is a change."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from msgspec import Struct

from runreel.client import RunFilter
from runreel.model import Outcome
from runreel.model.run import Source
from runreel.store import clock
from runreel.store.store import Store

HISTORY = timedelta(days=7)


class Place(Struct, frozen=True):
    revision: int = 0
    """Microseconds since 1970."""
    trace_id: str = ""

    @classmethod
    def at(cls, moment: datetime) -> "Place":
        return cls(int(moment.timestamp() * 1e6))


class Changed(Struct):
    """What is known of a run without reading it. An absent name is empty."""

    trace_id: str
    run_id: str
    revision: int
    started_at: datetime
    received_at: datetime
    source: Source
    app: str
    release: str
    environment: str
    outcome: Outcome
    spans: int
    errors: int
    verdict: str
    causes: list[str]
    failed_evaluators: list[str]
    providers: list[str]
    requested_models: list[str]
    models: list[str]
    prompt_names: list[str]
    prompt_versions: list[str]

    @property
    def is_history(self) -> bool:
        """It came long after it ran, as from an import."""
        return self.received_at - self.started_at > HISTORY


class Id(Struct):
    trace_id: str


_PLACES = (
    "SELECT max(revision) AS last, trace_id FROM runs "
    "WHERE project = {project:String} AND revision >= {after:UInt64} GROUP BY trace_id "
    "HAVING (last, trace_id) > ({after:UInt64}, {trace:String}) AND last <= {settled:UInt64} "
    "ORDER BY last, trace_id LIMIT {limit:UInt32}"
)
_CHOSEN = "FROM runs FINAL WHERE trace_id IN {traces:Array(String)} AND "


def changes(
    store: Store, project: str, after: Place, quiet: timedelta, limit: int
) -> tuple[list[Changed], Place]:
    """The runs that changed after `after` and then not for `quiet`, and the place to go on from."""
    settled = clock.microseconds(min(clock.now() - quiet, store.written()))
    bounds = {"after": after.revision, "trace": after.trace_id, "settled": settled, "limit": limit}
    sql = f"SELECT last AS revision, trace_id FROM ({_PLACES})"
    places = store.engine.select(Place, sql, project=project, **bounds)
    if not places:
        return [], after
    where = store.condition(project, RunFilter(source="all"))
    sql = f"SELECT {', '.join(Changed.__struct_fields__)} {_CHOSEN} {where.sql} ORDER BY revision, trace_id"
    found = store.engine.select(Changed, sql, traces=[p.trace_id for p in places], **where.parameters)
    return [run for run in found if run.revision <= places[-1].revision], places[-1]


def matching(store: Store, project: str, trace_ids: Sequence[str], wanted: RunFilter) -> set[str]:
    """Those of `trace_ids` that the filter chooses."""
    where = store.condition(project, wanted)
    sql = f"SELECT trace_id {_CHOSEN} {where.sql}"
    return {row.trace_id for row in store.engine.select(Id, sql, traces=list(trace_ids), **where.parameters)}
