"""OpenAI's chat completions, as spoken by OpenAI, Azure, vLLM, llama.cpp, Ollama, DeepSeek and others."""

from collections.abc import Hashable, Iterable
from typing import Any

from runreel.model.messages import Message, Part
from runreel.wire import parts
from runreel.wire.billing import read_billing
from runreel.wire.format import OpenCalls, Path, Piece, Request, Response
from runreel.wire.openai_common import OpenAIFormat, read_content, read_tools, read_usage, requested_model
from runreel.wire.values import Json, count, index_of, mapping, mappings, present, sequence, string, without

# Servers add text fields of their own to a delta, so every string in one is split text, except these.
LABELS = frozenset({"role", "id", "type", "name", "format", "channel", "tool_call_id"})
WHOLE = LABELS | {"annotations", "context", "extra_content", "images"}


class OpenAIChat(OpenAIFormat):
    name = "openai.chat"
    request_keys: tuple[bytes, ...] = (b'"messages"',)

    def read_request(self, body: Json, url: str = "") -> Request:
        return Request(
            model=requested_model(body, url),
            messages=[_read_message(message) for message in mappings(body.get("messages"))],
            tools=read_tools(body.get("tools")) + read_tools(body.get("functions")),
            parameters=without(body, "model", "messages", "tools", "functions"),
            stream=body.get("stream") is True,
        )

    def read_response(self, body: Json) -> Response:
        return Response(
            id=string(body.get("id")),
            model=string(body.get("model")),
            messages=[
                parts.answer(self.read_choice(choice), choice.get("finish_reason"))
                for choice in mappings(body.get("choices"))
            ],
            usage=read_usage(body.get("usage") or mapping(body.get("x_groq")).get("usage")),
            billing=read_billing(body),
        )

    def read_choice(self, choice: Json) -> list[Part]:
        return _read_parts(mapping(choice.get("message") or choice.get("delta")))

    def read_error(self, body: Json) -> str | None:
        if body.get("object") == "error":
            return string(body.get("message")) or "error"
        return super().read_error(body)

    def pieces(self, event: Json, calls: OpenCalls) -> list[Piece]:
        found: list[Piece] = []
        for position, choice in enumerate(sequence(event.get("choices"))):
            if isinstance(choice, dict):
                text, path = (index_of(choice, position),), ("choices", position)
                if string(choice.get("text")):
                    found.append((text, (*path, "text")))
                _find_pieces(choice.get("delta"), text, (*path, "delta"), calls, found)
        return found

    def drop_partial_copies(self, event: Json) -> None:
        for choice in sequence(event.get("choices")):
            so_far = mapping(mapping(choice).get("message"))
            if so_far.get("content") and "delta" in choice and not choice.get("finish_reason"):
                so_far["content"] = ""

    def has_content(self, event: Json) -> bool:
        return any(
            mapping(choice.get("delta")).get("tool_calls") for choice in mappings(event.get("choices"))
        )

    def assemble(self, events: Iterable[Json]) -> Json:
        body: Json = {}
        choices: dict[int, Json] = {}
        for event in events:
            body |= present(event)
            for position, update in enumerate(mappings(event.get("choices"))):
                choice = choices.setdefault(index_of(update, position), {"message": {}, "text": ""})
                choice["text"] += string(update.get("text")) or ""
                _extend(choice["message"], mapping(update.get("delta")))
                if update.get("finish_reason"):
                    choice["finish_reason"] = update["finish_reason"]
                if update.get("usage"):
                    body["usage"] = update["usage"]
        return body | {"choices": [choices[index] for index in sorted(choices)]}

    def is_complete(self, events: list[Json], request: Json) -> bool:
        finished = {
            index_of(choice, position)
            for event in events
            for position, choice in enumerate(mappings(event.get("choices")))
            if choice.get("finish_reason")
        }
        return len(finished) >= (count(request.get("n")) or 1)


def _read_message(message: Json) -> Message:
    role = parts.role(message.get("role"))
    if role != "tool":
        return Message(role, _read_parts(message))
    result = message.get("content")
    if isinstance(result, list) and all("type" in mapping(item) for item in result):
        result = parts.flattened(read_content(result))
    return Message(role, [parts.tool_response(message.get("tool_call_id"), message.get("name"), result)])


def _read_parts(message: Json) -> list[Part]:
    found = parts.text(message.get("reasoning_content") or message.get("reasoning"), "reasoning")
    found += read_content(message.get("content"))
    found += parts.text(message.get("refusal"), "refusal")
    if audio := mapping(message.get("audio")):
        found += [*parts.text(audio.get("transcript")), parts.media(None)]
    for call in mappings(message.get("tool_calls")):
        spec = mapping(call.get("function") or call.get("custom"))
        found.append(
            parts.tool_call(call.get("id"), spec.get("name"), spec.get("arguments", spec.get("input")))
        )
    if call := mapping(message.get("function_call")):
        found.append(parts.tool_call(None, call.get("name"), call.get("arguments")))
    return found


def _find_pieces(
    value: Any, text: tuple[Hashable, ...], path: Path, calls: OpenCalls, found: list[Piece]
) -> None:
    if isinstance(value, dict):
        for key, item in value.items():
            if item and key not in WHOLE:
                if isinstance(item, str):
                    found.append(((*text, key), (*path, key)))
                else:
                    _find_pieces(item, (*text, key), (*path, key), calls, found)
    elif isinstance(value, list):
        for position, item in enumerate(value):
            place = (*text, index_of(mapping(item), position))
            if text[-1] == "tool_calls" and (call_id := string(mapping(item).get("id"))):
                calls[place] = call_id
            _find_pieces(item, (*place, calls.get(place)), (*path, position), calls, found)


def _extend(whole: Json, delta: Json) -> None:
    for key, value in present(delta).items():
        known = whole.get(key)
        if key == "tool_calls":
            _extend_calls(whole.setdefault(key, []), mappings(value))
        elif isinstance(value, dict):
            whole[key] = mapping(known)
            _extend(whole[key], value)
        elif key == "content" and (isinstance(value, list) or isinstance(known, list)):
            whole[key] = [*(sequence(known) or [known]), *(sequence(value) or [value])]
        elif isinstance(value, str) and isinstance(known, str) and key not in LABELS:
            whole[key] = known + value
        else:
            whole[key] = value


def _extend_calls(calls: list[Json], updates: list[Json]) -> None:
    """A new id starts a new call: some servers give every call the index 0, or none."""
    for position, update in enumerate(updates):
        index = index_of(update, position)
        call = next((call for call in reversed(calls) if call["index"] == index), None)
        if call is None or (update.get("id") and call.get("id") not in (None, update["id"])):
            call = {"index": index}
            calls.append(call)
        _extend(call, without(update, "index"))
