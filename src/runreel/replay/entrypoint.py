"""Find the function that a run began with, and call it with the run's input.

A bundle may come from anyone. On its word, only a module of the application is imported, and only if that
module's text marks the named function with `@runreel.run`.
"""

import asyncio
import importlib
import inspect
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Coroutine, Iterator
from functools import partial
from pathlib import Path
from types import MethodType
from typing import Any

from runreel.model import RunreelError
from runreel.model import attributes as names
from runreel.replay import scripts, values
from runreel.replay.application import marks_run, owns, source_of
from runreel.replay.player import NotRecorded
from runreel.replay.recordings import Recorded
from runreel.sdk import entrypoint_of
from runreel.sdk.wrapping import streamed_body

_CHOOSE = "name the function yourself: --target module:function"


def load(entrypoint: str, folder: Path, note: Callable[[str], None], *, chosen: bool) -> Callable[..., Any]:
    """Import `module:function`. `chosen` says that the user named it, not the bundle."""
    module, _, path = entrypoint.partition(":")
    if not module or not path:
        raise RunreelError(f"{entrypoint!r} does not name a function. Write it as module:function.")
    if not chosen:
        _check(module, path, folder)
    found: Any = _import(module, path, folder, note)
    for part in path.split("."):
        owner = found
        if not chosen and inspect.getattr_static(found, part, None) is None:
            found = None
        found = getattr(found, part, None)
    if found is None:
        raise RunreelError(f"The module {module} has no {path}. If it was renamed or moved, {_CHOOSE}")
    if not callable(found) or entrypoint_of(found) is None:
        raise RunreelError(f"{entrypoint} is not marked @runreel.run, and a replay starts no other function.")
    return bound(found, owner, folder, note)


def bound(
    function: Callable[..., Any], owner: Any, folder: Path, note: Callable[[str], None]
) -> Callable[..., Any]:
    """`function`, with an instance if it is a method of the class `owner`."""
    if isinstance(owner, type) and next(iter(inspect.signature(function).parameters), None) == "self":
        return MethodType(function, _instance(owner, folder, note))
    return function


def _instance(owner: type, folder: Path, note: Callable[[str], None]) -> Any:
    """The one instance that the application's modules hold, or a new one."""
    own = [m for m in list(sys.modules.values()) if owns(folder, inspect.getattr_static(m, "__file__", None))]
    held = {
        id(value): (f"{module.__name__}:{name}", value)
        for module in own
        for name, value in vars(module).items()
        if owner in type(value).__mro__
    }
    if len(held) == 1:
        return held.popitem()[1][1]
    reason = f"the application has several: {', '.join(name for name, _ in held.values())}"
    if not held:
        try:
            made = owner()
        except (Exception, NotRecorded) as error:
            reason = f"{owner.__name__}() cannot be made without help: {error}"
        else:
            note(f"The method ran on a new {owner.__name__}(). For another: --target module:instance.method")
            return made
    raise RunreelError(
        f"A method needs an instance of {owner.__name__}, and {reason}. Name one that the application makes, "
        "in a suite's `target` or with --target module:instance.method"
    )


def _check(module: str, path: str, folder: Path) -> None:
    source = source_of(module, folder)
    if source is None:
        raise RunreelError(
            f"The bundle starts {module}:{path}, and the application in {folder} has no module {module}. "
            f"Replay from the application's folder, or {_CHOOSE}"
        )
    try:
        marked = marks_run(source, path.rpartition(".")[2])
    except SyntaxError as error:
        raise RunreelError(f"{source} cannot be imported: {error}") from None
    if not marked:
        raise RunreelError(
            f"The bundle starts {module}:{path}, and {source} has no such function marked @runreel.run. "
            f"A bundle can start no other. If it was renamed or moved, {_CHOOSE}"
        )


def _import(module: str, path: str, folder: Path, note: Callable[[str], None]) -> Any:
    try:
        if module not in sys.modules and (source := source_of(module, folder)):
            _, dot, name = path.rpartition(".")
            if line := scripts.import_definitions(module, source, dot + name):
                note(f"{source.name} starts a run at line {line}. From there on, only definitions were run.")
        return importlib.import_module(module)
    except NotRecorded as call:
        raise RunreelError(
            f"The module {module} calls {call} while it is imported, and no such call runs in a replay. "
            'Move the call into a function, or under `if __name__ == "__main__":`.'
        ) from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).is_relative_to(folder)]
        lines = [*traceback.format_list(own[-5:]), *traceback.format_exception_only(error)]
        if isinstance(error, IndexError | EOFError | SystemExit):
            lines.append('A replay has no arguments or input: read them under `if __name__ == "__main__":`.')
        raise RunreelError(f"The module {module} cannot be imported:\n{''.join(lines).rstrip()}") from None


def bind(
    function: Callable[..., Any], arguments: dict[str, Any], form: Any, note: Callable[[str], None]
) -> inspect.BoundArguments:
    """Recorded arguments, rebuilt from the function's annotations and their recorded `form`."""
    signature, given = inspect.signature(function), dict(arguments)
    forms = dict(zip(given, values.item_forms(form), strict=False))
    positional: list[Any] = []
    named: dict[str, Any] = {}

    def built(name: str, value: Any, form: Any) -> Any:
        try:
            return values.rebuild(value, values.annotation_of(function, name), form)
        except values.Unfit as reason:
            note(f"The argument {name} was passed as plain JSON data: {reason}")
            return value

    parameters = signature.parameters.values()
    in_order = any(p.kind in (p.VAR_POSITIONAL, p.POSITIONAL_ONLY) for p in parameters)
    for parameter in parameters:
        name = parameter.name
        if parameter.kind is parameter.VAR_POSITIONAL:
            positional += map(partial(built, name), given.pop(name, ()), values.item_forms(forms.get(name)))
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            named |= {key: built(name, given.pop(key), forms[key]) for key in list(given)}
            continue
        if name in given:
            value = built(name, given.pop(name), forms[name])
        elif (value := parameter.default) is parameter.empty:
            value = None
            note(f"The argument {name} was not recorded, and was passed as None.")
        if in_order and parameter.kind is not parameter.KEYWORD_ONLY:
            positional.append(value)
        else:
            named[name] = value
    if given:
        raise RunreelError(
            f"The run's input has {', '.join(given)}, which {function.__name__}{signature} does not take. "
            "Replay it against the code that recorded it, or record a new run."
        )
    return signature.bind(*positional, **named)


def call(
    function: Callable[..., Any],
    arguments: inspect.BoundArguments,
    recorded: Recorded | None = None,
    run_async: Callable[[Coroutine[Any, Any, None]], None] = asyncio.run,
) -> None:
    """Run the function to its end, or as far as the recorded run's reader went."""
    reader = _Reader(recorded)
    result = _body(function(*arguments.args, **arguments.kwargs))
    if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
        run_async(reader.finish(result))
    elif isinstance(result, Iterator):
        reader.read(result)


def _body(result: Any) -> Any:
    """The stream inside a web framework's streaming response, which its server would have read."""
    return getattr(result, name) if (name := streamed_body(result)) else result


class _Reader:
    def __init__(self, recorded: Recorded | None) -> None:
        abandoned = recorded and recorded.entry.attributes.get(names.INCOMPLETE)
        output = recorded.output if recorded and abandoned else None
        self._left = len(output) if isinstance(output, str | list) else float("inf")
        self._text = isinstance(output, str)

    def _enough(self, item: Any) -> bool:
        self._left -= len(item) if self._text and isinstance(item, str) else 1
        return self._left <= 0

    def read(self, items: Iterator[Any]) -> None:
        if any(map(self._enough, items)) and hasattr(items, "close"):
            items.close()

    async def finish(self, result: Any) -> None:
        if inspect.isawaitable(result):
            result = _body(await result)
        if isinstance(result, Iterator):
            self.read(result)
        elif isinstance(result, AsyncIterator):
            async for item in result:
                if self._enough(item) and hasattr(result, "aclose"):
                    await result.aclose()
                    break
