"""Published model prices, from genai-prices' bundled data. Nothing is fetched.

The package takes long to import, so that waits for the first look-up.
"""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from runreel.model import Price
from runreel.model.cost import Billing
from runreel.wire.billing import USUAL_TIERS

_SELF_HOSTED = ("ollama", "vllm", "llama.cpp", "llamacpp", "lmstudio", "lm_studio", "sglang")
_CATALOG_IDS = {"x_ai": "x-ai", "azure.ai.inference": "azure", "azure.ai.openai": "azure"}
_LONGEST_NAME = 256
_DATE = re.compile(r"[-@](?:\d{4}-\d\d-\d\d|\d{8}|latest)$")


def undated(model: str) -> str:
    return _DATE.sub("", model)


def published_price(
    provider: str | None, model: str, at: datetime, input_tokens: int, billing: Billing
) -> tuple[Price, float] | None:
    """The token prices in force `at` that time for a request of that size, and the fee for each request."""
    provider = (provider or "").lower()
    if provider in _SELF_HOSTED or max(len(provider), len(model)) > _LONGEST_NAME:
        return None
    provider = _CATALOG_IDS.get(provider, provider)
    if (found := _model(provider, model)) is None:
        return None
    if billing.tier in USUAL_TIERS and not billing.tokens:
        return _flat_price(provider, model) or _read(found.get_prices(at), input_tokens)
    # The catalog files a tier under the word that its provider has for tiers.
    listed = found.get_prices(at, dict.fromkeys(("service_tier", "processing", "speed"), billing.tier))
    price, fee = _read(listed, input_tokens)
    rates = {kind: _rate(vars(listed).get(f"{kind}_mtok"), input_tokens) for kind in billing.tokens}
    price.apart = {kind: rate for kind, rate in rates.items() if rate is not None}
    return price, fee


@lru_cache(maxsize=4096)
def _flat_price(provider: str, model: str) -> tuple[Price, float] | None:
    """The price of a model that has only one, whatever the date and the size of the request."""
    prices = _model(provider, model).prices
    if isinstance(prices, list) or any(hasattr(price, "tiers") for price in vars(prices).values()):
        return None
    return _read(prices, 0)


def _read(listed: Any, input_tokens: int) -> tuple[Price, float]:
    prices = vars(listed)
    rates = [
        _rate(prices.get(key), input_tokens)
        for key in ("input_mtok", "output_mtok", "cache_read_mtok", "cache_write_mtok", "requests_kcount")
    ]
    if not any(value is not None for value in prices.values()):
        return Price(0.0, 0.0), 0.0  # the catalog lists free models without rates
    return Price(rates[0], rates[1], rates[2], rates[3]), (rates[4] or 0.0) / 1000


def _rate(price: Any, input_tokens: int) -> float | None:
    if hasattr(price, "tiers"):
        price = next((tier.price for tier in reversed(price.tiers) if input_tokens > tier.start), price.base)
    return None if price is None else float(price)


@lru_cache(maxsize=4096)
def _model(provider: str, model: str) -> Any:
    from genai_prices.data_snapshot import get_snapshot

    # A compatible server or a gateway goes by any name, so the model's own maker is tried next.
    prefix, _, bare = model.rpartition("/")
    makers = (provider, prefix, "", "aws", "openai")  # the catalog knows no maker by an embedding's name
    for provider_id, name in ((provider, model), *((maker, bare) for maker in makers)):
        try:
            return get_snapshot().find_provider_model(name, None, provider_id or None, None)[1]
        except LookupError:
            continue
    return _model(provider, bare) if (bare := undated(model)) != model else None
