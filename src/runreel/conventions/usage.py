"""Token counts under all their names. In the end input includes cache, and output includes reasoning."""

from typing import Any

from msgspec.structs import astuple

from runreel.conventions.values import first, mapping, printed
from runreel.model import Attributes, Usage
from runreel.wire.openai_common import read_usage
from runreel.wire.values import count
from runreel.wire.values import total as summed


def _names(gen_ai: str, *others: str) -> tuple[str, ...]:
    return (*(f"gen_ai.usage.{name}" for name in gen_ai.split()), *others)


_INPUT = _names(
    "input_tokens prompt_tokens",
    *("llm.token_count.prompt", "ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"),
)
_OUTPUT = _names(
    "output_tokens completion_tokens",
    *("llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"),
)
_READ = _names(
    "cache_read.input_tokens cache_read_input_tokens cache_read_tokens input_tokens.cached "
    "details.cache_read_tokens details.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
    *("ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
)
_WRITTEN = _names(
    "cache_creation.input_tokens cache_write.input_tokens cache_creation_input_tokens "
    "cache_write_input_tokens details.cache_write_tokens details.cache_creation_input_tokens",
    *("llm.token_count.prompt_details.cache_write", "ai.usage.inputTokenDetails.cacheWriteTokens"),
)
_REASONING = _names(
    "reasoning.output_tokens reasoning_tokens output_tokens.reasoning details.reasoning_tokens "
    "details.thoughts_tokens completion_tokens_details.reasoning_tokens",
    *("llm.token_count.completion_details.reasoning", "llm.usage.reasoning_tokens"),
    *("ai.usage.outputTokenDetails.reasoningTokens", "ai.usage.reasoningTokens"),
)
_TOTAL = _names("total_tokens", "llm.token_count.total", "llm.usage.total_tokens", "ai.usage.totalTokens")
_FIELDS = (_INPUT, _OUTPUT, _READ, _WRITTEN, _REASONING, _TOTAL)
_PLACES = {name: (field, -rank) for field, names in enumerate(_FIELDS) for rank, name in enumerate(names)}
_NAMES = frozenset(_PLACES)
_UNKNOWN = Usage()


def usage_in(attributes: Attributes) -> Usage:
    counts: list[int | None] = [None] * len(_FIELDS)
    for name in sorted(_NAMES.intersection(attributes), key=_PLACES.__getitem__):
        if (found := count(attributes[name])) is not None:
            counts[_PLACES[name][0]] = found
    total = counts.pop()
    return settled(Usage(*counts), total)


def add_thoughts(usage: Usage, attributes: Attributes) -> None:
    """Gemini counts thoughts in the total alone, and not every library passes their number on."""
    if (
        (total := count(first(attributes, *_TOTAL)))
        and usage.input_tokens
        and usage.output_tokens is not None
    ):
        usage.output_tokens = max(usage.output_tokens, total - usage.input_tokens)


def settled(usage: Usage, total: int | None = None) -> Usage:
    """A part that is larger than its whole, or a total that adds it, shows that the two are counted apart."""
    given, made, thought = usage.input_tokens, usage.output_tokens, usage.reasoning_tokens or 0
    cached = cached_tokens(usage)
    if not cached and not thought:
        return usage
    beyond = total - (given or 0) - (made or 0) if total else 0
    if given is not None and cached and (cached > given or beyond in (cached, cached + thought)):
        usage.input_tokens, beyond = given + cached, beyond - cached
    if made is not None and thought and (thought > made or beyond == thought):
        usage.output_tokens = made + thought
    return usage


def cached_tokens(usage: Usage) -> int:
    return (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)


def usage_of(value: Any) -> Usage:
    """From the usage object of a provider's reply, or LangChain's or MLflow's form of one."""
    data = mapping(printed(value))
    if not data:
        return Usage()

    def one(*names: str) -> int | None:
        return count(first(data, *names))

    if (prompt := one("promptTokenCount", "prompt_token_count")) is not None:
        thought = one("thoughtsTokenCount", "thoughts_token_count")
        prompt += one("toolUsePromptTokenCount", "tool_use_prompt_token_count") or 0
        made = (one("candidatesTokenCount", "candidates_token_count") or 0) + (thought or 0)
        return Usage(
            prompt, made, one("cachedContentTokenCount", "cached_content_token_count"), None, thought
        )
    if "inputTokens" in data:
        cache = one("cacheReadInputTokens", "cachedInputTokens"), one("cacheWriteInputTokens")
        return settled(Usage(one("inputTokens"), one("outputTokens"), *cache), one("totalTokens"))
    if "input_token_details" in data or "output_token_details" in data:
        given, output = mapping(data.get("input_token_details")), mapping(data.get("output_token_details"))
        written = _detail(given, "_1h_input_tokens", "_5m_input_tokens") or _detail(given, "cache_creation")
        cache = _detail(given, "cache_read"), written
        usage = Usage(one("input_tokens"), one("output_tokens"), *cache, _detail(output, "reasoning"))
        return settled(usage, one("total_tokens"))
    if "total_tokens" not in data and (prompt := one("input_tokens")) is not None:  # Anthropic's
        cache = one("cache_read_input_tokens"), one("cache_creation_input_tokens")
        if any(cache):
            return Usage(prompt + sum(filter(None, cache)), one("output_tokens"), *cache)
    return Usage(*(count(found) for found in astuple(read_usage(data))))


def _detail(details: dict[str, Any], *endings: str) -> int | None:
    """LangChain puts the tier before a count's name, and gives cache writes by their lifetime."""
    return summed(*(count(value) for name, value in details.items() if name.endswith(endings)))


def fuller(usage: Usage, other: Usage) -> Usage:
    """`usage` with what only `other`, a second report of the same call, knows."""
    if other == _UNKNOWN:
        return usage
    merged = Usage(*(b if a is None else a for a, b in zip(astuple(usage), astuple(other), strict=True)))
    left_out = (cached_tokens(merged), merged.cache_read_tokens, merged.cache_write_tokens)
    if usage.input_tokens is not None and (other.input_tokens or -1) - usage.input_tokens in left_out:
        merged.input_tokens = other.input_tokens
    if usage.output_tokens is not None and other.output_tokens == usage.output_tokens + (
        merged.reasoning_tokens or 0
    ):
        merged.output_tokens = other.output_tokens
    return settled(merged)
