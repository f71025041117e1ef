"""OpenAI's Responses API."""

from collections.abc import Iterable
from typing import Any

from runreel.model.messages import Message, Part
from runreel.wire import parts
from runreel.wire.billing import read_billing
from runreel.wire.format import OpenCalls, Piece, Request, Response
from runreel.wire.openai_common import OpenAIFormat, read_content, read_tools, read_usage, requested_model
from runreel.wire.values import Json, index_of, mapping, mappings, one_or_many, string, without

TERMINAL = ("response.completed", "response.incomplete", "response.failed")
PART_DELTAS = {
    "response.output_text.delta": ("content", "output_text", "text"),
    "response.refusal.delta": ("content", "refusal", "refusal"),
    "response.reasoning_text.delta": ("content", "reasoning_text", "text"),
    "response.reasoning_summary_text.delta": ("summary", "summary_text", "text"),
}
CALL_DELTAS = {
    "response.function_call_arguments.delta": "arguments",
    "response.mcp_call_arguments.delta": "arguments",
    "response.custom_tool_call_input.delta": "input",
}
PLACE = ("output_index", "content_index", "summary_index", "command_index")


class OpenAIResponses(OpenAIFormat):
    name = "openai.responses"
    request_keys = (b'"input"', b'"model"', b'"prompt"')

    def read_request(self, body: Json, url: str = "") -> Request:
        instructions = read_content(body.get("instructions"))
        messages = [Message("system", instructions)] if instructions else []
        for item in one_or_many(body.get("input")):
            message = _read_item(item)
            if messages and messages[-1].role == message.role == "assistant":
                messages[-1].parts += message.parts
            else:
                messages.append(message)
        return Request(
            model=requested_model(body, url),
            messages=messages,
            tools=read_tools(body.get("tools")),
            parameters=without(body, "model", "instructions", "input", "tools"),
            stream=body.get("stream") is True,
        )

    def read_response(self, body: Json) -> Response:
        output = [part for item in mappings(body.get("output")) for part in _read_item(item).parts]
        reason = mapping(body.get("incomplete_details")).get("reason") or body.get("status")
        if reason in ("in_progress", "queued"):
            reason = None
        return Response(
            id=string(body.get("id")),
            model=string(body.get("model")),
            messages=[parts.answer(output, reason)] if output or reason else [],
            usage=read_usage(body.get("usage")),
            billing=read_billing(body),
        )

    def read_error(self, body: Json) -> str | None:
        error = super().read_error(mapping(body.get("response")) or body)
        if body.get("type") in ("error", "response.failed"):
            return error or string(body.get("message")) or "The response failed."
        return error

    def pieces(self, event: Json, calls: OpenCalls) -> list[Piece]:
        delta = event.get("delta")
        if not delta:
            return []
        text = (string(event.get("type")), *(index_of(event, key=key) for key in PLACE))
        if isinstance(delta, str):
            return [(text, ("delta",))]
        return [((text, key), ("delta", key)) for key, value in mapping(delta).items() if string(value)]

    def has_content(self, event: Json) -> bool:
        return mapping(event.get("item")).get("type") in ("function_call", "custom_tool_call")

    def assemble(self, events: Iterable[Json]) -> Json:
        body: Json = {}
        items: dict[int, Json] = {}
        for event in events:
            kind, index = string(event.get("type")), index_of(event, key="output_index")
            body = mapping(event.get("response")) or body
            delta = string(event.get("delta")) or ""
            if item := mapping(event.get("item")):
                items[index] = dict(item)
            elif delta and kind in PART_DELTAS:
                field, part_type, key = PART_DELTAS[kind]
                item = items.setdefault(index, {})
                item[field] = [*mappings(item.get(field)), {"type": part_type, key: delta}]
            elif delta and kind in CALL_DELTAS:
                item = items.setdefault(index, {"type": "function_call"})
                item[CALL_DELTAS[kind]] = (string(item.get(CALL_DELTAS[kind])) or "") + delta
        return body | {"output": body.get("output") or [items[index] for index in sorted(items)]}

    def is_complete(self, events: list[Json], request: Json) -> bool:
        return any(event.get("type") in TERMINAL for event in events)


def _read_item(item: Any) -> Message:
    if not isinstance(item, dict):
        return Message("user", parts.text(item))
    kind = string(item.get("type")) or "message"
    call_id = item.get("call_id") or item.get("id")
    if kind == "message":
        return Message(parts.role(item.get("role")), read_content(item.get("content")))
    if kind.endswith("_call_output"):
        result = item.get("output")
        if result and all("type" in mapping(piece) for piece in one_or_many(result)):
            result = parts.flattened(read_content(result))
        return Message("tool", [parts.tool_response(call_id, item.get("name"), result)])
    if kind == "reasoning":
        found = read_content(item.get("summary")) + read_content(item.get("content"))
    elif kind in ("function_call", "custom_tool_call"):
        found = [parts.tool_call(call_id, item.get("name"), item.get("arguments", item.get("input")))]
    elif kind == "image_generation_call":
        found = [parts.media(None, f"image/{string(item.get('output_format')) or 'png'}")]
    else:
        arguments = item.get("arguments") or item.get("action") or item.get("queries") or item.get("code")
        result = item.get("output") or item.get("results")
        found = [
            Part(
                kind, id=string(call_id), name=string(item.get("name")), arguments=arguments, response=result
            )
        ]
    return Message("assistant", found)
