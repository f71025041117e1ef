"""One HTTP attempt at a model, whichever client makes it."""

import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar

from runreel import wire
from runreel.model import Span
from runreel.model import attributes as names
from runreel.model.span import KIND_CLIENT, STATUS_ERROR
from runreel.sdk import intercept, prompts
from runreel.sdk.guard import guard
from runreel.sdk.http.unrecorded import note_request
from runreel.sdk.starting import start_step
from runreel.sdk.threads import CARRIED
from runreel.wire.exchange import Exchange

Chunks = list[tuple[float, bytes]]

_route: ContextVar[str | None] = ContextVar("runreel_route", default=None)
_sending: ContextVar[bool] = ContextVar("runreel_sending", default=False)
CARRIED.append(_route)


@contextmanager
def route(reason: str) -> Iterator[None]:
    """Say why the model calls in this block go where they go."""
    outer = _route.get()
    _route.set(str(reason))
    try:
        yield
    finally:
        _route.set(outer)


@contextmanager
def unwatched() -> Iterator[None]:
    """Requests in this block are Runreel's own: they are not recorded, noted or served from a recording."""
    token = _sending.set(True)
    try:
        yield
    finally:
        _sending.reset(token)


class Attempt:
    """As a context manager, it covers sending the request. It holds no reference to the response,
    so that a dropped response is collected and ends it."""

    def __init__(self, form: wire.Format, url: str, headers: Mapping[str, str], body: bytes) -> None:
        self.form = form
        self.exchange = Exchange(url=url, request_body=body, request_headers=_lower(headers), chunks=[])
        self.decompress: Callable[[Chunks], Chunks] | None = None
        self.read_to_end = False
        self.step = start_step(form.name, "model")
        self.step.held_bytes = len(body)
        self.step.later = self._complete
        self._renderings = prompts.candidates(self.step.run)
        self._began, self._responded_ns = time.perf_counter(), 0
        if reason := _route.get():
            self.step.attributes[names.ROUTE_REASON] = reason

    def __enter__(self) -> None:
        _sending.set(True)

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        _sending.set(False)
        if error is not None:
            self.step.end(error)

    def served(self) -> intercept.Served | None:
        """The reply that an interceptor gives in place of the provider."""
        interceptor = intercept.active()
        served = interceptor.model(self.exchange) if interceptor else None
        if served is not None:
            self.step.attributes.update(served.attributes)
            if served.value is None and served.error:
                raise served.error
        return served

    async def served_async(self) -> intercept.Served | None:
        if intercept.active() is None:
            return None
        import asyncio

        return await asyncio.to_thread(self.served)

    def responded(self, status: int, headers: Mapping[str, str]) -> None:
        self.exchange.status = status
        self.exchange.response_headers = _lower(headers)
        self._responded_ns = self.step.run.now()

    def received(self, chunk: bytes) -> None:
        if chunk and self.step.end_ns is None:
            self.exchange.chunks.append((time.perf_counter() - self._began, chunk))
            self.step.held_bytes += len(chunk)

    def end(self, error: BaseException | None = None, *, read_to_end: bool = False) -> None:
        self.read_to_end |= read_to_end
        self.step.end(None if isinstance(error, GeneratorExit) else error)

    def _complete(self, span: Span) -> None:
        if self.decompress:
            self.exchange.chunks, self.decompress = self.decompress(self.exchange.chunks), None
        described = wire.describe(self.form, self.exchange)
        span.name, span.kind = described.name, KIND_CLIENT
        span.attributes = {**described.attributes, **span.attributes}
        if described.error and span.status != STATUS_ERROR:
            span.status, span.status_message = STATUS_ERROR, described.error
            if (self.exchange.status or 0) >= 300:  # its body may be read or dropped only after a fallback
                span.end_ns = self._responded_ns
        whole = described.complete or (self.read_to_end and not span.attributes.get(names.STREAMED))
        if whole:
            span.attributes.pop(names.INCOMPLETE, None)
        elif self.exchange.status is not None and not described.error:
            span.attributes[names.INCOMPLETE] = True
        prompts.tie(span.attributes, self._renderings)


def _lower(headers: Mapping[str, str]) -> dict[str, str]:
    return {name.lower(): value for name, value in headers.items()}


def begin(method: str, url: str, request: Callable[[], tuple[Mapping[str, str], bytes]]) -> Attempt | None:
    """An attempt, if this is a request to a model. `request` gives its headers and body.

    A client that sends through another client, as LiteLLM's does, makes one attempt.
    """
    with guard:
        form = wire.detect(method, url)
        if _sending.get():
            return None
        if form is not None:
            try:
                headers, body = request()
            except Exception:  # a body that is a stream can be read only once, by the client
                note_request(method, url, to_model=True)
                return None
            if form.accepts(body):
                return Attempt(form, url, headers, body)
        note_request(method, url)
    return None


def passed_by(method: str, url: str) -> None:
    """Note a request of a client that is not recorded, unless a recorded one is sending through it."""
    with guard:
        if not _sending.get():
            note_request(method, url, to_model=wire.detect(method, url) is not None)
