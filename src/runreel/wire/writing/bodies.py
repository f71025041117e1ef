"""Messages and tools in each chat format. They come from `conversation`, so every part has a place."""

from collections.abc import Callable, Sequence
from typing import Any

from runreel.model.messages import Message, Part, ToolDefinition
from runreel.wire import parts
from runreel.wire.values import Json, decode, encode, present

# Gemini 3 refuses a tool call in the history that it did not sign, unless it carries this in place.
UNSIGNED = "skip_thought_signature_validator"


def openai_chat(model: str, messages: Sequence[Message], tools: Sequence[ToolDefinition]) -> Json:
    written: list[Json] = []
    for message in messages:
        first = message.parts[0]
        if message.role == "tool":
            written.append({"role": "tool", "tool_call_id": first.id, "content": _text(first.response)})
            continue
        content: Any = message.text or None
        if any(part.type == "uri" for part in message.parts):
            content = [
                {"type": "image_url", "image_url": {"url": part.uri}}
                if part.uri
                else {"type": "text", "text": part.content}
                for part in message.parts
            ]
        calls = [
            {"id": part.id, "type": "function", "function": _call(part)}
            for part in message.parts
            if part.type == "tool_call"
        ]
        written.append(_filled({"role": message.role, "tool_calls": calls}) | {"content": content})
    offered = [{"type": "function", "function": _declared(tool, "parameters")} for tool in tools]
    return _filled({"model": model, "messages": written, "tools": offered})


def openai_responses(model: str, messages: Sequence[Message], tools: Sequence[ToolDefinition]) -> Json:
    items: list[Json] = []
    for message in messages:
        for part in message.parts:
            if part.type == "tool_call":
                items.append({"type": "function_call", "call_id": part.id, **_call(part)})
            elif part.type == "tool_call_response":
                output = _text(part.response)
                items.append({"type": "function_call_output", "call_id": part.id, "output": output})
            else:
                image = [{"type": "input_image", "image_url": part.uri}]
                items.append({"role": message.role, "content": part.content or image})
    # Unlike the other formats, this one holds a tool to its schema unless told otherwise.
    offered = [{"type": "function", **_declared(tool, "parameters"), "strict": False} for tool in tools]
    return _filled({"model": model, "input": items, "tools": offered})


def anthropic_messages(model: str, messages: Sequence[Message], tools: Sequence[ToolDefinition]) -> Json:
    def block(part: Part) -> Json:
        if part.type == "tool_call":
            return {"type": "tool_use", "id": part.id, "name": part.name, "input": _object(part.arguments)}
        if part.type == "tool_call_response":
            return {"type": "tool_result", "tool_use_id": part.id, "content": _text(part.response)}
        if part.type == "uri":
            return {"type": "image", "source": {"type": "url", "url": part.uri}}
        return {"type": "text", "text": part.content}

    return _filled(
        {
            "model": model,
            "system": parts.instructions(messages),
            "messages": _turns(messages, "assistant", "content", block),
            "tools": [_declared(tool, "input_schema") for tool in tools],
        }
    )


def gemini_generate(model: str, messages: Sequence[Message], tools: Sequence[ToolDefinition]) -> Json:
    def block(part: Part) -> Json:
        if part.type == "tool_call":
            call = {"functionCall": {"name": part.name, "args": _object(part.arguments)}}
            return (
                call if model.startswith(("gemini-1", "gemini-2")) else call | {"thoughtSignature": UNSIGNED}
            )
        if part.type == "tool_call_response":
            return {"functionResponse": {"name": part.name, "response": _object(part.response, "result")}}
        if part.type == "uri":
            return {"fileData": present({"fileUri": part.uri, "mimeType": part.mime_type})}
        return {"text": part.content}

    instructions = parts.instructions(messages)
    declarations = [_declared(tool, "parametersJsonSchema") for tool in tools]
    return _filled(
        {
            "systemInstruction": instructions and {"parts": [{"text": instructions}]},
            "contents": _turns(messages, "model", "parts", block),
            "tools": declarations and [{"functionDeclarations": declarations}],
        }
    )


def _turns(
    messages: Sequence[Message], assistant: str, key: str, block: Callable[[Part], Json]
) -> list[Json]:
    """Turns that alternate between the user, who also brings tools' results, and the model."""
    turns: list[Json] = []
    for message in messages:
        if message.role != "system":
            role = assistant if message.role == "assistant" else "user"
            if not turns or turns[-1]["role"] != role:
                turns.append({"role": role, key: []})
            turns[-1][key] += map(block, message.parts)
    return turns


def _declared(tool: ToolDefinition, schema_key: str) -> Json:
    return present({"name": tool.name, "description": tool.description, schema_key: tool.parameters})


def _call(part: Part) -> Json:
    return {"name": part.name, "arguments": _text({} if part.arguments is None else part.arguments)}


def _text(value: Any) -> str:
    return value if isinstance(value, str) else encode(value)


def _object(value: Any, key: str = "input") -> Json:
    parsed = decode(value) if isinstance(value, str) else value
    if isinstance(parsed, dict):
        return parsed
    return {} if value is None else {key: value}


def _filled(fields: Json) -> Json:
    return {key: value for key, value in fields.items() if value}
