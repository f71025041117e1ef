"""Read whole traces. A record that was sent twice is read once, as it first came."""

import hashlib
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from runreel.client import Trace
from runreel.conventions import Pricing, build_run
from runreel.model import Run, RunreelError, Span
from runreel.model import attributes as names
from runreel.model.run import ContentState, Signals
from runreel.store.blobs import MARK, restore_blobs
from runreel.store.engine import Engine
from runreel.store.horizon import WHOLE, Horizon
from runreel.store.records import RECORD_TABLES, unpack_log, unpack_score, unpack_span

log = logging.getLogger(__name__)

RECORDS_AT_ONCE = 2500
OF_TRACES = "project = {project:String} AND trace_id IN {traces:Array(String)}"
_SELECTS = {
    name: f"SELECT '{name}' AS table, trace_id, id, received_at, sha256, data FROM {name} WHERE {OF_TRACES}"
    for name in (*RECORD_TABLES, "contents", "blobs")
}
_REMOVALS = (
    "SELECT 'removals' AS table, trace_id, reason AS id, through AS received_at, '' AS sha256, '' AS data "
    f"FROM removals WHERE {OF_TRACES}"
)
_READ = " UNION ALL ".join([*(_SELECTS[name] for name in (*RECORD_TABLES, "contents")), _REMOVALS])
_FIGURES = (
    f"SELECT trace_id, outcome, {', '.join(Signals.__struct_fields__)} FROM runs FINAL WHERE {OF_TRACES}"
)
_WHY = {"expired": "it has expired", "sampled_out": "it was sampled out"}


class _Stored(Struct):
    table: str
    trace_id: str
    id: str
    received_at: datetime
    sha256: str
    data: str


def read_traces(
    engine: Engine, project: str, trace_ids: Sequence[str], *, blobs: bool = True
) -> dict[str, Trace]:
    """Without `blobs`, each image or file is left out of its text."""
    read = engine.recall if len(trace_ids) == 1 else engine.select
    rows = read(_Stored, _READ, project=project, traces=list(trace_ids))
    if _lacks_content(rows):  # the tables are not read at one instant, so a commit may have come between
        rows += engine.select(_Stored, _SELECTS["contents"], project=project, traces=list(trace_ids))
    rows, lost = _within(engine.horizon(project), rows)
    contents = {(row.trace_id, row.sha256): row for row in rows if row.table == "contents"}
    holders = list({row.trace_id for row in contents.values() if blobs and MARK in row.data})
    found = engine.select(_Stored, _SELECTS["blobs"], project=project, traces=holders) if holders else []
    files = {row.sha256: _checked(row) for row in found}
    first = {
        (row.table, row.trace_id, row.id): row
        for row in sorted(rows, key=lambda row: row.received_at, reverse=True)
        if row.table != "contents"
    }
    traces: dict[str, Trace] = defaultdict(Trace)
    for _, row in sorted(first.items()):
        trace = traces[row.trace_id]
        stored = contents.get((row.trace_id, row.sha256)) if row.sha256 else None
        content = restore_blobs(_checked(stored), files) if stored else ""
        if row.table == "spans":
            trace.spans.append(unpack_span(row.data, content))
            if row.trace_id in lost or (row.sha256 and not content):
                trace.content = lost.get(row.trace_id, "expired")
                trace.spans[-1].attributes[names.CONTENT_DROPPED] = _WHY[trace.content]
            elif names.SAMPLED_OUT in trace.spans[-1].attributes:
                trace.content = "sampled_out"
        elif row.table == "logs":
            trace.logs.append(unpack_log(row.data, content))
        else:
            trace.scores.append(unpack_score(row.data, content))
    return {id: in_order(trace) for id, trace in traces.items()}


def restore_figures(engine: Engine, project: str, runs: Iterable[Run]) -> None:
    """Give the runs that have lost their content the outcome and the signals that it told."""
    bare = {run.trace_id: run for run in runs if run.content != "kept"}
    for row in engine.select(dict[str, Any], _FIGURES, project=project, traces=list(bare)) if bare else ():
        run = bare[row["trace_id"]]
        run.outcome, run.signals = row["outcome"], msgspec.convert(row, Signals)


def portions(sizes: Iterable[tuple[str, int]], most: int = RECORDS_AT_ONCE) -> Iterator[list[str]]:
    """Trace ids, given with their counts of records, in lists that are small enough to read at once."""
    ids: list[str] = []
    held = 0
    for id, size in sizes:
        if ids and held + size > most:
            yield ids
            ids, held = [], 0
        ids.append(id)
        held += size
    if ids:
        yield ids


def in_order(trace: Trace) -> Trace:
    trace.spans.sort(key=lambda span: (span.start_ns, span.span_id))
    trace.logs.sort(key=lambda record: record.time_ns)
    trace.scores.sort(key=lambda score: score.created_at)
    return trace


def derive_run(trace: Trace, pricing: Pricing, *, brief: bool = False) -> Run:
    """The run that `trace` describes. If a reader fails on it, the run still has its steps."""
    try:
        run = build_run(trace.spans, trace.logs, pricing, brief=brief)
    except Exception:
        log.exception("Trace %s could not be read in full", trace.spans[0].trace_id)
        run = build_run([_outline(span) for span in trace.spans], (), pricing)
        run.cost = replace(run.cost, model=None, total=None)
        run.replay_gaps = ["Its attributes could not be read."]
    scores = {score.id: score for score in (*run.scores, *trace.scores)}
    run.scores = sorted(scores.values(), key=lambda score: score.created_at)
    if trace.content != "kept":
        run.content = trace.content
    for span in trace.spans:
        if names.SAMPLED_OUT in span.attributes:
            with suppress(msgspec.DecodeError, TypeError):
                run.signals = msgspec.json.decode(span.attributes[names.SAMPLED_OUT], type=Signals)
    return run


def _within(horizon: Horizon, rows: list[_Stored]) -> tuple[list[_Stored], dict[str, ContentState]]:
    """The rows that may be read, and the state of each trace that has lost its content.

    A run's term counts from its first record. A note that came after the content had gone has its own.
    """
    began: dict[str, datetime] = {}
    for row in rows:
        if row.table in RECORD_TABLES:
            began[row.trace_id] = min(row.received_at, began.get(row.trace_id, row.received_at))
    gone = {id for id, first in began.items() if horizon.has_expired(id, first)}
    ends = {
        id: first + horizon.terms.content
        for id, first in began.items()
        if horizon.content_has_expired(id, first)
    }
    lost: dict[str, ContentState] = dict.fromkeys(ends, "expired")
    for row in rows:
        id = row.trace_id
        if row.table == "removals" and id in began and (row.id == "erased" or began[id] <= row.received_at):
            if row.id in WHOLE:
                gone.add(id)
            ends[id] = max(row.received_at, ends.get(id, row.received_at))
            lost[id] = "sampled_out" if row.id == "sampled_out" else lost.get(id, "expired")
    rows = [row for row in rows if row.table != "removals" and row.trace_id not in gone]
    for row in rows if ends else ():
        if row.trace_id in ends and row.table in RECORD_TABLES:
            is_later_note = row.table == "scores" and row.received_at > ends[row.trace_id]
            if not is_later_note or horizon.content_has_expired(row.trace_id, row.received_at):
                row.sha256 = ""
    return rows, lost


def _checked(row: _Stored) -> str:
    if hashlib.sha256(row.data.encode()).hexdigest() != row.sha256:
        raise RunreelError(
            f"The content of {row.id or 'a file'} in trace {row.trace_id} does not match its checksum.\n"
            "  It was changed on disk. Restore the data folder from a backup."
        )
    return row.data


def _lacks_content(rows: list[_Stored]) -> bool:
    kept = {row.sha256 for row in rows if row.table == "contents"}
    return any(row.sha256 and row.sha256 not in kept for row in rows)


def _outline(span: Span) -> Span:
    return replace(span, attributes={}, events=[], resource={})
