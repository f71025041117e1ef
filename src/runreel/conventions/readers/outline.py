"""What outlives a span's content: its kind, models, usage and tool names, wherever its family kept them.

An outline holds GenAI attributes, and only those that the span does not already have. It is a stored
format: add names, never change one.
"""

from typing import Any

from runreel.conventions.facts import Facts
from runreel.conventions.readers import genai, general, native
from runreel.conventions.usage import usage_in
from runreel.conventions.values import mapping, sequence, text
from runreel.model import Attributes
from runreel.model import attributes as names
from runreel.model.span import STATUS_ERROR
from runreel.wire.billing import billing_attributes

NAME = "runreel.outline"
CHOSEN_TOOLS = "runreel.chosen_tools"
FAMILY = "runreel.family"
_OPERATIONS = {"tool": "execute_tool", "retriever": "retrieval", "agent": "invoke_agent", "model": "chat"}
_ABOUT_RUN = {
    "conversation_id": names.CONVERSATION_ID,
    "user_id": names.USER_ID,
    "feature": names.FEATURE,
    "environment": names.ENVIRONMENT,
    "release": names.RELEASE,
}
_LONGEST = 256

MARKS = (NAME,)
SCOPES = ()


def read(facts: Facts) -> None:
    facts.attributes = facts.attributes | mapping(facts.span.attributes[NAME])
    facts.family = text(facts.attributes.get(FAMILY)) or "genai"
    general.read(facts)
    if names.KIND in facts.attributes:
        native.read_step(facts)
    else:
        genai.read(facts)


def chosen_tools(facts: Facts) -> list[str]:
    holders = (facts.attributes, *(record.attributes for record in facts.logs))
    listed = next(filter(None, (mapping(holder.get(NAME)).get(CHOSEN_TOOLS) for holder in holders)), None)
    return list(filter(None, map(text, sequence(listed))))


def write(facts: Facts) -> Attributes:
    found: dict[str, Any] = {_ABOUT_RUN[k]: v for k, v in facts.about_run.items() if k in _ABOUT_RUN}
    attributes = facts.span.attributes
    if found.get(names.CONVERSATION_ID) == attributes.get("session.id"):
        found.pop(names.CONVERSATION_ID, None)
    if not facts.by_sdk and facts.kind != genai.kind_of(attributes):
        found[names.OPERATION] = _OPERATIONS.get(facts.kind, "other")
    if facts.error and facts.span.status != STATUS_ERROR:
        found[general.FAILED] = True
    if call := facts.model:
        usage = call.usage
        if facts.family not in ("", "genai"):
            found[FAMILY] = facts.family
        if call.operation in ("embeddings", "rerank"):
            found[names.OPERATION] = call.operation
        found |= {
            names.PROVIDER: call.provider,
            names.REQUESTED_MODEL: call.requested_model,
            names.RESOLVED_MODEL: call.resolved_model,
            names.RESPONSE_ID: call.response_id,
            names.FINISH_REASONS: call.finish_reason and [call.finish_reason[:_LONGEST]],
            names.STREAMED: call.streamed or None,
            names.TTFT: call.ttft_ms and call.ttft_ms / 1000,
            names.INPUT_TOKENS: usage.input_tokens,
            names.OUTPUT_TOKENS: usage.output_tokens,
            names.CACHE_READ_TOKENS: usage.cache_read_tokens,
            names.CACHE_WRITE_TOKENS: usage.cache_write_tokens,
            names.REASONING_TOKENS: usage.reasoning_tokens,
            **billing_attributes(call.billing),
            names.COST: facts.cost,
            "gen_ai.usage.cost": facts.usd,
            CHOSEN_TOOLS: [name[:_LONGEST] for name in call.chosen_tools] or None,
        }
        if call.prompts and names.PROMPTS not in attributes:
            found[names.PROMPTS] = [{"name": p.name, "version": p.version} for p in call.prompts]
    elif facts.kind == "agent":
        usage = usage_in(facts.attributes)
        found |= {names.INPUT_TOKENS: usage.input_tokens, names.OUTPUT_TOKENS: usage.output_tokens}
    elif facts.tool:
        found[names.TOOL_NAME] = facts.tool.name
    return {
        name: value[:_LONGEST] if isinstance(value, str) else value
        for name, value in found.items()
        if value is not None and attributes.get(name) != value
    }
