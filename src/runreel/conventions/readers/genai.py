"""The OpenTelemetry GenAI conventions, which most families build on."""

from functools import lru_cache
from typing import Any

from runreel.conventions.billing import billing_in
from runreel.conventions.bodies import (
    add_instructions,
    add_reply,
    add_request,
    add_usage,
    is_request,
    read_tools,
)
from runreel.conventions.envelopes import arguments_in, query_in, tool_result_in
from runreel.conventions.facts import BRIEF, FULL, OUTLINE, Facts
from runreel.conventions.messages import finish_reason, read_messages
from runreel.conventions.readers import genai_older
from runreel.conventions.usage import add_thoughts, usage_in
from runreel.conventions.values import amount, first, flag, mapping, parsed, sequence, text
from runreel.model import Attributes, ModelCall, PromptVersion, Retrieval, ToolCall, ToolDefinition, Usage
from runreel.model import attributes as names
from runreel.model.run import StepKind
from runreel.wire.values import count

DETAILS = "gen_ai.client.inference.operation.details"
_KINDS: dict[str, StepKind] = {
    **dict.fromkeys(("chat", "text_completion", "completion", "generate_content", "responses"), "model"),
    **dict.fromkeys(("embeddings", "embedding", "rerank"), "model"),
    **dict.fromkeys(("retrieval", "retrieve", "vector_db_retrieve"), "retriever"),
    **dict.fromkeys(("invoke_agent", "invoke_workflow"), "agent"),
    "execute_tool": "tool",
}
_OPERATIONS = {"embedding": "embeddings", "completion": "text_completion", "responses": "chat"}
_PROVIDERS = {
    **dict.fromkeys(("langchain", "langgraph", "strands-agents", "llamaindex", "unknown", "none")),
    **dict.fromkeys(("gemini", "google_genai", "google.generative-ai", "gcp.gen_ai"), "gcp.gemini"),
    **dict.fromkeys(("bedrock", "amazon-bedrock", "amazon_bedrock", "aws"), "aws.bedrock"),
    **dict.fromkeys(("azure", "az.ai.openai"), "azure.ai.openai"),
}
_FIRST_TOKEN = frozenset(
    {
        "First Token Stream Event",
        "new_token",
        "llm.content.completion.chunk",
        "gen_ai.content.completion.chunk",
    }
    | {"ai.stream.firstChunk", "mlflow.chunk.item.0"}
)
_REQUEST = "gen_ai.request."
_FORMATS = (("gen_ai.output.type", "output.type"), ("gen_ai.request.response_format", "response_format"))
_OTHER_TTFT = "gen_ai.client.operation.time_to_first_chunk"
_COSTS = ("gen_ai.usage.cost", "gen_ai.cost.total_cost", "operation.cost", "llm.cost.total")


def add_details(facts: Facts) -> None:
    """Attributes may also come in span events and log records."""
    for event in facts.span.events:
        if event.name == DETAILS:
            facts.attributes = event.attributes | facts.attributes
    for record in facts.logs:
        if record.name == DETAILS:
            facts.attributes = mapping(record.body) | record.attributes | facts.attributes


def read(facts: Facts) -> None:
    read_as(facts, kind_of(facts.attributes))
    if facts.tool:
        get = facts.attributes.get
        add_values(facts, get(names.TOOL_ARGUMENTS), get(names.TOOL_RESULT))


def kind_of(attributes: Attributes) -> StepKind:
    if operation := text(attributes.get(names.OPERATION)):
        return _KINDS.get(operation, "other")
    if names.REQUESTED_MODEL in attributes or names.RESOLVED_MODEL in attributes:
        return "model"
    return "tool" if names.TOOL_NAME in attributes else "other"


def read_as(facts: Facts, kind: StepKind, name: Any = None) -> None:
    """Read the span as a step of this kind. `name` is the tool's, if it is a tool."""
    span, get = facts.span, facts.attributes.get
    facts.kind = kind
    if kind == "model":
        facts.model = model_call(facts)
    elif kind == "tool":
        facts.tool = _tool_call(facts, text(name))
    elif kind == "retriever":
        query, index = text(get(names.QUERY)), text(get(names.INDEX))
        facts.retrieval = Retrieval(
            span_id=span.span_id, name=span.name, query=query, index=index, error=facts.error
        )
        facts.documents = get(names.DOCUMENTS)
    elif kind == "agent" or span.parent_span_id is None:
        facts.input, facts.output = get(names.INPUT_MESSAGES), get(names.OUTPUT_MESSAGES)


def add_values(facts: Facts, given: Any, returned: Any) -> None:
    """Add what the step was given and what it returned, for families that record these alike on any step."""
    if call := facts.model:
        if given is not None:
            body = parsed(given)
            add_request(call, body if is_request(body) else {"prompt": [str(given)]}, facts.detail)
        if returned is not None and call.operation != "embeddings":
            add_reply(call, returned)
        elif returned is not None and call.usage.input_tokens is None:  # vectors are slow to parse
            add_usage(call, mapping(returned).get("usage"))
    elif tool := facts.tool:
        if given is not None and facts.detail != OUTLINE:
            tool.arguments = arguments_in(given)
        if returned is not None and not (tool.error and returned == "{}"):
            tool.result, call_id, failed = tool_result_in(returned)
            tool.call_id = tool.call_id or call_id
            if failed and not tool.error:
                facts.error = tool.error = text(tool.result) or "error"
    elif retrieval := facts.retrieval:
        if facts.detail == FULL:
            retrieval.query = retrieval.query or query_in(given)
        facts.documents = facts.documents or returned
    else:
        facts.input = facts.input if given is None else given
        facts.output = facts.output if returned is None else returned


def add_prompt(call: ModelCall, name: Any, version: Any, template: Any = None) -> None:
    if name := text(name):
        call.prompts.append(PromptVersion(name, text(version) or "unknown", None, text(template)))


def model_call(facts: Facts) -> ModelCall:
    span, attributes = facts.span, facts.attributes
    get = attributes.get
    ttft, status = get(names.TTFT, get(_OTHER_TTFT)), count(get(names.HTTP_STATUS))
    ttft = None if ttft is None else amount(ttft)
    operation, model = text(get(names.OPERATION)) or "chat", text(get(names.REQUESTED_MODEL))
    reasons = get(names.FINISH_REASONS) or get("anthropic.message.stop_reason")
    call = ModelCall(
        span_id=span.span_id,
        start_ns=span.start_ns,
        latency_ms=facts.latency_ms,
        ttft_ms=None if ttft is None else ttft * 1000,
        operation=_OPERATIONS.get(operation, operation),
        provider=text(get(names.PROVIDER) or get("gen_ai.system")),
        requested_model=model,
        resolved_model=text(get(names.RESOLVED_MODEL)),
        response_id=text(get(names.RESPONSE_ID)),
        output=read_messages(get(names.OUTPUT_MESSAGES)),
        finish_reason=text(next(iter(sequence(reasons)), None)) if reasons else None,
        streamed=flag(get(names.STREAMED)),
        http_status=status,
        error=facts.error or (f"HTTP {status}" if status and status >= 400 else None),
        usage=usage_in(attributes),
        billing=billing_in(attributes),
    )
    if facts.detail != OUTLINE:
        call.messages = read_messages(get(names.INPUT_MESSAGES))
        if instructions := get("gen_ai.system_instructions"):
            add_instructions(call, parsed(instructions) if str(instructions)[0] == "[" else instructions)
        call.parameters = {name: attributes[key] for key, name in _FORMATS if key in attributes}
        if facts.detail == FULL and names.PARAMETERS not in attributes:
            call.parameters |= {
                key[len(_REQUEST) :]: value
                for key, value in attributes.items()
                if key.startswith(_REQUEST) and key != names.REQUESTED_MODEL
            }
    # Whether a run of our SDK can be replayed depends on the tools that a model chose from.
    if facts.detail == FULL or (facts.by_sdk and facts.detail == BRIEF and _chose_a_tool(call)):
        call.tools = read_tools(get(names.TOOL_DEFINITIONS))
    if not facts.by_sdk:
        genai_older.add_content(facts, call)
        if "gen_ai.prompt.name" in attributes:
            add_prompt(call, get("gen_ai.prompt.name"), get("gen_ai.prompt.version"))
        if (usd := first(attributes, *_COSTS)) is not None:
            facts.usd = amount(usd)
    return call


def _chose_a_tool(call: ModelCall) -> bool:
    return any(part.type == "tool_call" for message in call.output for part in message.parts)


def conclude(facts: Facts, call: ModelCall) -> None:
    """Put what any reader found in the words that our SDK would use."""
    reason, chosen = call.finish_reason, []
    for message in call.output:
        reason = reason or message.finish_reason
        for part in message.parts:
            if part.type == "tool_call" and part.name:
                chosen.append(part.name)
    call.chosen_tools = chosen or call.chosen_tools
    reason = finish_reason(reason)
    call.finish_reason = "tool_call" if reason in ("stop", None) and call.chosen_tools else reason
    if call.ttft_ms is None and facts.span.events:
        began = next((event.time_ns for event in facts.span.events if event.name in _FIRST_TOKEN), None)
        call.ttft_ms = None if began is None else max(began - call.start_ns, 0) / 1e6
    call.streamed = call.streamed or call.ttft_ms is not None
    if facts.by_sdk:
        return
    if call.usage.input_tokens == 0:  # no request is empty, so zeros stand for counts that never came
        call.usage = Usage(None, call.usage.output_tokens or None)
    if "gemini" in (call.resolved_model or call.requested_model or ""):
        add_thoughts(call.usage, facts.attributes)
    if call.error and not call.output and call.resolved_model == call.requested_model:
        call.resolved_model = None
    if call.provider:
        call.provider = _provider(call.provider)


@lru_cache(maxsize=256)
def _provider(given: str) -> str | None:
    name = given.lower()
    if name.endswith((".chat", ".messages", ".responses", ".completion", ".embedding")):
        name = name.rpartition(".")[0]
    return _PROVIDERS.get(name, name)


def _tool_call(facts: Facts, name: str | None) -> ToolCall:
    span, get = facts.span, facts.attributes.get
    name = text(get(names.TOOL_NAME)) or name or span.name.removeprefix("execute_tool ")
    description = text(get(names.TOOL_DESCRIPTION) or get("tool.description"))
    schema = get(names.TOOL_PARAMETERS) or get("gen_ai.tool.json_schema") or get("tool.parameters")
    call = ToolCall(
        span_id=span.span_id,
        name=name,
        start_ns=span.start_ns,
        latency_ms=facts.latency_ms,
        call_id=text(get("gen_ai.tool.call.id")),
        error=facts.error,
    )
    if (description or schema) and facts.detail == FULL:
        call.declaration = ToolDefinition(name=name, description=description, parameters=parsed(schema))
    return call
