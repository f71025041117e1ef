"""Find runs: a page of a list, or the trace that an id names."""

import re
from datetime import datetime
from typing import TypeVar

from msgspec import Struct

from runreel.client import RunPage, RunSummary
from runreel.model import RunreelError
from runreel.store import clock
from runreel.store.engine import Engine
from runreel.store.filters import ID_BEGINS, TIME, Condition

T = TypeVar("T")

_CURSOR = re.compile(r"(\d{1,17})-([0-9a-f]{32})")

_NEWEST_FIRST = "ORDER BY started_at DESC, trace_id DESC"
AFTER = f"started_at <= {{at:{TIME}}} AND (started_at < {{at:{TIME}}} OR trace_id < {{after:String}})"
_OPTIONAL = ("app", "release", "environment", "feature", "conversation_id", "verdict", "retry_of")
_COLUMNS = ", ".join(name for name in RunSummary.__struct_fields__ if name not in ("question", "answer"))
_ON_PAGE = (
    f"project = {{project:String}} AND started_at BETWEEN {{oldest:{TIME}}} AND {{newest:{TIME}}} "
    "AND trace_id IN {traces:Array(String)}"
)
_AMONG = f"started_at >= {{oldest:{TIME}}} AND trace_id IN {{found:Array(String)}}"
_PREVIEWS = f"SELECT trace_id, revision, question, answer FROM run_texts WHERE {_ON_PAGE}"


class _Preview(Struct):
    trace_id: str
    revision: int
    question: str
    answer: str


class _Key(Struct):
    started_at: datetime
    trace_id: str


class Named(Struct):
    run_id: str
    trace_id: str


def page_of(
    engine: Engine,
    row: type[T],
    columns: str,
    where: Condition,
    limit: int,
    after: tuple[datetime, str] | None,
) -> list[T]:
    """Rows of `runs`, newest first, that follow the run with the start and the trace id in `after`."""
    return _newest(engine, row, f"SELECT {columns} FROM runs FINAL WHERE {where.sql}", where, limit, after)


def _newest(
    engine: Engine, row: type[T], sql: str, where: Condition, limit: int, after: tuple[datetime, str] | None
) -> list[T]:
    parameters = {**where.parameters, "limit": limit}
    if after:
        sql += f" AND {AFTER}"
        parameters |= {"at": after[0], "after": after[1]}
    return engine.recall(row, f"{sql} {_NEWEST_FIRST} LIMIT {{limit:UInt32}}", **parameters)


def _summaries(
    engine: Engine, where: Condition, limit: int, after: tuple[datetime, str] | None
) -> list[RunSummary]:
    """A common word is in most runs, and the newest of them are nearly always enough to fill a page."""
    if where.search:
        keys = _newest(engine, _Key, where.search, where, 2 * limit, after)
        oldest = keys[-1].started_at if keys else clock.EPOCH
        among = where.with_found(_AMONG, oldest=oldest, found=[key.trace_id for key in keys])
        page = page_of(engine, RunSummary, _COLUMNS, among, limit, after)
        if len(keys) < 2 * limit or (len(page) == limit and page[-1].started_at > oldest):
            return page
    return page_of(engine, RunSummary, _COLUMNS, where, limit, after)


def list_runs(engine: Engine, where: Condition, limit: int, cursor: str | None) -> RunPage:
    after = None
    if cursor:
        if not (parts := _CURSOR.fullmatch(cursor)):
            raise RunreelError("The cursor is not one that this server gave. Start again without it.")
        after = clock.EPOCH + int(parts[1]) * clock.MICROSECOND, parts[2]
    found = _summaries(engine, where, limit + 1, after)
    if not found:
        return RunPage([])
    runs = found[:limit]
    last = runs[-1]
    horizon = engine.horizon(where.parameters["project"])
    page = {
        **horizon.parameters,
        "newest": runs[0].started_at,
        "oldest": last.started_at,
        "traces": [run.trace_id for run in runs],
    }
    texts = engine.recall(_Preview, f"{_PREVIEWS} AND {horizon.texts}", **page)
    previews = {row.trace_id: row for row in sorted(texts, key=lambda row: row.revision)}
    for run in runs:
        for name in _OPTIONAL:
            setattr(run, name, getattr(run, name) or None)
        if preview := previews.get(run.trace_id):
            run.question, run.answer = preview.question or None, preview.answer or None
    following = f"{clock.microseconds(last.started_at)}-{last.trace_id}"
    return RunPage(runs, following if len(found) > limit else None)


def runs_named(engine: Engine, project: str, id: str, *, whole: bool) -> list[Named]:
    """A few of the runs whose run id is `id` or, unless `whole`, whose run or trace id begins with it."""
    horizon = engine.horizon(project)
    match = f"{'run_id = {id:String}' if whole else ID_BEGINS} AND {horizon.runs}"
    sql = (
        "SELECT argMax(run_id, revision) AS run_id, trace_id FROM runs "
        f"WHERE project = {{project:String}} AND NOT deleted AND {match} GROUP BY trace_id LIMIT 5"
    )
    return engine.recall(Named, sql, id=id, **horizon.parameters)
