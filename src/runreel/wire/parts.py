"""Build the parts of messages that all formats have in common."""

from collections.abc import Iterable
from itertools import groupby
from typing import Any

from runreel.model.messages import Message, Part
from runreel.wire.values import decode, string

FINISH_REASONS = {
    word: reason
    for reason, words in {
        "stop": "stop end_turn stop_sequence eos eos_token completed",
        "length": "length max_tokens max_output_tokens model_length model_context_window_exceeded",
        "tool_call": "tool_calls tool_use function_call",
        "content_filter": "refusal safety recitation blocklist prohibited_content spii image_safety "
        "image_prohibited_content image_recitation model_armor jailbreak",
        "error": "failed malformed_function_call unexpected_tool_call",
    }.items()
    for word in words.split()
}
ROLES = {"developer": "system", "model": "assistant", "function": "tool"}


def role(value: Any, default: str = "user") -> str:
    name = string(value) or default
    return ROLES.get(name, name)


def text(value: Any, kind: str = "text") -> list[Part]:
    return [Part(kind, content=value)] if string(value) else []


def media(address: Any, mime_type: Any = None) -> Part:
    """Refer to a file by its address; inline bytes stay in the request's body alone."""
    uri = string(address)
    if uri and uri[:5].lower() == "data:":
        return Part("blob", mime_type=string(uri[5:100].partition(",")[0].partition(";")[0]))
    return Part("uri" if uri else "blob", uri=uri, mime_type=string(mime_type))


def tool_call(call_id: Any, name: Any, arguments: Any) -> Part:
    """Arguments sent as JSON text are parsed; broken JSON stays as the model wrote it."""
    if isinstance(arguments, str) and (parsed := decode(arguments)) is not None:
        arguments = parsed
    return Part("tool_call", id=string(call_id), name=string(name), arguments=arguments)


def tool_response(call_id: Any, name: Any, response: Any) -> Part:
    return Part("tool_call_response", id=string(call_id), name=string(name), response=response)


def flattened(parts: list[Part]) -> str | list[Part]:
    """Give a tool's result as plain text, unless it holds something else too."""
    if all(part.type == "text" for part in parts):
        return "\n".join(part.content or "" for part in parts)
    return parts


def turn(speaker: str, parts: list[Part]) -> list[Message]:
    """Give tool results the role `tool`, where a format sends them as the user's words."""
    if speaker != "user" or not parts:
        return [Message(speaker, parts)]
    groups = groupby(parts, lambda part: "tool" if part.type == "tool_call_response" else speaker)
    return [Message(name, list(group)) for name, group in groups]


def answer(parts: list[Part], finish_reason: Any) -> Message:
    reason = string(finish_reason)
    if reason:
        reason = FINISH_REASONS.get(reason.lower(), reason.lower())
    if reason == "stop" and any(part.type == "tool_call" for part in parts):
        reason = "tool_call"
    return Message("assistant", parts, reason)


def instructions(messages: Iterable[Message]) -> str:
    """All the system text of a request."""
    return "\n\n".join(message.text for message in messages if message.role == "system")
