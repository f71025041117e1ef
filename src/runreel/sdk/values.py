"""Turn the application's values into JSON at the moment of the call, so that later changes do not show.

Nothing here raises, and nothing consumes an iterator. An object with no JSON form becomes its
description, and the snapshot says that it is lossy.
"""

import dataclasses
import json
import math
import re
from collections import deque
from collections.abc import Mapping, MappingView
from os import PathLike
from typing import Any, NamedTuple

import msgspec

from runreel.wire.values import well_formed

MAX_DEPTH = 48
MAX_DESCRIPTION = 2000
_UNREAD = frozenset({"QuerySet", "RawQuerySet", "LazyObject", "HTTPConnection"})
"""To look at one of Django's, even with `repr` or `isinstance`, is to query the application's database.
Starlette's request is a mapping, and holds the client's cookies and keys."""
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


class Snapshot(NamedTuple):
    json: str
    lossy: bool


class _Converter:
    lossy = False

    def unknown(self, value: Any) -> Any:
        """Data for a type that msgspec does not know."""
        kind = type(value)
        if any(base.__name__ in _UNREAD for base in kind.__mro__):
            self.lossy = True
            return f"<{kind.__name__}>"
        if hasattr(kind, "model_dump"):
            return value.model_dump(by_alias=True, warnings=False)
        if hasattr(kind, "tolist"):
            return value.tolist()
        if isinstance(value, Mapping):
            return dict(value)
        if isinstance(value, MappingView | deque | range):
            return list(value)  # type: ignore[arg-type]
        if isinstance(value, PathLike):
            return str(value)
        for base in (str, int, float):
            if isinstance(value, base):
                return base(value)
        return self.describe(value)

    def describe(self, value: Any) -> str:
        self.lossy = True
        try:
            return well_formed(_ADDRESS.sub("", repr(value))[:MAX_DESCRIPTION])
        except Exception:
            return f"<{type(value).__name__}>"

    def walk(self, value: Any, path: tuple[int, ...] = ()) -> Any:
        """The slow way, for cycles, odd keys, half characters, NaN and objects that raise."""
        if isinstance(value, str):
            return well_formed(value)
        if isinstance(value, float) and not math.isfinite(value):
            return json.dumps(value)
        if value is None or isinstance(value, int | float):
            return value
        if id(value) in path or len(path) > MAX_DEPTH:
            self.lossy = True
            return f"<{type(value).__name__}>"
        path = (*path, id(value))
        try:
            if isinstance(value, dict):
                return {str(self.walk(key, path)): self.walk(item, path) for key, item in list(value.items())}
            if isinstance(value, list | tuple | set | frozenset):
                return [self.walk(item, path) for item in list(value)]
            if dataclasses.is_dataclass(value):
                return {f.name: self.walk(getattr(value, f.name), path) for f in dataclasses.fields(value)}
            return self.walk(msgspec.to_builtins(value, enc_hook=self.unknown), path)
        except Exception:
            return self.describe(value)


def snapshot(value: Any, *, keep_nan: bool = False) -> Snapshot:
    """`value` as JSON. NaN and infinity become null, or with `keep_nan` their names, which costs a pass."""
    converter = _Converter()
    try:
        data = msgspec.json.encode(value, enc_hook=converter.unknown)
        if keep_nan and b"null" in data:
            json.dumps(msgspec.to_builtins(value, enc_hook=converter.unknown), allow_nan=False)
    except Exception:
        data = msgspec.json.encode(converter.walk(value), enc_hook=converter.unknown)
    return Snapshot(data.decode(), converter.lossy)


def type_name(value: Any) -> str | None:
    """`module:class` of a value or of a list's items, where that is not a built-in type."""
    kind = type(value[0] if type(value) is list and value else value)
    return None if kind.__module__ == "builtins" else f"{kind.__module__}:{kind.__qualname__}"
