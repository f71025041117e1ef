"""LiteLLM's `otel` callback. It prints lists and mappings as Python does.

The GenAI attributes are on a span of its own or on the application's. A child has the provider's request
and reply, mixed under `llm.PROVIDER.`.
"""

from runreel.conventions.bodies import add_reply, add_request, add_usage
from runreel.conventions.facts import OUTLINE, Facts
from runreel.conventions.flattened import indexed
from runreel.conventions.messages import read_messages
from runreel.conventions.readers import genai
from runreel.conventions.values import flag, printed, text
from runreel.model import ModelCall

_RAW = "raw_gen_ai_request"
_OF_REPLY = {
    *("id", "choices", "created", "object", "usage", "system_fingerprint", "service_tier", "output", "data"),
    *("content", "role", "type", "stop_reason", "stop_sequence", "status"),
    *("candidates", "usageMetadata", "modelVersion", "responseId"),
}
_OF_GENERATION = {"stream", "instructions", "tools"}

MARKS = ("litellm.call_id", "hidden_params")
SCOPES = ("litellm",)


def read(facts: Facts) -> None:
    attributes = facts.attributes
    get = attributes.get
    if facts.span.name == _RAW:
        genai.read_as(facts, "model")
        if facts.model:
            _add_raw(facts, facts.model)
        return
    genai.read_as(facts, "model" if "llm.request.type" in attributes else genai.kind_of(attributes))
    if user := text(get("metadata.user_api_key_end_user_id") or get("llm.user")):
        facts.about_run.setdefault("user_id", user)
    if call := facts.model:
        call.operation = "embeddings" if "embedding" in str(get("llm.request.type")) else "chat"
        call.streamed = call.streamed or flag(get("llm.is_streaming"))
        add_usage(call, get("metadata.usage_object"))
        if flag(get("litellm.cache_hit")):
            facts.cost = 0.0
        # On the application's span, these stay behind from an earlier call.
        if (
            call.output
            and call.finish_reason != "stop"
            and "gen_ai.completion.0.function_call.name" in attributes
        ):
            asked = read_messages(
                [{"role": "assistant", "tool_calls": indexed(attributes, "gen_ai.completion")}]
            )
            if not any(part.type == "tool_call" for part in call.output[0].parts):
                call.output[0].parts += asked[0].parts


def _add_raw(facts: Facts, call: ModelCall) -> None:
    request, reply = {}, {}
    for key, value in facts.attributes.items():
        if len(words := key.split(".", 2)) == 3 and words[0] == "llm":
            call.provider, name = words[1:]
            if name in _OF_REPLY:
                reply[name] = printed(value)
            elif name != "stringified_raw_response":
                request[name] = value if facts.detail == OUTLINE else printed(value)
    if "id" in reply:
        reply["model"] = request.pop("model", None)
    # The reply to an embedding is not always recorded.
    unanswered = not (reply or call.error or request.keys() & _OF_GENERATION)
    if "input" in request and ("data" in reply or unanswered):
        call.operation, reply = "embeddings", {"usage": reply.get("usage")}
    add_request(call, request, facts.detail)
    add_reply(call, reply)
