"""Read from a run's spans what a replay needs: how the run began and ended, and each call that it made."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import msgspec

from runreel import wire
from runreel.model import PromptVersion, RunreelError, Span
from runreel.model import attributes as names

CallKind = Literal["model", "tool", "retriever"]
RESULTS = {"tool": names.TOOL_RESULT, "retriever": names.DOCUMENTS}


class Call(msgspec.Struct, dict=True):
    """A request in canonical form. A model's name is that of its wire format; a function's is its own."""

    kind: CallKind
    name: str
    request: Any

    @cached_property
    def key(self) -> str:
        return json.dumps([self.kind, self.name, self.request], sort_keys=True)


class Failure(msgspec.Struct):
    """An exception: its class's dotted path and its text."""

    type: str
    message: str = ""


@dataclass(frozen=True, slots=True)
class Recording:
    index: int
    call: Call
    span: Span
    expected: bool
    """False for a call that the entry step does not account for, such as one made after it returned."""


class Recorded:
    """One run, recorded or replayed."""

    def __init__(self, spans: list[Span]) -> None:
        self.spans = sorted(spans, key=lambda span: span.start_ns)
        self._by_id = {span.span_id: span for span in spans}
        entry = next((span for span in self.spans if names.ENTRYPOINT in span.attributes), None)
        if entry is None:
            raise RunreelError(
                "This run cannot be replayed offline: no step of it is a function marked @runreel.run. "
                "Mark the function that answers a request, and record the run again."
            )
        self.entry = entry
        self.root = [entry, *self._ancestors(entry)][-1]

    @property
    def run_id(self) -> str:
        return str(self.root.attributes.get(names.RUN_ID) or self.root.trace_id)

    @property
    def entrypoint(self) -> str:
        return str(self.entry.attributes[names.ENTRYPOINT])

    @property
    def output(self) -> Any:
        return data(self.entry, names.OUTPUT)

    @property
    def ends_itself(self) -> bool:
        """Whether the entry step holds the ending that the function gave the run."""
        return self.entry is self.root or names.OWN_ENDING in self.entry.attributes

    def replayed_part(self, live: Collection[str] = ()) -> list[Span]:
        """The steps that run again: not those of the edge, nor those inside a function that is not `live`."""
        inner = [span for span in self.spans if self._is_own(span) and not self._inside_served(span, live)]
        if self.ends_itself:
            return [msgspec.structs.replace(self.entry, parent_span_id=None), *inner]
        return [self.entry, *self._ancestors(self.entry), *inner]

    def importable(self, path: str) -> str:
        """A class's path as a replay sees it: a script that ran as `__main__` is imported by its name."""
        return re.sub(r"^__main__(?=[.:])", lambda _: self.entrypoint.partition(":")[0], path)

    def arguments(self) -> dict[str, Any]:
        arguments = data(self.entry, names.INPUT)
        if not isinstance(arguments, dict):
            reason = self.entry.attributes.get(names.CONTENT_DROPPED, "it expired, or was not kept")
            raise RunreelError(f"This run cannot be replayed: its input is not in the bundle ({reason}).")
        return arguments

    def recordings(self) -> list[Recording]:
        """The calls that a replay may serve, in order of start. Steps inside a served one do not run."""
        found: list[Recording] = []
        for span in self.spans:
            if not self._inside_served(span) and (call := _call(span)):
                expected = names.TOOL_REFUSED not in span.attributes and self._is_own(span)
                found.append(Recording(len(found), call, span, expected))
        return found

    def prompts(self) -> dict[str, list[str]]:
        """The versions of each prompt that was used outside tools and retrievers."""
        versions: dict[str, set[str]] = {}
        for span in self.spans:
            if names.PROMPTS in span.attributes and not self._inside_served(span):
                for prompt in msgspec.convert(data(span, names.PROMPTS), list[PromptVersion]):
                    versions.setdefault(prompt.name, set()).add(prompt.version)
        return {name: sorted(used) for name, used in versions.items()}

    def _is_own(self, span: Span) -> bool:
        """Whether the entry step accounts for it."""
        return (
            span.start_ns <= self.entry.end_ns
            and span.resource.get(names.APP) == self.entry.resource.get(names.APP)
            and any(ancestor is self.entry for ancestor in self._ancestors(span))
        )

    def _inside_served(self, span: Span, live: Collection[str] = ()) -> bool:
        for ancestor in () if span is self.entry else self._ancestors(span):
            if ancestor is self.entry:
                break
            if ancestor.attributes.get(names.KIND) in RESULTS and ancestor.name not in live:
                return True
        return False

    def _ancestors(self, span: Span) -> Iterator[Span]:
        seen = {span.span_id}
        while (parent := self._by_id.get(span.parent_span_id or "")) and parent.span_id not in seen:
            seen.add(parent.span_id)
            yield parent
            span = parent


def data(span: Span, attribute: str) -> Any:
    """The value of a JSON attribute; None where it is absent."""
    text = span.attributes.get(attribute)
    try:
        return json.loads(text) if isinstance(text, str) else text
    except ValueError as error:
        raise RunreelError(
            f"This run cannot be replayed: {attribute} of step {span.name} is not whole JSON ({error})."
        ) from None


def failure(span: Span) -> Failure | None:
    """The exception that ended a step."""
    for event in reversed(span.events):
        if event.name == "exception":
            kind, message = (event.attributes.get(f"exception.{part}", "") for part in ("type", "message"))
            return Failure(str(kind), str(message))
    return None


def model_call(format: wire.Format, url: str, body: bytes) -> Call:
    return Call("model", format.name, wire.canonical_request(format, url, body))


def _call(span: Span) -> Call | None:
    attributes = span.attributes
    kind = attributes.get(names.KIND)
    if kind == "tool" and names.TOOL_ARGUMENTS in attributes:
        return Call("tool", attributes.get(names.TOOL_NAME, span.name), data(span, names.TOOL_ARGUMENTS))
    if kind == "retriever" and names.INPUT in attributes:
        return Call("retriever", span.name, data(span, names.INPUT))
    if names.REQUEST_BODY in attributes and attributes.get(names.WIRE_FORMAT) in wire.FORMATS:
        format = wire.FORMATS[attributes[names.WIRE_FORMAT]]
        return model_call(format, attributes.get(names.URL, ""), attributes[names.REQUEST_BODY].encode())
    return None
