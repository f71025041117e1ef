"""Run a tool or retriever for real, in the process that exists for that alone.

That process imports the application with its effects held back, as a replay does. They are let through
only while a function that the user named runs, and that function can start no other tool or retriever.
"""

import asyncio
import gc
import inspect
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from types import FunctionType, MethodType
from typing import Any

from runreel import sdk
from runreel.model import RunreelError, Span
from runreel.replay import entrypoint
from runreel.replay.player import NotRecorded
from runreel.replay.protocol import Job, LiveCall
from runreel.replay.sandbox import Guard
from runreel.sdk import intercept, wrapping


class _OnlyNamed:
    def __init__(self, allowed: list[str]) -> None:
        self._allowed = allowed
        self.refused: str | None = None

    def function(self, call: intercept.FunctionCall) -> None:
        if call.name not in self._allowed:
            self.refused = call.name
            raise NotRecorded(call.name)

    def model(self, request: intercept.Exchange) -> None:
        """A live retriever may embed its query."""


class LiveFunctions:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._found: dict[tuple[str, str], Callable[..., Any]] = {}
        self._runner = asyncio.Runner()  # one loop for all calls, since pools belong to theirs

    def run(self, job: Job) -> list[Span]:
        """The call's steps, its own first."""
        live = job.call
        assert live
        if (key := (live.module, live.qualified_name)) not in self._found:
            self._found[key] = _find(live)
        function = self._found[key]
        arguments = entrypoint.bind(function, live.call.request, None, lambda _: None)
        intercept.set_global(gate := _OnlyNamed(job.live))
        self._guard.lifted = True
        try:
            with sdk.capture(mask=False) as captured, suppress(Exception, NotRecorded):  # kept on its step
                entrypoint.call(
                    function, arguments, None, lambda c: self._runner.run(c, context=copy_context())
                )
        finally:
            self._guard.lifted = False
        if gate.refused:
            raise RunreelError(
                f"The live {live.call.kind} {live.call.name} calls {gate.refused}, which did not run. "
                f"If that only reads, allow it too: --live {gate.refused}"
            )
        return captured.spans


def _find(live: LiveCall) -> Callable[..., Any]:
    """The decorated function, wherever a framework or a factory has put it."""
    place, objects = (live.module, live.qualified_name), gc.get_objects()
    functions = [
        each
        for each in objects
        if type(each) is FunctionType
        and (each.__module__, each.__qualname__) == place
        and each.__code__.co_filename == wrapping.__file__
    ]
    name = f"The {live.call.kind} {live.call.name} cannot run live"
    if len(functions) != 1:
        raise RunreelError(
            f"{name}: importing the application makes {len(functions)} such functions, and it takes one. "
            "Define it at the top level of a module that is imported with the application."
        )
    if next(iter(inspect.signature(functions[0]).parameters), None) != "self":
        return functions[0]
    owner = (live.module, live.qualified_name.rpartition(".")[0])
    kinds = {
        k for k in set(map(type, objects)) if any((b.__module__, b.__qualname__) == owner for b in k.__mro__)
    }
    instances = [each for each in objects if type(each) in kinds]
    if len(instances) != 1:
        raise RunreelError(
            f"{name}: it is a method, and importing the application makes {len(instances)} instances of "
            f"{owner[1]}, where it takes one."
        )
    return MethodType(functions[0], instances[0])
