"""Reduce a run to the steps that can be compared, whichever library recorded it."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal

import msgspec
from msgspec import Struct

from runreel.conventions.values import parsed
from runreel.model import Message, ModelCall, Part, Run, Step
from runreel.model import attributes as names
from runreel.replay.conditions import document_name
from runreel.replay.diff.result import StepSide
from runreel.replay.difference import canonical
from runreel.replay.levels import said
from runreel.replay.order import Interval, interval, timed_tools
from runreel.wire.values import decode, encode, mapping
from runreel.wire.writing import neutral_parameters


class Compared(Struct):
    kind: Literal["input", "retriever", "model", "tool", "other", "output"]
    side: StepSide
    given: dict[str, Any]
    gave: dict[str, Any]

    def asking(self) -> tuple[str, str, str]:
        return self.kind, self.side.name, canonical(self.given)


Timed = tuple[Interval, Compared]


def compared_steps(run: Run) -> list[Timed]:
    """Spans with no content, such as a framework's wrappers, are left out unless they failed."""
    steps = {step.span_id: step for step in run.steps}
    timed = [*_retrievals(run, steps), *_tools(run), *_models(run), *_others(run)]
    timed.sort(key=lambda pair: pair[0][0])
    last = max((time[1] for time, _ in timed), default=0)

    def end(name: str) -> StepSide:
        return StepSide(span_id=run.root_span_id, name=name, latency_ms=None, cost=None)

    asked = (
        {"question": run.question} if run.entrypoint is None or run.input is None else {"input": run.input}
    )
    gave = {"output": said(run) if run.entrypoint else run.answer or run.output, "outcome": run.outcome}
    if run.entrypoint and isinstance(run.output, str | None) and run.answer != said(run):
        gave["answer"] = run.answer
    return [
        ((0, 0), Compared("input", end("input"), asked, {})),
        *timed,
        ((last, last), Compared("output", end("output"), {}, _without_id(gave, run))),
    ]


def _without_id(values: dict[str, Any], run: Run) -> dict[str, Any]:
    """An application hands its run's id to the client, and passes it to tools."""
    text = encode(values)
    return mapping(decode(text.replace(run.trace_id, "<run id>"))) if run.trace_id in text else values


def _side(step: Step, name: str | None = None) -> StepSide:
    return StepSide(span_id=step.span_id, name=name or step.name, latency_ms=step.latency_ms, cost=step.cost)


def _known(**fields: Any) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def _retrievals(run: Run, steps: dict[str, Step]) -> Iterator[Timed]:
    for found in run.retrievals:
        step, returned = steps[found.span_id], [chunk for chunk in found.chunks if chunk.returned]
        texts: dict[str, str] = {}
        for chunk in returned:
            texts[document_name(chunk)] = f"{texts.get(document_name(chunk), '')} {chunk.text or ''}".strip()
        given = _known(query=found.query, index=found.index, filters=found.filters, reranker=found.reranker)
        gave = _known(order=" ".join(texts), documents=texts, revision=found.revision, error=found.error)
        yield (
            interval(step.start_ns, step.latency_ms),
            Compared("retriever", _side(step, found.name), given, gave),
        )


def _tools(run: Run) -> Iterator[Timed]:
    for time, call in timed_tools(run):
        side = StepSide(span_id=call.span_id, name=call.name, latency_ms=call.latency_ms, cost=call.cost)
        gave = _known(result=call.result, error=call.error, refused=call.refused, version=call.data_version)
        yield time, Compared("tool", side, _without_id({"arguments": call.arguments}, run), gave)


def _models(run: Run) -> Iterator[Timed]:
    """Of a request that continues another, only what it adds is compared, so a difference shows once."""
    latest: dict[str, ModelCall] = {}  # of each conversation, by how it opens
    for call in run.model_calls:
        name = call.requested_model or call.resolved_model or call.operation
        side = StepSide(span_id=call.span_id, name=name, latency_ms=call.latency_ms, cost=call.cost)
        messages, opening = call.messages, encode(call.messages[:2])
        earlier = latest.get(opening) or latest.get(encode(messages[:1]))
        latest[opening] = call
        if earlier and earlier.messages and messages[: len(earlier.messages)] == earlier.messages:
            messages = messages[len(earlier.messages) :]
            if earlier.output and _shown(messages[:1]) == _shown(earlier.output[:1]):
                messages = messages[1:]
        given = {"model": name, "parameters": neutral_parameters(call.parameters), **_by_role(messages)}
        if call.tools != (earlier.tools if earlier else []):
            given["tools"] = {
                t.name: _known(description=t.description, schema=t.parameters) for t in call.tools
            }
        reply = _shown(call.output)
        gave = _known(
            resolved_model=call.resolved_model,
            reply=reply[0] if len(reply) == 1 else reply,
            finish_reason=call.finish_reason,
            error=call.error,
        )
        yield interval(call.start_ns, call.latency_ms), Compared("model", side, given, gave)


def _by_role(messages: Sequence[Message]) -> dict[str, Any]:
    roles: dict[str, list[Any]] = {}
    for message in messages:
        roles.setdefault(f"{message.role} message", []).extend(_shown([message]))
    return roles


def _shown(messages: Sequence[Message]) -> list[Any]:
    """Without the ids of tool calls, which are random."""
    return [_part(part) for message in messages for part in message.parts if part.type != "reasoning"]


def _part(part: Part) -> Any:
    if part.type == "tool_call":
        return {"calls": part.name, "arguments": parsed(part.arguments)}
    if part.type == "tool_call_response":
        return msgspec.to_builtins(parsed(part.content if part.response is None else part.response))
    return part.content or part.uri or f"[{part.mime_type or part.type}]"


def _others(run: Run) -> Iterator[Timed]:
    for step in run.steps:
        attributes = step.attributes
        if (
            step.kind in ("other", "agent")
            and step.span_id != run.root_span_id
            and names.ENTRYPOINT not in attributes
        ):
            given = _known(input=parsed(attributes.get(names.INPUT)))
            gave = _known(output=parsed(attributes.get(names.OUTPUT)), error=step.error)
            # A step's result follows from the steps inside it, so it stands where it ended.
            if given or gave:
                end_ns = interval(step.start_ns, step.latency_ms)[1]
                yield (end_ns, end_ns), Compared("other", _side(step), given, gave)
