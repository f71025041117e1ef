"""Read from a reply of any provider what changes its price: the tier, and tokens with rates of their own."""

from typing import Any

from runreel.model import Attributes
from runreel.model import attributes as names
from runreel.model.cost import Billing
from runreel.wire.values import Json, count, mapping, mappings, string

USUAL_TIERS = (None, "default", "standard")

_INPUTS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")
_OUTPUTS = ("completion_tokens_details", "output_tokens_details", "output_token_details")
_MEDIA = ("audio", "image")
_HOUR = "ephemeral_1h_input_tokens"
_LONGEST_TIER = 32


def read_billing(reply: Json) -> Billing:
    usage = _part(reply, "usage", "usageMetadata", "usage_metadata")
    given, made = _part(usage, *_INPUTS), _part(usage, *_OUTPUTS)
    written = _part(usage, "cache_creation") or _part(given, "cache_creation_token_details") or given
    tokens = {"cache_write_1h": written.get(_HOUR)}
    for kind, details in (
        ("input_{}", given or _by_modality(usage, "promptTokensDetails", "prompt_tokens_details")),
        ("output_{}", made or _by_modality(usage, "candidatesTokensDetails", "candidates_tokens_details")),
        (
            "cache_{}_read",
            _part(given, "cached_tokens_details")
            or _by_modality(usage, "cacheTokensDetails", "cache_tokens_details"),
        ),
    ):
        for medium in _MEDIA if details else ():
            tokens[kind.format(medium)] = details.get(f"{medium}_tokens") or details.get(medium)
    return Billing(
        ("fast" if usage.get("speed") == "fast" else None)
        or read_tier(reply.get("service_tier") or usage.get("service_tier"))
        # LangChain names a count after the tier.
        or next((tier for tier in ("priority", "flex") if tier in given), None),
        {kind: found for kind, value in tokens.items() if value and (found := count(value))},
    )


def read_tier(value: Any) -> str | None:
    tier = string(value)
    return tier if tier and tier.isidentifier() and len(tier) <= _LONGEST_TIER and tier != "auto" else None


def billing_attributes(billing: Billing) -> Attributes:
    """Nothing for a call at the usual rates."""
    found: Attributes = {names.TOKENS_APART[kind]: tokens for kind, tokens in billing.tokens.items()}
    return found if billing.tier in USUAL_TIERS else found | {names.TIER: billing.tier}


def _part(fields: Json, *names: str) -> Json:
    for name in names:
        if name in fields and (found := mapping(fields[name])):
            return found
    return {}


def _by_modality(usage: Json, name: str, snake_name: str) -> Json:
    """Gemini lists its counts."""
    if not (listed := usage.get(name) or usage.get(snake_name)):
        return {}
    return {
        str(item.get("modality")).lower(): item.get("tokenCount") or item.get("token_count")
        for item in mappings(listed)
    }
