"""The Vercel AI SDK up to version 6. Version 7 follows the GenAI conventions."""

from runreel.conventions.bodies import add_usage, read_tools
from runreel.conventions.facts import FULL, OUTLINE, Facts
from runreel.conventions.messages import read_messages
from runreel.conventions.readers import genai
from runreel.conventions.values import amount, first, mapping, parsed, text
from runreel.model import ModelCall
from runreel.wire.billing import read_tier
from runreel.wire.values import count

_OPERATION = "ai.operationId"

MARKS = (_OPERATION,)
SCOPES = ()


def read(facts: Facts) -> None:
    attributes = facts.attributes
    get, operation = attributes.get, str(attributes[_OPERATION])
    if feature := text(get("ai.telemetry.functionId")):
        facts.about_run["feature"] = feature
    if operation == "ai.toolCall":
        genai.read_as(facts, "tool", get("ai.toolCall.name"))
        given = first(attributes, "ai.toolCall.args", "ai.toolCall.input")
        genai.add_values(facts, given, first(attributes, "ai.toolCall.result", "ai.toolCall.output"))
        if facts.tool:
            facts.tool.call_id = text(get("ai.toolCall.id"))
    elif ".do" in operation:  # the spans above these repeat their usage
        genai.read_as(facts, "model")
        if facts.model:
            _add_to_call(facts, facts.model, operation.rpartition(".do")[2])
    elif operation.endswith(("Text", "Object")):
        facts.kind, facts.input = "agent", get("ai.prompt")
        facts.output = first(attributes, "ai.response.text", "ai.response.object")


def _add_to_call(facts: Facts, call: ModelCall, action: str) -> None:
    attributes = facts.attributes
    get = attributes.get
    call.operation = {"Embed": "embeddings", "Rerank": "rerank"}.get(action, "chat")
    call.provider = call.provider or text(get("ai.model.provider"))
    call.requested_model = call.requested_model or text(get("ai.model.id"))
    call.resolved_model = call.resolved_model or text(get("ai.response.model"))
    call.response_id = call.response_id or text(get("ai.response.id"))
    call.finish_reason = call.finish_reason or text(get("ai.response.finishReason"))
    call.streamed = action == "Stream"
    call.ttft_ms = amount(first(attributes, "ai.response.msToFirstChunk", "ai.stream.msToFirstChunk"))
    reply = {
        "role": "assistant",
        "content": [
            *(
                [{"type": "reasoning", "text": get("ai.response.reasoning")}]
                if get("ai.response.reasoning")
                else []
            ),
            first(attributes, "ai.response.text", "ai.response.object"),
        ],
        "tool_calls": get("ai.response.toolCalls"),
    }
    call.output = [message for message in read_messages([reply]) if message.parts]
    if facts.detail != OUTLINE:
        call.messages = read_messages(get("ai.prompt.messages"))
        if "ai.prompt.toolChoice" in attributes:
            call.parameters["tool_choice"] = parsed(attributes["ai.prompt.toolChoice"])
    if facts.detail == FULL:
        call.tools = read_tools(get("ai.prompt.tools"))
    # Version 5 leaves Anthropic's cache out of the input, and has the full counts only here.
    for about in map(mapping, mapping(get("ai.response.providerMetadata")).values()):
        add_usage(call, about.get("usage") or about.get("usageMetadata"))
        call.billing.tier = read_tier(about.get("serviceTier")) or call.billing.tier
        for name, field in (
            ("cachedPromptTokens", "cache_read_tokens"),
            ("reasoningTokens", "reasoning_tokens"),
        ):
            if getattr(call.usage, field) is None:
                setattr(call.usage, field, count(about.get(name)))
