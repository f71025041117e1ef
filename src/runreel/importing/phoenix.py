"""Phoenix's spans and annotations: rows of its dataframes, and the JSON of its REST API and its CLI.

A span gets back the flat OpenInference attributes with which it was sent.
"""

import ast
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any

import msgspec
from pydantic.alias_generators import to_camel

from runreel.client.imports import ImportedScore
from runreel.conventions.values import first, mapping, mappings, number, parsed, text
from runreel.importing.fields import Row, Unreadable, figure, keyword, moment, nanoseconds, span_id, trace_id
from runreel.importing.staging import Staging
from runreel.model import Attributes, Event, Span
from runreel.model.score import ScoreKind
from runreel.model.span import STATUS_ERROR, STATUS_OK, STATUS_UNSET
from runreel.otlp import decode_spans

SOURCE = "phoenix"
_PREFIX = "attributes."
_KIND = "openinference.span.kind"
_STATUSES = {"OK": STATUS_OK, "ERROR": STATUS_ERROR}
_KINDS: dict[str, ScoreKind] = {"HUMAN": "human", "LLM": "judge"}
_SENT_AS_JSON = ("metadata", "parameters", "variables", "json_schema", "value", "arguments")
_ALWAYS_TEXT = (".value", ".content", ".text", ".template", ".query", ".id", ".name", ".description")
_TAKEN_APART = re.compile(
    r"(metadata|tool\.parameters|llm\.prompt_template\.variables|.+?\.document\.metadata)\.(.+)"
)
_COUNTS = ("llm.token_count.", "llm.cost.", "reranker.top_k")


def read(row: Row, staging: Staging) -> list[Span] | None:
    """The spans in `row`, whose annotations are staged; None if it is nothing of Phoenix's."""
    if first(row, "annotator_kind", "annotation_name"):
        _stage_annotation(row, staging)
        if not row.get("start_time"):  # or else two dataframes were joined
            return []
    if isinstance(row.get("spans"), list) and (trace := first(row, "traceId", "trace_id")):
        for annotation in mappings(row.get("annotations")) + mappings(row.get("notes")):
            _stage_annotation({"trace_id": trace, **annotation}, staging)
        return [span for inner in mappings(row["spans"]) for span in read(inner, staging) or ()]
    if "start_time_unix_nano" in row:
        span = _otlp_span(row)
    elif "context.span_id" in row or "context.trace_id" in row or "span_id" in mapping(row.get("context")):
        span = _span(row)
    else:
        return None
    _restore(span)
    staging.add_place(span)
    for annotation in mappings(row.get("annotations")) + mappings(row.get("notes")):
        _stage_annotation({"span_id": span.span_id, **annotation}, staging, span.end_ns)
    return [span]


def _span(row: Row) -> Span:
    context, start = mapping(row.get("context")), nanoseconds(row.get("start_time"), "start_time")
    nested = mapping(_cell(row.get("attributes"))) | {
        name.removeprefix(_PREFIX): value if name.endswith(_ALWAYS_TEXT) else _cell(value)
        for name, value in row.items()
        if name.startswith(_PREFIX)
    }
    attributes = {name: value for key, data in nested.items() for name, value in _flat(key, data)}
    if (kind := text(row.get("span_kind"))) and kind != "UNKNOWN":
        attributes.setdefault(_KIND, kind)
    return Span(
        trace_id(row.get("context.trace_id") or context.get("trace_id"), "context.trace_id"),
        span_id(row.get("context.span_id") or context.get("span_id"), "context.span_id"),
        span_id(row["parent_id"], "parent_id") if row.get("parent_id") else None,
        text(row.get("name")) or "span",
        start,
        nanoseconds(row["end_time"], "end_time") if row.get("end_time") else start,
        attributes,
        status=_STATUSES.get(keyword(row.get("status_code")), STATUS_UNSET),
        status_message=text(row.get("status_message")) or "",
        events=[_event(event, start) for event in mappings(_cell(row.get("events")))],
    )


def _otlp_span(row: Row) -> Span:
    """From the route `spans/otlpv1`, whose JSON has protobuf's own names for the fields."""
    request = {"resourceSpans": [{"scopeSpans": [{"spans": [_camel_case(row)]}]}]}
    decoded = decode_spans(msgspec.json.encode(request), json=True)
    if not decoded.items:
        raise Unreadable(f"{decoded.reason}.")
    return decoded.items[0]


def _camel_case(data: Any) -> Any:
    if not isinstance(data, dict):
        return list(map(_camel_case, data)) if isinstance(data, list) else data
    return {to_camel(name): _camel_case(value) for name, value in data.items() if value is not None}


def _restore(span: Span) -> None:
    """Undo what Phoenix did to the span: it takes JSON apart, drops the scope, and may add an output."""
    attributes = span.attributes
    taken_apart: dict[str, Row] = {}
    for name in list(attributes):
        if found := _TAKEN_APART.fullmatch(name):
            taken_apart.setdefault(found[1], {})[found[2]] = attributes.pop(name)
    attributes |= {name: msgspec.json.encode(_nested(parts)).decode() for name, parts in taken_apart.items()}
    if "is_chat_model" in mapping(attributes.get("llm.invocation_parameters")):
        span.scope = "openinference.instrumentation.llama_index"
    if "gen_ai.response.id" in attributes and mapping(attributes.get("output.value")).keys() == {
        "id",
        "model",
    }:
        del attributes["output.value"]


def _nested(flat: Row) -> Row:
    whole: Row = {}
    for name, value in flat.items():
        *path, last = name.split(".")
        at = whole
        while path and isinstance(at.setdefault(path[0], {}), dict):
            at = at[path.pop(0)]
        at[".".join([*path, last])] = value
    return whole


def _event(event: Row, start: int) -> Event:
    time = nanoseconds(event["timestamp"], "timestamp") if event.get("timestamp") else start
    flat = (pair for key, data in mapping(event.get("attributes")).items() for pair in _flat(key, data))
    return Event(text(event.get("name")) or "event", time, dict(flat))


def _cell(value: Any) -> Any:
    """In CSV, pandas prints a list or a mapping as Python does. Text that is JSON was sent as text."""
    if not isinstance(value, str) or not value.lstrip().startswith(("[", "{'", "{}")):
        return value
    try:
        return msgspec.to_builtins(ast.literal_eval(value.strip()))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        return value


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list) and name.rpartition(".")[2] in _SENT_AS_JSON:
        if value := _without_gaps(value):
            yield name, msgspec.json.encode(value).decode()
    elif isinstance(value, dict):
        for key, inner in value.items():
            yield from _flat(f"{name}.{key}", inner)
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        for index, inner in enumerate(value):
            yield from _flat(f"{name}.{index}", inner)
    elif name.startswith(_COUNTS) and value is not None:  # a column with gaps holds floats, and CSV text
        if (found := figure(value, name)) is not None:
            yield name, int(found) if found.is_integer() else found
    elif value is not None:
        yield name, value


def _without_gaps(value: Any) -> Any:
    """Parquet gives every mapping of a column the keys of all."""
    if not isinstance(value, dict):
        return value
    return {key: _without_gaps(inner) for key, inner in value.items() if inner is not None}


def _stage_annotation(row: Row, staging: Staging, at_ns: int | None = None) -> None:
    result: Attributes = mapping(_cell(row.get("result"))) or {
        name: first(row, f"result.{name}", name) for name in ("label", "score", "explanation")
    }
    step, trace = first(row, "span_id", "context.span_id"), first(row, "trace_id", "context.trace_id")
    if not (step or trace) and row.get("session_id"):
        staging.report.pass_over("scores of sessions and experiments")
        return
    name = text(first(row, "annotation_name", "name")) or "annotation"
    details = _without_gaps(mapping(parsed(_cell(row.get("metadata")))))
    if (position := number(row.get("document_position"))) is not None:
        details["document_position"] = int(position)
    staging.add_score(
        ImportedScore(
            source=SOURCE,
            key=repr((name, text(row.get("identifier")), details.get("document_position"))),
            trace_id=trace_id(trace, "trace_id") if trace else "",
            span_id=span_id(step, "span_id") if step or not trace else None,
            name=name,
            kind=_KINDS.get(keyword(row.get("annotator_kind")) or "LLM", "code"),
            created_at=_created(row, at_ns),
            value=figure(result.get("score"), "score"),
            label=text(result.get("label")),
            explanation=text(result.get("explanation")),
            author=text(row.get("user_id")),
            details=details,
        )
    )


def _created(row: Row, at_ns: int | None) -> datetime | None:
    time = first(row, "updated_at", "created_at") or at_ns
    return moment(time, "updated_at") if time else None
