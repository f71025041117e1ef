"""Rows of Langfuse's traces, observations and scores, from its UI, its blob storage exports or its API.

An observation becomes the span that Langfuse's SDK would have sent for it.
"""

import re
from functools import lru_cache
from typing import Any

import msgspec

from runreel.client.imports import ImportedScore
from runreel.conventions.values import first, mapping, mappings, number, parsed, printed, sequence, text
from runreel.importing.fields import (
    Row,
    figure,
    keyword,
    moment,
    nanoseconds,
    present,
    source_id,
    span_id,
    trace_id,
)
from runreel.importing.staging import Staging
from runreel.model import Attributes, Span
from runreel.model import attributes as names
from runreel.model.score import ScoreKind
from runreel.model.span import STATUS_ERROR, STATUS_UNSET
from runreel.wire.values import count

SOURCE = "langfuse"
_OWN = "langfuse.observation."
_KINDS: dict[str, ScoreKind] = {"ANNOTATION": "human", "EVAL": "judge"}
_NOT_SCORES = {"tags", "input", "output", "metadata", "observations", "scores", "comments"}
_RUN_ID = re.compile(r"(?!\d{9,}$)[\w.:-]{1,128}")  # not a bare number that may be a phone's or an account's
_PROVIDERS = ("llm.provider", names.PROVIDER, "gen_ai.system")
_OPENINFERENCE_LISTS = ("llm.input_messages.", "retrieval.documents.", "reranker.output_documents.")
_TRACE_NAME = "langfuse.trace.name"


def stage(given: Row, staging: Staging) -> bool:
    """Whether `given` was a row of Langfuse's."""
    row = {_key(name): value for name, value in given.items()}
    if "id" not in row:
        return False
    if "starttime" in row:
        span = _observation(row)
        staging.add_observation(span, _updated(row))
    elif "timestamp" not in row:
        return False
    elif "datatype" in row or {"value", "source"} <= row.keys():
        _stage_score(row, staging)
    elif not row.keys().isdisjoint(("input", "output", "sessionid", "userid")):
        span = _trace(row)
        staging.add_trace(span, _updated(row))
        for inner in mappings(row.get("observations")) + mappings(row.get("scores")):
            stage({"traceId": row["id"], **inner}, staging)
        if "htmlpath" not in row:
            _stage_score_columns(given, span, staging)
    else:
        return False
    return True


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    """The API writes `traceId`, and the blob storage export `trace_id`."""
    return name.replace("_", "").replace(" ", "").lower()


def _updated(row: Row) -> int:
    return nanoseconds(row["updatedat"], "updatedAt") if row.get("updatedat") else 0


def _observation(row: Row) -> Span:
    start = nanoseconds(row["starttime"], "startTime")
    kind, level = keyword(row.get("type")).lower() or "span", keyword(row.get("level"))
    metadata = mapping(printed(row.get("metadata")))
    began = row.get("completionstarttime")
    own = {
        "type": kind,
        "level": level if level != "DEFAULT" else None,
        "status_message": row.get("statusmessage"),
        "model.name": row.get("model") or row.get("providedmodelname"),
        "model.parameters": _json(mapping(printed(row.get("modelparameters")))),
        "usage_details": _json(_usage(row)),
        "cost_details": _json(_cost(row)),
        "prompt.name": row.get("promptname"),
        "prompt.version": count(row.get("promptversion")),
        "completion_start_time": moment(began, "completionStartTime").isoformat() if began else None,
    }
    attributes = {_OWN + name: value for name, value in own.items()} | {_TRACE_NAME: row.get("tracename")}
    attributes |= _common(row, row.get("traceid"), metadata)
    attributes |= _as_sent(kind, mapping(metadata.get("attributes")), attributes)
    parent = row.get("parentobservationid")
    return Span(
        trace_id(row.get("traceid"), "traceId"),
        span_id(row["id"], "id"),
        span_id(parent, "parentObservationId") if parent else None,
        text(row.get("name")) or kind,
        start,
        nanoseconds(row["endtime"], "endTime") if row.get("endtime") else start,
        present(attributes),
        status=STATUS_ERROR if level == "ERROR" else STATUS_UNSET,
        status_message=text(row.get("statusmessage")) or "",
        resource=mapping(metadata.get("resourceAttributes")),
    )


def _as_sent(kind: str, sent: Attributes, own: Attributes) -> Attributes:
    """Langfuse files another library's attributes under the metadata, and they may say more than it read."""
    if "openinference.span.kind" in sent and any(name.startswith(_OPENINFERENCE_LISTS) for name in sent):
        values = {f"{side}.value": own[_OWN + side] for side in ("input", "output")}
        return sent | values | dict.fromkeys(f"{_OWN}{name}" for name in ("input", "output"))
    if kind in ("generation", "embedding"):
        return {
            names.PROVIDER: first(sent, *_PROVIDERS),
            names.REQUESTED_MODEL: sent.get(names.REQUESTED_MODEL),
            f"{_OWN}model.name": sent.get(names.RESOLVED_MODEL) or own[f"{_OWN}model.name"],
        }
    if kind == "tool":
        return {names.TOOL_NAME: first(sent, names.TOOL_NAME, "tool.name")}
    return {}


def _trace(row: Row) -> Span:
    start, metadata = nanoseconds(row["timestamp"], "timestamp"), mapping(printed(row.get("metadata")))
    id, seconds = trace_id(row["id"], "id"), number(row.get("latency")) if "htmlpath" in row else None
    return Span(
        id,
        _root_id(id),
        None,
        text(row.get("name")) or "trace",
        start,
        start + int(min(max(seconds or 0, 0), 1e8) * 1e9),
        present({f"{_OWN}type": "span", **_common(row, row["id"], metadata)}),
        resource=mapping(metadata.get("resourceAttributes")),
    )


def _common(row: Row, trace: Any, metadata: Row) -> Attributes:
    id, sent = source_id(trace, "traceId"), mapping(metadata.get("attributes"))
    return {
        names.RUN_ID: id if _RUN_ID.fullmatch(id) and id.lower() != trace_id(id, "traceId") else None,
        f"{_OWN}input": _json(_encoded_once(row.get("input"))),
        f"{_OWN}output": _json(_encoded_once(row.get("output"))),
        f"{_OWN}metadata": _json({k: v for k, v in metadata.items() if k != "resourceAttributes"} or None),
        names.USER_ID: row.get("userid"),
        "session.id": row.get("sessionid") or sent.get("session.id"),
        "langfuse.release": row.get("release"),
        "langfuse.version": row.get("version"),
        "langfuse.environment": row.get("environment"),
        "langfuse.trace.tags": sequence(printed(first(row, "tags", "tracetags"))),
    }


def _json(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    return msgspec.json.encode(value).decode() if value != {} else None


def _encoded_once(value: Any) -> Any:
    """The download of a trace encodes its input and output as JSON again."""
    inner = parsed(value)
    return inner if isinstance(inner, str) and parsed(inner) != inner else value


def _usage(row: Row) -> Row:
    """Langfuse writes 0 for a count that it does not know."""
    older = mapping(row.get("usage"))
    found = mapping(printed(row.get("usagedetails"))) or {
        "input": _tokens(first(row, "inputusage", "prompttokens") or older.get("input"), "inputUsage"),
        "output": _tokens(
            first(row, "outputusage", "completiontokens") or older.get("output"), "outputUsage"
        ),
    }
    in_tokens = (older.get("unit") or row.get("unit")) in (None, "TOKENS")
    return found if in_tokens and any(map(number, found.values())) else {}


def _tokens(value: Any, field: str) -> int | None:
    return None if (found := figure(value, field)) is None else round(found)


def _cost(row: Row) -> Row:
    details = mapping(printed(row.get("costdetails")))
    total = number(details.get("total")) or figure(
        first(row, "totalcost", "calculatedtotalcost"), "totalCost"
    )
    return details | {"total": total} if total else {}


def _root_id(trace: str) -> str:
    return span_id(f"trace {trace}", "id")


def joined(trace: Span | None, observations: list[Span]) -> list[Span]:
    """The spans of one trace under one root: its only top observation, or else a span for the trace."""
    tops = [span for span in observations if span.parent_span_id is None]
    if trace is None:
        if len(tops) < 2:
            return observations
        top = min(tops, key=lambda span: span.start_ns)
        name = text(top.attributes.get(_TRACE_NAME)) or "trace"
        trace = Span(top.trace_id, _root_id(top.trace_id), None, name, top.start_ns, 0, resource=top.resource)
    elif len(tops) == 1 and _stands_for(tops[0], trace):
        tops[0].attributes = trace.attributes | tops[0].attributes
        return observations
    if not tops:  # with a parent that never comes, this gives way to a root that is imported later
        trace.parent_span_id = _root_id(trace.span_id)
    for span in tops:
        span.parent_span_id = trace.span_id
    trace.start_ns = min(span.start_ns for span in (trace, *observations))
    trace.end_ns = max(span.end_ns for span in (trace, *observations))
    last = max(tops, key=lambda span: span.end_ns, default=trace)
    if last.status == STATUS_ERROR and f"{_OWN}output" not in trace.attributes:
        trace.status = STATUS_ERROR
        trace.status_message = last.status_message
    return [trace, *observations]


def _stands_for(top: Span, trace: Span) -> bool:
    """Whether nothing of the trace's own would be lost."""
    return top.name == trace.name and all(
        name not in trace.attributes
        or name not in top.attributes
        or printed(top.attributes[name]) == printed(trace.attributes[name])
        for name in (f"{_OWN}input", f"{_OWN}output")
    )


def _stage_score(row: Row, staging: Staging) -> None:
    subject = mapping(row.get("subject"))
    on_step, on_trace = (subject.get("kind") == kind for kind in ("observation", "trace"))
    trace = row.get("traceid") or (subject.get("id") if on_trace else first(subject, "traceId", "trace_id"))
    step = row.get("observationid") or (subject.get("id") if on_step else None)
    if not trace:
        staging.report.pass_over("scores of sessions and experiments")
        return
    kind, value, comment = keyword(row.get("datatype")), row.get("value"), text(row.get("comment"))
    words = text(row.get("stringvalue")) or text(row.get("longstringvalue"))
    if kind in ("TEXT", "CORRECTION"):
        value, words, comment = None, None, "\n".join(filter(None, (words or text(value), comment)))
    elif isinstance(value, bool):
        value, words = float(value), str(value)
    elif number(value) is None and kind != "NUMERIC":
        value, words = None, words or text(value)
    staging.add_score(
        ImportedScore(
            source=SOURCE,
            key=source_id(row["id"], "id"),
            trace_id=trace_id(trace, "traceId"),
            span_id=span_id(step, "observationId") if step else None,
            name=text(row.get("name")) or "score",
            kind=_KINDS.get(keyword(row.get("source")), "code"),
            created_at=moment(row["timestamp"], "timestamp"),
            value=None if kind == "CATEGORICAL" else figure(value, "value"),
            label=words,
            explanation=comment,
            author=text(row.get("authorusername")) or text(row.get("authoruserid")),
            details=mapping(printed(row.get("metadata"))),
        )
    )


def _stage_score_columns(row: Row, trace: Span, staging: Staging) -> None:
    """The UI's export of traces has a column for each score's name, which lists its values."""
    for name, cell in row.items():
        if _key(name) not in _NOT_SCORES and isinstance(values := printed(cell), list):
            for value in values:
                if isinstance(value, str | int | float):
                    score = ImportedScore(
                        source=SOURCE,
                        trace_id=trace.trace_id,
                        name=name,
                        kind="code",
                        created_at=moment(trace.start_ns, "timestamp"),
                        value=None if isinstance(value, str) else float(value),
                        label=value if isinstance(value, str) else None,
                    )
                    staging.add_score(score)
