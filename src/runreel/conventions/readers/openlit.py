"""OpenLIT: the GenAI conventions, with each provider's counts as the provider gave them."""

from runreel.conventions.facts import Facts
from runreel.conventions.readers import genai
from runreel.conventions.usage import cached_tokens
from runreel.conventions.values import amount
from runreel.model import attributes as names
from runreel.wire.values import count

_CACHE_APART = ("anthropic", "bedrock")

MARKS = ()
SCOPES = ("openlit",)


def read(facts: Facts) -> None:
    genai.read(facts)
    if (call := facts.model) is None:
        return
    get = facts.attributes.get
    given = count(get(names.INPUT_TOKENS))
    if given is not None and any(name in facts.span.scope for name in _CACHE_APART):
        call.usage.input_tokens = given + cached_tokens(call.usage)
    if call.streamed and (seconds := amount(get("gen_ai.server.time_to_first_token"))):
        call.ttft_ms = seconds * 1000
