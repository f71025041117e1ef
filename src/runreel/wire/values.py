"""Read JSON of uncertain shape: a value of the wrong type counts as absent."""

import json
from typing import Any

import msgspec

Json = dict[str, Any]

_LARGEST = 10**15


def decode(source: bytes | str) -> Any:
    """Parse JSON, or return None. Like the providers' SDKs, accept NaN and half a surrogate pair."""
    try:
        try:
            return msgspec.json.decode(source)
        except (msgspec.DecodeError, UnicodeError):
            text = source if isinstance(source, str) else source.decode(errors="replace")
            return json.loads(text, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None


def encode(value: Any) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeError:
        plain = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=msgspec.to_builtins)
        return well_formed(plain)


def well_formed(text: str) -> str:
    """Fuse the halves of surrogate pairs, and replace a half that stands alone."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def mapping(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def mappings(value: Any) -> list[Json]:
    return [item for item in sequence(value) if isinstance(item, dict)]


def one_or_many(value: Any) -> list[Any]:
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def string(value: Any) -> str | None:
    """Return a string that is not empty."""
    return value if isinstance(value, str) and value else None


def count(value: Any) -> int | None:
    """Return a whole number that fits a span attribute, also from its text."""
    if type(value) is int:
        return value if 0 <= value < _LARGEST else None
    try:
        return (
            int(number) if type(value) in (float, str) and 0 <= (number := float(value)) < _LARGEST else None
        )
    except ValueError:
        return None


def total(*counts: int | None) -> int | None:
    """Add the counts that are known; None if none is."""
    known = [number for number in counts if number is not None]
    return sum(known) if known else None


def first(*values: int | None) -> int | None:
    return next((value for value in values if value is not None), None)


def index_of(item: Json, default: int = 0, key: str = "index") -> int:
    index = item.get(key)
    return index if type(index) is int else default


def present(source: Json) -> Json:
    """Leave out nulls and empty strings, which in a stream mean "as before"."""
    return {key: value for key, value in source.items() if value is not None and value != ""}


def without(source: Json, *keys: str) -> Json:
    return {key: value for key, value in source.items() if key not in keys}
