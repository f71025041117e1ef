"""Export the runs that a filter chooses, a page at a time, so that memory does not grow with their number."""

from collections.abc import Iterator
from datetime import datetime
from operator import itemgetter
from typing import Any

import msgspec

from runreel.client import ExportQuery
from runreel.conventions import Pricing
from runreel.model import Run, RunreelError, Usage
from runreel.store.engine import Engine
from runreel.store.filters import Condition
from runreel.store.formats import Page, as_csv, as_jsonl, as_parquet
from runreel.store.lists import page_of
from runreel.store.traces import derive_run, portions, read_traces, restore_figures

PAGE = 5000
SPANS_IN_PIECE = 25_000  # a few seconds of work, so that the reply never falls silent for long

_TEXT = (
    *("source", "app", "release", "environment", "feature", "conversation_id", "request_id", "user_id"),
    *("retry_of", "outcome", "verdict"),
)
COLUMNS: dict[str, type] = {
    **{"run_id": str, "trace_id": str, "started_at": datetime},
    **dict.fromkeys(_TEXT, str),
    **dict.fromkeys(("causes", "failed_evaluators", "providers", "models", "prompts", "tools"), list),
    **dict.fromkeys(("latency_ms", "ttft_ms"), float),
    **dict.fromkeys(Usage.__struct_fields__, int),
    **dict.fromkeys(("model_cost", "tool_cost", "infrastructure_cost", "cost"), float),
    "currency": str,
    **dict.fromkeys(("spans", "errors", "model_calls", "tool_calls", "retries", "fallbacks"), int),
    **dict.fromkeys(("repaired", "uncited", "no_data"), bool),
    "scores": dict,
}
CONTENT_COLUMNS: dict[str, type] = {"name": str, "question": str, "answer": str}

_SCORE = {
    **{"evaluator": "score_evaluators", "version": "score_versions", "axis": "score_axes"},
    **{"passed": "score_passed", "value": "score_values", "label": "score_labels"},
}
_EXPRESSIONS = {
    **{name: f"nullIf({name}, '')" for name in _TEXT},
    "prompts": "arrayMap((n, v) -> concat(n, '@', v), prompt_names, prompt_versions)",
    "scores": f"arrayZip({', '.join(_SCORE.values())})",
}
_SELECTED = ", ".join(f"{_EXPRESSIONS.get(name, name)} AS {name}" for name in COLUMNS)


def export_runs(engine: Engine, where: Condition, wanted: ExportQuery, pricing: Pricing) -> Iterator[bytes]:
    pages, columns, project = _pages(engine, where), COLUMNS, where.parameters["project"]
    if wanted.content == "full":
        if wanted.format != "jsonl":
            raise RunreelError("Whole runs do not fit a table. Export them as JSONL.")
        encode = msgspec.json.Encoder().encode_lines
        return (encode(runs) for page in pages for runs in _runs(engine, project, page, pricing, whole=True))
    if wanted.content != "none":
        columns = COLUMNS | CONTENT_COLUMNS
        pages = (_with_text(engine, project, piece, pricing) for page in pages for piece in _pieces(page))
    return {"jsonl": as_jsonl, "csv": as_csv, "parquet": as_parquet}[wanted.format](pages, columns)


def _pages(engine: Engine, where: Condition) -> Iterator[Page]:
    after = None
    while rows := page_of(engine, dict[str, Any], _SELECTED, where, PAGE, after):
        for row in rows:
            row["started_at"] = datetime.fromisoformat(row["started_at"])
            row["scores"] = [dict(zip(_SCORE, score, strict=True)) for score in row["scores"]]
        yield rows
        after = rows[-1]["started_at"], rows[-1]["trace_id"]


def _pieces(page: Page) -> Iterator[Page]:
    rows = {row["trace_id"]: row for row in page}
    for ids in portions(((id, row["spans"]) for id, row in rows.items()), SPANS_IN_PIECE):
        yield [rows[id] for id in ids]


def _with_text(engine: Engine, project: str, page: Page, pricing: Pricing) -> Page:
    rows = {row["trace_id"]: row | dict.fromkeys(CONTENT_COLUMNS) for row in page}
    # In the order of the disk, each block of content is unpacked once, not for each portion.
    for runs in _runs(engine, project, sorted(page, key=itemgetter("trace_id")), pricing, whole=False):
        for run in runs:
            rows[run.trace_id] |= {name: getattr(run, name) for name in CONTENT_COLUMNS}
    return list(rows.values())


def _runs(engine: Engine, project: str, page: Page, pricing: Pricing, *, whole: bool) -> Iterator[list[Run]]:
    for ids in portions((row["trace_id"], row["spans"]) for row in page):
        traces = read_traces(engine, project, ids, blobs=whole)
        found = [trace for id in ids if (trace := traces.get(id)) and trace.spans]
        runs = [derive_run(trace, pricing, brief=not whole) for trace in found]
        if whole:
            restore_figures(engine, project, runs)
        yield runs
