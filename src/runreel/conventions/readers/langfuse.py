"""Langfuse's SDKs."""

from datetime import UTC, datetime
from typing import Any

from runreel.conventions.billing import add_billing
from runreel.conventions.bodies import add_request, read_tools
from runreel.conventions.facts import Facts
from runreel.conventions.readers import genai, general
from runreel.conventions.usage import fuller, usage_of
from runreel.conventions.values import amount, first, mapping, parsed, text
from runreel.model import ModelCall, Usage
from runreel.model.run import StepKind
from runreel.wire.billing import read_billing
from runreel.wire.values import count

_PREFIX = "langfuse.observation."
_METADATA = [f"metadata.{name}" for name in ("ls_provider", "ls_model_name", "thread_id")]
_KINDS: dict[str, StepKind] = {
    "generation": "model",
    "embedding": "model",
    "tool": "tool",
    "retriever": "retriever",
    "agent": "agent",
}

MARKS = ("langfuse.observation.type", "langfuse.trace.input")
SCOPES = ()


def read(facts: Facts) -> None:
    get = facts.attributes.get
    own = {
        name[len(_PREFIX) :]: value for name, value in facts.attributes.items() if name.startswith(_PREFIX)
    }
    if own.get("level") == "ERROR":
        facts.error = text(own.get("status_message")) or facts.error or "error"
    metadata = mapping(own.get("metadata")) | {
        name.removeprefix("metadata."): parsed(own[name]) for name in _METADATA if name in own
    }
    general.read_metadata(facts, metadata)
    word = text(own.get("type")) or ""
    genai.read_as(facts, _KINDS.get(word.lower(), "other"))
    given = own.get("input", get("langfuse.trace.input"))
    if call := facts.model:
        call.operation = "embeddings" if word == "embedding" else call.operation
        given = _without_tools(call, parsed(given))
        _add_to_call(facts, call, own, metadata)
    genai.add_values(facts, given, own.get("output", get("langfuse.trace.output")))


def _add_to_call(facts: Facts, call: ModelCall, own: dict[str, Any], metadata: dict[str, Any]) -> None:
    call.provider = text(metadata.get("ls_provider")) or call.provider
    requested = text(metadata.get("ls_model_name"))
    named = text(first(own, "model.name", "model"))
    # The reply's model replaces the requested one.
    call.requested_model = requested or (named if call.error else call.requested_model)
    call.resolved_model = call.resolved_model if call.error else named
    parameters = mapping(own.get("model.parameters"))
    add_request(
        call, {name: value for name, value in parameters.items() if value != "Infinity"}, facts.detail
    )
    details = mapping(own.get("usage_details"))
    call.usage = fuller(_usage(details), call.usage)
    add_billing(call, read_billing({"usage": _nested(details) | details}))
    facts.usd = amount(mapping(own.get("cost_details")).get("total"))
    genai.add_prompt(call, own.get("prompt.name"), own.get("prompt.version"))
    try:
        began = datetime.fromisoformat(text(parsed(own.get("completion_start_time"))) or "")
        waited = began.replace(tzinfo=began.tzinfo or UTC).timestamp() * 1000 - call.start_ns / 1e6
    except (ValueError, OverflowError):
        return
    call.ttft_ms = waited if 0 <= waited <= call.latency_ms + 1 else None


def _usage(details: dict[str, Any]) -> Usage:
    """In Langfuse's own form no token is in two counts: `input` leaves out `input_cache_read`."""
    if "input" not in details and "output" not in details:
        return usage_of(details)
    counts = {name: found for name, value in details.items() if (found := count(value)) is not None}

    def summed(*words: str) -> int | None:
        found = [value for name, value in counts.items() if any(word in name for word in words)]
        return sum(found) if found else None

    given, made = summed("input", "cache"), summed("output", "thoughts")
    if counts.get("total") == counts.get("input", 0) + counts.get("output", 0) and counts.get("input", 0) >= (
        summed("cache") or 0
    ):  # the application's own counts, which overlap
        given, made = counts.get("input"), counts.get("output")
    read = summed("cache_read", "cached")
    written = summed("ephemeral") or summed("cache_creation", "cache_write")
    return Usage(given, made, read, written, summed("reasoning", "thoughts"))


def _nested(details: dict[str, Any]) -> dict[str, Any]:
    """`input_audio` and its like, as LangChain had them."""
    return {
        f"{side}_token_details": {
            name.removeprefix(f"{side}_"): value for name, value in details.items() if name.startswith(side)
        }
        for side in ("input", "output")
    }


def _without_tools(call: ModelCall, given: Any) -> Any:
    """The LangChain handler appends each tool on offer to the messages."""
    if not isinstance(given, list):
        return given
    messages = []
    for item in given:
        fields = mapping(item)
        if fields.get("role") == "tool" and isinstance(fields.get("content"), dict) and len(fields) == 2:
            call.tools += read_tools([fields["content"]])
        else:
            messages.append(item)
    return messages
