"""Gemini's content generation and embeddings, on the Gemini API or Vertex AI.

Google accepts each key in camelCase or snake_case, and its SDK's own dumps use the latter.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from runreel.model.cost import Usage
from runreel.model.messages import Message, Part, ToolDefinition
from runreel.wire import parts
from runreel.wire.billing import read_billing
from runreel.wire.format import Format, OpenCalls, Path, Piece, Request, Response
from runreel.wire.values import (
    Json,
    count,
    index_of,
    mapping,
    mappings,
    one_or_many,
    present,
    sequence,
    string,
    total,
    without,
)

MODEL_IN_PATH = re.compile(r"/(?:models|tunedModels|endpoints)/([^/:]+):(\w+)$")
PATH_STEP = re.compile(r"\.([^.\[]+)|\[(\d{1,9})\]")


class GeminiGenerate(Format):
    name = "gemini.generate"
    vendor = "gcp.gemini"
    operation = "generate_content"
    request_keys = (b'"contents"',)

    def read_request(self, body: Json, url: str = "") -> Request:
        model, stream = _read_path(body, url)
        body = _fields(self.join_request(body))
        config = _fields(body.get("generationConfig") or body.get("config"))
        system = _read_content(body.get("systemInstruction") or config.get("systemInstruction"))
        messages = [Message("system", system)] if system else []
        for content in one_or_many(body.get("contents")):
            messages += parts.turn(parts.role(mapping(content).get("role")), _read_content(content))
        parameters = without(body | config, "model", "contents", "systemInstruction", "tools")
        return Request(
            model=model,
            messages=messages,
            tools=_read_tools(body.get("tools") or config.get("tools")),
            parameters=without(parameters, "generationConfig", "config"),
            stream=stream,
        )

    def read_response(self, body: Json) -> Response:
        body = _fields(body)
        messages = [
            parts.answer(_read_content(candidate.get("content")), candidate.get("finishReason"))
            for candidate in map(_fields, mappings(body.get("candidates")))
        ]
        if not messages and _blocked(body):
            messages = [parts.answer([], "content_filter")]
        return Response(
            id=string(body.get("responseId")),
            model=string(body.get("modelVersion")),
            messages=messages,
            usage=_read_usage(_fields(body.get("usageMetadata"))),
            billing=read_billing(body),
        )

    def join_request(self, body: Json) -> Json:
        """The SDK's chats send a streamed answer back as one turn for each chunk."""
        if not isinstance(body.get("contents"), list):
            return body
        contents: list[Any] = []
        for content in body["contents"]:
            if mapping(content).get("role") != "model":
                contents.append(content)
                continue
            if not contents or mapping(contents[-1]).get("role") != "model":
                contents.append(content | {"parts": []})
            _append_parts(contents[-1]["parts"], one_or_many(content.get("parts")))
        return body | {"contents": contents}

    def canonical(self, body: Json, url: str) -> Json:
        model, stream = _read_path(body, url)
        return self.join_request(body) | {"model": model, "stream": stream}

    def pieces(self, event: Json, calls: OpenCalls) -> list[Piece]:
        found: list[Piece] = []
        for position, candidate in enumerate(map(mapping, sequence(event.get("candidates")))):
            index = index_of(candidate, position)
            for place, part in enumerate(
                map(mapping, sequence(mapping(candidate.get("content")).get("parts")))
            ):
                path: Path = ("candidates", position, "content", "parts", place)
                if string(part.get("text")):
                    found.append(((index, calls.get(index), bool(part.get("thought"))), (*path, "text")))
                call = mapping(part.get("functionCall"))
                if "name" in call:
                    calls[index] = object()
                for number, argument in enumerate(map(mapping, sequence(call.get("partialArgs")))):
                    if string(argument.get("stringValue")):
                        text = (index, calls.get(index), string(argument.get("jsonPath")))
                        found.append((text, (*path, "functionCall", "partialArgs", number, "stringValue")))
        return found

    def has_content(self, event: Json) -> bool:
        return any(_read_content(candidate.get("content")) for candidate in mappings(event.get("candidates")))

    def assemble(self, events: Iterable[Json]) -> Json:
        body: Json = {}
        candidates: dict[int, Json] = {}
        for event in events:
            body |= present(event)
            for position, update in enumerate(mappings(event.get("candidates"))):
                candidate = candidates.setdefault(index_of(update, position), {"content": {"parts": []}})
                candidate |= without(present(update), "content")
                _append_parts(
                    candidate["content"]["parts"], mappings(mapping(update.get("content")).get("parts"))
                )
        return body | {"candidates": [candidates[index] for index in sorted(candidates)]}

    def is_complete(self, events: list[Json], request: Json) -> bool:
        body = self.assemble(events)
        finished = [candidate.get("finishReason") for candidate in body["candidates"]]
        return all(finished) if finished else _blocked(body)


class GeminiEmbed(Format):
    """`embedContent`, `batchEmbedContents`, and Vertex AI's `predict` on an embedding model."""

    name = "gemini.embed"
    vendor = "gcp.gemini"
    operation = "embeddings"
    request_keys = (b'"content"',)

    def read_request(self, body: Json, url: str = "") -> Request:
        items = mappings(body.get("requests") or body.get("instances")) or [body]
        return Request(
            model=_read_path(body, url)[0],
            messages=[Message("user", _read_content(item["content"])) for item in items if "content" in item],
            parameters=without(body | items[0], "model", "content", "requests", "instances"),
        )

    def read_response(self, body: Json) -> Response:
        statistics = [
            _fields(mapping(prediction.get("embeddings")).get("statistics"))
            for prediction in mappings(body.get("predictions"))
        ]
        tokens = total(*(count(item.get("tokenCount")) for item in statistics))
        if tokens is None:
            tokens = count(_fields(_fields(body).get("usageMetadata")).get("promptTokenCount"))
        return Response(usage=Usage(tokens, None if tokens is None else 0))

    def canonical(self, body: Json, url: str) -> Json:
        return body | {"model": _read_path(body, url)[0]}


@lru_cache(maxsize=256)
def _camel_case(key: str) -> str:
    return re.sub(r"_([a-z])", lambda match: match[1].upper(), key)


def _fields(value: Any) -> Json:
    return {_camel_case(key): item for key, item in mapping(value).items() if item is not None}


def _read_path(body: Json, url: str) -> tuple[str | None, bool]:
    """Return the model, and whether the reply is streamed."""
    if match := MODEL_IN_PATH.search(unquote(url.partition("?")[0])):
        return match[1], match[2] == "streamGenerateContent"
    model = string(body.get("model"))
    return model and model.rpartition("/")[2], False


def _blocked(body: Json) -> bool:
    return bool(_fields(body.get("promptFeedback")).get("blockReason"))


def _append_parts(known: list[Any], more: list[Any]) -> None:
    for part in more:
        last, new = mapping(known[-1] if known else None), mapping(part)
        both_text = isinstance(last.get("text"), str) and isinstance(new.get("text"), str)
        if both_text and bool(last.get("thought")) == bool(new.get("thought")):
            known[-1] = last | new | {"text": last["text"] + new["text"]}
        elif "functionCall" in last and "functionCall" in new and "name" not in mapping(new["functionCall"]):
            call, update = mapping(last["functionCall"]), mapping(new["functionCall"])
            pieces = sequence(call.get("partialArgs")) + sequence(update.get("partialArgs"))
            known[-1] = last | {"functionCall": call | {"partialArgs": _fused(pieces)}}
        else:
            known.append(part)


def _fused(arguments: list[Any]) -> list[Json]:
    """Join the pieces of each streamed string argument."""
    whole: list[Json] = []
    for piece in mappings(arguments):
        last = whole[-1] if whole else {}
        if string(last.get("stringValue")) and last.get("jsonPath") == piece.get("jsonPath"):
            whole[-1] = piece | {
                "stringValue": last["stringValue"] + (string(piece.get("stringValue")) or "")
            }
        else:
            whole.append(piece)
    return whole


def _read_content(content: Any) -> list[Part]:
    items = content.get("parts", content) if isinstance(content, dict) else content
    return [part for item in one_or_many(items) for part in _read_part(item)]


def _read_part(item: Any) -> list[Part]:
    if not isinstance(item, dict):
        return parts.text(item)
    part = _fields(item)
    if "text" in part:
        return parts.text(part["text"], "reasoning" if part.get("thought") else "text")
    if call := mapping(part.get("functionCall")):
        arguments = _join_arguments(mappings(call.get("partialArgs"))) or call.get("args")
        return [parts.tool_call(call.get("id"), call.get("name"), arguments)]
    if result := mapping(part.get("functionResponse")):
        return [parts.tool_response(result.get("id"), result.get("name"), result.get("response"))]
    if file := _fields(part.get("inlineData") or part.get("fileData")):
        return [parts.media(file.get("fileUri"), file.get("mimeType"))]
    if code := mapping(part.get("executableCode")):
        return [Part("executable_code", content=string(code.get("code")))]
    if result := mapping(part.get("codeExecutionResult")):
        return [Part("code_execution_result", content=string(result.get("output")))]
    return []


def _join_arguments(pieces: list[Json]) -> Json:
    """Vertex AI can stream a call's arguments as values at paths such as `$.items[0].name`."""
    root: Json = {}
    for piece in pieces:
        holder: Any = root
        key: Any = "$"
        for name, index in PATH_STEP.findall(string(piece.get("jsonPath")) or ""):
            kind = dict if name else list
            if not isinstance(_slot(holder, key), kind):
                holder[key] = kind()
            holder = holder[key]
            key = name or min(int(index), len(holder))
        known = _slot(holder, key)
        if isinstance(text := piece.get("stringValue"), str):
            holder[key] = (string(known) or "") + text
        elif known is None:
            holder[key] = piece.get("numberValue", piece.get("boolValue"))
    return mapping(root.get("$"))


def _slot(holder: Any, key: Any) -> Any:
    """Make room for a key, or for a list's next index, and return what is there."""
    if isinstance(holder, dict):
        return holder.setdefault(key, None)
    if key == len(holder):
        holder.append(None)
    return holder[key]


def _read_tools(tools: Any) -> list[ToolDefinition]:
    definitions = []
    for tool in map(_fields, one_or_many(tools)):
        definitions += [
            ToolDefinition(
                name=string(function.get("name")) or "function",
                description=string(function.get("description")),
                parameters=function.get("parameters") or function.get("parametersJsonSchema"),
            )
            for function in map(_fields, mappings(tool.pop("functionDeclarations", None)))
        ]
        definitions += [ToolDefinition(type=kind, name=kind, parameters=tool[kind] or None) for kind in tool]
    return definitions


def _read_usage(usage: Json) -> Usage:
    """Gemini counts thoughts apart from the answer, and leaves out a count of 0."""
    prompt = total(count(usage.get("promptTokenCount")), count(usage.get("toolUsePromptTokenCount")))
    thoughts = count(usage.get("thoughtsTokenCount"))
    output = total(count(usage.get("candidatesTokenCount")), thoughts)
    stated_total = count(usage.get("totalTokenCount"))
    if output is None and prompt is not None and stated_total is not None:
        output = max(stated_total - prompt, 0)
    return Usage(prompt, output, count(usage.get("cachedContentTokenCount")), None, thoughts)
