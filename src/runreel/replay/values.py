"""Rebuild arguments and results from their JSON.

The application's annotations say what to build. A class that only the bundle names is used if it is
imported already and is plain data: a bundle imports nothing and calls nothing of its choosing.
"""

import dataclasses
import inspect
import json
import re
import sys
import types
import typing
from collections import abc
from collections.abc import Callable
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path, PurePath
from typing import Any, get_args, get_origin
from uuid import UUID

import msgspec

from runreel.model import Document
from runreel.replay.application import owns
from runreel.sdk import forms

_JSON = (Any, object, str, int, float, bool, None, type(None), list, dict)
_NOT_FINITE = re.compile(r'"(NaN|-?Infinity)"')
_UNIONS = (typing.Union, types.UnionType)
_STREAMS = (
    abc.Iterator,
    abc.Iterable,
    abc.Generator,
    abc.AsyncIterator,
    abc.AsyncIterable,
    abc.AsyncGenerator,
)
_VALUE_CLASSES = (Enum, Decimal, UUID, date, time, timedelta, PurePath, msgspec.Struct)


class Unfit(Exception):
    """The recorded data does not fit the annotation."""


def annotation_of(function: Callable[..., Any], name: str) -> Any:
    """The annotation of a parameter or of `return`; `Any` where there is none, or it cannot be evaluated."""
    function = inspect.unwrap(function)
    written = getattr(function, "__annotations__", {}).get(name, Any)
    holder = types.SimpleNamespace(__annotations__={name: written})
    try:
        return typing.get_type_hints(holder, getattr(function, "__globals__", {}))[name]
    except Exception:  # a name that is imported for type checkers only
        return Any


def result_type(annotation: Any, value: Any, recorded: type | None, *, yielded: bool) -> Any:
    """What to build a result as: its annotation, unless the recorded class is more exact."""
    if get_origin(annotation) in (abc.Awaitable, abc.Coroutine):
        annotation = get_args(annotation)[-1]
    if yielded:
        item = get_args(annotation)[0] if get_origin(annotation) in _STREAMS and get_args(annotation) else Any
        annotation = types.GenericAlias(list, item)
    if recorded is None:
        return annotation
    members = get_args(annotation) if get_origin(annotation) in _UNIONS else (annotation,)
    if (
        isinstance(value, list)
        and not issubclass(recorded, tuple)
        and not hasattr(recorded, "__pydantic_root_model__")
    ):
        items = [(get_args(m) or (Any,))[0] for m in members if m in (Any, list) or get_origin(m) is list]
        exact = any(item in (Any, object, recorded) for item in items)
        return types.GenericAlias(list, recorded) if exact else annotation
    exact = any(member in (Any, object) or member in recorded.__mro__ for member in members)
    return recorded if exact else annotation


def rebuild(value: Any, annotation: Any, form: Any = None) -> Any:
    """`value` as an instance of `annotation`, or raise `Unfit`. The recorded `form` fills in a loose one."""
    if form and _is_loose(annotation):
        try:
            return _formed(value, form)
        except (TypeError, ValueError, LookupError, AttributeError) as error:
            raise Unfit(str(error)) from None
    text = json.dumps(value)
    if value is None or (_is_json(annotation) and not _NOT_FINITE.search(text)):
        return value
    try:
        if annotation == list[Document]:
            return [Document(**fields) for fields in value]
        if _beyond_pydantic(annotation):
            return msgspec.convert(value, annotation, strict=False, str_keys=True, dec_hook=_validate)
        return _adapter(annotation).validate_json(text, by_alias=True, by_name=True)
    except Exception as error:  # the application's own validators may raise anything
        if getattr(error, "code", None) == "schema-for-unknown-type":
            raise Unfit(f"{getattr(annotation, '__name__', annotation)} has no JSON form") from None
        raise Unfit(" ".join(str(error).split("\n")[:3])) from None


def plain_class(name: object, folder: Path) -> type | None:
    """The class `module:name`, if it is imported already and building it runs no library's own code."""
    module, _, path = str(name).partition(":")
    found: Any = sys.modules.get(module)
    for part in path.split("."):
        found = inspect.getattr_static(found, part, None)
    if not isinstance(found, type):
        return None
    if issubclass(found, _VALUE_CLASSES) or (issubclass(found, tuple) and hasattr(found, "_fields")):
        return found
    own = owns(folder, getattr(sys.modules.get(found.__module__), "__file__", None))
    if dataclasses.is_dataclass(found):
        return found if own or not hasattr(found, "__post_init__") else None
    pydantic = sys.modules.get("pydantic")
    if pydantic and issubclass(found, pydantic.BaseModel):
        return found if own or not getattr(found, "__pydantic_custom_init__", True) else None
    return None


def item_forms(form: Any) -> abc.Iterator[Any]:
    """The form of each item of a container."""
    items = form[1] if isinstance(form, list) and len(form) == 2 and isinstance(form[1], list) else []
    return repeat(items[0]) if len(items) == 1 else chain(items, repeat(None))


def _formed(value: Any, form: Any) -> Any:
    if form == forms.NOT_FINITE:
        return float(value) if isinstance(value, str) else value
    if isinstance(form, str):
        try:
            return msgspec.convert(value, forms.SCALARS[form])
        except msgspec.ValidationError:
            return value  # masking has replaced it
    if form and isinstance(value, list):
        return forms.CONTAINERS[form[0]](map(_formed, value, item_forms(form)))
    if form and isinstance(value, dict):
        keys = map(int, value) if form[0] == forms.NUMBERED else value
        return dict(zip(keys, map(_formed, value.values(), item_forms(form)), strict=True))
    return value


def _is_loose(annotation: Any) -> bool:
    """Whether it names only built-in types, which a form knows as well or better."""
    origin = get_origin(annotation) or annotation
    known = origin in (*_JSON, *_UNIONS, ..., *forms.CONTAINERS.values(), *forms.SCALARS.values())
    return known and all(map(_is_loose, get_args(annotation)))


def _is_json(annotation: Any) -> bool:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is dict and arguments:
        return arguments[0] in (str, Any) and _is_json(arguments[-1])
    if origin is list or origin in _UNIONS:
        return all(map(_is_json, arguments))
    return annotation in _JSON


def _beyond_pydantic(annotation: Any) -> bool:
    """It has no structs, reads bytes without their base64, and refuses Python 3.11's `TypedDict`."""
    if annotation is bytes or typing.is_typeddict(annotation):
        return True
    if isinstance(annotation, type) and issubclass(annotation, msgspec.Struct):
        return True
    return any(map(_beyond_pydantic, get_args(annotation)))


def _validate(kind: type, value: Any) -> Any:
    return _adapter(kind).validate_python(value, by_alias=True, by_name=True)


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> Any:
    from pydantic import TypeAdapter

    return TypeAdapter(annotation)
