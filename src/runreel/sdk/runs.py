"""Beginning a run: on a function, around a block, or as the continuation of one begun elsewhere."""

import re
import sys
import time
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Generic, TypeVar, Unpack, overload

from runreel.model import attributes as names
from runreel.sdk.arguments import Arguments
from runreel.sdk.guard import guard, warn_once
from runreel.sdk.handles import CONTEXT_HEADER, CurrentRun, RunFields
from runreel.sdk.recording import OpenStep, current
from runreel.sdk.results import Kept
from runreel.sdk.starting import enclosing, root_span_id, start_root, start_step
from runreel.sdk.wrapping import F, decorating, wrap

T = TypeVar("T")

_ENDING = (names.OUTCOME, names.OUTCOME_REASON, names.ANSWER, names.ITERATION_LIMIT)
_ENTRYPOINT = "__runreel_entrypoint__"
_CONTEXT = re.compile(r"(?:00-)?([0-9a-f]{32})(?:-([0-9a-f]{16})-[0-9a-f]{2})?")


class _Entry(Kept):
    def end(self, error: BaseException | None = None) -> None:
        step, root = self.step, self.step.run.root
        if step is step.run.entry and step is not root and step.end_ns is None:
            with guard:
                step.attributes |= {
                    name: root.attributes[name] for name in _ENDING if name in root.attributes
                }
                step.attributes[names.OWN_ENDING] = True
                if isinstance(error, Exception):  # a framework makes it a response before the root sees it
                    root.fail(error)
        super().end(error)


@overload
def run(name: str, /) -> Callable[[F], F]: ...
@overload
def run(function: F, /) -> F: ...
@overload
def run(
    *, name: str | None = None, feature: str | None = None, ignore: Collection[str] = ()
) -> Callable[[F], F]: ...
def run(
    function: Any = None,
    /,
    *,
    name: str | None = None,
    feature: str | None = None,
    ignore: Collection[str] = (),
) -> Any:
    """Mark the function that makes one attempt at one user request. Replay can start only such a function.

    Under middleware or `start_run` it joins the run begun there. Called from another such function, it is
    a step of that run. `ignore` names arguments that are not recorded.
    """

    def decorate(function: F, label: str) -> F:
        arguments, entrypoint = Arguments(function, ignore), _address(function)

        def begin(args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Entry:
            step = _place(label)
            if step.run.entry is None:
                step.run.entry, step.within_entry = step, True
                step.attributes[names.ENTRYPOINT] = entrypoint
                now = time.localtime()
                step.attributes[names.UTC_OFFSET], step.attributes[names.ZONE] = now.tm_gmtoff, now.tm_zone
                if feature:
                    step.run.root.attributes.setdefault(names.FEATURE, feature)
            step.record(names.INPUT, arguments.bind(args, kwargs), "input")
            return _Entry(step)

        wrapper = wrap(function, begin)
        setattr(wrapper, _ENTRYPOINT, entrypoint)
        return wrapper

    return decorating(decorate, function, name)


def _place(name: str) -> OpenStep:
    """A run has one entry: a call beside it or after it is another attempt."""
    outer = enclosing()
    if outer is None or outer.run.ended:
        return start_root(name, "run")
    entry = outer.run.entry
    joins = entry is None or (outer.within_entry and entry.end_ns is None)
    return start_step(name, "agent") if joins else start_root(name, "run")


def _address(function: Callable[..., Any]) -> str:
    module = getattr(function, "__module__", type(function).__module__)
    if module in ("__main__", "__mp_main__"):
        main = sys.modules[module]
        module = main.__spec__.name if main.__spec__ else Path(getattr(main, "__file__", module)).stem
    return f"{module}:{getattr(function, '__qualname__', type(function).__qualname__)}"


def entrypoint_of(function: object) -> str | None:
    """`module:function` if `function` is marked `@runreel.run`."""
    address = getattr(function, _ENTRYPOINT, None)
    return address if isinstance(address, str) else None


@contextmanager
def entered(start: Callable[[], OpenStep]) -> Iterator[OpenStep | None]:
    """Start a step, make it current for the block, and end it with the block."""
    step = None
    with guard:
        step = start()
    if step is None:
        yield None
        return
    outer = current.get()
    current.set(step)
    try:
        yield step
    except BaseException as error:
        step.end(error)
        raise
    finally:
        step.end()
        current.set(outer)


class Block(Generic[T]):
    """A step around a block, in `with` or `async with`. It can be entered again."""

    def __init__(self, start: Callable[[], OpenStep], handle: Callable[[OpenStep | None], T]) -> None:
        self._start, self._handle = start, handle
        self._open: dict[OpenStep | None, AbstractContextManager[object]] = {}

    def __enter__(self) -> T:
        block = entered(self._start)
        step = block.__enter__()
        self._open[step] = block
        return self._handle(step)

    def __exit__(self, *details: Any) -> None:
        """Several threads or tasks may be inside at once, and each leaves its own step."""
        step = current.get()
        if block := self._open.pop(step if step in self._open else next(reversed(self._open), None), None):
            block.__exit__(*details)

    async def __aenter__(self) -> T:
        return self.__enter__()

    async def __aexit__(self, *details: Any) -> None:
        self.__exit__(*details)


def start_run(name: str = "run", **fields: Unpack[RunFields]) -> Block[CurrentRun]:
    """Begin a run at the application's edge. Inside another run, that one becomes its `parent`."""

    def described(step: OpenStep | None) -> CurrentRun:
        handle = CurrentRun(step)
        handle.set(**fields)
        return handle

    return Block(lambda: start_root(name, "run"), described)


def read_context(context: str | Mapping[str, str] | None) -> tuple[str, str] | None:
    """The run id and step id in a run id or in the headers from `CurrentRun.headers`."""
    if context is not None and hasattr(context, "items"):
        headers = {str(name).lower(): value for name, value in context.items()}
        context = headers.get(CONTEXT_HEADER) or headers.get("traceparent")
    found = _CONTEXT.fullmatch(str(context).strip())
    return (found[1], found[2] or root_span_id(found[1])) if found else None


def resume(context: str | Mapping[str, str] | None, name: str = "resume") -> Block[CurrentRun]:
    """Continue a run in a background job or another service, from its id or its `headers()`."""
    resumed = read_context(context)
    if resumed is None:
        warn_once("runreel.resume was given neither a run id nor a run's headers, so it began a new run.")
    return Block(lambda: start_root(name, "other" if resumed else "run", resumed=resumed), CurrentRun)
