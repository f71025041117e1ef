"""Anthropic's messages, direct or through Vertex AI."""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from runreel.model.cost import Usage
from runreel.model.messages import Message, Part, ToolDefinition
from runreel.wire import parts
from runreel.wire.billing import read_billing
from runreel.wire.format import Format, OpenCalls, Piece, Request, Response
from runreel.wire.values import (
    Json,
    count,
    index_of,
    mapping,
    mappings,
    one_or_many,
    present,
    string,
    total,
    without,
)

VERTEX_MODEL = re.compile(r"/publishers/anthropic/models/([^/:?#]+):")


class AnthropicMessages(Format):
    name = "anthropic.messages"
    vendor = "anthropic"
    request_keys = (b'"messages"',)

    def read_request(self, body: Json, url: str = "") -> Request:
        system = _read_content(body.get("system"))
        messages = [Message("system", system)] if system else []
        for message in mappings(body.get("messages")):
            messages += parts.turn(parts.role(message.get("role")), _read_content(message.get("content")))
        return Request(
            model=_requested_model(body, url),
            messages=messages,
            tools=[_read_tool(tool) for tool in mappings(body.get("tools"))],
            parameters=without(body, "model", "system", "messages", "tools"),
            stream=body.get("stream") is True,
        )

    def read_response(self, body: Json) -> Response:
        content, reason = _read_content(body.get("content")), body.get("stop_reason")
        return Response(
            id=string(body.get("id")),
            model=string(body.get("model")),
            messages=[parts.answer(content, reason)] if content or reason else [],
            usage=_read_usage(mapping(body.get("usage"))),
            billing=read_billing(body),
        )

    def canonical(self, body: Json, url: str) -> Json:
        model = _requested_model(body, url)
        return without(body, "anthropic_version") | ({"model": model} if model else {})

    def pieces(self, event: Json, calls: OpenCalls) -> list[Piece]:
        index = index_of(event)
        if event.get("type") == "content_block_start":
            block = mapping(event.get("content_block"))
            return [
                ((index, key), ("content_block", key))
                for key in ("text", "thinking")
                if string(block.get(key))
            ]
        if event.get("type") != "content_block_delta":
            return []
        delta = mapping(event.get("delta"))
        return [((index, key), ("delta", key)) for key in delta if key != "type" and string(delta[key])]

    def has_content(self, event: Json) -> bool:
        return mapping(event.get("content_block")).get("type") == "tool_use"

    def assemble(self, events: Iterable[Json]) -> Json:
        body: Json = {}
        usage: Json = {}
        blocks: dict[int, Json] = {}
        for event in events:
            delta = mapping(event.get("delta"))
            match event.get("type"):
                case "message_start":
                    body |= mapping(event.get("message"))
                    # The opening count of output tokens is a placeholder, and would understate a cut stream.
                    usage = without(mapping(body.get("usage")), "output_tokens")
                case "content_block_start":
                    blocks[index_of(event)] = dict(mapping(event.get("content_block")))
                case "content_block_delta":
                    block = blocks.setdefault(index_of(event), {"type": "text"})
                    for key, piece in delta.items():
                        if key != "type" and string(piece):
                            block[key] = (string(block.get(key)) or "") + piece
                case "message_delta":
                    body |= present(delta)
                    usage |= present(mapping(event.get("usage")))
        content = [*mappings(body.get("content")), *(blocks[index] for index in sorted(blocks))]
        return body | {"content": content, "usage": usage}

    def is_complete(self, events: list[Json], request: Json) -> bool:
        return any(
            event.get("type") == "message_stop" or mapping(event.get("delta")).get("stop_reason")
            for event in events
        )


def _requested_model(body: Json, url: str) -> str | None:
    if model := string(body.get("model")):
        return model
    in_path = VERTEX_MODEL.search(unquote(url))
    return in_path[1] if in_path else None


def _read_content(content: Any) -> list[Part]:
    return [part for block in one_or_many(content) for part in _read_block(block)]


def _read_block(block: Any) -> list[Part]:
    if not isinstance(block, dict):
        return parts.text(block)
    kind = string(block.get("type")) or "text"
    match kind:
        case "text":
            return parts.text(block.get("text"))
        case "thinking":
            return parts.text(block.get("thinking"), "reasoning")
        case "tool_use" | "server_tool_use" | "mcp_tool_use":
            arguments = block.get("partial_json") or block.get("input")
            call = parts.tool_call(block.get("id"), block.get("name"), arguments)
            if kind != "tool_use":
                call.type = kind
            return [call]
        case "tool_result":
            result = block.get("content")
            if isinstance(result, list):
                result = parts.flattened(_read_content(result))
            return [parts.tool_response(block.get("tool_use_id"), None, result)]
        case "search_result":
            return _read_content(block.get("content"))
        case "image" | "document":
            source = mapping(block.get("source"))
            if source.get("type") in ("text", "content"):
                return _read_content(source.get("data") or source.get("content"))
            return [parts.media(source.get("url") or source.get("file_id"), source.get("media_type"))]
    return [Part(kind, id=string(block.get("tool_use_id")), content=string(block.get("content")))]


def _read_tool(tool: Json) -> ToolDefinition:
    kind = string(tool.get("type")) or "custom"
    settings = without(tool, "type", "name", "description")
    return ToolDefinition(
        type="function" if kind == "custom" else kind,
        name=string(tool.get("name")) or kind,
        description=string(tool.get("description")),
        parameters=tool.get("input_schema") if kind == "custom" else settings or None,
    )


def _read_usage(usage: Json) -> Usage:
    """Anthropic counts cached tokens apart from `input_tokens`."""
    read = count(usage.get("cache_read_input_tokens"))
    written = count(usage.get("cache_creation_input_tokens"))
    return Usage(
        input_tokens=total(count(usage.get("input_tokens")), read, written),
        output_tokens=count(usage.get("output_tokens")),
        cache_read_tokens=read,
        cache_write_tokens=written,
        reasoning_tokens=count(mapping(usage.get("output_tokens_details")).get("thinking_tokens")),
    )
