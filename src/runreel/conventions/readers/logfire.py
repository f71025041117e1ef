"""Logfire's provider integrations, and Pydantic AI."""

from runreel.conventions.bodies import add_request, add_usage
from runreel.conventions.facts import OUTLINE, Facts
from runreel.conventions.readers import genai
from runreel.conventions.values import first

MARKS = ()
SCOPES = ("logfire", "pydantic-ai")


def read(facts: Facts) -> None:
    attributes = facts.attributes
    get = attributes.get
    if get("logfire.span_type") == "pending_span":
        return
    if "request_data" in attributes and genai.kind_of(attributes) == "other":
        genai.read_as(facts, "model")
    elif "agent_name" in attributes and "model_name" in attributes:
        genai.read_as(facts, "agent")
    else:
        genai.read(facts)
    if call := facts.model:
        add_usage(call, get("gen_ai.usage.raw"))
        add_request(call, get("request_data"), facts.detail)
        genai.add_values(facts, None, get("response_data"))
    elif facts.tool:
        genai.add_values(facts, get("tool_arguments"), get("tool_response"))
    elif facts.kind == "agent" and facts.detail != OUTLINE:
        given = first(attributes, "pydantic_ai.all_messages", "all_messages_events")
        genai.add_values(facts, given, get("final_result"))
