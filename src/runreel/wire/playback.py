"""Match a replayed request to a recorded one, and rebuild the recorded reply."""

from collections.abc import Mapping
from typing import Any

import msgspec

from runreel.model import attributes as names
from runreel.model.errors import RunreelError
from runreel.wire import framing, logprobs, stream
from runreel.wire.endpoints import public_headers
from runreel.wire.exchange import Reply
from runreel.wire.format import Format
from runreel.wire.values import Json, count, decode, encode, mapping, mappings, one_or_many

# Providers' SDKs take a wait of 0 for no advice, and then back off by themselves.
SHORT_WAITS = {"retry-after-ms": "1", "retry-after": "0"}
RETRYABLE = (408, 409, 429)
OPENAI_LONGEST_WAIT = 120
"""Told to wait for more seconds than this, the openai package gives up."""


def canonical_request(format: Format, url: str, body: bytes | str) -> Json:
    """Return the same JSON for a request as sent and as recorded, whatever its host and path prefix."""
    parsed = decode(body)
    if isinstance(parsed, dict):
        return mapping(decode(encode(format.canonical(parsed, url))))
    if isinstance(parsed, str):
        return {"body": parsed}
    return {"body": body if isinstance(body, str) else body.decode(errors="replace")}


def restore(attributes: Mapping[str, Any]) -> Reply | None:
    """Rebuild the reply of a model step; None if none came. Raise `RunreelError` if it cannot be read."""
    status = attributes.get(names.HTTP_STATUS)
    if status is None:
        return None
    recorded = mapping(decode(attributes.get(names.RESPONSE_HEADERS, "{}")))
    headers = public_headers({name: str(value) for name, value in recorded.items()})
    if status >= 400:
        headers |= _retry_advice(status, headers, attributes.get(names.WIRE_FORMAT, ""))
    if names.RESPONSE_EVENTS in attributes:
        return Reply(status, headers, _restore_stream(attributes[names.RESPONSE_EVENTS]))
    if names.RESPONSE_BODY not in attributes:
        raise RunreelError("This model call cannot be replayed: the body of its reply was not kept.")
    body = attributes[names.RESPONSE_BODY]
    if logprobs.JOINED in body and (parsed := decode(body)):
        logprobs.split(mappings(one_or_many(parsed)))
        body = encode(parsed)
    return Reply(status, headers, [body.encode()])


def _retry_advice(status: int, headers: dict[str, str], format_name: str) -> dict[str, str]:
    """Lead a client to the decision that it took when recorded, without the wait."""
    advice = {name: wait for name, wait in SHORT_WAITS.items() if name in headers}
    if status in RETRYABLE or status >= 500 or headers.get("x-should-retry") == "true":
        advice["retry-after-ms"] = SHORT_WAITS["retry-after-ms"]
    milliseconds = count(headers.get("retry-after-ms"))
    seconds = milliseconds / 1000 if milliseconds else count(headers.get("retry-after")) or 0
    if format_name.startswith("openai.") and seconds > OPENAI_LONGEST_WAIT:
        advice["x-should-retry"] = "false"
    return advice


def _restore_stream(text: str) -> list[bytes]:
    recorded = mapping(decode(text))
    if recorded.get("version", stream.VERSION) != stream.VERSION:
        raise RunreelError(
            f"This stream was recorded in format {recorded['version']}, and this Runreel reads format "
            f"{stream.VERSION}. Upgrade Runreel to replay it."
        )
    try:
        stored = msgspec.convert(recorded, stream.Stream)
        events = list(stream.split(stored))
        if logprobs.JOINED in text:
            # The events of a run share their unchanged parts, and each needs tokens of its own.
            events = [framing.Event(decode(encode(e.data)), e.name, e.bare) for e in events]
            logprobs.split(mappings([event.data for event in events]))
    except (msgspec.ValidationError, LookupError, TypeError, AttributeError) as error:
        raise RunreelError(
            f"This model call cannot be replayed: its recorded stream is damaged ({error})."
        ) from error
    return framing.write(stored.framing, events)
