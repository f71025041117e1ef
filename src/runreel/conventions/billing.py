"""A model call's tier and its tokens with rates of their own, under each family's names."""

from runreel.model import Attributes, ModelCall
from runreel.model import attributes as names
from runreel.model.cost import Billing
from runreel.wire.billing import read_tier
from runreel.wire.values import count

# The tier that served a call comes before the one that was asked for.
_TIERS = (
    names.TIER,
    *("openai.response.service_tier", "gen_ai.openai.response.service_tier"),
    *("anthropic.response.service_tier", "openai.request.service_tier", "gen_ai.openai.request.service_tier"),
)
_KINDS = {
    **{name: kind for kind, name in names.TOKENS_APART.items()},
    **{f"gen_ai.usage.details.{kind}_tokens": kind for kind in names.TOKENS_APART},
    "gen_ai.usage.details.ephemeral_1h_input_tokens": "cache_write_1h",
    "anthropic.usage.cache_creation.ephemeral_1h_input_tokens": "cache_write_1h",
    "llm.token_count.prompt_details.audio": "input_audio",
    "llm.token_count.completion_details.audio": "output_audio",
    **{
        f"gen_ai.usage.{m}.{side}_tokens": f"{side}_{m}"
        for m in ("audio", "image")
        for side in ("input", "output")
    },
    **{f"gen_ai.usage.{m}.cache_read.input_tokens": f"cache_{m}_read" for m in ("audio", "image")},
}
_NAMES = frozenset((*_TIERS, *_KINDS))


def billing_in(attributes: Attributes) -> Billing:
    if not (present := _NAMES.intersection(attributes)):
        return Billing()
    return Billing(
        next((read_tier(attributes[name]) for name in _TIERS if name in present), None),
        {_KINDS[name]: n for name in sorted(present) if name in _KINDS and (n := count(attributes[name]))},
    )


def add_billing(call: ModelCall, served: Billing) -> None:
    """What the reply says comes before what is known, which may be from the request."""
    call.billing = Billing(served.tier or call.billing.tier, call.billing.tokens | served.tokens)
