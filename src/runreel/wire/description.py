"""Describe one HTTP attempt at a model as a step."""

from typing import Any

from msgspec import Struct

from runreel.model import attributes as names
from runreel.model.span import Attributes
from runreel.wire import framing, logprobs, stream
from runreel.wire.billing import billing_attributes
from runreel.wire.endpoints import provider_at, public_headers, public_url
from runreel.wire.exchange import Exchange
from runreel.wire.format import Format, Response
from runreel.wire.values import Json, decode, encode, mapping, mappings, one_or_many, string, well_formed

MAX_ERROR_LENGTH = 2000


class Description(Struct):
    name: str
    attributes: Attributes
    error: str | None = None
    """An HTTP error or an error inside the stream, with the provider's message."""
    complete: bool = False
    """The reply reached its end, whether or not the client went on to read the end of the connection."""


def describe(format: Format, exchange: Exchange) -> Description:
    """Nothing in the result is masked yet, but it holds no credential from the address or the headers."""
    description = Description(format.operation, {})
    _set(
        description,
        {
            names.OPERATION: format.operation,
            names.PROVIDER: provider_at(exchange.url) or format.vendor,
            names.WIRE_FORMAT: format.name,
            names.URL: public_url(exchange.url),
            names.REQUEST_HEADERS: encode(public_headers(exchange.request_headers)),
            names.HTTP_STATUS: exchange.status,
        },
    )
    try:
        request = _add_request(description, format, exchange)
        if exchange.status is not None:
            _add_reply(description, format, exchange, request)
    except RecursionError:
        description.attributes[names.CONTENT_DROPPED] = "the JSON was nested too deeply"
    return description


def _set(description: Description, values: dict[str, Any]) -> None:
    description.attributes.update({name: value for name, value in values.items() if value is not None})


def _add_request(description: Description, format: Format, exchange: Exchange) -> Json:
    body = decode(exchange.request_body)
    body = (
        format.join_request(body)
        if isinstance(body, dict)
        else exchange.request_body.decode(errors="replace")
    )
    request = format.read_request(mapping(body), exchange.url)
    model = request.model and well_formed(request.model)
    if model:
        description.name += f" {model}"
    _set(
        description,
        {
            names.REQUESTED_MODEL: model,
            names.STREAMED: request.stream,
            names.REQUEST_BODY: encode(body),
            names.INPUT_MESSAGES: encode(request.messages),
            names.TOOL_DEFINITIONS: encode(request.tools) if request.tools else None,
            names.PARAMETERS: encode(request.parameters),
        },
    )
    return mapping(body)


def _add_reply(description: Description, format: Format, exchange: Exchange, request: Json) -> None:
    headers = public_headers(exchange.response_headers)
    description.attributes[names.RESPONSE_HEADERS] = encode(headers)
    raw = b"".join(chunk for _, chunk in exchange.chunks)
    failed = (exchange.status or 0) >= 300
    opening = raw[:256].lstrip()[:1]
    declared = "text/event-stream" in headers.get("content-type", "").lower()
    if framing.AWS_EVENTS in headers.get("content-type", "") and not failed:
        response = _add_stream(description, format, exchange, request, raw, "aws", framing.read_aws(raw))
    elif framing.SSE_START.match(raw) or (declared and not failed and opening not in (b"{", b"[")):
        response = _add_stream(description, format, exchange, request, raw, "sse", framing.read_sse(raw))
    elif opening == b"[" and description.attributes[names.STREAMED] and not failed:
        response = _add_stream(description, format, exchange, request, raw, *framing.read_array(raw))
    else:
        response = _add_body(description, format, raw, failed)
    if failed:
        description.error = f"HTTP {exchange.status}" + (
            f": {description.error}" if description.error else ""
        )
        description.complete = True
    else:
        _add_response(description, response)
    description.error = description.error and well_formed(_shortened(description.error))


def _shortened(message: str) -> str:
    """Cut at the end of a line, since masking would not recognise half of a value."""
    if len(message) <= MAX_ERROR_LENGTH:
        return message
    return (
        message[: message.rfind("\n", 0, MAX_ERROR_LENGTH)] if "\n" in message[:MAX_ERROR_LENGTH] else message
    )


def _add_body(description: Description, format: Format, raw: bytes, failed: bool) -> Response:
    parsed = decode(raw)
    documents = mappings(one_or_many(parsed))
    body = documents[0] if documents else {}
    tokens = logprobs.MENTION.search(raw)
    if parsed is None:
        cut_off = raw.lstrip()[:1] in (b"{", b"[", b"")
        text = raw[: tokens.start() if tokens and cut_off else None].decode(errors="replace")
        description.complete = not cut_off and not description.attributes[names.STREAMED]
    else:
        if tokens:
            logprobs.join(documents)
        text = encode(parsed)
        description.complete = True
    description.attributes[names.RESPONSE_BODY] = text
    description.error = format.read_error(body)
    if failed and not description.error:
        description.error = string(body.get("message")) or string(body.get("detail")) or text.strip()
    return format.read_response(body)


def _add_stream(
    description: Description,
    format: Format,
    exchange: Exchange,
    request: Json,
    raw: bytes,
    kind: framing.Framing,
    events: list[framing.Event],
) -> Response:
    first_content = _time_to_content(format, exchange, events)
    if logprobs.MENTION.search(raw):
        logprobs.join(mappings([event.data for event in events]))
    stored = stream.join(format, kind, events)
    summary = stored.summary()
    errors = [format.read_error(event) for event in summary]
    errors += [string(e.data) or encode(e.data) for e in stored.events if e.event == "error"]
    description.error = next(filter(None, errors), None)
    description.complete = (
        description.error is not None
        or any(entry.data == framing.DONE for entry in stored.events)
        or format.is_complete(summary, request)
    )
    _set(
        description, {names.RESPONSE_EVENTS: encode(stored), names.STREAMED: True, names.TTFT: first_content}
    )
    return format.read_response(format.assemble(summary))


def _time_to_content(format: Format, exchange: Exchange, events: list[framing.Event]) -> float | None:
    for event in events:
        if isinstance(event.data, dict) and (format.pieces(event.data, {}) or format.has_content(event.data)):
            received = 0
            for seconds, chunk in exchange.chunks:
                received += len(chunk)
                if received >= event.end:
                    return seconds
    return None


def _add_response(description: Description, response: Response) -> None:
    reasons = [well_formed(message.finish_reason) for message in response.messages if message.finish_reason]
    _set(
        description,
        {
            names.RESPONSE_ID: response.id and well_formed(response.id),
            names.RESOLVED_MODEL: response.model and well_formed(response.model),
            names.FINISH_REASONS: reasons or None,
            names.OUTPUT_MESSAGES: encode(response.messages) if response.messages else None,
            names.INPUT_TOKENS: response.usage.input_tokens,
            names.OUTPUT_TOKENS: response.usage.output_tokens,
            names.CACHE_READ_TOKENS: response.usage.cache_read_tokens,
            names.CACHE_WRITE_TOKENS: response.usage.cache_write_tokens,
            names.REASONING_TOKENS: response.usage.reasoning_tokens,
            **billing_attributes(response.billing),
        },
    )
