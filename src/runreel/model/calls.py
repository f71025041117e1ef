"""The calls that a run made to models and tools."""

from typing import Any, Literal

from msgspec import Struct, field

from runreel.model.cost import Billing, Price, Usage
from runreel.model.messages import Message, PromptVersion, ToolDefinition

Attempt = Literal["first", "retry", "fallback"]


class ModelCall(Struct, kw_only=True):
    """One real request to a provider, however many spans describe it."""

    span_id: str
    start_ns: int = 0
    latency_ms: float = 0.0
    ttft_ms: float | None = None
    operation: str = "chat"
    provider: str | None = None
    requested_model: str | None = None
    resolved_model: str | None = None
    response_id: str | None = None
    parameters: dict[str, Any] = {}
    prompts: list[PromptVersion] = []
    messages: list[Message] = []
    """The request, system instructions first."""
    tools: list[ToolDefinition] = []
    """The tools on offer."""
    chosen_tools: list[str] = []
    output: list[Message] = []
    finish_reason: str | None = None
    """stop, length, tool_call, content_filter, error, or a provider's own word."""
    streamed: bool = False
    incomplete: bool = False
    attempt: Attempt = "first"
    route_reason: str | None = None
    http_status: int | None = None
    error: str | None = None
    usage: Usage = field(default_factory=Usage)
    billing: Billing = field(default_factory=Billing)
    price: Price | None = None
    cost: float | None = None


class ToolCall(Struct, kw_only=True):
    span_id: str
    name: str
    start_ns: int = 0
    latency_ms: float | None = None
    call_id: str | None = None
    declaration: ToolDefinition | None = None
    arguments: Any = None
    result: Any = None
    """The result as given to the model; what the tool returned, where no request carried it."""
    raw_result: Any = None
    """What the tool returned, where that differs from `result`."""
    error: str | None = None
    refused: str | None = None
    """Why the application declined to run the call."""
    data_version: str | None = None
    data_as_of: str | None = None
    """When the tool's data was last current, in ISO 8601."""
    cost: float | None = None
