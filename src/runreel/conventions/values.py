"""Read a value of unknown shape as the type that a convention promises, or as None."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

import msgspec

from runreel.wire.values import well_formed

T = TypeVar("T")

MAX_JSON_NESTING = 100
"""JSON text nested more deeply stays text, so that a run can always be encoded."""

_LARGEST = 1e15
_JSON_STARTS = frozenset('{["-0123456789tfn \n\t\r')
_PRINTED_OBJECT = re.compile(r"[A-Z]\w+\((?:\w+=|\)$)|<[\w.]+ (?:object|\[\d{3} )|__REDACTED__$")
_LONGEST_REPR = 1 << 20
_CONTAINERS = frozenset({dict, list})


def text(value: Any) -> str | None:
    if value is None:
        return None
    if isinstance(value, str):
        return value or None
    return str(value) if type(value) is float or (type(value) is int and value.bit_length() < 256) else None


def number(value: Any) -> float | None:
    if value is None or value is True or value is False:
        return None
    try:
        found = float(value)
    except (TypeError, ValueError, OverflowError):
        return None
    return found if -_LARGEST < found < _LARGEST else None


def amount(value: Any) -> float | None:
    found = number(value)
    return found if found is not None and found >= 0 else None


def flag(value: Any) -> bool:
    return value in (True, "true", "True")


def parsed(value: Any) -> Any:
    """The data in JSON text. Anything else is returned as it is."""
    if not isinstance(value, str) or value[:1] not in _JSON_STARTS:
        return value
    try:
        try:
            data = msgspec.json.decode(value)
        except ValueError:
            if not value.startswith(("{", "[", '"')):
                return value
            # Python's own encoder writes NaN and halves of an emoji, which are not JSON.
            mended = json.dumps(json.loads(value, strict=False, parse_constant=str), ensure_ascii=False)
            data = msgspec.json.decode(well_formed(mended))
    except (ValueError, RecursionError):
        return value
    if len(value) <= 2 * MAX_JSON_NESTING or type(data) not in _CONTAINERS:
        return data
    may_be_deep = value.count("[") + value.count("{") > MAX_JSON_NESTING
    return value if may_be_deep and too_deep(data) else data


def printed(value: Any) -> Any:
    """Like `parsed`, but also reads a list or mapping that Python printed."""
    data = parsed(value)
    if not isinstance(data, str) or not data.startswith(("{'", "[{'", "['")) or len(data) > _LONGEST_REPR:
        return data
    try:
        return parsed(json.dumps(ast.literal_eval(data)))
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError, SystemError):
        return data


def is_placeholder(value: Any) -> bool:
    """Text that a library wrote in place of a value that it could not, or was not to, record."""
    return isinstance(value, str) and _PRINTED_OBJECT.match(value) is not None


def too_deep(data: Any) -> bool:
    level = [data] if type(data) in _CONTAINERS else []
    for _ in range(MAX_JSON_NESTING):
        if not level:
            return False
        level = [
            item
            for held in level
            for item in (held.values() if type(held) is dict else held)
            if type(item) in _CONTAINERS
        ]
    return bool(level)


def mapping(value: Any) -> dict[str, Any]:
    data = parsed(value) if isinstance(value, str) else value
    return data if isinstance(data, dict) else {}


def sequence(value: Any) -> list[Any]:
    """A list as it is, nothing as an empty list, and a lone value as a list of one."""
    if value is None:
        return []
    data = parsed(value)
    return list(data) if isinstance(data, (list, tuple)) else [] if data is None else [data]


def mappings(value: Any) -> list[dict[str, Any]]:
    return [item for item in sequence(value) if isinstance(item, dict)]


def structs(value: Any, kind: type[T]) -> list[T]:
    """The items of a list that fit `kind`."""
    found = []
    for item in sequence(value):
        try:
            found.append(msgspec.convert(item, kind))
        except ValueError:
            continue
    return found


def first(fields: dict[str, Any], *names: str) -> Any:
    for name in names:
        if name in fields and (value := fields[name]) is not None:
            return value
    return None


def strings(data: Any) -> Iterator[str]:
    """Every string value in JSON data, in reading order."""
    stack = [data]
    while stack:
        item = stack.pop()
        if isinstance(item, str):
            yield item
        elif isinstance(item, dict):
            stack.extend(reversed(item.values()))
        elif isinstance(item, list):
            stack.extend(reversed(item))
