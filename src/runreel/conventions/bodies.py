"""Complete a model call from the request and reply that a library recorded whole. What is known stays."""

from typing import Any

from runreel.conventions.billing import add_billing
from runreel.conventions.facts import FULL, OUTLINE
from runreel.conventions.messages import message_fields, read_messages, read_parts
from runreel.conventions.usage import fuller, usage_of
from runreel.conventions.values import (
    first,
    flag,
    is_placeholder,
    mapping,
    mappings,
    parsed,
    printed,
    sequence,
    text,
)
from runreel.model import Message, ModelCall, ToolDefinition
from runreel.wire.billing import read_billing, read_tier

_MESSAGES = ("messages", "input", "contents", "prompt", "prompts")
_INSTRUCTIONS = ("system", "instructions", "system_instruction", "systemInstruction")
_MODELS = ("model", "model_name", "model_id", "modelId")
_NOT_PARAMETERS = frozenset(
    (*_MESSAGES, *_INSTRUCTIONS, *_MODELS, "tools", "functions", "_type", "self", "api_key", "extra_headers")
)
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
_REASONS = ("finish_reason", "stop_reason", "finishReason", "stopReason")


def add_request(call: ModelCall, value: Any, detail: int) -> None:
    body = parsed(value)
    if not isinstance(body, dict) or "role" in body:
        body = {"messages": body}
    call.requested_model = call.requested_model or text(first(body, *_MODELS))
    call.streamed = call.streamed or flag(body.get("stream"))
    call.billing.tier = call.billing.tier or read_tier(body.get("service_tier"))
    if detail == OUTLINE:
        return
    call.parameters = {
        name: value for name, value in body.items() if name not in _NOT_PARAMETERS and value is not None
    } | call.parameters
    if not call.tools and detail == FULL:
        call.tools = read_tools(first(body, "tools", "functions"))
    if not call.messages and (given := first(body, *_MESSAGES)) and not is_placeholder(given):
        call.messages = read_messages(given) or _plain("user", given)
        add_instructions(
            call, first(body, *_INSTRUCTIONS) or first(mapping(body.get("config")), *_INSTRUCTIONS)
        )


def add_instructions(call: ModelCall, given: Any) -> None:
    if given and not (call.messages and call.messages[0].role == "system"):
        parts = given.get("parts") if isinstance(given, dict) and "parts" in given else given
        call.messages[:0] = _plain("system", parts)


def add_reply(call: ModelCall, value: Any) -> None:
    body = parsed(value)
    if isinstance(body, dict) and "generations" in body:
        _add_generations(call, body)
    elif isinstance(body, dict) and (fields := message_fields(body)).get("response_metadata") is not None:
        call.output = call.output or read_messages([body])
        _add_about_message(call, fields)
    elif isinstance(body, dict):
        call.output = call.output or _replies(body)
        if (
            "usage" in body
            or "choices" in body
            or "candidates" in body
            or (call.output and _is_message(body))
        ):
            _add_about_reply(call, body)
        if not (call.output or call.error or "usage" in body):
            call.output = _plain("assistant", value)  # structured output
    elif not call.output and body is not None and not is_placeholder(body):
        call.output = read_messages(body) or _plain("assistant", body if isinstance(body, str) else value)


def add_usage(call: ModelCall, value: Any) -> None:
    """From the usage object alone."""
    if data := mapping(printed(value)):
        call.usage = fuller(call.usage, usage_of(data))
        add_billing(call, read_billing({"usage": data}))


def read_tools(value: Any) -> list[ToolDefinition]:
    found = []
    for item in map(mapping, sequence(value)):
        declared = mappings(first(item, "function_declarations", "functionDeclarations"))
        for fields in declared or [mapping(first(item, "function", "toolSpec")) or item]:
            kind = text(item.get("type"))
            if name := text(fields.get("name")) or kind:
                found.append(
                    ToolDefinition(
                        type=kind or "function",
                        name=name,
                        description=text(fields.get("description")),
                        parameters=parsed(first(fields, *_SCHEMAS)),
                    )
                )
    return found


def is_request(body: Any) -> bool:
    """False for a function's other arguments, in which `model` may be a car's."""
    return not isinstance(body, dict) or "role" in body or not body.keys().isdisjoint(_MESSAGES)


def _is_message(body: dict[str, Any]) -> bool:
    return "role" in body or "message" in body or body.get("object") == "response"


def _plain(role: str, content: Any) -> list[Message]:
    return [Message(role, parts)] if (parts := read_parts(content)) else []


def _replies(body: dict[str, Any]) -> list[Message]:
    if choices := mappings(first(body, "choices", "candidates")):
        replies = []
        for choice in choices:
            message = mapping(first(choice, "message", "delta", "content")) or {"content": choice.get("text")}
            reason = first(choice, *_REASONS)
            replies += read_messages([message | {"role": "assistant", "finish_reason": reason}])
        return replies
    held = first(body, "output", "message", "messages")
    if isinstance(held, dict):
        held = held.get("message", held)
    return read_messages([body]) or read_messages(held) or (_plain("assistant", held) if text(held) else [])


def _add_about_reply(call: ModelCall, body: dict[str, Any]) -> None:
    call.response_id = call.response_id or text(first(body, "id", "response_id", "responseId"))
    model = first(body, "model", "model_name", "modelVersion", "model_version")
    call.resolved_model = call.resolved_model or text(model)
    reason = first(body, *_REASONS)
    if body.get("object") == "response":
        reason = mapping(body.get("incomplete_details")).get("reason") or body.get("status")
    call.finish_reason = call.finish_reason or text(reason)
    add_billing(call, read_billing(body))
    usage = call.usage
    if usage.input_tokens is None or usage.cache_read_tokens is None or usage.reasoning_tokens is None:
        for name in ("usage_metadata", "usageMetadata", "usage", "token_usage"):
            if body.get(name):
                call.usage = fuller(call.usage, usage_of(body[name]))


def _add_generations(call: ModelCall, body: dict[str, Any]) -> None:
    """LangChain's result: a list of choices for each prompt."""
    output = []
    for choice in (choice for choices in sequence(body["generations"]) for choice in mappings(choices)):
        choice = message_fields(choice)
        output += read_messages([choice.get("message")]) or _plain("assistant", choice.get("text"))
        _add_about_message(call, message_fields(choice.get("message")))
        _add_about_reply(call, mapping(choice.get("generation_info")))
    call.output = call.output or output
    _add_about_reply(call, mapping(body.get("llm_output")))


def _add_about_message(call: ModelCall, fields: dict[str, Any]) -> None:
    about = mapping(fields.get("response_metadata"))
    call.provider = call.provider or text(about.get("model_provider"))
    _add_about_reply(call, about | {"usage_metadata": fields.get("usage_metadata")})
