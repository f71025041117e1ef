"""What every wire format can do. Readers take any JSON object, and report what they find in it."""

from collections.abc import Hashable, Iterable
from typing import Any

from msgspec import Struct, field

from runreel.model.cost import Billing, Usage
from runreel.model.messages import Message, ToolDefinition
from runreel.wire.values import Json, encode, mapping, string

Path = tuple[str | int, ...]
Piece = tuple[Hashable, Path]
"""A piece of split text in an event: which text it belongs to, and where in the event it lies."""
OpenCalls = dict[Hashable, Hashable]
"""A format's notes, kept through one stream, on which tool call each position now stands for."""


class Request(Struct, kw_only=True):
    model: str | None = None
    messages: list[Message] = []
    """System instructions first."""
    tools: list[ToolDefinition] = []
    parameters: dict[str, Any] = {}
    """All that was sent but model, messages and tools."""
    stream: bool = False


class Response(Struct, kw_only=True):
    id: str | None = None
    model: str | None = None
    messages: list[Message] = []
    """One for each choice."""
    usage: Usage = field(default_factory=Usage)
    billing: Billing = field(default_factory=Billing)

    @property
    def finish_reason(self) -> str | None:
        """The first choice's: stop, length, tool_call, content_filter, error, or the provider's word."""
        return self.messages[0].finish_reason if self.messages else None


class Format:
    name: str
    """Stored with each model step, so it never changes."""
    vendor: str
    """The provider to assume when the host says nothing."""
    operation = "chat"
    request_keys: tuple[bytes, ...]
    """A request in this format has at least one of these keys."""

    def __repr__(self) -> str:
        return f"<Format {self.name}>"

    def accepts(self, body: bytes) -> bool:
        """Tell a model call from another service's request to a like path, such as `/v1/messages`."""
        return any(key in body for key in self.request_keys)

    def read_request(self, body: Json, url: str = "") -> Request:
        raise NotImplementedError

    def read_response(self, body: Json) -> Response:
        raise NotImplementedError

    def read_error(self, body: Json) -> str | None:
        """Return the provider's message, if this reply or event reports a failure."""
        error = body.get("error")
        if not error:
            return None
        return string(error) or string(mapping(error).get("message")) or encode(error)

    def join_request(self, body: Json) -> Json:
        """Join any text that the request carries in the pieces of an earlier stream."""
        return body

    def canonical(self, body: Json, url: str) -> Json:
        """Return the request in a form that does not depend on where it was sent."""
        return body

    def pieces(self, event: Json, calls: OpenCalls) -> list[Piece]:
        """Find the strings in a stream's event that are pieces of longer texts."""
        return []

    def drop_partial_copies(self, event: Json) -> None:
        """Empty, in place, any field that repeats the text so far, since it may end in half of a value."""

    def has_content(self, event: Json) -> bool:
        """Say whether an event brings output other than pieces of text."""
        return False

    def assemble(self, events: Iterable[Json]) -> Json:
        """Build the body that would have come in place of these events, which stay unchanged."""
        return {}

    def is_complete(self, events: list[Json], request: Json) -> bool:
        """Say whether these events reach the end of the reply."""
        return False


class TokenCount(Format):
    """A request for the size of a prompt. No model runs, so no token is used."""

    operation = "count_tokens"

    def __init__(self, counted: Format) -> None:
        self.counted = counted
        self.name = f"{counted.name}.count_tokens"
        self.vendor = counted.vendor
        self.request_keys = counted.request_keys

    def read_request(self, body: Json, url: str = "") -> Request:
        return self.counted.read_request(body, url)

    def read_response(self, body: Json) -> Response:
        return Response(usage=Usage(input_tokens=0, output_tokens=0))

    def join_request(self, body: Json) -> Json:
        return self.counted.join_request(body)

    def canonical(self, body: Json, url: str) -> Json:
        return self.counted.canonical(body, url)
