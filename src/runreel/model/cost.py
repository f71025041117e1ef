"""Tokens and money. An unknown count or price is None, never 0."""

from typing import Annotated

from msgspec import Meta, Struct

Amount = Annotated[float, Meta(ge=0, le=1e15)]


class Usage(Struct):
    """Input tokens include cached ones; output tokens include reasoning."""

    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    reasoning_tokens: int | None = None


class Billing(Struct, omit_defaults=True):
    """What sets a call's price besides its model and usage."""

    tier: str | None = None
    """In the provider's word, such as priority, flex or batch."""
    tokens: dict[str, int] = {}
    """The parts of the usage that may have rates of their own, by kind, such as `input_audio`."""


class Price(Struct):
    """The unit prices behind a model call's cost, per million tokens."""

    input: float | None = None
    output: float | None = None
    cache_read: float | None = None
    cache_write: float | None = None
    currency: str = "USD"
    apart: dict[str, float] = {}
    """The rates for the kinds in `Billing.tokens`."""


class Cost(Struct):
    """`model` and `total` are None when a call that was served has no known price or usage."""

    model: float | None = 0.0
    tool: float = 0.0
    infrastructure: float = 0.0
    total: float | None = 0.0
    currency: str = "USD"


class ModelPrice(Struct, forbid_unknown_fields=True):
    """Per million tokens. Cached tokens without a rate of their own cost as much as other input."""

    input: Amount
    output: Amount | None = None
    cache_read: Amount | None = None
    cache_write: Amount | None = None
