"""Ids and times, as exports write them."""

import hashlib
import re
import unicodedata
from datetime import UTC, datetime, timedelta
from typing import Any

from runreel.conventions.evaluations import EPOCH
from runreel.conventions.values import number, text

Row = dict[str, Any]

_HEX = re.compile(r"[0-9a-f]*[1-9a-f][0-9a-f]*")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_YEARS = range(2000, 2200)


class Unreadable(ValueError):
    """A record, or the rest of a file, cannot be read."""


def source_id(value: Any, field: str) -> str:
    if not (id := (text(value) or "").strip()):
        raise Unreadable(f"`{field}` is missing. Export with all columns.")
    if _ROUNDED.fullmatch(id):
        raise Unreadable(f"a spreadsheet has rounded `{field}` to {id}. Import the original export.")
    return id


def trace_id(value: Any, field: str) -> str:
    return _hex(source_id(value, field), 32)


def span_id(value: Any, field: str) -> str:
    return _hex(source_id(value, field), 16)


def _hex(id: str, length: int) -> str:
    """An OpenTelemetry id stays, and so does a trace's UUID. Any other id gets a fixed stand-in."""
    bare = id.lower().replace("-", "")
    if len(bare) == length and _HEX.fullmatch(bare):
        return bare
    return hashlib.sha256(id.encode(errors="replace")).hexdigest()[:length]


def moment(value: Any, field: str) -> datetime:
    """ISO 8601, in UTC unless it says otherwise, or a count from 1970 in any unit that fits `_YEARS`."""
    try:
        if (count := number(value) or (value if type(value) is int else None)) is None:
            found = datetime.fromisoformat(str(value).strip().removesuffix(" UTC"))
        else:
            unit = next(unit for unit in (1, 10**3, 10**6, 10**9, 10**99) if count < 1e10 * unit)
            found = EPOCH + timedelta(microseconds=round(count * 10**6 / unit))
        if found.year in _YEARS:
            return found.replace(tzinfo=found.tzinfo or UTC)
    except (ValueError, OverflowError, StopIteration):
        pass
    if value is None:
        raise Unreadable(f"`{field}` is missing. Export with all columns.")
    raise Unreadable(f"`{field}` is {str(value)[:40]!r}, and not a time such as 2027-01-02T10:30:00Z.")


def nanoseconds(value: Any, field: str) -> int:
    return (moment(value, field) - EPOCH) // timedelta(microseconds=1) * 1000


def present(fields: Row) -> Row:
    """Without the values by which a table says "none"."""
    return {name: value for name, value in fields.items() if value not in (None, "", [], {})}


def keyword(value: Any) -> str:
    """A word from a fixed list, such as `ERROR`, however it was typed."""
    return unicodedata.normalize("NFKC", text(value) or "").strip().removesuffix(".").upper()


def figure(value: Any, field: str) -> float | None:
    if value not in (None, "", "null") and number(value) is None:
        raise Unreadable(f"`{field}` is {str(value)[:40]!r}, and not a number such as 0.75.")
    return number(value)
