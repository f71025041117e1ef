"""Pick and read runs for reviewers, rules, diagnosis and pages."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from msgspec import Struct

from runreel.client import RunFilter, Trace
from runreel.model import Run, Score
from runreel.store.feed import Id
from runreel.store.filters import SIGNALS, TIME, Condition
from runreel.store.lists import Named
from runreel.store.records import RECORD_TABLES
from runreel.store.store import Store
from runreel.store.traces import OF_TRACES, derive_run, portions, read_traces, restore_figures

_LOT = "reinterpretAsUInt32(SHA256(concat({salt:String}, trace_id))) / 4294967296"
_COMMON = ("unpriced", "uncited")  # in some applications, true of every run
_EARLY_SIGNS = " OR ".join(
    ["errors > 0 OR outcome != 'success'", *(f"({SIGNALS[name]})" for name in SIGNALS if name not in _COMMON)]
)
_STAMP = " UNION ALL ".join(
    f"SELECT '{table}' AS table, count() AS rows, max({time}) AS newest, "
    f"countIf({time} <= {{content_cutoff:{TIME}}}) + countIf({time} <= {{metadata_cutoff:{TIME}}}) AS past "
    f"FROM {table} WHERE {OF_TRACES}"
    for table, time in (*((name, "received_at") for name in RECORD_TABLES), ("removals", "decided_at"))
)


class Pool(Struct, kw_only=True):
    """The runs of a filter that a reviewer can read and that, unless it asks for a verdict, have none."""

    filter: RunFilter
    salt: str
    """Each salt orders the runs at random in its own way, and always alike."""
    share: float = 1.0
    only: Sequence[str] | None = None
    but: Sequence[str] = ()


class _Size(Struct):
    trace_id: str
    spans: int


class _Tally(Struct, frozen=True):
    table: str
    rows: int
    newest: datetime
    past: int


class _Count(Struct):
    runs: int


class _Release(Struct):
    release: str
    first: datetime


def size(store: Store, project: str, pool: Pool) -> int:
    where = _within(store, project, pool)
    sql = f"SELECT count() AS runs FROM runs FINAL WHERE {where.sql}"
    return store.engine.select(_Count, sql, **where.parameters)[0].runs


def pick(store: Store, project: str, pool: Pool, limit: int, *, at_random: bool) -> list[str]:
    """Trace ids: at random, or else the newest."""
    where = _within(store, project, pool)
    order = _LOT if at_random else "started_at DESC, trace_id DESC"
    sql = f"SELECT trace_id FROM runs FINAL WHERE {where.sql} ORDER BY {order} LIMIT {limit:d}"
    return [row.trace_id for row in store.engine.select(Id, sql, **where.parameters)]


def with_early_signs(store: Store, project: str, trace_ids: Sequence[str]) -> set[str]:
    sql = f"SELECT trace_id FROM runs FINAL WHERE {OF_TRACES} AND ({_EARLY_SIGNS})"
    return {row.trace_id for row in store.engine.select(Id, sql, project=project, traces=list(trace_ids))}


def named(store: Store, project: str, ids: Collection[str], *, erased: bool = False) -> dict[str, str]:
    """Trace ids by those of `ids` that are a whole run id or trace id: of runs, or else of erased runs."""
    source = "removals WHERE reason = 'erased'" if erased else "runs WHERE NOT deleted"
    sql = (
        f"SELECT DISTINCT run_id, trace_id FROM {source} AND project = {{project:String}} "
        "AND (run_id IN {ids:Array(String)} OR trace_id IN {ids:Array(String)}) ORDER BY trace_id"
    )
    rows = store.engine.select(Named, sql, project=project, ids=list(ids))
    return {id: row.trace_id for row in rows for id in (row.run_id, row.trace_id) if id in ids}


def first_runs(store: Store, project: str, releases: Collection[str]) -> dict[str, datetime]:
    """When each of `releases` was first seen."""
    sql = (
        "SELECT release, min(started_at) AS first FROM runs WHERE project = {project:String} "
        "AND source = 'production' AND NOT deleted AND release IN {releases:Array(String)} GROUP BY release"
    )
    rows = store.engine.select(_Release, sql, project=project, releases=list(releases))
    return {row.release: row.first for row in rows}


def stamp(store: Store, project: str, trace_id: str) -> object:
    """A value that changes whenever the trace gains a record, or loses any to retention or erasure."""
    horizon = store.engine.horizon(project)
    tallies = store.engine.recall(_Tally, _STAMP, traces=[trace_id], **horizon.parameters)
    return set(tallies), trace_id in horizon.terms.held, trace_id in horizon.terms.content_held


def traces(store: Store, project: str, trace_ids: Sequence[str]) -> Iterator[Trace]:
    """Those that still exist, in order, read as many at a time as fit."""
    sizes = dict.fromkeys(trace_ids, 1)
    if len(sizes) > 1:
        sql = f"SELECT trace_id, max(spans) AS spans FROM runs WHERE {OF_TRACES} GROUP BY trace_id"
        known = store.engine.select(_Size, sql, project=project, traces=list(sizes))
        sizes |= {row.trace_id: row.spans for row in known}
    for some in portions(sizes.items()):
        found = read_traces(store.engine, project, some)
        yield from (found[id] for id in some if id in found and found[id].spans)


def read_runs(store: Store, project: str, trace_ids: Sequence[str]) -> Iterator[Run]:
    for trace in traces(store, project, trace_ids):
        run = derive_run(trace, store.pricing)
        restore_figures(store.engine, project, [run])
        yield run


def scores_under(store: Store, project: str, trace_id: str) -> list[Score]:
    trace = read_traces(store.engine, project, [trace_id]).get(trace_id)
    return trace.scores if trace else []


def _within(store: Store, project: str, pool: Pool) -> Condition:
    where = store.condition(project, pool.filter)
    clauses = [where.sql, store.engine.horizon(project).texts, "trace_id NOT IN {but:Array(String)}"]
    clauses += [] if pool.filter.verdict else ["verdict = ''"]
    clauses += [] if pool.only is None else ["trace_id IN {only:Array(String)}"]
    clauses += [] if pool.share == 1 else [f"{_LOT} < {{share:Float64}}"]
    own = {"salt": pool.salt, "share": pool.share, "but": list(pool.but), "only": list(pool.only or ())}
    return Condition(" AND ".join(clauses), where.parameters | own)
