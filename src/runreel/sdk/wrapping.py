"""Make a step of a function of any kind: sync or async, returning or yielding.

A step stays open for as long as its work does. When a function hands back a generator, or a streaming
response around one, the step ends with the stream and is current whenever the stream runs.
"""

import functools
import inspect
import sys
import weakref
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Generator, Iterator
from types import AsyncGeneratorType, CoroutineType, GeneratorType
from typing import Any, TypeVar, cast

from runreel.sdk import intercept
from runreel.sdk.guard import guard
from runreel.sdk.recording import OpenStep, current

F = TypeVar("F", bound=Callable[..., Any])

_RESPONSE_BODIES = ("body_iterator", "streaming_content", "response")
"""Where Starlette, Django and Flask keep the body of a streaming response."""


class Call:
    """One call of a wrapped function. Subclasses say what is kept of it."""

    def __init__(self, step: OpenStep) -> None:
        self.step = step
        self.streaming = False

    def invoke(self, function: Callable[..., Any], args: Any, kwargs: Any) -> Any:
        return function(*args, **kwargs)

    def returned(self, result: Any) -> None:
        """Keep the result."""

    def yielded(self, item: Any) -> None:
        """Keep one item."""

    def stream_ended(self) -> None:
        """Keep the items together."""

    def end(self, error: BaseException | None = None) -> None:
        self.step.end(error)


Begin = Callable[[tuple[Any, ...], dict[str, Any]], Call]


def wrap(function: F, begin: Begin) -> F:
    """A function of the same kind as `function`, which `begin`s a step for each call."""

    def start(args: Any, kwargs: Any) -> Call | None:
        if intercept.active():  # here a fault must not let the real function run
            return begin(args, kwargs)
        with guard:
            return begin(args, kwargs)
        return None

    def plain(*args: Any, **kwargs: Any) -> Any:
        call = start(args, kwargs)
        if call is None:
            return function(*args, **kwargs)
        outer = current.get()
        current.set(call.step)
        try:
            result = call.invoke(function, args, kwargs)
        except BaseException as error:
            call.end(error)
            raise
        finally:
            current.set(outer)
        return _settle(call, result)

    async def coroutine(*args: Any, **kwargs: Any) -> Any:
        return await plain(*args, **kwargs)

    def generator(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from plain(*args, **kwargs))

    wrapper: Callable[..., Any] = plain
    if inspect.iscoroutinefunction(function):
        wrapper = coroutine
    elif inspect.isgeneratorfunction(function):
        wrapper = generator
    elif inspect.isasyncgenfunction(function):
        wrapper = _async_generator(plain)
    for name in ("cache_info", "cache_clear"):
        if hasattr(function, name):
            setattr(wrapper, name, getattr(function, name))
    return cast(F, functools.wraps(function)(wrapper))


def decorating(decorate: Callable[[Any, str], Any], target: Any, name: str | None = None) -> Any:
    """Apply `decorate(function, name)` however it was written: bare, with a name, or with options."""
    if target is None or isinstance(target, str):
        return lambda function: decorating(decorate, function, target or name)
    if isinstance(target, staticmethod | classmethod):
        return type(target)(decorating(decorate, target.__func__, name))
    named = target.func if isinstance(target, functools.partial) else target
    return decorate(target, name or str(getattr(named, "__name__", type(named).__name__)))


def streamed_body(result: Any) -> str | None:
    """The attribute that holds the stream, if `result` is a web framework's streaming response."""
    for name in _RESPONSE_BODIES if hasattr(type(result), "set_cookie") else ():
        if isinstance(getattr(result, name, None), Iterator | AsyncIterator):
            return name
    return None


def _settle(call: Call, result: Any) -> Any:
    """End the step with `result`, or arrange for it to end when `result` is used up."""
    if isinstance(result, CoroutineType):
        awaited = _await(call, result)
        weakref.finalize(awaited, _never_awaited, call, result).atexit = False
        return awaited
    if isinstance(result, GeneratorType | AsyncGeneratorType):
        return _follow(call, result)
    with guard:
        if name := streamed_body(result):
            setattr(result, name, _follow(call, getattr(result, name)))
            return result
        call.returned(result)
    call.end()
    return result


def _never_awaited(call: Call, coroutine: Any) -> None:
    """Such as a task that was cancelled before it began."""
    if inspect.getcoroutinestate(coroutine) == inspect.CORO_CREATED:
        coroutine.close()
        call.end(GeneratorExit())


async def _await(call: Call, awaitable: Awaitable[Any]) -> Any:
    outer = current.get()
    current.set(call.step)
    try:
        result = await awaitable
    except BaseException as error:
        call.end(error)
        raise
    finally:
        current.set(outer)
    return _settle(call, result)


def _follow(call: Call, stream: Any) -> Any:
    follower = _follow_async(call, stream) if isinstance(stream, AsyncIterator) else follow(call, stream)
    call.step.before_end = call.stream_ended
    weakref.finalize(follower, _dropped, call)
    return follower


def _dropped(call: Call) -> None:
    """A generator that is dropped before its first item never runs its own clean-up."""
    if not call.streaming:
        call.end(GeneratorExit())


class _Inside:
    """Makes current, for each resumption of a generator, the step that was current when it last paused."""

    def __init__(self, call: Call) -> None:
        call.streaming = True
        self.step: OpenStep | None = call.step

    def __enter__(self) -> None:
        self.outer = current.get()
        current.set(self.step)

    def __exit__(self, *details: object) -> None:
        self.step = current.get()
        current.set(self.outer)


def follow(call: Call, stream: Any) -> Generator[Any, Any, Any]:
    """Pass on `stream`'s items, and what is sent or thrown into it."""
    inside = _Inside(call)
    resume: Callable[[], Any] = stream.__next__
    try:
        while True:
            with inside:
                item = resume()
            with guard:
                call.yielded(item)
            try:
                sent = yield item
                resume = stream.__next__ if sent is None else functools.partial(stream.send, sent)
            except BaseException as thrown:
                if isinstance(thrown, GeneratorExit) or not hasattr(stream, "throw"):
                    with inside:
                        getattr(stream, "close", bool)()
                    raise
                resume = functools.partial(stream.throw, thrown)
    except StopIteration as stop:
        call.end()
        return stop.value
    except BaseException as error:
        call.end(error)
        raise


def _begin_owned(stream: Any) -> Any:
    """Ask for the first item, hidden from the event loop: it would close the stream while we do."""
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(firstiter=None, finalizer=lambda generator: None)
    try:
        return stream.__anext__()
    finally:
        sys.set_asyncgen_hooks(*hooks)


def _async_generator(open_stream: Callable[..., Any]) -> Callable[..., AsyncGenerator[Any, Any]]:
    """`yield from` for async generators, which Python lacks."""

    async def delegate(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        stream = open_stream(*args, **kwargs)
        resume: Callable[[], Awaitable[Any]] = functools.partial(_begin_owned, stream)
        while True:
            try:
                item = await resume()
            except StopAsyncIteration:
                return
            try:
                resume = functools.partial(stream.asend, (yield item))
            except GeneratorExit:
                if not getattr(stream, "ag_running", False):
                    await stream.aclose()
                raise
            except BaseException as thrown:
                resume = functools.partial(stream.athrow, thrown)

    return delegate


class _Followed:
    """An async stream whose every resumption happens inside its step."""

    def __init__(self, call: Call, stream: Any) -> None:
        self.call, self.stream, self.inside = call, stream, _Inside(call)

    async def _resume(self, resumption: Awaitable[Any]) -> Any:
        try:
            with self.inside:
                item = await resumption
        except BaseException as error:
            self.call.end(None if isinstance(error, StopAsyncIteration) else error)
            raise
        with guard:
            self.call.yielded(item)
        return item

    def __anext__(self) -> Awaitable[Any]:
        return self._resume(anext(self.stream))

    def asend(self, value: Any) -> Awaitable[Any]:
        return self.__anext__() if value is None else self._resume(self.stream.asend(value))

    def athrow(self, error: BaseException) -> Awaitable[Any]:
        return self._resume(self.stream.athrow(error))

    async def aclose(self) -> None:
        try:
            # An event loop that shuts down closes all generators at once, so this one may be closing already.
            if hasattr(self.stream, "aclose") and not getattr(self.stream, "ag_running", False):
                with self.inside:
                    await self.stream.aclose()
        finally:
            self.call.end(GeneratorExit())


_follow_async = _async_generator(_Followed)
