"""What a run cost. An unknown price or count makes a cost unknown, never zero."""

import math
from collections.abc import Sequence
from datetime import datetime
from fnmatch import fnmatchcase
from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import astuple, replace

from runreel import settings
from runreel.conventions.attempts import is_generation, was_served
from runreel.conventions.catalog import published_price
from runreel.conventions.facts import Facts
from runreel.model import Cost, ModelCall, Price, RunreelError, Usage
from runreel.model.cost import Amount, ModelPrice

_WEIGHTS = (".gguf", ".bin", ".safetensors")
_FRESH, _READ, _WRITTEN, _MADE = range(4)
# The count that each kind is a part of, and the kind that it includes.
_PART_OF = {
    "input_audio": (_FRESH, "cache_audio_read"),
    "input_image": (_FRESH, "cache_image_read"),
    **dict.fromkeys(("cache_audio_read", "cache_image_read"), (_READ, "")),
    **dict.fromkeys(("output_audio", "output_image"), (_MADE, "")),
    "cache_write_1h": (_WRITTEN, ""),
}


class Pricing(Struct, kw_only=True, forbid_unknown_fields=True):
    """The `[prices]` table of runreel.toml."""

    models: dict[str, ModelPrice] = {}
    """By `model` or `provider/model`, in any letter case, with `*` for any text. These come first."""
    tools: dict[str, Amount] = {}
    """For each call, by the name of the tool or retriever. A cost that the step states comes first."""
    compute_per_hour: Amount = 0.0
    """Charged for the run's duration, as its infrastructure cost."""
    currency: Annotated[str, Meta(pattern="^[A-Za-z]{3}$")] = "USD"
    per_usd: Amount | None = None
    """Units of `currency` to one dollar. Published prices are in dollars."""
    builtin: bool = True
    """Whether to use published prices."""

    @classmethod
    def from_settings(cls) -> "Pricing":
        pricing = settings.section("prices", cls)
        if pricing.builtin and not pricing._exchange_rate:
            raise RunreelError(
                f"{settings.settings_file()}: in [prices]: published prices are in USD, "
                f"not {pricing.currency}. "
                "Set per_usd to the exchange rate, or builtin = false to use your own prices alone."
            )
        if pricing.currency.upper() == "USD" and pricing.per_usd not in (None, 1):
            raise RunreelError(
                f"{settings.settings_file()}: in [prices]: per_usd needs a currency, such as KZT."
            )
        pricing.currency = pricing.currency.upper()
        return pricing

    @property
    def _exchange_rate(self) -> float | None:
        return 1.0 if self.currency.upper() == "USD" else self.per_usd

    def charge(self, steps: Sequence[Facts], at: datetime, latency_ms: float) -> Cost:
        """Set each model call's price and cost, and return the run's."""
        models: list[float | None] = []
        tools: list[float] = []
        others = [self.compute_per_hour * latency_ms / 3_600_000]
        for step in steps:
            if call := step.model:
                call.price, fee = self._price(call, at)
                if step.cost is None:
                    step.cost = _cost(call, fee)
                if step.cost is None and step.usd and self._exchange_rate:
                    step.cost = _sum([step.usd * self._exchange_rate])
                call.cost = step.cost
                models.append(call.cost)
                continue
            if step.cost is None and self.tools:
                self._charge_tool(step)
            if step.cost is not None:
                (tools if step.kind in ("tool", "retriever") else others).append(step.cost)
        known = [cost for cost in models if cost is not None]
        if len(known) < len(models):
            return Cost(None, _sum(tools), _sum(others), None, self.currency)
        return Cost(_sum(known), _sum(tools), _sum(others), _sum(known + tools + others), self.currency)

    def _charge_tool(self, step: Facts) -> None:
        if step.retrieval:
            step.cost = self.tools.get(step.retrieval.name)
        elif step.tool and not step.tool.refused:
            step.cost = step.tool.cost = self.tools.get(step.tool.name)

    def _price(self, call: ModelCall, at: datetime) -> tuple[Price | None, float]:
        models = [model for model in (call.resolved_model, call.requested_model) if model]
        if self.models and (own := self._own_price(call.provider, models)):
            return Price(own.input, own.output, own.cache_read, own.cache_write, self.currency), 0.0
        if self.builtin and (rate := self._exchange_rate):
            # A server that names a file of weights runs that, whichever model it was asked for.
            for model in models if models and not models[0].endswith(_WEIGHTS) else ():
                if found := published_price(
                    call.provider, model, at, call.usage.input_tokens or 0, call.billing
                ):
                    price, fee = found
                    if rate == 1 and self.currency == price.currency:
                        return replace(price), fee
                    rates = (price.input, price.output, price.cache_read, price.cache_write)
                    given, made, read, written = (usd and usd * rate for usd in rates)
                    apart = {kind: usd * rate for kind, usd in price.apart.items()}
                    return Price(given, made, read, written, self.currency, apart), fee * rate
        return None, 0.0

    def _own_price(self, provider: str | None, models: list[str]) -> ModelPrice | None:
        names = [name.lower() for model in models for name in (f"{provider}/{model}", model)]
        matches = [
            ("*" in pattern, place, -len(pattern), pattern)
            for pattern in self.models
            for place, name in enumerate(names)
            if name == pattern.lower() or ("*" in pattern and fnmatchcase(name, pattern.lower()))
        ]
        # An exact name beats a pattern, and a longer pattern a shorter one.
        best = min(matches, key=lambda m: (m[0], m[2] if m[0] else m[1]), default=None)
        return self.models[best[3]] if best else None


def total_usage(calls: Sequence[ModelCall]) -> Usage:
    """Each count summed over the calls that report it; None where none does."""
    totals: list[int | None] = [None] * len(Usage.__struct_fields__)
    for call in calls:
        for place, found in enumerate(astuple(call.usage)):
            if found is not None:
                totals[place] = (totals[place] or 0) + found
    return Usage(*totals)


def _cost(call: ModelCall, fee: float) -> float | None:
    usage, price = call.usage, call.price
    if call.operation == "count_tokens" or not (usage.input_tokens or was_served(call)):
        return 0.0
    if price is None or price.input is None:
        return None
    if not (price.input or price.output or price.cache_read or price.cache_write):
        return fee
    if usage.input_tokens is None or (usage.output_tokens is None and is_generation(call)):
        return None
    if usage.output_tokens and price.output is None:
        return None
    read, written = usage.cache_read_tokens or 0, usage.cache_write_tokens or 0
    tokens = [usage.input_tokens - read - written, read, written, usage.output_tokens or 0]
    per_million = _take_apart(call.billing.tokens, price.apart, tokens) + (
        tokens[_FRESH] * price.input
        + tokens[_READ] * (price.input if price.cache_read is None else price.cache_read)
        + tokens[_WRITTEN] * (price.input if price.cache_write is None else price.cache_write)
        + tokens[_MADE] * (price.output or 0.0)
    )
    return _sum([per_million / 1e6, fee])


def _take_apart(kinds: dict[str, int], rates: dict[str, float], tokens: list[int]) -> float:
    """The cost of the kinds that have rates of their own, which are taken out of `tokens`."""
    cost = 0.0
    for kind, rate in rates.items():
        whole, cached = _PART_OF[kind]
        taken = max(min(kinds[kind] - kinds.get(cached, 0), tokens[whole]), 0)
        tokens[whole] -= taken
        cost += taken * rate
    return cost


def _sum(amounts: list[float]) -> float:
    """Twelve significant digits keep the smallest amounts and drop the noise of binary fractions."""
    return float(f"{total:.12g}") if (total := math.fsum(amounts)) else 0.0
